"""`mintok compare`: the optimum beside BPE and other methods, on the training text and on unseen text."""

import argparse
import json
from typing import TYPE_CHECKING

from mintok.cli import INTERRUPTED
from mintok.cli.columns import align
from mintok.cli.gap import add_search_options
from mintok.cli.input_flags import add_held_out_option, read_corpus, read_held_out
from mintok.cli.messages import CommandProgress, tell
from mintok.cli.request_flags import take_request
from mintok.cli.solve import add_task_options, exiting_on_signals
from mintok.display import show_text, show_token
from mintok.search.options import Options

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
    add_task_options(parser)
    add_held_out_option(parser)
    parser.add_argument("--json", action="store_true", help="print the result alone on standard output, as JSON")
    add_search_options(parser, "for each of the plain LP, the search and the held-out bound")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        from mintok.tokenizer.importing import tokenizers_among

        tell("warning", tokenizers_among([*args.inputs, *(args.held_out or ())]), args)
        options = Options(args.time_limit, args.gap, args.seed, threads=args.threads)
        request = take_request(args)
        corpus = read_corpus(args, request.goal.by_source)
        held_out = read_held_out(args, request.adopt(corpus))
        from mintok.run.solving import Run
        from mintok.study.compare import compare_in

        comparison = compare_in(Run(request, options, CommandProgress(args)), corpus, args.vocab_size, held_out)
    print(json.dumps(comparison.as_json()) if args.json else _summary(comparison), flush=True)
    tell("warning", comparison.warnings, args)
    return INTERRUPTED if comparison.status == "interrupted" else 0


def _summary(comparison: "Comparison") -> str:
    from mintok.run.summary import describe_request

    training = comparison.training
    parts = [_table(f"Trained on {training.name} ({comparison.status})", training)]
    if sentences := describe_request(training.scope):
        parts.append("\n".join(sentences))
    if training.sources:
        parts.append(_by_source(training))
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


def _by_source(table: "Table") -> str:
    """There may be a hundred sources, so each is a line, beside the rival that comes nearest."""
    rival = min(table.rows[:-1], key=lambda row: row.tokens)
    counts = zip(table.sources or (), rival.source_tokens or (), table.ours.source_tokens or (), strict=True)
    rows = [
        [show_text(source["name"]), f"{source['weight']:,}", f"{theirs:,}", f"{ours:,}"]
        for source, theirs, ours in counts
    ]
    return align([["source", "weight", rival.method, table.ours.method], *rows])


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
