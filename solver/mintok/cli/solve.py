"""`mintok solve`: find the best vocabulary, and prove it."""

import argparse
import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from mintok.cli import INTERRUPTED
from mintok.cli.input_flags import add_held_out_option, read_corpus, read_held_out
from mintok.cli.messages import CommandProgress, tell
from mintok.cli.request_flags import add_flags, add_task_options, take_request
from mintok.formats.roles import Roles
from mintok.ownership import require_no_input
from mintok.run.folder import default_folder, replaced_paths, require_nothing_to_lose, stored_scope
from mintok.search.options import SearchOptions
from mintok.signals import on_stop_signal
from mintok.text.listing import list_files, name_of


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("solve", help="find the best vocabulary and prove it")
    add_task_options(parser)
    add_held_out_option(parser)
    parser.add_argument("--start", metavar="TOKENIZER", help="a first incumbent, in any format that gap reads")
    parser.add_argument("--json", action="store_true", help="print result.json alone on standard output")
    add_folder_options(parser, "the run's folder (default: a new one under runs/)")
    add_flags(parser, SearchOptions, Roles)
    parser.set_defaults(run=run_solve)


def add_folder_options(parser: argparse.ArgumentParser, out_is: str) -> None:
    parser.add_argument("--out", metavar="DIR", help=out_is)
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from the folder's checkpoint")
    again.add_argument("--force", action="store_true", help="replace a run or a tokenizer that is in the folder")


def run_solve(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        from mintok.formats.importing import load_vocabulary

        # Reading a corpus can take minutes, so what else can be wrong is found first.
        request = take_request(args)
        if args.out or args.resume:
            require_nothing_to_lose(_folder(args), args.resume, args.force, request.roles.chat_template)
            if replaced := replaced_paths(_folder(args)):
                require_no_input(replaced, list_files([*args.inputs, *(args.held_out or ())], []))
        start = [] if args.start is None else load_vocabulary(args.start)
        corpus = read_corpus(args, request.goal.by_source, stored_scope(_folder(args)) if args.resume else None)
        held_out = read_held_out(args, request.adopt(corpus))
        from mintok.cli.result_text import summarise
        from mintok.run.solving import Run

        folder = _folder(args)
        run = Run(request, CommandProgress(args), folder, args.resume, args.force)
        result = run.solve(corpus, args.vocab_size, start, held_out)
    print(f"\n{summarise(result, folder, args.flags)}", file=sys.stderr if args.json else sys.stdout, flush=True)
    if args.json:
        print(json.dumps(result.as_json()))
    tell("warning", result.warnings, args)
    return INTERRUPTED if result.status == "interrupted" else 0


def _folder(args: argparse.Namespace) -> Path:
    return Path(args.out) if args.out else default_folder(name_of(args.inputs), args.vocab_size, args.resume)


def exiting_on_signals() -> contextlib.AbstractContextManager[None]:
    """Before the search, and at a second signal, end the process at once.

    KeyboardInterrupt would not do: Numba's compiler can swallow it. Files appear whole or not at all in any case.
    """

    def leave() -> None:
        with contextlib.suppress(OSError):
            os.write(2, b"\ninterrupted\n")
        os._exit(INTERRUPTED)

    return on_stop_signal(leave)
