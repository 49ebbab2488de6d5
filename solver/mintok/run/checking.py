"""The end of a run: its result is saved unchecked, and marked checked once the checker has accepted it."""

import dataclasses
from pathlib import Path

from mintok.errors import SolverError
from mintok.progress import Progress
from mintok.run.folder import withdraw_claims
from mintok.run.result import Result, write_figures
from mintok.search.clock import Abandoned, Clock
from mintok_check import Refused, Rejected, check_bytes
from mintok_check.limits import NO_LIMITS

_PLEASE_REPORT = "Please report this, with the input and the command"


def check(unchecked: Result, status: str, folder: Path | None, clock: Clock, progress: Progress) -> Result:
    """Return the result with the search's `status` if the checker accepts it, or as "interrupted" after a signal."""
    # Whoever interrupts a run wants it to end, and can have the certificate checked later.
    checked = status != "interrupted" and _check(unchecked, folder, clock, progress)
    result = dataclasses.replace(
        unchecked, status=status if checked else "interrupted", checked=checked, seconds=round(clock.seconds, 3)
    )
    if folder:
        write_figures(result, folder)
    return result


def _check(result: Result, folder: Path | None, clock: Clock, progress: Progress) -> bool:
    """True if the checker accepts the result, and False if a signal came first."""

    def pause() -> None:
        if clock.interrupted:
            raise Abandoned

    try:
        pause()
        progress.say("Checking the certificate.")
        with progress.phase("Checking the certificate"):
            # The limits guard against a stranger's certificate. This one is the solver's own.
            verdict = check_bytes(result.certificate, threads=result.options["threads"], pause=pause, limits=NO_LIMITS)
        if (verdict.tokens, verdict.lower_bound) != (result.tokens, result.lower_bound):
            raise Rejected(f"it shows {verdict.tokens:,} tokens and a bound of {verdict.lower_bound:,}")
    except Abandoned:
        return False
    except MemoryError:
        raise _no_verdict("the checker ran out of memory", result, folder) from None
    except Refused as reason:
        cause = f"INTERNAL ERROR: the solver's own certificate was refused ({reason})"
        raise _no_verdict(f"{cause}. {_PLEASE_REPORT}", result, folder) from reason
    except Rejected as reason:
        if folder:
            withdraw_claims(folder)
        kept = f"Only the tokenizer and the checkpoint stay in {folder}. " if folder else ""
        raise SolverError(
            f"INTERNAL ERROR: the checker rejected the solver's own certificate ({reason}), so there is no result. "
            f"{kept}{_PLEASE_REPORT}"
        ) from reason
    return True


def _no_verdict(cause: str, result: Result, folder: Path | None) -> SolverError:
    if folder:
        cause += f". The result is saved in {folder}, unchecked: `resume=True` or mintok verify checks it"
    error = SolverError(cause)
    error.result = result
    return error
