"""The types of a config's values, and its first mistake in the words of someone who writes TOML."""

import difflib
import os
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, TypeVar

from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import PydanticCustomError

from mintok.errors import InputError
from mintok.formats.importing import HUB_PREFIX
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.listing import STANDARD_INPUT

T = TypeVar("T")
# What follows the key's place, by pydantic's type of error.
_COMPLAINTS = {
    "missing": "is missing",
    "too_short": "is empty",
    "string_type": "must be a string, not {input!r}",
    "int_type": "must be a whole number, not {input!r}",
    "float_type": "must be a number, not {input!r}",
    "bool_type": "must be true or false, not {input!r}",
    "dict_type": "must be a table, not {input!r}",
    "model_type": "must be a table, not {input!r}",
    "list_type": "must be a list, not {input!r}",
    "greater_than_equal": "must be at least {ge:g}, not {input!r}",
    "literal_error": "is {input!r}, and this mintok reads {expected}",
    "value_error": "{error}",
}


class Section(BaseModel):
    """A TOML table. It is strict, since true would otherwise pass for a whole number."""

    model_config = ConfigDict(strict=True, frozen=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                close = difflib.get_close_matches(key, list(cls.model_fields), 1)
                hint = f"did you mean {close[0]}?" if close else f"the keys here are {', '.join(cls.model_fields)}"
                raise PydanticCustomError("unknown_key", "unknown key", {"key": key, "hint": hint})
        return table


def explain(failure: ValidationError, homes: Mapping[str, str]) -> str:
    """`homes` says where each known key belongs: in TOML, a line added at the end falls into the last table."""
    error = failure.errors()[0]
    details = error.get("ctx", {})
    place = [part for part in error["loc"] if isinstance(part, str) and part != "[key]"]
    if error["type"] == "unknown_key":
        key, path = details["key"], ".".join([*place, details["key"]])
        advice = f"{key} belongs {homes[key]}" if key in homes else details["hint"]
        return f"unknown key {path}; {advice}"
    if isinstance(details.get("error"), InputError):  # a whole sentence, where the others only end one
        return ": ".join(filter(None, [".".join(place), str(details["error"])]))
    complaint = _COMPLAINTS.get(error["type"], "is wrong: {msg}")
    return f"{'.'.join(place)} {complaint.format_map(error | details)}"


def as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def string_for(key: str) -> BeforeValidator:
    """Lets a string stand for a table with that one key."""

    def as_table(entry: Any) -> Any:
        if not isinstance(entry, str | dict):
            raise ValueError(f"must be a string or a table, not {entry!r}")
        return {key: entry} if isinstance(entry, str) else entry

    return BeforeValidator(as_table)


def _distinct(values: list[T]) -> list[T]:
    for index, value in enumerate(values):
        if value in values[:index]:
            raise ValueError(f"has {getattr(value, 'name', value)!r} twice")
    return values


def _suits_a_folder(name: str) -> str:
    if not re.fullmatch(r"\w[\w.-]{0,39}", name):
        raise ValueError(f"needs a name that suits a folder, of 1 to 40 letters, digits, dots and hyphens: {name!r}")
    return name


def _file(name: str, info: ValidationInfo) -> str:
    """A path starts from the config's folder, which is the validation's context."""
    if name in ("", STANDARD_INPUT) or "\0" in name:
        raise ValueError(f"must name files or folders, not {name!r}")
    assert isinstance(info.context, Path)
    return str(info.context / os.path.expanduser(name))


def _input(name: str, info: ValidationInfo) -> str:
    return name if name == BUILTIN_NAME else os.path.realpath(_file(name, info))


def _tokenizer(name: str, info: ValidationInfo) -> str:
    return name if name.startswith(HUB_PREFIX) else os.path.abspath(_file(name, info))


def short_name(path: str) -> str:
    """Of a file or a tokenizer, fit to be part of a folder's name."""
    file = Path(path.removeprefix(HUB_PREFIX))
    name = file.parent.name if file.name in ("tokenizer.json", "tokenizer.model", "vocab.json") else file.name
    return re.sub(r"[^\w.-]+", "-", re.sub(r"\.(json|model|tiktoken)$", "", name)).strip(".-")[:40]


# Lists without repeats, for which a lone value may stand.
AnyNumberOf = Annotated[list[T], BeforeValidator(as_list), AfterValidator(_distinct)]
OneOrMore = Annotated[list[T], Field(min_length=1), BeforeValidator(as_list), AfterValidator(_distinct)]
Name = Annotated[str, AfterValidator(_suits_a_folder)]
FilePath = Annotated[str, AfterValidator(_file)]
InputPath = Annotated[str, AfterValidator(_input)]
TokenizerPath = Annotated[str, AfterValidator(_tokenizer)]
