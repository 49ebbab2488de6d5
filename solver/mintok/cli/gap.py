"""`mintok gap`: how far a given tokenizer is from optimal on a text."""

import argparse
import json
from typing import TYPE_CHECKING

from mintok.cli import INTERRUPTED
from mintok.cli.columns import align
from mintok.cli.inputs import INPUT_HELP, add_input_options
from mintok.cli.messages import tell
from mintok.cli.solve import exiting_on_signals
from mintok.study import DEFAULT_SECONDS

if TYPE_CHECKING:
    from mintok.study.measured.record import Gap

_PASSED_ON = (
    *("pretokenizer", "pattern", "encoding", "raw", "counts", "field", "format", "by_source"),
    *("time_limit", "gap", "max_token_length", "seed", "threads", "out", "resume", "force"),
)


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "gap",
        help="measure how far a tokenizer is from optimal",
        description="Count the text with the tokenizer's own library. At its size and on its words, measure what its "
        "encoder and its vocabulary lose against a certified bound.",
    )
    parser.add_argument(
        "tokenizer",
        metavar="TOKENIZER",
        help="hf:OWNER/NAME; a tokenizer.json, SentencePiece .model, vocab.json (with merges.txt beside it) or "
        "tiktoken file, or its folder; or a run's folder",
    )
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help=INPUT_HELP)
    parser.add_argument("--json", action="store_true", help="print the result alone on standard output, as JSON")
    parser.add_argument("--by-source", action="store_true", help="also give the counts of each INPUT")
    add_search_options(parser, "to search")
    parser.add_argument("--out", metavar="DIR", help="keep the search as a run's folder, with its certificate")
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from that folder's checkpoint")
    again.add_argument("--force", action="store_true", help="replace a run that is in that folder")
    add_input_options(parser, default_pretokenizer="the tokenizer's own")
    parser.set_defaults(run=_run)


def add_search_options(parser: argparse.ArgumentParser, time_is: str) -> None:
    parser.add_argument(
        "--time-limit", type=float, default=DEFAULT_SECONDS, metavar="SECONDS", help=f"{time_is} (default: %(default)s)"
    )
    parser.add_argument("--gap", type=float, metavar="PERCENT", help="stop once the best found is this near the bound")
    parser.add_argument("--max-token-length", type=int, metavar="BYTES", help="leave longer tokens out of the bound")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the local search (default: 0)")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="cores to search on (default: 1)")


def _run(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        from mintok.study.gap import gap

        options = {name: getattr(args, name) for name in _PASSED_ON}
        found = gap(args.tokenizer, args.inputs, special_tokens=args.special, progress=True, **options)
    print(json.dumps(found.as_json()) if args.json else _summary(found), flush=True)
    tell("warning", found.warnings, args)
    return INTERRUPTED if found.status == "interrupted" else 0


def _summary(gap: "Gap") -> str:
    from mintok.study.usage import gap_percent

    counts = {
        "its own encoder": gap.tokens,
        "its vocabulary, fewest tokens": gap.fewest_tokens,
        f"best vocabulary found ({gap.status})": gap.best_tokens,
    }
    rows = [[label, f"{count:,}", f"{gap_percent(count, gap.lower_bound):.3f}%"] for label, count in counts.items()]
    parts = [
        "\n{name}: {kind} of size {size:,}, counted by {library}\n".format(size=gap.vocab_size, **gap.tokenizer)
        + f"The claim covers {gap.covers}.\n"
        + f"It compares {gap.learned_slots:,} learned slots, those that are neither single bytes nor special.",
        align([["", "tokens", "gap"], *rows, ["lower bound", f"{gap.lower_bound:,}", ""]]),
        gap.describe_losses(),
    ]
    if gap.sources:
        parts.append(_by_source(gap.sources))
    return "\n\n".join(parts)


def _by_source(sources: list[dict]) -> str:
    def cells(source: dict) -> list[str]:
        tokens, best = source["tokens"], source["best_tokens"]
        counts = [f"{source[key]:,}" for key in ("pretokens", "tokens", "fewest_tokens", "best_tokens")]
        ratios = [f"{tokens / best - 1:+.1%}", f"{source['characters'] / tokens:.2f}"] if best else ["-", "-"]
        return [source["name"], *counts, *ratios]

    headings = ["source", "pretokens", "tokens", "fewest", "best found", "over best", "characters/token"]
    return align([headings, *map(cells, sources)]) + "\n\nThe best vocabulary is one for all the sources together."
