"""Running jobs on a Dask cluster. The machines share no files, so a run's folder travels as bytes.

The workers post their news to a queue on the scheduler. The sweep thus never waits for a worker, which matters since a
Mac that sleeps neither answers nor hangs up.
"""

import contextlib
import pickle
import tempfile
import time
import uuid
import warnings
from collections.abc import Callable, Generator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Literal, NamedTuple

import distributed

import mintok
from mintok.errors import InputError, SolverError
from mintok.files import make_folder, read_file, write_atomically
from mintok.ownership import replace_files, run_files, tokenizer_files
from mintok.run.folder import CHECKPOINT_NAME, RESULT_NAME, put_resumed_run
from mintok.study.cluster import connect, describe_failure, require_version
from mintok.study.sweep.job import LOG_NAME, MACHINE_NAME, POLL_SECONDS, Ended, Job, Started, run_job

# A worker looks for a new checkpoint this often.
CHECKPOINT_SECONDS = 2
# The queue takes no string of 2 GiB or more.
_PART_BYTES = 1 << 30

Files = dict[str, bytes]
_Kind = Literal["started", "checkpoint", "ended"]


class _News(NamedTuple):
    key: str  # of the task
    kind: _Kind
    files: Files
    failure: str | None


@dataclass
class _Task:
    folder: Path
    future: distributed.Future
    has_checkpointed: bool = False


def run_on_cluster(
    jobs: Mapping[Path, Job], address: str, say: Callable[[str], None]
) -> Generator[Started | Ended, None, None]:
    """Closing the generator cancels the jobs that are left."""
    with connect(address, say) as client, contextlib.closing(distributed.Queue(client=client)) as queue:
        tasks: dict[str, _Task] = {}

        def submit(folder: Path) -> None:
            # With the whole run, so that the worker resumes it, or refuses to, just as this machine would.
            names = [*run_files(folder), *tokenizer_files(folder, of_others=False), LOG_NAME]
            files = {name: read_file(folder / name) for name in names if (folder / name).exists()}
            key, arguments = f"mintok-{uuid.uuid4().hex}", (mintok.__version__, jobs[folder].pickled(), files)
            with warnings.catch_warnings():
                # Data that is scattered, as the warning advises, would die with its worker.
                warnings.filterwarnings("ignore", "Sending large graph")
                tasks[key] = _Task(folder, client.submit(solve_on_worker, *arguments, queue.name, key=key))

        for folder in jobs:
            submit(folder)
        waiting = set(jobs)
        while tasks:
            time.sleep(POLL_SECONDS)
            for key, kind, files, failure in _news(queue, tasks):
                if (task := tasks.get(key)) is None:
                    continue  # from a worker that was taken for lost
                if kind == "ended":
                    tasks.pop(key).future.release()
                    yield Ended(task.folder, _bring_home(task.folder, files) or failure)
                elif kind == "checkpoint":
                    write_atomically(make_folder(task.folder) / CHECKPOINT_NAME, files[CHECKPOINT_NAME])
                    task.has_checkpointed = True
                elif task.folder in waiting:
                    waiting.remove(task.folder)
                    yield Started(task.folder)
                elif task.has_checkpointed:  # Dask has started it again, from the files that it first had
                    say(f"{task.folder.name} lost its worker, and carries on from its last checkpoint.")
                    tasks.pop(key).future.cancel()
                    submit(task.folder)


def _news(queue: distributed.Queue, tasks: Mapping[str, _Task]) -> list[_News]:
    """What the workers have posted, and the end of each task that raised or died."""
    try:
        news = [pickle.loads(b"".join(parts)) for parts in queue.get(batch=True)]
        failed = {key: task.future for key, task in tasks.items() if task.future.status in ("error", "cancelled")}
        return news + [_News(key, "ended", {}, describe_failure(future.exception())) for key, future in failed.items()]
    except MemoryError:
        raise
    except Exception as error:  # of several kinds, by how far the client has got with closing
        raise SolverError("the scheduler has gone; run the sweep again to carry on") from error


def _bring_home(folder: Path, files: Files) -> str | None:
    """Write a finished task's files into `folder`. Returns why that failed, or None."""
    # The result comes last, since it marks a run as finished.
    contents = {Path(name).name: files[name] for name in sorted(files, key=lambda name: name == RESULT_NAME)}
    try:
        for name in contents.keys() & {CHECKPOINT_NAME, LOG_NAME, MACHINE_NAME}:
            write_atomically(make_folder(folder) / name, contents.pop(name))
        if RESULT_NAME in contents:
            is_same = (folder / RESULT_NAME).exists() and read_file(folder / RESULT_NAME) == contents[RESULT_NAME]
            put_resumed_run(folder, contents, is_same)
    except InputError as error:
        return str(error)
    return None


def solve_on_worker(version: str, job: bytes, files: Files, queue_name: str) -> None:
    """Solve in a scratch folder that starts with `files`."""
    require_version(version)
    with (
        tempfile.TemporaryDirectory(prefix="mintok-", dir=distributed.get_worker().local_directory) as scratch,
        contextlib.closing(distributed.Queue(queue_name)) as queue,
    ):
        folder = Path(scratch)
        replace_files(folder, files)
        reporter = _Reporter(queue, folder / CHECKPOINT_NAME)
        reporter.post("started", {})
        failure = run_job(pickle.loads(job), folder, reporter.carry_on)
        if failure and not reporter.carry_on():
            raise distributed.Reschedule
        reporter.post("ended", {path.name: path.read_bytes() for path in folder.glob("[!.]*.*")}, failure)


class _Reporter:
    """A task's link to its sweep."""

    def __init__(self, queue: distributed.Queue, checkpoint: Path) -> None:
        self._queue, self._checkpoint, self._worker = queue, checkpoint, distributed.get_worker()
        self._key = str(self._worker.get_current_task())
        self._posted, self._looked_at = self._stamp(), time.monotonic()

    def post(self, kind: _Kind, files: Files, failure: str | None = None) -> None:
        news = pickle.dumps(_News(self._key, kind, files, failure))
        self._queue.put([news[first : first + _PART_BYTES] for first in range(0, len(news), _PART_BYTES)])

    def carry_on(self) -> bool:
        """Whether the task is still wanted. If so, any new checkpoint is posted."""
        # Dask cannot stop a running task, but it marks one whose client has gone.
        is_cancelled = getattr(self._worker.state.tasks.get(self._key), "state", "cancelled") == "cancelled"
        if is_cancelled or self._worker.status in (distributed.Status.closing, distributed.Status.closed):
            return False
        if time.monotonic() > self._looked_at + CHECKPOINT_SECONDS:
            self._looked_at = time.monotonic()
            # Not while the sweep is behind, or checkpoints would pile up on the scheduler.
            if (stamp := self._stamp()) != self._posted and not self._queue.qsize():
                self.post("checkpoint", {CHECKPOINT_NAME: self._checkpoint.read_bytes()})
                self._posted = stamp
        return True

    def _stamp(self) -> int | None:
        return self._checkpoint.stat().st_mtime_ns if self._checkpoint.exists() else None
