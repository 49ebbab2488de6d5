"""How an option is declared. Its keyword in Python, its flag, its key in a sweep and its line in the API's page all
follow from that one field. `run.request.GROUPS` lists the classes that have such fields.
"""

import dataclasses
import enum
import math
import numbers
from collections.abc import Sequence
from typing import Any, NamedTuple

from mintok.errors import InputError, require_whole


class Kind(enum.Enum):
    """How the command line and a sweep's config spell a value."""

    SWITCH = enum.auto()
    WHOLE = enum.auto()
    WHOLE_OR_AUTO = enum.auto()
    NUMBER = enum.auto()
    NUMBERS = enum.auto()  # joined by commas
    TEXT = enum.auto()
    TEXTS = enum.auto()  # the flag may be given again
    TOKENS = enum.auto()  # so may this, and a second flag names files of them
    TOKENIZER = enum.auto()
    FILE = enum.auto()
    SETTINGS = enum.auto()  # NAME=VALUE, which may be given again


AUTO = "auto"


class Option(NamedTuple):
    default: Any
    kind: Kind
    help: str
    metavar: str | None
    least: int  # of a whole number
    choices: Sequence[str] | None


def option(
    default: Any,
    kind: Kind,
    help: str,
    metavar: str | None = None,
    least: int = 0,
    choices: Sequence[str] | None = None,
) -> Any:
    """A field of a dataclass. `help` says what the option does, so that "do not" may stand before it."""
    return dataclasses.field(default=default, metadata={Option: Option(default, kind, help, metavar, least, choices)})


def options_of(*groups: Any) -> dict[str, Option]:
    """By name, in the order of the fields."""
    return {field.name: field.metadata[Option] for group in groups for field in dataclasses.fields(group)}


def check_options(group: Any) -> None:
    """Switches and numbers are checked here. What any other value may be is for its group to say."""
    for name, (default, kind, _, _, least, _) in options_of(group).items():
        value = getattr(group, name)
        if value is default or (kind is Kind.WHOLE_OR_AUTO and value == AUTO):
            continue
        if kind is Kind.SWITCH and value not in (True, False):
            raise InputError(f"`{name}` must be True or False, not {value!r}")
        if kind is Kind.NUMBER and (not isinstance(value, numbers.Real) or math.isnan(value) or value < 0):
            raise InputError(f"`{name}` must be a number of at least 0, not {value!r}")
        if kind is Kind.WHOLE_OR_AUTO and isinstance(value, str):
            raise InputError(f'`{name}` must be a whole number or "{AUTO}", not {value!r}')
        if kind in (Kind.WHOLE, Kind.WHOLE_OR_AUTO):
            require_whole(name, value, least)
