"""sweep.json, which marks a sweep's folder. Beside it are results.csv, and a run's folder for each cell in cells/."""

import contextlib
import dataclasses
import json
import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from mintok.errors import InputError
from mintok.files import locking_folder, make_folder, read_json_object, write_atomically
from mintok.ownership import require_free
from mintok.run.folder import RESULT_NAME
from mintok.study.sweep.table import RESULTS_NAME
from mintok_check.listing import FIRST_RULES

FORMAT_VERSION = 1
SWEEP_NAME = "sweep.json"
CELLS_NAME = "cells"


@dataclass(frozen=True)
class Manifest:
    title: str
    # False for a sweep that was begun when mintok read JSONL and Parquet files as plain text.
    reads_records: bool = True
    running: tuple[str, ...] = ()  # the cells that are being solved
    # False for one that release 0.1 began, which read a folder's side files too.
    skips_side_files: bool = True

    @property
    def format(self) -> str | None:
        """That of a text which names none, so that the sweep goes on as it began."""
        return "text" if not self.reads_records else None if self.skips_side_files else FIRST_RULES

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        record = read_json_object(folder / SWEEP_NAME)
        if record.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{folder / SWEEP_NAME} has format_version {record.get('format_version')!r}, "
                f"and this mintok reads {FORMAT_VERSION}"
            )
        running = tuple(record["running"]) if isinstance(record.get("running"), list) else ()
        return cls(
            str(record.get("title", "")),
            bool(record.get("reads_records")),
            running,
            bool(record.get("skips_side_files")),
        )

    def write(self, folder: Path) -> None:
        record = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        write_atomically(folder / SWEEP_NAME, json.dumps(record) + "\n")


def manifest_of(folder: Path, title: str, force: bool) -> Manifest:
    """That of the sweep in `folder`, or of a new one if there is nothing of another kind."""
    if os.path.exists(folder / SWEEP_NAME):
        with contextlib.suppress(InputError) if force else contextlib.nullcontext():
            return dataclasses.replace(Manifest.read(folder), title=title, running=())
    if os.path.exists(folder / RESULT_NAME):
        raise InputError(f"{folder} already has a {RESULT_NAME} and is not a sweep's folder: choose another `out`")
    require_free([folder / RESULTS_NAME, folder / CELLS_NAME], force)
    return Manifest(title)


@contextlib.contextmanager
def hold_sweep_folder(folder: Path, at_rest: Manifest) -> Iterator[None]:
    """Make the folder, and lock it against a second sweep."""
    with locking_folder(make_folder(folder), "sweep"):
        at_rest.write(folder)
        try:
            yield
        finally:
            at_rest.write(folder)
