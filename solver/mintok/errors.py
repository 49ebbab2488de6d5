"""The two ways a command can fail, what it warns of, and how a message names an argument.

A message names an argument as Python spells it, in backticks: `min_count`, `force=True`, `pretokenizer="none"`. The
command shows the same message through `with_flags`: --min-count, --force, --pretokenizer none.
"""

import numbers
import re
import warnings
from collections.abc import Iterable, Mapping
from typing import Any

from mintok.display import show_text

# What stands right after a quotation mark is the user's own text.
_ARGUMENT = re.compile(r"""(?<!['"\w])`(\w+)(?:=(?:True|"([^"`]*)"|([^`]+)))?`""")


class _OnOneLine(Exception):
    """A message may quote a file's name or a text, with characters that a terminal would act on."""

    def __str__(self) -> str:
        return show_text(super().__str__())


class InputError(_OnOneLine, ValueError):
    """Bad input or usage. The message names the cause and the fix; the command exits with 2."""


class SolverError(_OnOneLine, RuntimeError):
    """The solver failed, or its own certificate was not accepted. The command exits with 1.

    Attributes:
        result: The unchecked `Result` if the search ended and the checker reached no verdict, and otherwise None.
    """

    result: Any = None


class RunWarning(UserWarning):
    """What to know before trusting a result. The command prints the same as `warning:`."""


def warn(messages: Iterable[str]) -> None:
    """For a public function to call, so that the warning points at its caller."""
    for message in messages:
        warnings.warn(show_text(message), RunWarning, stacklevel=3)


def with_flags(message: str, flags: Mapping[str, str]) -> str:
    """`message` with each argument that `flags` knows spelt as that flag."""

    def flag(match: re.Match[str]) -> str:
        name, value = match[1], match[2] or match[3]
        if name not in flags:
            return match[0]
        return f"{flags[name]} {value}" if value else flags[name]

    return _ARGUMENT.sub(flag, message)


def require_whole(argument: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"`{argument}` must be a whole number of at least {least}, not {value!r}")
