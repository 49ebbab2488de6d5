"""`mintok solve`: find the best vocabulary, and prove it."""

import argparse
import contextlib
import json
import os
import sys
from pathlib import Path
from typing import Any

from mintok.cli import INTERRUPTED
from mintok.cli.input_flags import INPUT_HELP, add_held_out_option, add_input_options, read_corpus, read_held_out
from mintok.cli.messages import CommandProgress, tell
from mintok.cli.request_flags import add_scope_options, add_size_option, add_source_options, take_request
from mintok.cli.role_flags import add_role_options, take_roles
from mintok.cuts import DEFAULT_FAMILIES, FAMILIES
from mintok.errors import InputError
from mintok.formats.roles import Roles
from mintok.lp import ENGINES
from mintok.ownership import require_no_input
from mintok.primal import DEFAULT_ROUNDING, ROUNDINGS
from mintok.run.folder import default_folder, replaced_paths, require_nothing_to_lose, stored_scope
from mintok.search.options import Options, families_of
from mintok.search.parameters import Parameters
from mintok.signals import on_stop_signal
from mintok.text.listing import list_files, name_of


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("solve", help="find the best vocabulary and prove it")
    add_task_options(parser)
    add_held_out_option(parser)
    run = parser.add_argument_group("the run")
    run.add_argument("--out", metavar="DIR", help="the run's folder (default: a new one under runs/)")
    run.add_argument("--json", action="store_true", help="print result.json alone on standard output")
    run.add_argument("--time-limit", type=float, metavar="SECONDS", help="stop the search after this long")
    run.add_argument("--gap", type=float, metavar="PERCENT", help="stop once (tokens - bound) / bound is this small")
    run.add_argument("--seed", type=int, default=0, metavar="N", help="for the local search (default: 0)")
    run.add_argument("--threads", type=int, default=1, metavar="N", help="cores to use (default: 1)")
    again = run.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from the folder's checkpoint")
    again.add_argument("--force", action="store_true", help="replace a run or a tokenizer that is in the folder")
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
    method.add_argument(
        "--parameter",
        action="append",
        default=[],
        dest="parameters",
        metavar="NAME=VALUE",
        help="change a constant of the search, such as cuts.idle_rounds=4; may be given again",
    )
    add_role_options(parser)
    parser.set_defaults(run=run_solve)


def add_task_options(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help=INPUT_HELP)
    add_size_option(parser)
    add_input_options(parser)
    add_scope_options(parser)
    add_source_options(parser)


def run_solve(args: argparse.Namespace) -> int:
    with exiting_on_signals():
        from mintok.formats.importing import load_vocabulary

        # Reading a corpus can take minutes, so what else can be wrong is found first.
        roles = Roles.choose(args.bos, args.eos, args.pad, args.chat_template)
        if args.out or args.resume:
            require_nothing_to_lose(_folder(args), args.resume, args.force, roles.chat_template)
            if replaced := replaced_paths(_folder(args)):
                require_no_input(replaced, list_files([*args.inputs, *(args.held_out or ())], []))
        options = _options(args)
        start = [] if args.start is None else load_vocabulary(args.start)
        take_roles(roles, args)
        request = take_request(args)
        corpus = read_corpus(args, request.goal.by_source, stored_scope(_folder(args)) if args.resume else None)
        held_out = read_held_out(args, request.adopt(corpus, roles))
        from mintok.cli.result_text import summarise
        from mintok.run.solving import Run

        folder = _folder(args)
        run = Run(request, options, CommandProgress(args), folder, args.resume, args.force, roles)
        result = run.solve(corpus, args.vocab_size, start, held_out)
    print(f"\n{summarise(result, folder, args.flags)}", file=sys.stderr if args.json else sys.stdout, flush=True)
    if args.json:
        print(json.dumps(result.as_json()))
    tell("warning", result.warnings, args)
    return INTERRUPTED if result.status == "interrupted" else 0


def _options(args: argparse.Namespace) -> Options:
    return Options(
        time_limit=args.time_limit,
        gap=args.gap,
        seed=args.seed,
        lp=args.lp,
        cuts=families_of(args.cuts),
        rounding=args.rounding or DEFAULT_ROUNDING,
        local_search=not args.no_local_search,
        branch=not args.no_branch,
        threads=args.threads,
        parameters=Parameters.of(dict(map(_parameter, args.parameters))),
    )


def _parameter(setting: str) -> tuple[str, Any]:
    name, _, value = setting.partition("=")
    try:
        return name.strip(), json.loads(value)
    except (ValueError, RecursionError):
        raise InputError(f"--parameter takes NAME=VALUE with a number, true or false, not {setting!r}") from None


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
