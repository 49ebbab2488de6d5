"""`mintok gap`: how far a given tokenizer is from optimal on a text."""

import argparse
import json
import sys
from typing import TYPE_CHECKING

from mintok.cli import INTERRUPTED
from mintok.cli.columns import align
from mintok.cli.inputs import INPUT_HELP, add_input_options
from mintok.cli.solve import exiting_on_signals
from mintok.display import show_text
from mintok.text.decoding import Reading
from mintok.text.pretokenizer import Pretokenizer

if TYPE_CHECKING:
    from mintok.study.gap import Gap

DEFAULT_SECONDS = 300


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "gap",
        help="measure how far a tokenizer is from optimal",
        description="At the tokenizer's size and with its pretokenizer, measure what its encoder and its vocabulary "
        "lose against a certified bound.",
    )
    parser.add_argument(
        "tokenizer",
        metavar="TOKENIZER",
        help="a tokenizer.json, vocab.json (with merges.txt beside it) or tiktoken file, its folder, or a run's folder",
    )
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help=INPUT_HELP)
    parser.add_argument("--json", action="store_true", help="print the result alone on standard output, as JSON")
    parser.add_argument(
        "--time-limit", type=float, default=DEFAULT_SECONDS, metavar="SECONDS", help="to search (default: %(default)s)"
    )
    parser.add_argument("--max-token-length", type=int, metavar="BYTES", help="leave longer tokens out of the bound")
    parser.add_argument("--seed", type=int, default=0, metavar="N", help="for the local search (default: 0)")
    parser.add_argument("--out", metavar="DIR", help="keep the search as a run's folder, with its certificate")
    parser.add_argument("--force", action="store_true", help="replace a run that is in that folder")
    add_input_options(parser, default_pretokenizer="the tokenizer's own")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from mintok.study.coverage import open_covered, read_covered

    with exiting_on_signals():
        is_split_given = args.pretokenizer is not None or args.pattern is not None
        pretokenizer = Pretokenizer.choose(args.pretokenizer, args.pattern) if is_split_given else None
        imported = open_covered(args.tokenizer, pretokenizer, args.special)
        corpus = read_covered(imported, args.inputs, Reading.choose(args.encoding, args.raw, args.counts))
        for note in corpus.notes:
            print(f"note: {note}", file=sys.stderr)
        from mintok.study.gap import measure_gap

        options = {name: getattr(args, name) for name in ("time_limit", "max_token_length", "seed", "out", "force")}
        gap = measure_gap(imported, corpus, progress=True, **options)
    if args.json:
        print(json.dumps(gap.as_json()))
    else:
        print(f"\n{show_text(args.tokenizer)}: {imported.kind} of size {gap.vocab_size:,}")
        print(f"On {corpus.name}, with the {corpus.pretokenizer.name} pretokenizer:\n\n{_summary(gap)}", flush=True)
    for warning in gap.warnings:
        print(f"warning: {warning}", file=sys.stderr)
    return INTERRUPTED if gap.status == "interrupted" else 0


def _summary(gap: "Gap") -> str:
    from mintok.study.usage import gap_percent

    counts = {
        "its own encoder": gap.tokens,
        "its vocabulary, fewest tokens": gap.fewest_tokens,
        f"best vocabulary found ({gap.status})": gap.best_tokens,
    }
    rows = [[label, f"{count:,}", f"{gap_percent(count, gap.lower_bound):.3f}%"] for label, count in counts.items()]
    table = align([["", "tokens", "gap"], *rows, ["lower bound", f"{gap.lower_bound:,}", ""]])
    least, most = gap.fewest_tokens - gap.best_tokens, gap.fewest_tokens - gap.lower_bound
    if least < 0:
        vocabulary = "beats the best one in scope"
    else:
        vocabulary = f"loses {least:,}" if least == most else f"loses between {least:,} and {most:,}"
    return f"{table}\n\nIts encoder loses {gap.tokens - gap.fewest_tokens:,} tokens, and its vocabulary {vocabulary}."
