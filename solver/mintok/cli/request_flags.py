"""A flag for each option of a request, and the request that the flags make. Every command that solves shares them."""

import argparse
import json
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

from mintok.cli.command import Call
from mintok.cli.input_flags import add_inputs
from mintok.errors import InputError
from mintok.formats.roles import ROLES
from mintok.options import Kind, Option, options_of
from mintok.problem.goal import Goal
from mintok.problem.scope import ScopeOptions
from mintok.run.request import GROUPS, Request, given_pretokenizer, read_token_list
from mintok.text.listing import list_files
from mintok.text.opening import is_counts_file
from mintok_check.command import whole_or_word


def add_task_options(parser: argparse.ArgumentParser, without: Collection[str] = ()) -> None:
    """The inputs, the size, and the options of the scope and the goal."""

    def size(text: str) -> int:
        if len(text.replace(",", " ").split()) > 1:
            raise argparse.ArgumentTypeError(
                f"give one size, in plain digits, not {text!r}. For several, list them as vocab_sizes for mintok sweep"
            )
        return int(text)

    add_inputs(parser)
    parser.add_argument(
        "--vocab-size", type=size, required="add" in without, metavar="N", help="with the 256 bytes and any specials"
    )
    add_flags(parser, ScopeOptions, Goal, without=without)


def add_folder_options(parser: argparse.ArgumentParser, out_is: str) -> None:
    parser.add_argument("--out", metavar="DIR", help=out_is)
    again = parser.add_mutually_exclusive_group()
    again.add_argument("--resume", action="store_true", help="carry on from the folder's checkpoint")
    again.add_argument("--force", action="store_true", help="replace a run or a tokenizer that is in the folder")


def add_flags(parser: argparse.ArgumentParser, *groups: type, without: Collection[str] = (), **defaults: Any) -> None:
    """For the options of these groups. `defaults` stand in for their own."""
    for group in groups:
        section = parser.add_argument_group(GROUPS[group])
        for name, option in options_of(group).items():
            if name not in without:
                _add_flag(section, name, option._replace(default=defaults.get(name, option.default)))


def _add_flag(section: argparse._ArgumentGroup, name: str, option: Option) -> None:
    flag, kind, default = name.replace("_", "-"), option.kind, option.default
    if kind is Kind.SWITCH and default:
        section.add_argument(f"--no-{flag}", dest=name, action="store_false", help=f"do not {option.help}")
    elif kind is Kind.SWITCH:
        section.add_argument(f"--{flag}", action="store_true", help=option.help)
    elif kind in (Kind.TEXTS, Kind.TOKENS, Kind.SETTINGS):
        repeated: dict[str, Any] = {"action": "append", "default": []}
        told = f"{option.help}; may be given again"
        section.add_argument(f"--{flag.removesuffix('s')}", dest=name, metavar=option.metavar, help=told, **repeated)
        if kind is Kind.TOKENS:
            section.add_argument(f"--{flag}-file", metavar="FILE", help="the same for a JSON list", **repeated)
    else:
        default = ",".join(default) if isinstance(default, tuple) else default
        section.add_argument(
            f"--{flag}",
            type=_TYPES.get(kind, str),
            default=default,
            choices=option.choices,
            metavar=option.metavar,
            help=option.help + ("" if default is None else " (default: %(default)s)"),
        )


_TYPES: dict[Kind, Any] = {Kind.WHOLE: int, Kind.NUMBER: float, Kind.WHOLE_OR_AUTO: whole_or_word, Kind.FILE: Path}


def given_options(args: Call) -> dict[str, Any]:
    """Those for which the command has flags, as keywords of `mintok.solve`."""
    given = {}
    for name, option in options_of(*GROUPS).items():
        if name not in args:
            continue
        given[name] = getattr(args, name)
        if option.kind is Kind.TOKENS:
            files = getattr(args, f"{name}_file")
            given[name] = [*given[name], *(token for file in files for token in read_token_list(file))]
        elif option.kind is Kind.SETTINGS:
            given[name] = dict(map(_setting, given[name]))
    return given


def _setting(setting: str) -> tuple[str, Any]:
    name, _, value = setting.partition("=")
    try:
        return name.strip(), json.loads(value)
    except (ValueError, RecursionError):
        raise InputError(f"--parameter takes NAME=VALUE with a number, not {setting!r}") from None


def take_request(args: Call, stored: Mapping[str, Any] | None = None) -> Request:
    """Call this before reading the inputs. It refuses a contradiction, and has them split as the base and roles need.

    A .counts file is split already. `Request.task` then sees whether that suits. `stored` is as for `Request.of`.
    """
    given, options = given_pretokenizer(args.pretokenizer, args.pattern), given_options(args)
    roles = [options[role] for role in ROLES if options.get(role) is not None]
    is_split = (bool(roles) or any(map(options.get, ("extend", "prune")))) and _has_counts_file(args)
    if not is_split:
        args.special = list(dict.fromkeys([*args.special, *roles]))
    request = Request.of(given, args.special, stored, **options)
    request.goal.require_sources(len(args.inputs))
    if request.base and not is_split:
        args.pretokenizer, args.pattern = request.base.pretokenizer, None
        args.special = [*request.base.special_tokens, *args.special]
    request.size(args.vocab_size, args.special)
    args.tell("warning", *(request.base.notes if request.base else ()))
    return request


def _has_counts_file(args: Call) -> bool:
    return any(map(is_counts_file, list_files(args.inputs, [])))
