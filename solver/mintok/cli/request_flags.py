"""The flags that say which vocabularies are in scope and what is minimised. Every command that solves shares them."""

import argparse
from typing import TYPE_CHECKING, Any

from mintok.cli.input_flags import read_corpus
from mintok.cli.messages import tell
from mintok.errors import InputError
from mintok.text.listing import list_files
from mintok.text.opening import is_counts_file

if TYPE_CHECKING:
    from mintok.problem.task import Task
    from mintok.run.request import Request

_AS_GIVEN = (
    *("max_token_length", "min_count", "forbid_pattern", "whole_characters", "extend", "prune"),
    *("by_source", "weights", "fair"),
)


def add_size_option(parser: argparse.ArgumentParser) -> None:
    def size(text: str) -> int:
        if len(text.replace(",", " ").split()) > 1:
            raise argparse.ArgumentTypeError(
                f"give one size, in plain digits, not {text!r}. For several, list them as vocab_sizes for mintok sweep"
            )
        return int(text)

    parser.add_argument(
        "--vocab-size", type=size, required=True, metavar="N", help="with the 256 bytes and any specials"
    )


def add_scope_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("the vocabularies in scope")
    group.add_argument("--max-token-length", type=int, metavar="BYTES", help="leave out longer tokens")
    group.add_argument(
        "--min-count",
        type=_count_or_auto,
        default=1,
        metavar="N|auto",
        help="leave out tokens that occur less often; auto chooses N on text that it sets aside",
    )
    _add_token_options(group, "require", "hold")
    add_forbidding_options(group)
    group.add_argument("--whole-characters", action="store_true", help="learn only tokens that are valid UTF-8")
    group.add_argument("--extend", metavar="TOKENIZER", help="hold all its tokens with their ids, and split as it does")
    group.add_argument("--prune", metavar="TOKENIZER", help="choose among its tokens alone, and split as it does")


def add_forbidding_options(group: argparse._ActionsContainer) -> None:
    _add_token_options(group, "forbid", "lack")
    group.add_argument(
        "--forbid-pattern", action="append", metavar="REGEX", help="learn no token in which this finds a match"
    )


def _add_token_options(group: argparse._ActionsContainer, name: str, verb: str) -> None:
    repeated: dict[str, Any] = {"action": "append", "default": []}
    group.add_argument(f"--{name}", metavar="TOKEN", help=f"{verb} this token; may be given again", **repeated)
    group.add_argument(f"--{name}-file", metavar="FILE", help=f"{verb} the strings of this JSON list", **repeated)


def add_source_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("sources (each INPUT is one)")
    group.add_argument("--by-source", action="store_true", help="also give the counts of each source")
    add_objective_options(group)


def add_objective_options(group: argparse._ActionsContainer) -> None:
    group.add_argument("--weights", metavar="W,W,...", help="minimise the sum of weight x tokens")
    group.add_argument("--fair", action="store_true", help="minimise the largest weight x tokens of any source")


def _count_or_auto(text: str) -> int | str:
    """`Request.of` refuses any other word."""
    try:
        return int(text)
    except ValueError:
        return text


def request_arguments(args: argparse.Namespace) -> dict[str, Any]:
    """The flags that the command has, as keyword arguments of `mintok.solve`."""
    from mintok.run.request import read_token_list

    arguments = {name: getattr(args, name) for name in _AS_GIVEN if name in args}
    for name in ("require", "forbid"):
        listed = (token for file in getattr(args, f"{name}_file", ()) for token in read_token_list(file))
        arguments[name] = [*getattr(args, name, ()), *listed]
    return arguments


def take_request(args: argparse.Namespace) -> "Request":
    """Call this before reading the inputs. It refuses a contradiction, and has them split as a base splits them.

    A .counts file is split already. `Request.task` then sees whether that suits the base.
    """
    from mintok.run.request import Request, given_pretokenizer

    given = given_pretokenizer(args.pretokenizer, args.pattern)
    request = Request.of(given, args.special, **request_arguments(args))
    request.goal.require_sources(len(args.inputs))
    if request.base and not any(map(is_counts_file, list_files(args.inputs, []))):
        args.pretokenizer, args.pattern = request.base.pretokenizer, None
        args.special = [*request.base.special_tokens, *args.special]
    request.require_size(args.vocab_size, args.special)
    tell("warning", request.base.notes if request.base else (), args)
    return request


def read_task(args: argparse.Namespace) -> "Task":
    """For a command that does not search."""
    request = take_request(args)
    if request.chooses_min_count:
        raise InputError("--min-count auto takes a search, and this command makes none: give the N that solve chose")
    return request.task(read_corpus(args, request.goal.by_source), args.vocab_size)
