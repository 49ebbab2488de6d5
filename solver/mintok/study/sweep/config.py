"""A sweep's TOML file: a class for each kind of table in it. docs/sweeps.md explains the keys."""

# pydantic copies a default for each instance.
# ruff: noqa: RUF012

import math
import re
import tomllib
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, ValidationError, model_validator

from mintok.errors import InputError
from mintok.files import read_file
from mintok.formats.imported import Imported
from mintok.formats.importing import HUB_PREFIX, load_tokenizer
from mintok.formats.roles import Roles
from mintok.run.request import given_pretokenizer
from mintok.study.sweep.axes import Axes, ScopeAxes
from mintok.study.sweep.validation import (
    AnyNumberOf,
    FilePath,
    InputPath,
    Name,
    OneOrMore,
    Section,
    TokenizerPath,
    explain,
    short_name,
    string_for,
)
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, PRESETS, Pretokenizer


class Files(Section):
    """Inputs, and how to read them."""

    inputs: OneOrMore[InputPath]
    encoding: str | None = None
    raw: bool = False
    counts: bool = False
    field: str | None = None
    format: str | None = None

    @property
    def reading(self) -> Reading:
        return Reading.choose(self.encoding, self.raw, self.counts, self.field, self.format)

    def read(self, pretokenizer: Pretokenizer, special_tokens: tuple[str, ...], by_source: bool = False) -> Corpus:
        splitting: dict[str, Any] = {"pretokenizer": pretokenizer, "special_tokens": special_tokens}
        return Corpus.from_files(self.inputs, by_source=by_source, **splitting, **asdict(self.reading))


class Text(ScopeAxes, Files):
    """[texts.NAME]"""

    language: str = ""
    held_out: Files | None = None
    special_tokens: AnyNumberOf[str] = []
    bos: str | None = None
    eos: str | None = None
    pad: str | None = None
    chat_template: FilePath | None = None

    @model_validator(mode="before")
    @classmethod
    def _read_held_out_inputs_alike(cls, table: Any) -> Any:
        if not isinstance(table, dict) or isinstance(table.get("held_out", {}), dict):
            return table
        reading = {key: value for key, value in table.items() if key in Files.model_fields}
        return table | {"held_out": reading | {"inputs": table["held_out"]}}

    def roles(self) -> Roles:
        return Roles.choose(self.bos, self.eos, self.pad, Path(self.chat_template) if self.chat_template else None)


class Splitting(Section):
    """An entry of `pretokenizers`."""

    name: Name
    pattern: str | None = None
    max_token_length: Annotated[int, Field(ge=1)] | None = None

    @model_validator(mode="after")
    def _is_preset_or_pattern(self) -> Self:
        if self.name in PRESETS and self.pattern not in (None, PRESETS[self.name]):
            raise InputError(f"{self.name} is a preset: give your pattern another name")
        if self.name not in PRESETS and self.pattern is None:
            presets = ", ".join(PRESETS)
            raise InputError(f"unknown pretokenizer {self.name!r}: choose from {presets}, or give it a pattern")
        return self

    def pretokenizer(self) -> Pretokenizer:
        return Pretokenizer.choose(self.name, self.pattern)


class GivenTokenizer(Section):
    """An entry of `tokenizers`, which is measured on each text as by `mintok gap`."""

    path: TokenizerPath
    name: Name = Field(default_factory=lambda entry: short_name(entry.get("path", "")), validate_default=True)
    pretokenizer: str | None = None
    pattern: str | None = None
    special_tokens: AnyNumberOf[str] = []

    def open(self) -> Imported:
        imported = load_tokenizer(self.path)
        if not self.path.startswith(HUB_PREFIX):
            imported.name = self.name  # a cell's scope has it, and must not change when the files are moved
        imported.complete(given_pretokenizer(self.pretokenizer, self.pattern), tuple(self.special_tokens))
        return imported


def _by_size(given: Any) -> Any:
    if not isinstance(given, dict):
        return {0: given}
    for size in given:
        if not re.fullmatch(r"[0-9]{1,18}", size):
            raise ValueError(f"has the key {size!r}, and its keys must be vocabulary sizes")
    return {int(size): value for size, value in given.items()}


# A time limit or a gap, as steps: each value holds from its vocabulary size up.
Limit = Annotated[dict[int, Annotated[float, Field(ge=0)]], BeforeValidator(_by_size)]


def limit_at(limit: Limit, vocab_size: int) -> float | None:
    reached = [size for size in limit if size <= vocab_size]
    value = limit[max(reached)] if reached else math.inf
    return None if math.isinf(value) else value


class Config(Section):
    format_version: Literal[1] = 1
    title: str
    vocab_sizes: OneOrMore[int] = []
    pretokenizers: OneOrMore[Annotated[Splitting, string_for("name")]] = [Splitting(name=DEFAULT_PRETOKENIZER)]
    tokenizers: AnyNumberOf[Annotated[GivenTokenizer, string_for("path")]] = []
    time_limit: Limit = {}
    gap: Limit = {}
    options: Axes = Axes()
    texts: dict[Name, Text] = {}

    @model_validator(mode="after")
    def _has_cells(self) -> Self:
        if not self.texts:
            raise InputError("there is no text: add a table such as [texts.book], with its inputs")
        # A tokenizer brings its own size and its own words, and `add` stands for a size.
        adds = all(self.options.add != [None] or text.add != [None] for text in self.texts.values())
        if not self.vocab_sizes and not adds and (not self.tokenizers or self.names_pretokenizers):
            raise InputError("vocab_sizes is missing")
        names = [tokenizer.name for tokenizer in self.tokenizers]
        if twice := [name for name in names if names.count(name) > 1]:
            raise InputError(f'two tokenizers are called {twice[0]}: write one as {{ name = "...", path = "..." }}')
        return self

    @property
    def names_pretokenizers(self) -> bool:
        return "pretokenizers" in self.model_fields_set


_HOMES = (
    dict.fromkeys(Text.model_fields, "in a text's table, such as [texts.book]")
    | dict.fromkeys(Axes.model_fields, "under [options]")
    | dict.fromkeys(Config.model_fields, "at the top of the file, before the first [table]")
)


def read_config(path: Path) -> Config:
    content = read_file(path)
    try:
        table = tomllib.loads(content.decode("utf-8-sig"))
        return Config.model_validate({"title": path.stem} | table, context=path.parent)
    except UnicodeDecodeError as error:
        raise InputError(f"{path} is not UTF-8 text, as TOML must be") from error
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(f"{path} is not valid TOML: {error}") from error
    except ValidationError as error:
        raise InputError(f"{path}: {explain(error, _HOMES)}") from error
