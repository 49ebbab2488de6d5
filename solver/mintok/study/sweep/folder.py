"""A sweep's folder: sweep.json, results.csv, and a run's folder for each cell under cells/."""

import contextlib
import json
import os
from collections.abc import Iterator
from pathlib import Path

from mintok.errors import InputError
from mintok.files import locking_folder, make_folder, read_json_object, write_atomically
from mintok.study.results import RESULTS_NAME

FORMAT_VERSION = 1
SWEEP_NAME = "sweep.json"
CELLS_NAME = "cells"


def read_title(folder: Path) -> str:
    record = read_json_object(folder / SWEEP_NAME)
    if record.get("format_version") != FORMAT_VERSION:
        raise InputError(
            f"{folder / SWEEP_NAME} has format_version {record.get('format_version')!r}, "
            f"and this mintok reads {FORMAT_VERSION}"
        )
    return str(record.get("title", ""))


def reads_records(folder: Path) -> bool:
    """False for a sweep that was begun when mintok read JSONL and Parquet files as plain text."""
    return not os.path.exists(folder / SWEEP_NAME) or bool(read_json_object(folder / SWEEP_NAME).get("reads_records"))


@contextlib.contextmanager
def hold_sweep_folder(folder: Path, title: str) -> Iterator[None]:
    """Make the folder, lock it against a second sweep, and see that it holds nothing of another kind."""
    with locking_folder(make_folder(folder), "sweep"):
        if (folder / SWEEP_NAME).exists():
            read_title(folder)
        elif taken := [name for name in (RESULTS_NAME, CELLS_NAME, "result.json") if (folder / name).exists()]:
            raise InputError(f"{folder} already has a {taken[0]} and is not a sweep's folder: choose another --out")
        record = {"format_version": FORMAT_VERSION, "title": title, "reads_records": reads_records(folder)}
        write_atomically(folder / SWEEP_NAME, json.dumps(record) + "\n")
        yield
