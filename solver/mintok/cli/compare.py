"""`mintok compare`: the optimum beside BPE and other methods, on the training text and on unseen text."""

import argparse
import json

from mintok.cli import INTERRUPTED
from mintok.cli.input_flags import add_held_out_option, read_corpus, read_held_out
from mintok.cli.messages import CommandProgress, tell
from mintok.cli.request_flags import add_flags, add_task_options, take_request
from mintok.cli.solve import exiting_on_signals
from mintok.search.options import SearchOptions
from mintok.study import DEFAULT_SECONDS


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "compare",
        help="set the optimum beside BPE, WordPiece, Unigram and others",
        description="Train each method on the same pretokens at the same size, and measure it against the bound. "
        "The time limit holds for each of the plain LP, the search and the held-out bound.",
    )
    add_task_options(parser)
    add_held_out_option(parser)
    parser.add_argument("--json", action="store_true", help="print the result alone on standard output, as JSON")
    add_flags(parser, SearchOptions, time_limit=DEFAULT_SECONDS)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        from mintok.formats.importing import tokenizers_among

        tell("warning", tokenizers_among([*args.inputs, *(args.held_out or ())]), args)
        request = take_request(args)
        corpus = read_corpus(args, request.goal.by_source)
        held_out = read_held_out(args, request.adopt(corpus))
        from mintok.study.compare import compare_under

        comparison = compare_under(request, corpus, args.vocab_size, held_out, CommandProgress(args))
    print(json.dumps(comparison.as_json()) if args.json else f"\n{comparison}", flush=True)
    tell("warning", comparison.warnings, args)
    return INTERRUPTED if comparison.status == "interrupted" else 0
