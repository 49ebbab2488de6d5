"""The cells of a config's grid, with their texts read and every task checked."""

import contextlib
import functools
import itertools
import unicodedata
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.formats.base import Base
from mintok.formats.imported import Imported, NoClaim
from mintok.options import options_of
from mintok.problem.goal import Goal
from mintok.progress import Progress
from mintok.run.folder import stored_scope
from mintok.run.request import Request, base_for, choose_encoder, read_token_list
from mintok.study.measured.measuring import Measured
from mintok.study.measured.reader import count_text
from mintok.study.sweep.axes import SearchAxes, option_sets, settings_of, short_hash
from mintok.study.sweep.config import Config, Files, Splitting, Text, limit_at
from mintok.study.sweep.job import Job
from mintok.study.sweep.table import NO_CLAIM, Row
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import Pretokenizer

_LONGEST_FOLDER_NAME = 255  # in bytes
# A measured tokenizer is set against vocabularies with no constraint, and against its plain count.
_TOKENIZER_KEYS = (*SearchAxes.model_fields, "max_token_length", "min_count", "by_source")


@dataclass
class Cell:
    text_name: str
    text: Text
    splitter: str  # the config's name for the pretokenizer, or for the tokenizer that is measured
    options: dict[str, Any]  # as the config has them, but for those at their defaults
    job: Job
    held_out: Corpus | None
    measured: Measured | None = None

    def __post_init__(self) -> None:
        # The job's process sets itself the same task, but that a minimum count of "auto" is still 1 here.
        self.task = self.job.request.task(self.job.corpus, self.job.vocab_size)

    @property
    def name(self) -> str:
        """It leaves out the limits and the rest of the grid, so that a cell keeps its folder when those change."""
        start = f"{self.text_name}_{self.splitter}_{self.task.vocab_size}"
        name = "_".join([start, *(setting.in_folder_name for setting in settings_of(self.options))])
        return name if len(name.encode()) <= _LONGEST_FOLDER_NAME else f"{start}_{short_hash(name)}"

    def row(self, status: str, **figures: Any) -> Row:
        scope = self.task.corpus.scope()
        return Row(
            cell=self.name,
            text=self.text_name,
            language=show_text(self.text.language),
            pretokenizer=scope["pretokenizer"] if self.measured or "split_by" in scope else self.splitter,
            tokenizer=self.splitter if self.measured else "",
            vocab_size=self.task.vocab_size,
            options=show_text(" ".join(setting.in_table for setting in settings_of(self.options))),
            status=status,
            held_out=self.held_out.name if self.held_out else "",
            time_limit=self.job.request.search.time_limit,
            gap_limit=self.job.request.search.gap,
            input_sha256=self.task.corpus.input_sha256,
            **figures,
        )


def plan_cells(config: Config, folder: Path, progress: Progress) -> tuple[list[Cell], list[Row]]:
    """Also a row for each tokenizer that no bound covers on a text. `folder` has the cells that were begun."""
    cells: list[Cell] = []
    unclaimed = []
    planners = []
    for name, text in config.texts.items():
        with _placing_errors(f"texts.{name}"):
            planners.append(_TextPlanner(config, name, text, folder, progress))
    for planner, splitting in itertools.product(planners, config.pretokenizers):
        with _placing_errors(f"texts.{planner.name} with {splitting.name}"):
            cells += planner.cells(splitting)
    for given in config.tokenizers:
        with _placing_errors(f"the tokenizer {given.name}"):
            imported = given.open()
        for planner in planners:
            with _placing_errors(f"texts.{planner.name} with {given.name}"):
                try:
                    cells += planner.tokenizer_cells(given.name, imported)
                except NoClaim as reason:
                    unclaimed.append(planner.unclaimed(given.name, imported, str(reason)))
    _require_own_folders(cells)
    return cells, unclaimed


def _require_own_folders(cells: list[Cell]) -> None:
    owners: dict[str, Cell] = {}
    for cell in cells:
        # A Mac's file system ignores case, and how an accent is composed.
        folder = unicodedata.normalize("NFC", cell.name).casefold()
        if owners.setdefault(folder, cell) is not cell:
            raise InputError(f"two cells would share the folder {cell.name}")


@contextlib.contextmanager
def _placing_errors(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error


class _TextPlanner:
    """Makes the cells of one text. Those that split it alike share one reading of it."""

    def __init__(self, config: Config, name: str, text: Text, folder: Path, progress: Progress) -> None:
        self._folder = folder
        self.name, self.text, self._config, self._progress = name, text, config, progress
        self._roles, self._say = text.roles(), functools.cache(progress.say)  # each note once
        self._option_sets = list(option_sets(config.options, text))
        goals = [Goal(**_among(options, options_of(Goal))) for options in self._option_sets]
        for goal in goals:
            goal.require_sources(len(text.inputs))
        self._is_by_source = any(goal.by_source for goal in goals)
        self._special_tokens = (*text.special_tokens, *self._roles.tokens)
        self._corpora, self._bases = functools.cache(self._read), functools.cache(self._load_base)

    def cells(self, splitting: Splitting) -> Iterator[Cell]:
        for size, options in itertools.product([*self._config.vocab_sizes, None], self._option_sets):
            if (size is None) != ("add" in options):
                continue
            if splitting.max_token_length is not None:
                if "max_token_length" in options:
                    raise InputError("max_token_length stands both in the pretokenizer and in [options]: keep one")
                options = options | {"max_token_length": splitting.max_token_length}
            cell = self._cell(splitting, size, options, None)
            # A cell with a base goes on as it began, though the default encoder may since have become the base's own.
            stored = stored_scope(self._folder / cell.name) if cell.job.request.base else None
            yield self._cell(splitting, size, options, stored) if stored else cell

    def _cell(
        self, splitting: Splitting, size: int | None, options: dict[str, Any], stored: dict[str, Any] | None
    ) -> Cell:
        splitter, pretokenizer, special_tokens = splitting.name, splitting.pretokenizer(), self._special_tokens
        arguments = _with_files_read(options)
        named = pretokenizer if self._config.names_pretokenizers else None
        if base := self._bases(options.get("extend"), options.get("prune"), named):
            base = arguments[str(base.mode)] = base_for(
                base, choose_encoder(options.get("encoder"), base, stored), stored
            )
            for note in base.notes:
                self._note(note)
            pretokenizer, special_tokens = base.pretokenizer, (*base.special_tokens, *special_tokens)
            splitter = splitter if named else pretokenizer.name
        elif pretokenizer.pattern is None and "max_token_length" not in options:
            raise InputError('this pretokenizer needs a longest token: write { name = "none", max_token_length = 16 }')
        corpus, held_out = self._corpora(pretokenizer, special_tokens)
        job = self._job(corpus, size, arguments | vars(self._roles), stored=stored)
        return Cell(self.name, self.text, splitter, options, job, held_out)

    def tokenizer_cells(self, name: str, imported: Imported) -> Iterator[Cell]:
        def count(files: Files) -> Measured:
            return Measured(imported, *count_text(imported, files.inputs, files.reading, self._progress))

        measured = count(self.text)
        held_out = count(self.text.held_out).corpus if self.text.held_out else None
        self._say_notes(measured.corpus, held_out)
        seen = []
        for options in (_among(options, _TOKENIZER_KEYS) for options in self._option_sets):
            if options not in seen:
                seen.append(options)
                # The tokenizer's own count of each source is measured here, and needs nothing of the solver.
                job = self._job(measured.corpus, measured.vocab_size, options | {"by_source": False}, measured.start)
                yield Cell(self.name, self.text, name, options, job, held_out, measured)

    def unclaimed(self, name: str, imported: Imported, reason: str) -> Row:
        self._note(reason)
        return Row(
            cell=f"{self.name}_{name}",
            text=self.name,
            language=show_text(self.text.language),
            tokenizer=name,
            vocab_size=imported.vocab_size,
            status=NO_CLAIM,
            error=reason,
        )

    def _job(
        self,
        corpus: Corpus,
        size: int | None,
        arguments: dict[str, Any],
        start: Sequence[bytes] = (),
        stored: dict[str, Any] | None = None,
    ) -> Job:
        total = Request.on(corpus, stored, **arguments).size(None, corpus.special_tokens) if size is None else size
        limits = {"time_limit": limit_at(self._config.time_limit, total), "gap": limit_at(self._config.gap, total)}
        return Job(Request.on(corpus, stored, **arguments, **limits, threads=1), corpus, size, start)

    def _load_base(self, extend: str | None, prune: str | None, pretokenizer: Pretokenizer | None) -> Base | None:
        return Base.choose(extend, prune, pretokenizer, self._special_tokens)

    def _read(self, pretokenizer: Pretokenizer, special_tokens: tuple[str, ...]) -> tuple[Corpus, Corpus | None]:
        corpus = self.text.read(pretokenizer, special_tokens, self._is_by_source)
        held_out = self.text.held_out.read(pretokenizer, special_tokens) if self.text.held_out else None
        self._say_notes(corpus, held_out)
        return corpus, held_out

    def _say_notes(self, corpus: Corpus, held_out: Corpus | None) -> None:
        for note in corpus.notes + (held_out.notes if held_out else ()):
            self._note(note)

    def _note(self, note: str) -> None:
        self._say(f"note: {self.name}: {note}")


def _among(options: dict[str, Any], keys: Collection[str]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key in keys}


def _with_files_read(options: dict[str, Any]) -> dict[str, Any]:
    """A job names no file."""
    arguments = dict(options)
    for key in (key.removesuffix("_file") for key in options if key.endswith("_file")):
        for path in arguments.pop(f"{key}_file"):
            arguments[key] = [*arguments.get(key, ()), *read_token_list(path)]
    return arguments
