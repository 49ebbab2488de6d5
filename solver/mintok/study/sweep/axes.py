"""The options that a sweep can vary, their combinations, and how a cell's name spells them."""

import functools
import hashlib
import itertools
import json
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, NamedTuple, TypeVar

from pydantic import AfterValidator, BeforeValidator, create_model

from mintok.errors import InputError
from mintok.options import Kind, options_of
from mintok.parameters import Parameters
from mintok.problem.goal import Goal
from mintok.problem.scope import ScopeOptions
from mintok.search.options import SearchOptions
from mintok.study.sweep.validation import FilePath, OneOrMore, Section, TokenizerPath, as_list, short_name

T = TypeVar("T")
# A longer list of tokens or patterns is shown by its length and its hash.
_LONGEST_LIST_SHOWN = 40


def _as_choices(value: Any) -> Any:
    is_several = isinstance(value, list) and any(isinstance(item, list) for item in value)
    return value if is_several else [as_list(value)]


def _split_at_commas(value: Any) -> Any:
    return value.split(",") if isinstance(value, str) else value


def _false_as_none(value: Any) -> Any:
    return None if value is False else value  # TOML has no null


# An option whose value is a list. ["a", "b"] is one choice, and [[], ["a", "b"]] is two.
ListChoices = Annotated[OneOrMore[list[T]], BeforeValidator(_as_choices)]
# By kind of option, the type of its axis: the values to try.
_AXES: dict[Kind, Any] = {
    Kind.SWITCH: OneOrMore[bool],
    Kind.WHOLE: OneOrMore[int],
    Kind.WHOLE_OR_AUTO: OneOrMore[Any],
    Kind.NUMBERS: Annotated[ListChoices[Any], BeforeValidator(_split_at_commas)],
    Kind.TEXT: OneOrMore[str],
    Kind.TEXTS: ListChoices[str],
    Kind.TOKENS: ListChoices[str],
    Kind.TOKENIZER: OneOrMore[Annotated[TokenizerPath | None, BeforeValidator(_false_as_none)]],
}
_LISTS = (Kind.NUMBERS, Kind.TEXTS, Kind.TOKENS)
# A config has the first two at its top, and each cell has one core.
_NO_AXES = ("time_limit", "gap", "threads")


def _axes(group: type) -> Iterator[tuple[str, Any]]:
    """The fields of a pydantic model, for the options of a group."""
    for name, option in options_of(group).items():
        if option.kind is Kind.SETTINGS:  # by group and name
            yield name, (Annotated[dict[str, dict[str, OneOrMore[Any]]], AfterValidator(_known_parameters)], {})
        elif option.kind in _LISTS:
            yield name, (_AXES[option.kind], [[]])
        elif name not in _NO_AXES:
            checked = AfterValidator(functools.partial(_as_taken, group, name))
            yield name, (Annotated[_AXES[option.kind], checked], _as_taken(group, name, [option.default]))
        if option.kind is Kind.TOKENS:
            yield f"{name}_file", (ListChoices[FilePath], [[]])


def _as_taken(group: type, name: str, values: list[Any]) -> list[Any]:
    """As the group holds them, once it has checked them. Cut families are spelled out."""
    taken = (getattr(group(**{name: value}), name) for value in values)
    return [(",".join(value) or "none") if isinstance(value, tuple) else value for value in taken]


def _known_parameters(groups: dict[str, dict[str, list[Any]]]) -> dict[str, dict[str, list[Any]]]:
    _parameter_sets(groups)
    return groups


SearchAxes: Any = create_model("SearchAxes", __base__=Section, **dict(_axes(SearchOptions)))
# What is asked, and not how it is searched for. These may also stand in a text's table, for that text alone.
ScopeAxes: Any = create_model("ScopeAxes", __base__=Section, **dict(_axes(ScopeOptions)), **dict(_axes(Goal)))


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
    kinds = {name: option.kind for name, option in options_of(SearchOptions, ScopeOptions).items()}
    for key, value in options.items():
        if kinds.get(key) is Kind.SETTINGS:
            yield from settings_of(value)
        elif kinds.get(key) in (Kind.TEXTS, Kind.TOKENS):
            # Any character may stand in these, and case matters, so a folder's name has their hash.
            listed = json.dumps(sorted(value), ensure_ascii=False, separators=(",", ":"))
            shown = listed if len(listed) <= _LONGEST_LIST_SHOWN else f"[{len(value)}:{short_hash(listed)}]"
            yield Setting(f"{key}={shown}", f"{key}={short_hash(listed)}")
        else:
            spell = short_name if key.endswith("_file") or kinds.get(key) is Kind.TOKENIZER else _in_lower_case
            setting = f"{key}={','.join(map(spell, as_list(value)))}"
            yield Setting(setting, setting)


def short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]


def _in_lower_case(value: object) -> str:
    return str(value).lower()
