"""sweep.json, which marks a sweep's folder. Beside it are results.csv, and a run's folder for each cell in cells/."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from pydantic import BaseModel

from mintok.errors import InputError
from mintok.files import locking_folder, make_folder, read_json_object, reading_record, write_atomically
from mintok.ownership import require_free
from mintok.run.folder import RESULT_NAME
from mintok.study.sweep.table import RESULTS_NAME
from mintok_check.listing import FIRST_RULES

FORMAT_VERSION = 1
SWEEP_NAME = "sweep.json"
CELLS_NAME = "cells"


class Manifest(BaseModel):
    title: str = ""
    running: tuple[str, ...] = ()  # the cells that are being solved
    # A sweep that lacks these was begun when mintok read records as plain text, or read a folder's side files too.
    reads_records: bool = False
    skips_side_files: bool = False

    @property
    def format(self) -> str | None:
        """That of a text which names none, so that the sweep goes on as it began."""
        return "text" if not self.reads_records else None if self.skips_side_files else FIRST_RULES

    @classmethod
    def read(cls, folder: Path) -> "Manifest":
        record = read_json_object(path := folder / SWEEP_NAME)
        with reading_record(path, record, FORMAT_VERSION):
            return cls.model_validate(record)

    def write(self, folder: Path, running: tuple[str, ...] = ()) -> None:
        record = {"format_version": FORMAT_VERSION, **self.model_dump(), "running": running}
        write_atomically(folder / SWEEP_NAME, json.dumps(record) + "\n")


def manifest_of(folder: Path, title: str, force: bool) -> Manifest:
    """That of the sweep in `folder`, or of a new one if there is nothing of another kind."""
    if os.path.exists(folder / SWEEP_NAME):
        with contextlib.suppress(InputError) if force else contextlib.nullcontext():
            return Manifest.read(folder).model_copy(update={"title": title})
    if os.path.exists(folder / RESULT_NAME):
        raise InputError(f"{folder} already has a {RESULT_NAME} and is not a sweep's folder: choose another `out`")
    require_free([folder / RESULTS_NAME, folder / CELLS_NAME], force)
    return Manifest(title=title, reads_records=True, skips_side_files=True)


@contextlib.contextmanager
def hold_sweep_folder(folder: Path, manifest: Manifest) -> Iterator[None]:
    """Make the folder, and lock it against a second sweep."""
    with locking_folder(make_folder(folder), "sweep"):
        manifest.write(folder)
        try:
            yield
        finally:
            manifest.write(folder)
