"""What runs on a Dask worker. It shares no files with the sweep, so a run's folder travels as bytes."""

import pickle
import tempfile
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

import distributed
from distributed.core import Status

import mintok
from mintok.study.sweep.job import run_job

# The folder of each task that this worker is running, by the task's key.
_running: dict[str, Path] = {}


class Snapshot(NamedTuple):
    attempt: str  # differs each time that a task is started
    stamp: int
    content: bytes | None  # None where the sweep has this stamp already


def solve_on_worker(version: str, job: bytes, files: Mapping[str, bytes]) -> tuple[dict[str, bytes], str | None]:
    """Solve in a scratch folder that starts with `files`. Returns the files at the end, and why the job failed."""
    if version != mintok.__version__:
        return {}, f"its worker has mintok {mintok.__version__}, and the sweep has {version}"
    worker = distributed.get_worker()
    key = str(worker.get_current_task())

    def is_wanted() -> bool:
        # Dask cannot stop a running task, but it marks one whose client has gone.
        is_cancelled = getattr(worker.state.tasks.get(key), "state", "cancelled") == "cancelled"
        return not is_cancelled and worker.status not in (Status.closing, Status.closed)

    with tempfile.TemporaryDirectory(prefix="mintok-", dir=worker.local_directory) as scratch:
        folder = Path(scratch)
        for name, content in files.items():
            (folder / name).write_bytes(content)
        _running[key] = folder
        try:
            failure = run_job(pickle.loads(job), folder, is_wanted)
        finally:
            del _running[key]
        if failure and not is_wanted():
            raise distributed.Reschedule
        return {path.name: path.read_bytes() for path in folder.glob("[!.]*")}, failure


def snapshots(name: str, known_stamps: Mapping[str, int]) -> dict[str, Snapshot]:
    """The file called `name` of each task in `known_stamps` that runs here."""
    found = {}
    for key, folder in list(_running.items()):
        if key in known_stamps:
            try:
                stamp = (folder / name).stat().st_mtime_ns
                content = None if stamp == known_stamps[key] else (folder / name).read_bytes()
            except FileNotFoundError:
                stamp, content = 0, None
            found[key] = Snapshot(folder.name, stamp, content)
    return found
