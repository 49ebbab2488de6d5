"""The cells of a config's grid, with their texts read and every task checked."""

import contextlib
import itertools
import unicodedata
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, NamedTuple

from mintok.display import show_text
from mintok.errors import InputError
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.study.measured.counting import count_text
from mintok.study.measured.measuring import Measured
from mintok.study.sweep.config import Config, Source, Splitting, Text
from mintok.study.sweep.job import Job
from mintok.text.corpus import Corpus
from mintok.tokenizer.formats.imported import Imported, NoClaim


@dataclass(frozen=True)
class Cell:
    text: Text
    splitter: str  # the config's name for the pretokenizer, or for the tokenizer that is measured
    task: Task
    held_out: Corpus | None
    options: dict[str, Any]  # those arguments of `solve` that differ from its defaults
    time_limit: float | None
    gap: float | None
    measured: Measured | None = None

    @property
    def settings(self) -> list[str]:
        return [f"{key}={str(value).lower()}" for key, value in self.options.items()]

    @property
    def name(self) -> str:
        """It leaves out the limits and the rest of the grid, so that a cell keeps its folder when those change."""
        return "_".join([self.text.name, self.splitter, str(self.task.vocab_size), *self.settings])

    @property
    def job(self) -> Job:
        limits = {"time_limit": self.time_limit, "gap": self.gap}
        roles = {role: value for role, value in vars(self.text.roles).items() if value is not None}
        extra = {"start": self.measured.start} if self.measured else roles
        return Job(self.task.corpus, self.task.vocab_size, self.options | limits | extra)


class Unclaimed(NamedTuple):
    """A tokenizer that no bound covers on a text."""

    text: Text
    tokenizer: str
    vocab_size: int
    reason: str


def plan_cells(config: Config, say: Callable[[str], None]) -> tuple[list[Cell], list[Unclaimed]]:
    planned: list[Cell] = []
    unclaimed = []
    for text, splitting in itertools.product(config.texts, config.splittings if config.vocab_sizes else ()):
        with _placing_errors(config, f"texts.{text.name} with {splitting.name}"):
            planned += _cells_of(config, text, splitting, say)
    for given in config.tokenizers:
        with _placing_errors(config, f"the tokenizer {given.name}"):
            imported = given.open()
        for text in config.texts:
            with _placing_errors(config, f"texts.{text.name} with {given.name}"):
                try:
                    planned += _tokenizer_cells(config, text, given.name, imported, say)
                except NoClaim as reason:
                    say(f"note: {text.name}: {reason}")
                    unclaimed.append(Unclaimed(text, given.name, imported.vocab_size, str(reason)))
    cells: dict[str, Cell] = {}
    for cell in planned:
        # A Mac's file system ignores case, and how an accent is composed.
        folder = unicodedata.normalize("NFC", cell.name).casefold()
        if cells.setdefault(folder, cell) is not cell:
            raise InputError(show_text(f"{config.path}: two cells would share the folder {cell.name}"))
    return planned, unclaimed


@contextlib.contextmanager
def _placing_errors(config: Config, place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(show_text(f"{config.path}: {place}: {error}")) from error


def _tokenizer_cells(
    config: Config, text: Text, name: str, imported: Imported, say: Callable[[str], None]
) -> Iterator[Cell]:
    def count(source: Source) -> Measured:
        return Measured(imported, *count_text(imported, source.inputs, source.reading, Progress(True)))

    measured, held_out = count(text.source), count(text.held_out).corpus if text.held_out else None
    for note in measured.corpus.notes + (held_out.notes if held_out else ()):
        say(f"note: {text.name}: {note}")
    size = measured.vocab_size
    for options in config.option_sets:
        task = Task(measured.corpus, size, options.get("max_token_length"), options.get("min_count", 1))
        yield Cell(text, name, task, held_out, options, config.time_limit.at(size), config.gap.at(size), measured)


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
