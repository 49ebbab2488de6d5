"""`run_sweep`: wiring a config, a folder and the workers together."""

import contextlib
import importlib.util
from collections.abc import Callable, Generator, Mapping
from dataclasses import replace
from pathlib import Path

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import read_json_object, write_atomically
from mintok.run.folder import RESULT_NAME
from mintok.study.results import FAILED, PENDING, RESULTS_NAME, Row, results_csv
from mintok.study.sweep.cells import Cell, plan_cells
from mintok.study.sweep.config import Config, Source, read_config
from mintok.study.sweep.folder import CELLS_NAME, hold_sweep_folder, reads_records
from mintok.study.sweep.job import Job
from mintok.study.sweep.local import run_locally
from mintok.study.sweep.rows import RowMaker, bare_row, unclaimed_row
from mintok.text.sources import format_by_name, list_files

Say = Callable[[str], None]


def run_sweep(config_path: Path, out: Path, say: Say, workers: int = 1, scheduler: str | None = None) -> list[Row]:
    """Solve each cell that is not finished, and keep results.csv current. A cell that fails gets a row that says so."""
    if workers < 1:
        raise InputError(f"--workers must be at least 1, not {workers}")
    if scheduler is not None and importlib.util.find_spec("distributed") is None:
        raise InputError('--scheduler needs Dask: in the folder of mintok\'s source, run pip install ".[cluster]"')
    config = read_config(config_path)
    planned, unclaimed = plan_cells(config if reads_records(out) else _as_plain_text(config, say), say)
    cells = {out / CELLS_NAME / cell.name: cell for cell in planned}
    with hold_sweep_folder(out, config.title):
        jobs = {folder: cell.job for folder, cell in cells.items() if not _is_finished(cell, folder)}
        say(f"Cells: {len(cells)} in all, {len(cells) - len(jobs)} finished, {len(jobs)} to run.")
        table = _Table(out / RESULTS_NAME, cells, list(map(unclaimed_row, unclaimed)))
        for folder in cells:
            if folder not in jobs:
                table.enter(folder)
        table.save()
        if jobs:
            with contextlib.closing(_start(jobs, workers, scheduler, say)) as endings:
                for done, (folder, failure) in enumerate(endings, len(cells) - len(jobs) + 1):
                    row = table.enter(folder, failure)
                    table.save()
                    say(f"[{done}/{len(cells)}] {_describe(row)}")
        return table.all_rows


def _as_plain_text(config: Config, say: Say) -> Config:
    def plain(source: Source) -> Source:
        if source.reading.format or all(format_by_name(file) == "text" for file in list_files(source.inputs, [])):
            return source
        say('note: this sweep began by reading JSONL as plain text, and goes on so unless a text says format = "jsonl"')
        return replace(source, reading=replace(source.reading, format="text"))

    texts = [
        replace(text, source=plain(text.source), held_out=text.held_out and plain(text.held_out))
        for text in config.texts
    ]
    return replace(config, texts=texts)


def _start(
    jobs: Mapping[Path, Job], workers: int, scheduler: str | None, say: Say
) -> Generator[tuple[Path, str | None], None, None]:
    if scheduler is None:
        return run_locally(jobs, workers)
    from mintok.study.sweep.cluster import run_on_cluster

    return run_on_cluster(jobs, scheduler, say)


def _is_finished(cell: Cell, folder: Path) -> bool:
    """Whether the folder's result meets the cell's limits, which may have changed since it ran."""
    try:
        result = read_json_object(folder / RESULT_NAME)
        status, gap, ran_for = result["status"], float(result["gap_percent"]), result["options"]["time_limit"]
        # Another Unicode version need not change a word, and the solver compares those.
        scope = {key: value for key, value in cell.task.scope().items() if key != "unicode"}
        changed = [key for key, value in scope.items() if result["scope"].get(key) != value]
    except (ValueError, KeyError, TypeError, AttributeError):
        return False  # no result yet, or a damaged one, which the solver will name
    if changed:
        what = {"input_sha256": "text", "split_by": "tokenizer or library"}.get(changed[0], changed[0])
        raise InputError(show_text(f"{folder} was solved with another {what}: delete it, or choose another --out"))
    if status == "interrupted" or result.get("checked") is False:
        return False
    if status in ("optimal", "stalled") or (cell.gap is not None and gap <= cell.gap):
        return True
    return status == "time_limit" and cell.time_limit is not None and cell.time_limit <= (ran_for or 0)


class _Table:
    def __init__(self, path: Path, cells: Mapping[Path, Cell], unclaimed: list[Row]) -> None:
        self._path, self._cells, self._unclaimed, self._maker = path, cells, unclaimed, RowMaker()
        self.rows = {folder: bare_row(cell, PENDING) for folder, cell in cells.items()}

    def enter(self, folder: Path, failure: str | None = None) -> Row:
        cell = self._cells[folder]
        if failure is None:
            try:
                self.rows[folder] = self._maker.row(cell, folder)
            except InputError as error:
                failure = str(error)
        if failure is not None:
            self.rows[folder] = bare_row(cell, FAILED, error=show_text(failure))
        return self.rows[folder]

    @property
    def all_rows(self) -> list[Row]:
        return [*self.rows.values(), *self._unclaimed]

    def save(self) -> None:
        write_atomically(self._path, results_csv(self.all_rows))


def _describe(row: Row) -> str:
    if not row.has_result:
        return f"{row.cell}: {row.status}"
    gap = "" if row.verified else f" (gap {row.gap_percent:.4f}%)"
    rival = (
        f"{row.tokenizer} {row.tokenizer_gap_percent:+.2f}%" if row.tokenizer else f"BPE {row.bpe_gap_percent:+.2f}%"
    )
    return f"{row.cell}: {row.status}, {row.tokens:,} tokens{gap}, {rival}, {row.seconds:.1f} s"
