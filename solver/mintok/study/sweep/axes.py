"""The options that a sweep can vary, their combinations, and how a cell's name spells them."""

# pydantic copies a default for each instance.
# ruff: noqa: RUF012

import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, BeforeValidator, Field, ValidationInfo, field_validator

from mintok.cuts import DEFAULT_FAMILIES
from mintok.errors import InputError
from mintok.search.options import Options, families_of
from mintok.search.parameters import Parameters
from mintok.study.sweep.places import FilePath, TokenizerPath, short_name
from mintok.study.sweep.validation import OneOrMore, Section, as_list

T = TypeVar("T")
# A longer list of tokens or patterns is shown by its length and its hash.
_LONGEST_LIST_SHOWN = 40


def _as_choices(value: Any) -> Any:
    is_several = isinstance(value, list) and any(isinstance(item, list) for item in value)
    return value if is_several else [as_list(value)]


def _min_count(value: Any) -> Any:
    if value != "auto" and (type(value) is not int or value < 1):
        raise ValueError(f'must be a whole number of at least 1, or "auto", not {value!r}')
    return value


def _split_at_commas(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _false_as_none(value: Any) -> Any:
    return None if value is False else value  # TOML has no null


# An option whose value is a list. ["a", "b"] is one choice, and [[], ["a", "b"]] is two.
ListChoices = Annotated[OneOrMore[list[T]], BeforeValidator(_as_choices)]
BaseChoices = OneOrMore[Annotated[TokenizerPath | None, BeforeValidator(_false_as_none)]]


class SearchAxes(Section):
    """Each key is an argument of `solve`, with the values to try."""

    lp: OneOrMore[str] = [Options.lp]
    cuts: OneOrMore[str] = [",".join(DEFAULT_FAMILIES)]
    rounding: OneOrMore[str] = [str(Options.rounding)]
    local_search: OneOrMore[bool] = [Options.local_search]
    branch: OneOrMore[bool] = [Options.branch]
    seed: OneOrMore[int] = [Options.seed]
    parameters: dict[str, dict[str, OneOrMore[Any]]] = {}  # by group and name, which `Parameters` knows

    @field_validator("lp", "rounding", "seed")
    @classmethod
    def _suit_the_search(cls, values: list[Any], info: ValidationInfo) -> list[Any]:
        for value in values:
            Options(**{str(info.field_name): value})
        return values

    @field_validator("cuts")
    @classmethod
    def _spell_out(cls, choices: list[str]) -> list[str]:
        return [",".join(map(str, Options(cuts=families_of(cuts)).cuts)) or "none" for cuts in choices]

    @field_validator("parameters")
    @classmethod
    def _suit_their_groups(cls, groups: dict[str, dict[str, list[Any]]]) -> dict[str, dict[str, list[Any]]]:
        _parameter_sets(groups)
        return groups


class ScopeAxes(Section):
    """What is asked, and not how it is searched for. These may also stand in a text's table, for that text alone."""

    max_token_length: OneOrMore[Annotated[int, Field(ge=1)] | None] = [None]
    min_count: OneOrMore[Annotated[Any, AfterValidator(_min_count)]] = [1]
    require: ListChoices[str] = [[]]
    require_file: ListChoices[FilePath] = [[]]
    forbid: ListChoices[str] = [[]]
    forbid_file: ListChoices[FilePath] = [[]]
    forbid_pattern: ListChoices[str] = [[]]
    whole_characters: OneOrMore[bool] = [False]
    extend: BaseChoices = [None]
    prune: BaseChoices = [None]
    by_source: OneOrMore[bool] = [False]
    weights: Annotated[ListChoices[Any], BeforeValidator(_split_at_commas)] = [[]]
    fair: OneOrMore[bool] = [False]


class Axes(ScopeAxes, SearchAxes):
    """[options]. The order of the keys, those of the search first, is that of the cells' names."""


def option_sets(shared: Axes, own: ScopeAxes) -> Iterator[dict[str, Any]]:
    """Every combination of [options] and a text's own. Defaults are left out, so that adding one renames no cell."""
    own_keys = own.model_fields_set & ScopeAxes.model_fields.keys()
    if twice := own_keys & shared.model_fields_set:
        raise InputError(f"{min(twice)} stands both in the text's table and in [options]: keep one")
    axes = dict(shared) | {key: getattr(own, key) for key in own_keys}
    parameter_sets = _parameter_sets(axes.pop("parameters"))
    for options, parameters in itertools.product(_combinations(axes), parameter_sets):
        chosen = {key: value for key, value in options.items() if [value] != Axes.model_fields[key].default}
        yield chosen | ({"parameters": parameters} if parameters else {})


def _parameter_sets(groups: Mapping[str, Mapping[str, list[Any]]]) -> list[dict[str, Any]]:
    """Each has the values that are not the defaults, by dotted name."""
    axes = {f"{group}.{name}": values for group, table in groups.items() for name, values in table.items()}
    return [Parameters.of(values).changes() for values in _combinations(axes)]


def _combinations(axes: Mapping[str, list[Any]]) -> Iterator[dict[str, Any]]:
    return (dict(zip(axes, values, strict=True)) for values in itertools.product(*axes.values()))


class Setting(NamedTuple):
    """One option of a cell, as KEY=VALUE."""

    in_table: str
    in_folder_name: str


def settings_of(options: Mapping[str, Any]) -> Iterator[Setting]:
    for key, value in options.items():
        if key == "parameters":
            yield from settings_of(value)
        elif key in ("require", "forbid", "forbid_pattern"):
            # Any character may stand in these, and case matters, so a folder's name has their hash.
            listed = json.dumps(sorted(value), ensure_ascii=False, separators=(",", ":"))
            shown = listed if len(listed) <= _LONGEST_LIST_SHOWN else f"[{len(value)}:{short_hash(listed)}]"
            yield Setting(f"{key}={shown}", f"{key}={short_hash(listed)}")
        else:
            spell = short_name if key in ("require_file", "forbid_file", "extend", "prune") else _in_lower_case
            setting = f"{key}={','.join(map(spell, as_list(value)))}"
            yield Setting(setting, setting)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _in_lower_case(value: object) -> str:
    return str(value).lower()
