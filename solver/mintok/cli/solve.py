"""mintok solve"""

import argparse
import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from mintok.cli import INTERRUPTED
from mintok.cli.inputs import INPUT_HELP, add_input_options, read_corpus
from mintok.cli.roles import add_role_options, take_roles
from mintok.cuts import DEFAULT_FAMILIES, FAMILIES
from mintok.display import show_text
from mintok.lp import ENGINES
from mintok.primal import DEFAULT_ROUNDING, ROUNDINGS
from mintok.run.folder import default_folder, require_unused, stored_scope
from mintok.signals import on_stop_signal
from mintok.text.sources import name_of


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("solve", help="find the best vocabulary and prove it")
    add_task_options(parser)
    run = parser.add_argument_group("the run")
    run.add_argument("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    run.add_argument("--json", action="store_true", help="print result.json alone on standard output")
    run.add_argument("--time-limit", type=float, metavar="SECONDS", help="stop the search after this long")
    run.add_argument("--gap", type=float, metavar="PERCENT", help="stop once (tokens - bound) / bound is this small")
    run.add_argument("--seed", type=int, default=0, metavar="N", help="for the local search (default: 0)")
    run.add_argument("--threads", type=int, default=1, metavar="N", help="cores to use (default: 1)")
    again = run.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from the folder's checkpoint")
    again.add_argument("--force", action="store_true", help="replace a run that is in the folder")
    method = parser.add_argument_group("the method")
    method.add_argument("--lp", choices=ENGINES, default="auto", help="the LP engine (default: auto, by size)")
    method.add_argument(
        "--cuts",
        metavar="FAMILY,...",
        help=f"from {', '.join(FAMILIES)}; or none (default: {','.join(DEFAULT_FAMILIES)})",
    )
    method.add_argument("--rounding", choices=list(ROUNDINGS), help=f"(default: {DEFAULT_ROUNDING})")
    method.add_argument("--no-local-search", action="store_true", help="take each rounding as it is")
    method.add_argument("--no-branch", action="store_true", help="stop when the cuts gain no more")
    method.add_argument("--start", metavar="TOKENIZER", help="a first incumbent, in any format that gap reads")
    add_role_options(parser)
    parser.set_defaults(run=run_solve)


def add_task_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=INPUT_HELP)
    parser.add_argument(
        "--vocab-size", type=int, required=True, metavar="N", help="with the 256 bytes and any specials"
    )
    add_input_options(parser)
    scope = parser.add_argument_group("narrowing the claim")
    scope.add_argument("--max-token-length", type=int, metavar="BYTES", help="leave out longer tokens")
    scope.add_argument("--min-count", type=int, default=1, metavar="N", help="leave out tokens that occur less often")


def run_solve(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        # Reading a corpus can take minutes, so what else can be wrong is found first.
        if args.out and not args.resume and not args.force:
            require_unused(Path(args.out))
        start = None
        if args.start is not None:
            from mintok.tokenizer.importing import load_vocabulary

            start = load_vocabulary(args.start)
        roles = take_roles(args.inputs, args)
        resumed = stored_scope(_folder(args)) if args.resume else None
        corpus = read_corpus(args.inputs, args, resumed)
        from mintok.run.solving import solve
        from mintok.run.summary import summarise

        folder = _folder(args)
        result = solve(
            corpus,
            args.vocab_size,
            time_limit=args.time_limit,
            gap=args.gap,
            seed=args.seed,
            lp=args.lp,
            cuts=args.cuts,
            rounding=args.rounding,
            local_search=not args.no_local_search,
            branch=not args.no_branch,
            start=start,
            max_token_length=args.max_token_length,
            min_count=args.min_count,
            threads=args.threads,
            out=folder,
            resume=args.resume,
            force=args.force,
            progress=True,
            **vars(roles),
        )
    record = result.as_json()
    print(
        f"\n{summarise(record)}\n{'saved in':<17}{show_text(str(folder))}", file=sys.stderr if args.json else sys.stdout
    )
    if args.json:
        print(json.dumps(record))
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
