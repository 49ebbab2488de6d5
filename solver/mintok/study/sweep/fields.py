"""Reading one table of a config, so that each mistake is named with its place."""

import difflib
import re
from collections.abc import Collection
from typing import Any

from mintok.errors import InputError

_KIND_NAMES = {str: "a string", int: "a whole number", float: "a number", bool: "true or false", dict: "a table"}


class Fields:
    def __init__(self, table: Any, place: str, known: Collection[str]) -> None:
        self._prefix = f"{place}." if place else ""
        self.table: dict[str, Any] = checked(table, place, dict)
        for key in self.table:
            if key not in known:
                close = difflib.get_close_matches(key, list(known), 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(known)}"
                raise InputError(f"unknown key {self.place(key)}; {hint}")

    def place(self, key: str) -> str:
        return self._prefix + key

    def one(self, key: str, *kinds: type, default: Any = None) -> Any:
        return checked(self.table[key], self.place(key), *kinds) if key in self.table else default

    def many(self, key: str, *kinds: type, default: list[Any] | None = None) -> list[Any]:
        """A list, for which a lone value may stand. With no default, the key is required."""
        if key not in self.table:
            if default is None:
                raise InputError(f"{self.place(key)} is missing")
            return default
        values = self.table[key] if isinstance(self.table[key], list) else [self.table[key]]
        if not values and default != []:
            raise InputError(f"{self.place(key)} is empty")
        for index, value in enumerate(values):
            checked(value, self.place(key), *kinds)
            if value in values[:index]:
                raise InputError(f"{self.place(key)} has {value!r} twice")
        return values


def checked(value: Any, place: str, *kinds: type) -> Any:
    # Exact types, since true would pass for a whole number.
    if type(value) in kinds or (type(value) is int and float in kinds):
        return value
    raise InputError(f"{place} must be {' or '.join(_KIND_NAMES[kind] for kind in kinds)}, not {value!r}")


def require_name(name: str, owner: str) -> None:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise InputError(
            f"{owner} needs a name that suits a folder, of 1 to 40 letters, digits, dots and hyphens; got {name!r}"
        )
