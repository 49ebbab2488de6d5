"""`mintok.solve`: wiring a task, a search and a folder together."""

import contextlib
import gzip
import json
import os
import time
from collections.abc import Iterable
from pathlib import Path

from mintok.errors import InputError, SolverError
from mintok.primal import DEFAULT_ROUNDING
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.folder import hold_folder
from mintok.run.result import Result, write_outputs
from mintok.run.searching import Found, find_checkpoint, search
from mintok.search.clock import Clock
from mintok.search.options import Options, OwnRounding, OwnSeparator, families_of
from mintok.text.corpus import Corpus
from mintok.tokenizer.tokenizer import Tokenizer
from mintok_check import Rejected, check_certificate
from mintok_check.fields import without_collection

COMPILING = "Compiling the solver's kernels. They are cached, so only the first run waits for this."


def solve(
    corpus: Corpus,
    vocab_size: int,
    *,
    time_limit: float | None = None,
    gap: float | None = None,
    seed: int = 0,
    lp: str = "auto",
    cuts: str | Iterable[str | OwnSeparator] | None = None,
    rounding: str | OwnRounding | None = None,
    local_search: bool = True,
    branch: bool = True,
    start: Tokenizer | Iterable[bytes] | None = None,
    max_token_length: int | None = None,
    min_count: int = 1,
    threads: int = 1,
    out: str | os.PathLike[str] | None = None,
    resume: bool = False,
    force: bool = False,
    progress: bool = False,
) -> Result:
    """Find the vocabulary that writes `corpus` in the fewest tokens, and prove a lower bound.

    The arguments are the flags of `mintok solve`; `gap` is in percent. With `out`, the run keeps a checkpoint in
    that folder and writes its files there. Ctrl-C during the search returns a result with the status "interrupted".
    """
    started = time.monotonic()
    options = Options(
        time_limit, gap, seed, lp, families_of(cuts), rounding or DEFAULT_ROUNDING, local_search, branch, threads
    )
    task = Task(corpus, vocab_size, max_token_length, min_count)
    if resume and out is None:
        raise InputError("resume needs the run's folder: give out")
    if resume and force:
        raise InputError("--resume carries a run on and --force replaces it: give one of them")
    run = _Run(task, options, None if out is None else Path(out), Progress(progress))
    with hold_folder(run.folder, resume, force) if run.folder else contextlib.nullcontext():
        return run.execute(started, _start_tokens(start), resume)


def _start_tokens(start: Tokenizer | Iterable[bytes] | None) -> list[bytes]:
    tokens = list(start.vocabulary if isinstance(start, Tokenizer) else () if start is None else start)
    if not all(isinstance(token, bytes) for token in tokens):
        raise InputError("start must be a mintok.Tokenizer, or tokens as bytes")
    return [token for token in tokens if len(token) > 1]


class _Run:
    def __init__(self, task: Task, options: Options, folder: Path | None, progress: Progress) -> None:
        self.task, self.options, self.folder, self.progress = task, options, folder, progress

    def execute(self, started: float, start: list[bytes], resume: bool) -> Result:
        checkpoint = find_checkpoint(self.folder, self.task, self.progress) if resume and self.folder else None
        clock = Clock(self.options.time_limit, started, checkpoint.seconds if checkpoint else 0.0)
        with clock.watching_compilation(lambda: self.progress.say(COMPILING)):
            found = search(self.task, self.options, clock, self.progress, self.folder, checkpoint, start)
        return self._finish(found, clock)

    @without_collection()
    def _finish(self, found: Found, clock: Clock) -> Result:
        corpus, specials = self.task.corpus, self.task.corpus.special_count
        # Whoever interrupts a run wants it to end, and can have the certificate checked later.
        checked = found.status != "interrupted"
        if checked:
            self.progress.say("Checking the certificate.")
            _check(found.certificate)
        result = Result(
            status=found.status,
            vocab_size=int(self.task.vocab_size),
            tokens=found.tokens,
            lower_bound=found.lower_bound,
            bpe_tokens=found.bpe_tokens,
            tokenizer=Tokenizer(found.vocabulary, corpus.pretokenizer, corpus.special_tokens),
            scope=self.task.scope(),
            seconds=round(clock.seconds, 3),
            lp_value=found.lp_value,
            rounding_tokens=found.rounding_tokens,
            unverified_bound=found.unverified_bound,
            checked=checked,
            text={
                "name": corpus.name,
                "bytes": corpus.total_bytes,
                "characters": corpus.characters,
                "pretokens": sum(corpus.counts),
                "words": len(corpus.words),
                "special_count": specials,
            },
            options=self.options.describe(),
            rounds=found.rounds,
            certificate=found.certificate,
            _checkpoint=found.checkpoint,
        )
        for warning in write_outputs(result, self.folder) if self.folder else ():
            self.progress.say(f"warning: {warning}")
        return result


def _check(certificate: bytes) -> None:
    try:
        check_certificate(json.loads(gzip.decompress(certificate)))
    except Rejected as reason:
        raise SolverError(
            f"INTERNAL ERROR: the checker rejected the solver's own certificate ({reason}). "
            "No result was written. Please report this, with the input and the command"
        ) from reason
