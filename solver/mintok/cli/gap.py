"""`mintok gap`: how far a given tokenizer is from optimal on a text."""

import argparse
import json
from typing import TYPE_CHECKING

from mintok.cli import INTERRUPTED
from mintok.cli.input_flags import INPUT_HELP, add_held_out_option, add_input_options
from mintok.cli.messages import CommandProgress, tell
from mintok.cli.request_flags import add_flags, given_options
from mintok.cli.solve import add_folder_options, exiting_on_signals
from mintok.display import align, show_text
from mintok.problem.goal import Goal
from mintok.problem.scope import ScopeOptions
from mintok.search.options import SearchOptions
from mintok.study import DEFAULT_SECONDS

if TYPE_CHECKING:
    from mintok.study.measured.gap_record import Gap

_PASSED_ON = (
    *("pretokenizer", "pattern", "encoding", "raw", "counts", "field", "format"),
    *("held_out", "out", "resume", "force"),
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
    add_held_out_option(parser)
    add_folder_options(parser, "keep the search as a run's folder, with its certificate")
    add_input_options(parser, default_pretokenizer="the tokenizer's own")
    add_flags(parser, ScopeOptions, Goal, SearchOptions, time_limit=DEFAULT_SECONDS)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        from mintok.study.gap import gap

        options = {name: getattr(args, name) for name in _PASSED_ON} | given_options(args)
        found = gap(args.tokenizer, args.inputs, special_tokens=args.special, progress=CommandProgress(args), **options)
    print(json.dumps(found.as_json()) if args.json else _summary(found), flush=True)
    tell("warning", found.warnings, args)
    return INTERRUPTED if found.status == "interrupted" else 0


def _summary(gap: "Gap") -> str:
    from mintok.run.summary import describe_request
    from mintok.search.record import gap_percent

    counts = {
        "its own encoder": gap.tokens,
        "its vocabulary, fewest tokens": gap.fewest_tokens,
        f"best vocabulary found ({gap.status})": gap.best_tokens,
    }
    rows = [[label, f"{count:,}", f"{gap_percent(count, gap.lower_bound):.3f}%"] for label, count in counts.items()]
    parts = [
        "\n{name}: {kind} of size {size:,}, counted by {library}\n".format(size=gap.vocab_size, **gap.tokenizer)
        + f"The claim covers {gap.covers}.\n"
        + f"It compares {gap.learned_slots:,} learned slots, those that are neither single bytes nor special."
        + "".join(f"\n{sentence}" for sentence in describe_request(gap.scope)),
        align([["", "tokens", "gap"], *rows, ["lower bound", f"{gap.lower_bound:,}", ""]]),
        gap.describe_losses(),
    ]
    if gap.sources:
        parts.append(_by_source(gap.sources))
    if held_out := gap.held_out:
        labels = {
            "tokens": "its own encoder",
            "fewest_tokens": "its vocabulary, fewest tokens",
            "best_tokens": "best vocabulary found",
            "bpe_tokens": "BPE trained on the inputs",
        }
        rows = [[label, f"{held_out[key]:,}"] for key, label in labels.items()]
        parts.append(align([[f"held out: {held_out['name']}", "tokens"], *rows]))
    return "\n\n".join(parts)


def _by_source(sources: list[dict]) -> str:
    def cells(source: dict) -> list[str]:
        tokens, best = source["tokens"], source["best_tokens"]
        counts = [f"{source[key]:,}" for key in ("pretokens", "tokens", "fewest_tokens", "best_tokens")]
        ratios = [f"{tokens / best - 1:+.1%}", f"{source['characters'] / tokens:.2f}"] if best else ["-", "-"]
        return [show_text(source["name"]), *counts, *ratios]

    headings = ["source", "pretokens", "tokens", "fewest", "best found", "over best", "characters/token"]
    return align([headings, *map(cells, sources)]) + "\n\nThe best vocabulary is one for all the sources together."
