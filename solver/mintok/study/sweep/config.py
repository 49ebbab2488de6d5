"""A sweep's TOML file, read and checked. docs/sweeps.md specifies it."""

import itertools
import math
import os
import re
import tomllib
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from mintok.cuts import DEFAULT_FAMILIES
from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_file
from mintok.search.options import Options, families_of, require_whole
from mintok.study.sweep.fields import Fields, checked, require_name
from mintok.study.sweep.tokenizers import GivenTokenizer, read_tokenizers
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, PRESETS, Pretokenizer
from mintok.text.sources import STANDARD_INPUT
from mintok.tokenizer.roles import Roles

FORMAT_VERSION = 1
_KEYS = (
    "format_version",
    "title",
    "vocab_sizes",
    "pretokenizers",
    "tokenizers",
    "time_limit",
    "gap",
    "options",
    "texts",
)
_SOURCE_KEYS = ("inputs", "encoding", "raw", "counts", "field", "format")
_SEARCH_OPTIONS = {"lp": str, "cuts": str, "rounding": str, "local_search": bool, "branch": bool, "seed": int}
_SCOPE_OPTIONS = {"max_token_length": int, "min_count": int}


@dataclass(frozen=True)
class Source:
    inputs: tuple[str, ...]
    reading: Reading

    def read(self, pretokenizer: Pretokenizer, special_tokens: tuple[str, ...]) -> Corpus:
        return Corpus.from_files(
            self.inputs, pretokenizer=pretokenizer, special_tokens=special_tokens, **asdict(self.reading)
        )


@dataclass(frozen=True)
class Text:
    name: str
    language: str
    source: Source
    held_out: Source | None
    special_tokens: tuple[str, ...]
    roles: Roles


@dataclass(frozen=True)
class Splitting:
    name: str
    pretokenizer: Pretokenizer
    max_token_length: int | None = None


@dataclass(frozen=True)
class Limit:
    """A time limit or a gap, as steps: each value holds from its vocabulary size up."""

    from_size: dict[int, float]

    def at(self, vocab_size: int) -> float | None:
        reached = [size for size in self.from_size if size <= vocab_size]
        value = self.from_size[max(reached)] if reached else math.inf
        return None if math.isinf(value) else value


@dataclass(frozen=True)
class Config:
    path: Path
    title: str
    texts: list[Text]
    splittings: list[Splitting]
    vocab_sizes: list[int]
    tokenizers: list[GivenTokenizer]
    option_sets: list[dict[str, Any]]
    time_limit: Limit
    gap: Limit


def read_config(path: Path) -> Config:
    content = read_file(path)
    try:
        return _config(Fields(tomllib.loads(content.decode("utf-8-sig")), "", _KEYS), path)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except InputError as error:
        raise InputError(show_text(f"{path}: {error}")) from error


def _config(fields: Fields, path: Path) -> Config:
    version = fields.one("format_version", int, default=FORMAT_VERSION)
    if version != FORMAT_VERSION:
        raise InputError(f"format_version is {version}, and this mintok reads {FORMAT_VERSION}")
    texts = fields.one("texts", dict)
    if not texts:
        raise InputError("there is no text: add a table such as [texts.book], with its inputs")
    tokenizers = read_tokenizers(fields.many("tokenizers", str, dict, default=[]), path.parent)
    # A tokenizer brings its own size and its own words.
    needs_sizes = not tokenizers or "pretokenizers" in fields.table
    return Config(
        path=path,
        title=fields.one("title", str, default=path.stem),
        texts=[_text(name, table, path.parent) for name, table in texts.items()],
        splittings=list(map(_splitting, fields.many("pretokenizers", str, dict, default=[DEFAULT_PRETOKENIZER]))),
        vocab_sizes=fields.many("vocab_sizes", int, default=None if needs_sizes else []),
        tokenizers=tokenizers,
        option_sets=_option_sets(fields.one("options", dict, default={})),
        time_limit=_limit(fields, "time_limit"),
        gap=_limit(fields, "gap"),
    )


def _text(name: str, table: Any, base: Path) -> Text:
    require_name(name, "a text")
    _refuse_top_keys(checked(table, f"texts.{name}", dict))
    fields = Fields(table, f"texts.{name}", (*_SOURCE_KEYS, "language", "held_out", "special_tokens", *vars(Roles())))
    held_out = None
    if isinstance(table.get("held_out"), dict):
        held_out = _source(Fields(table["held_out"], fields.place("held_out"), _SOURCE_KEYS), "inputs", base)
    elif "held_out" in table:
        held_out = _source(fields, "held_out", base)
    template = fields.one("chat_template", str)
    roles = Roles.choose(
        fields.one("bos", str),
        fields.one("eos", str),
        fields.one("pad", str),
        None if template is None else base / os.path.expanduser(template),
    )
    return Text(
        name=name,
        language=fields.one("language", str, default=""),
        source=_source(fields, "inputs", base),
        held_out=held_out,
        special_tokens=(*fields.many("special_tokens", str, default=[]), *roles.tokens),
        roles=roles,
    )


def _source(fields: Fields, key: str, base: Path) -> Source:
    inputs = fields.many(key, str)
    for name in inputs:
        if name in ("", STANDARD_INPUT) or "\0" in name:
            raise InputError(f"{fields.place(key)} must name files or folders, not {name!r}")
    return Source(
        inputs=tuple(
            name if name == BUILTIN_NAME else os.path.realpath(base / os.path.expanduser(name)) for name in inputs
        ),
        reading=Reading.choose(
            fields.one("encoding", str),
            fields.one("raw", bool, default=False),
            fields.one("counts", bool, default=False),
            fields.one("field", str),
            fields.one("format", str),
        ),
    )


def _splitting(entry: str | dict[str, Any]) -> Splitting:
    if isinstance(entry, str):
        entry = {"name": entry}
    fields = Fields(entry, "pretokenizers", ("name", "pattern", "max_token_length"))
    name, pattern = fields.one("name", str, default=""), fields.one("pattern", str)
    require_name(name, "a pretokenizer")
    if name in PRESETS and pattern is not None:
        raise InputError(f"{name} is a preset: give your pattern another name")
    if name not in PRESETS and pattern is None:
        raise InputError(f"unknown pretokenizer {name!r}: choose from {', '.join(PRESETS)}, or give it a pattern")
    return Splitting(name, Pretokenizer.choose(name, pattern), fields.one("max_token_length", int))


def _refuse_top_keys(table: dict[str, Any]) -> None:
    """In TOML, a line added at the end of the file falls into the last table."""
    if misplaced := [key for key in _KEYS if key in table]:
        raise InputError(f"{misplaced[0]} belongs at the top of the file, before the first [table]")


def _option_sets(table: dict[str, Any]) -> list[dict[str, Any]]:
    """Every combination of the options, as arguments of `solve`. Defaults are left out."""
    _refuse_top_keys(table)
    kinds = _SEARCH_OPTIONS | _SCOPE_OPTIONS
    fields = Fields(table, "options", kinds)
    axes = {key: [_option(key, value) for value in fields.many(key, kinds[key])] for key in kinds if key in table}
    defaults = vars(Options()) | {"cuts": ",".join(DEFAULT_FAMILIES), "min_count": 1}
    return [
        {key: value for key, value in zip(axes, values, strict=True) if value != defaults.get(key)}
        for values in itertools.product(*axes.values())
    ]


def _option(key: str, value: Any) -> Any:
    if key in _SCOPE_OPTIONS:
        require_whole(f"options.{key}", value, 1)
    elif key == "cuts":
        return ",".join(map(str, Options(cuts=families_of(value)).cuts)) or "none"
    else:
        Options(**{key: value})
    return value


def _limit(fields: Fields, key: str) -> Limit:
    given = fields.one(key, float, dict, default={})
    from_size = {}
    for size, value in (given if isinstance(given, dict) else {"0": given}).items():
        if not re.fullmatch(r"[0-9]{1,18}", size):
            raise InputError(f"the keys of {key} must be vocabulary sizes, not {size!r}")
        if not checked(value, key, float) >= 0:
            raise InputError(f"{key} must be at least 0, not {value!r}")
        from_size[int(size)] = float(value)
    return Limit(from_size)
