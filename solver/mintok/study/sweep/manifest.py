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
from mintok.run.folder import RESULT_NAME
from mintok.study.sweep.table import RESULTS_NAME

FORMAT_VERSION = 1
SWEEP_NAME = "sweep.json"
CELLS_NAME = "cells"


@dataclass(frozen=True)
class Manifest:
    title: str
    # False for a sweep that was begun when mintok read JSONL and Parquet files as plain text.
    reads_records: bool = True
    running: tuple[str, ...] = ()  # the cells that are being solved

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        record = read_json_object(folder / SWEEP_NAME)
        if record.get("format_version") != FORMAT_VERSION:
            raise InputError(
                f"{folder / SWEEP_NAME} has format_version {record.get('format_version')!r}, "
                f"and this mintok reads {FORMAT_VERSION}"
            )
        running = tuple(record["running"]) if isinstance(record.get("running"), list) else ()
        return cls(str(record.get("title", "")), bool(record.get("reads_records")), running)

    def write(self, folder: Path) -> None:
        record = {"format_version": FORMAT_VERSION, **dataclasses.asdict(self)}
        write_atomically(folder / SWEEP_NAME, json.dumps(record) + "\n")


def reads_records(folder: Path) -> bool:
    return not os.path.exists(folder / SWEEP_NAME) or Manifest.read(folder).reads_records


@contextlib.contextmanager
def hold_sweep_folder(folder: Path, title: str) -> Iterator[Manifest]:
    """Make the folder, lock it against a second sweep, and see that it holds nothing of another kind."""
    with locking_folder(make_folder(folder), "sweep"):
        taken = [name for name in (RESULTS_NAME, CELLS_NAME, RESULT_NAME) if (folder / name).exists()]
        if taken and not (folder / SWEEP_NAME).exists():
            raise InputError(f"{folder} already has a {taken[0]} and is not a sweep's folder: choose another `out`")
        at_rest = Manifest(title, reads_records(folder))
        at_rest.write(folder)
        try:
            yield at_rest
        finally:
            at_rest.write(folder)
