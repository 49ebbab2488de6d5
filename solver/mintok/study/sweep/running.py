"""`run_sweep`: wiring a config, a folder and the workers together."""

import contextlib
from collections.abc import Callable, Generator, Iterable
from pathlib import Path
from typing import Any, TypeVar

from mintok.display import show_text
from mintok.errors import InputError, require_whole
from mintok.files import read_json_object, write_atomically
from mintok.formats.roles import Roles
from mintok.formats.saved import Tokenizer
from mintok.ownership import replace_files, run_files, tokenizer_files
from mintok.progress import Progress
from mintok.run.folder import RESULT_NAME, stored_outline, stored_scope
from mintok.study.cluster import require_dask
from mintok.study.sweep.cells import Cell, plan_cells
from mintok.study.sweep.config import Config, Files, read_config
from mintok.study.sweep.job import Ended, Started, run_locally
from mintok.study.sweep.manifest import CELLS_NAME, Manifest, hold_sweep_folder, manifest_of
from mintok.study.sweep.measures import RowMaker
from mintok.study.sweep.table import FAILED, PENDING, RESULTS_NAME, Row, results_csv, status_in_words
from mintok.text.listing import reads_otherwise
from mintok_check.listing import report_files

Say = Callable[[str], None]
F = TypeVar("F", bound=Files)
_SCOPE_KEYS_IN_WORDS = {
    "input_sha256": "text",
    "split_by": "tokenizer or library",
    "required_hex": "set of required tokens, or tokenizer to extend",
    "forbidden_hex": "set of forbidden tokens",
    "allowed_hex": "tokenizer to prune",
}
_MOST_CELLS_NAMED = 4
_NO_LIMIT = (
    "A cell with no limit goes on until it has a proof, which can take very long. Ctrl-C keeps the work so far, and "
    "gap = 0.1 in the config would end each cell within 0.1% of its optimum."
)


def run_sweep(
    config_path: Path,
    out: Path,
    progress: Progress,
    workers: int = 1,
    scheduler: str | None = None,
    force: bool = False,
) -> list[Row]:
    """Solve each cell that is not finished, and keep results.csv current. A cell that fails gets a row that says so.

    With `force`, a cell whose folder holds a run of another scope is solved afresh.
    """
    say = progress.say
    require_whole("workers", workers, 1)
    if scheduler is not None:
        require_dask()
    config = read_config(config_path)
    manifest = manifest_of(out, config.title, force)
    try:
        with progress.phase("reading the texts"):
            planned, unclaimed = plan_cells(_as_begun(config, manifest.format, say), out / CELLS_NAME, progress)
    except InputError as error:
        raise InputError(f"{config_path}: {error}") from error
    cells = {out / CELLS_NAME / cell.name: cell for cell in planned}
    with hold_sweep_folder(out, manifest):
        for folder, cell in cells.items():
            _require_same_scope(cell, folder, force)
        jobs = {folder: cell.job for folder, cell in cells.items() if not _is_finished(cell, folder)}
        say(f"Cells: {len(cells)} in all, {len(cells) - len(jobs)} finished, {len(jobs)} to run.")
        if any(job.request.is_open_ended for job in jobs.values()):
            say(_NO_LIMIT)
        sweep = _Sweep(out, manifest, cells, unclaimed, progress)
        sweep.enter_finished(folder for folder in cells if folder not in jobs)
        if jobs and scheduler is not None:
            from mintok.study.sweep.cluster import run_on_cluster

            sweep.follow(run_on_cluster(jobs, scheduler, say))
        elif jobs:
            sweep.follow(run_locally(jobs, workers))
        return sweep.rows


class _Sweep:
    """Keeps the table, the manifest and the terminal up to date."""

    def __init__(
        self, out: Path, manifest: Manifest, cells: dict[Path, Cell], unclaimed: list[Row], progress: Progress
    ) -> None:
        self._out, self._manifest, self._cells, self._progress = out, manifest, cells, progress
        self._rows = {folder: cell.row(PENDING) for folder, cell in cells.items()}
        self._unclaimed, self._maker = unclaimed, RowMaker()

    @property
    def rows(self) -> list[Row]:
        return [*self._rows.values(), *self._unclaimed]

    def enter_finished(self, folders: Iterable[Path]) -> None:
        with self._progress.phase("measuring the finished cells"):
            for folder in folders:
                self._tell_warnings(self._enter(folder, None))
        write_atomically(self._out / RESULTS_NAME, results_csv(self.rows))

    def follow(self, events: Generator[Started | Ended, None, None]) -> None:
        running: list[Path] = []
        with contextlib.closing(events), self._progress.phase(lambda: describe_running(running)):
            for event in events:
                if isinstance(event, Started):
                    running.append(event.folder)
                    self._progress.say(f"Started {event.folder.name}.")
                else:
                    row = self._enter(event.folder, event.failure)
                    running = [folder for folder in running if folder != event.folder]
                    write_atomically(self._out / RESULTS_NAME, results_csv(self.rows))
                    done = sum(row.status != PENDING for row in self._rows.values())
                    self._progress.say(f"[{done}/{len(self._rows)}] {_describe_row(row)}")
                    self._tell_warnings(row)
                self._manifest.write(self._out, tuple(folder.name for folder in running))

    def _enter(self, folder: Path, failure: str | None) -> Row:
        cell = self._cells[folder]
        try:
            row = cell.row(FAILED, error=show_text(failure)) if failure else self._maker.row(cell, folder)
        except InputError as error:
            row = cell.row(FAILED, error=str(error))
        self._rows[folder] = row
        return row

    def _tell_warnings(self, row: Row) -> None:
        if row.warnings:
            self._progress.say(f"warning: {row.cell}: {row.warnings}")


def _describe_row(row: Row) -> str:
    parts = [f"{row.cell}: {status_in_words(row.status)}"]
    if not row.has_result:
        return parts[0]
    count = f"objective {row.tokens:,}" if row.is_weighted else f"{row.tokens:,} tokens"
    parts.append(count if row.verified else f"{count} (gap {row.gap_percent:.4f}%)")
    if row.tokenizer:
        parts.append(f"{row.tokenizer} {row.tokenizer_gap_percent:+.2f}%")
    elif row.bpe_gap_percent is not None:
        parts.append(f"BPE {row.bpe_gap_percent:+.2f}%")
    if row.held_out_tokens is not None:
        rival = "" if row.held_out_bpe_gap_percent is None else f" (BPE {row.held_out_bpe_gap_percent:+.2f}%)"
        parts.append(f"held out {row.held_out_tokens:,}{rival}")
    return ", ".join([*parts, f"{row.seconds:.1f} s"])


def describe_running(running: list[Path]) -> str:
    """Each cell, with its gap at its last checkpoint."""
    named = [f"{folder.name}{_gap_in(folder)}" for folder in running[:_MOST_CELLS_NAMED]]
    others = f" and {len(running) - len(named)} more" if len(running) > len(named) else ""
    return f"running {', '.join(named)}{others}" if running else "waiting for a cell to start"


def _gap_in(folder: Path) -> str:
    try:
        return f" (gap {stored_outline(folder)['rounds'][-1]['fields']['gap_percent']:.4f}%)"
    except (LookupError, TypeError):
        return ""  # no round yet, or none in today's format


def _as_begun(config: Config, format: str | None, say: Say) -> Config:
    """An earlier release read some files as plain text that this one would not, and its cells have those texts."""

    def plain(files: F) -> F:
        if format is None or files.format or not reads_otherwise(files.inputs, format):
            return files
        say("note: this sweep began by reading some files as plain text, and goes on so. One in a new folder would not")
        return files.model_copy(update={"format": format})

    texts = {
        name: plain(text).model_copy(update={"held_out": text.held_out and plain(text.held_out)})
        for name, text in config.texts.items()
    }
    return config.model_copy(update={"texts": texts})


def _require_same_scope(cell: Cell, folder: Path, force: bool) -> None:
    scope = stored_scope(folder) if force else None
    with contextlib.suppress(InputError):
        scope = read_json_object(folder / RESULT_NAME).get("scope")
    if not isinstance(scope, dict) or not (changed := _changed_keys(cell, scope)):
        return
    if not force:
        what = _SCOPE_KEYS_IN_WORDS.get(changed[0], changed[0])
        raise InputError(
            f"{folder} was solved with another {what}: choose another `out`, or `force=True` solves it afresh"
        )
    replace_files(folder, {}, [*run_files(folder), *tokenizer_files(folder), *report_files(folder)], force=True)


def _is_finished(cell: Cell, folder: Path) -> bool:
    """Whether the folder's result meets the cell's limits and has its roles, which may have changed since it ran."""
    roles, limits = cell.job.request.roles, cell.job.request.search
    try:
        result = read_json_object(folder / RESULT_NAME)
        status, gap, ran_for = result["status"], float(result["gap_percent"]), result["options"]["time_limit"]
        has_roles = roles == Roles() or roles.over(stored := Tokenizer.load(folder / RESULT_NAME).roles) == stored
    except (ValueError, KeyError, TypeError, AttributeError):
        return False  # no result yet, or a damaged one, which the solver will name
    if status == "interrupted" or result.get("checked") is False or not has_roles:
        return False
    if status in ("optimal", "stalled") or (limits.gap is not None and gap <= limits.gap):
        return True
    if status == "annealed":
        return limits.time_limit in (None, ran_for)
    return status == "time_limit" and limits.time_limit is not None and limits.time_limit <= (ran_for or 0)


def _changed_keys(cell: Cell, stored: dict[str, Any]) -> list[str]:
    # Another Unicode version need not change a word, and the solver compares those. With "auto", the run chose.
    free = {"unicode", "min_count"} if cell.job.request.chooses_min_count else {"unicode"}
    if stored.get("pretokenizer") == "custom":  # its pattern decides, and may have become a preset since
        free.add("pretokenizer")
    scope = cell.task.scope()
    return [key for key in scope | stored if key not in free and scope.get(key) != stored.get(key)]
