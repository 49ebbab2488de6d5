"""The cells of a config's grid, with their texts read and every task checked."""

import itertools
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.problem.task import Task
from mintok.study.sweep.config import Config, Splitting, Text
from mintok.study.sweep.job import Job
from mintok.text.corpus import Corpus


@dataclass(frozen=True)
class Cell:
    text: Text
    pretokenizer: str
    task: Task
    held_out: Corpus | None
    options: dict[str, Any]  # those arguments of `solve` that differ from its defaults
    time_limit: float | None
    gap: float | None

    @property
    def settings(self) -> list[str]:
        return [f"{key}={str(value).lower()}" for key, value in self.options.items()]

    @property
    def name(self) -> str:
        """It leaves out the limits and the rest of the grid, so that a cell keeps its folder when those change."""
        return "_".join([self.text.name, self.pretokenizer, str(self.task.vocab_size), *self.settings])

    @property
    def job(self) -> Job:
        limits = {"time_limit": self.time_limit, "gap": self.gap}
        return Job(self.task.corpus, self.task.vocab_size, self.options | limits)


def plan_cells(config: Config, say: Callable[[str], None]) -> list[Cell]:
    cells: dict[str, Cell] = {}
    for text, splitting in itertools.product(config.texts, config.splittings):
        try:
            planned = list(_cells_of(config, text, splitting, say))
        except InputError as error:
            raise InputError(show_text(f"{config.path}: texts.{text.name} with {splitting.name}: {error}")) from error
        for cell in planned:
            # A Mac's file system ignores case, and how an accent is composed.
            folder = unicodedata.normalize("NFC", cell.name).casefold()
            if cells.setdefault(folder, cell) is not cell:
                raise InputError(show_text(f"{config.path}: two cells would share the folder {cell.name}"))
    return list(cells.values())


def _cells_of(config: Config, text: Text, splitting: Splitting, say: Callable[[str], None]) -> Iterator[Cell]:
    corpus = text.source.read(splitting.pretokenizer, text.special_tokens)
    held_out = text.held_out.read(splitting.pretokenizer, text.special_tokens) if text.held_out else None
    for note in corpus.notes + (held_out.notes if held_out else ()):
        say(f"note: {text.name}: {note}")
    for size, options in itertools.product(config.vocab_sizes, config.option_sets):
        if splitting.max_token_length is not None:
            if "max_token_length" in options:
                raise InputError("max_token_length stands both in the pretokenizer and in [options]: keep one")
            options = options | {"max_token_length": splitting.max_token_length}
        if splitting.pretokenizer.pattern is None and "max_token_length" not in options:
            raise InputError('this pretokenizer needs a longest token: write { name = "none", max_token_length = 16 }')
        task = Task(corpus, size, options.get("max_token_length"), options.get("min_count", 1))
        yield Cell(text, splitting.name, task, held_out, options, config.time_limit.at(size), config.gap.at(size))
