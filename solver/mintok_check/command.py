"""The command line of `python -m mintok_check` and `mintok verify`."""

import argparse
import json
from pathlib import Path
from typing import NamedTuple

from mintok_check.errors import Refused, Rejected

VALID, REJECTED, UNREADABLE, REFUSED = range(4)


class Answer(NamedTuple):
    status: int
    output: str
    remarks: str  # for standard error


def whole_or_word(text: str) -> int | str:
    """For a flag that takes a number or auto. Whoever gets the value refuses any other word."""
    try:
        return int(text)
    except ValueError:
        return text


def add_threads_flag(parser: "argparse._ActionsContainer") -> None:
    parser.add_argument(
        "--threads",
        type=whole_or_word,
        default="auto",
        metavar="N|auto",
        help="the cores to use (default: auto, which is all)",
    )


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("folder", metavar="DIR", help="a run's folder, or a certificate file")
    parser.add_argument("--text", nargs="+", default=[], metavar="INPUT", help="rebuild the word counts from the text")
    add_threads_flag(parser)
    parser.add_argument("--reference", action="store_true", help="confirm it with the plain, slow checker too")
    limits = parser.add_argument_group("limits", "By default they grow with the certificate. inf is no limit.")
    limits.add_argument("--max-seconds", type=float, metavar="S", help="of processor time")
    limits.add_argument("--max-memory", type=float, metavar="MB")
    limits.add_argument("--max-unpacked", type=float, metavar="MB", help="of JSON, after unzipping")
    parser.add_argument("--json", action="store_true", help="print the verdict as JSON")
    parser.epilog = "Exit status: 0 valid, 1 rejected, 2 a file cannot be read, 3 refused as too large to check."


def answer(args: argparse.Namespace) -> Answer:
    from mintok_check.entry import examine
    from mintok_check.limits import Limits

    try:
        limits = Limits(args.max_seconds, args.max_memory, args.max_unpacked)
        proved = examine(Path(args.folder), args.text, args.threads, None, limits, args.reference)
    except Rejected as reason:
        is_refused = isinstance(reason, Refused)
        verdict = {"valid": False, "refused": is_refused, "tokens": None, "lower_bound": None, "reason": str(reason)}
        output = json.dumps(verdict) + "\n" if args.json else ""
        if is_refused:
            return Answer(REFUSED, output, f"refused: {reason}. The claim was neither confirmed nor found false.\n")
        return Answer(REJECTED, output, f"rejected: {reason}\n")
    except (OSError, ValueError) as error:
        return Answer(UNREADABLE, "", f"error: {error}\n")
    said = proved.describe() + "\n"
    if args.json:
        return Answer(VALID, json.dumps(proved.as_json()) + "\n", said)
    return Answer(VALID, said, "")
