"""`mintok compare`: the optimum beside BPE and other methods, on the training text and on unseen text."""

import argparse
import json
from typing import TYPE_CHECKING

from mintok.cli import INTERRUPTED
from mintok.cli.columns import align
from mintok.cli.gap import add_search_options
from mintok.cli.inputs import INPUT_HELP, add_input_options, read_corpus
from mintok.cli.messages import tell
from mintok.cli.solve import exiting_on_signals
from mintok.display import show_token
from mintok.errors import InputError
from mintok.text.sources import STANDARD_INPUT

if TYPE_CHECKING:
    from mintok.study.compare import Comparison, Row, Table

_HEADINGS = ("method", "size", "tokens", "gap", "bytes/token", "tokens/word", "Rényi", "used", "unused")
_UNUSED_SHOWN = 12


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "compare",
        help="set the optimum beside BPE, WordPiece, Unigram and others",
        description="Train each method on the same pretokens at the same size, and measure it against the bound.",
    )
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help=INPUT_HELP)
    parser.add_argument("--vocab-size", type=int, required=True, metavar="N", help="with bytes and special tokens")
    parser.add_argument("--held-out", metavar="INPUT", nargs="+", action="extend", help="also measure on this text")
    parser.add_argument("--json", action="store_true", help="print the result alone on standard output, as JSON")
    add_search_options(parser, "for each of the plain LP, the search and the held-out bound")
    add_input_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    if STANDARD_INPUT in args.inputs and STANDARD_INPUT in (args.held_out or ()):
        raise InputError("standard input (-) can be read only once")
    with exiting_on_signals():
        from mintok.tokenizer.importing import tokenizers_among

        tell("warning", tokenizers_among([*args.inputs, *(args.held_out or ())]), args)
        corpus = read_corpus(args.inputs, args)
        held_out = read_corpus(args.held_out, args) if args.held_out else None
        from mintok.study.compare import compare

        options = {name: getattr(args, name) for name in ("time_limit", "gap", "max_token_length", "seed", "threads")}
        comparison = compare(corpus, args.vocab_size, held_out, progress=True, **options)
    print(json.dumps(comparison.as_json()) if args.json else _summary(comparison), flush=True)
    tell("warning", comparison.warnings, args)
    return INTERRUPTED if comparison.status == "interrupted" else 0


def _summary(comparison: "Comparison") -> str:
    parts = [_table(f"Trained on {comparison.training.name} ({comparison.status})", comparison.training)]
    if held_out := comparison.held_out:
        parts += [_table(f"Held out: {held_out.name}", held_out), _held_out_verdict(held_out)]
    return "\n" + "\n\n".join(parts)


def _table(title: str, table: "Table") -> str:
    bound = "no bound" if table.lower_bound is None else f"lower bound {table.lower_bound:,}"
    return f"{title}; {bound}\n\n{align([_HEADINGS, *map(_cells, table.rows)])}"


def _cells(row: "Row") -> list[str]:
    return [
        row.method,
        f"{row.vocab_size:,}",
        f"{row.tokens:,}",
        "-" if row.gap_percent is None else f"{row.gap_percent:.3f}%",
        f"{row.bytes_per_token:.3f}",
        f"{row.tokens_per_word:.3f}",
        f"{row.renyi_efficiency:.3f}",
        f"{row.vocabulary_used:.1%}",
        f"{len(row.unused_tokens_hex):,}",
    ]


def _held_out_verdict(table: "Table") -> str:
    ours = table.ours
    winners = sorted((row for row in table.rows if row.tokens < ours.tokens), key=lambda row: row.tokens)
    if winners:
        margins = "; ".join(f"{row.method} (by {ours.tokens - row.tokens:,})" for row in winners)
        verdict = f"On the held-out text mintok loses to: {margins}."
    else:
        verdict = "On the held-out text no other method uses fewer tokens than mintok."
    if unused := ours.unused_tokens_hex:
        shown = " ".join(f'"{show_token(bytes.fromhex(token))}"' for token in unused[:_UNUSED_SHOWN])
        more = f" and {len(unused) - _UNUSED_SHOWN:,} more (--json lists them)" if len(unused) > _UNUSED_SHOWN else ""
        verdict += f"\nIts tokens that never occur there: {shown}{more}"
    return verdict
