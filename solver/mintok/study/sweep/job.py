"""Solving cells on this machine, each in a process of its own, so that a crash costs that cell alone."""

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Generator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path
from typing import NamedTuple

import cloudpickle

from mintok.run.request import Request
from mintok.text.corpus import Corpus

LOG_NAME, MACHINE_NAME = "log.txt", "machine.json"
# The exit status of a process that was told to stop, and saved its work.
STOPPED = 130
OUT_OF_MEMORY = "out of memory; a max_token_length would need less"
ATTEMPTS = 3
POLL_SECONDS = 0.1
_GRACE_SECONDS = 10
_ONE_CORE = dict.fromkeys(("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"), "1")


class Job(NamedTuple):
    """All that solving a cell takes. It names no file, so it can run on any machine."""

    request: Request
    corpus: Corpus
    vocab_size: int | None
    start: Sequence[bytes] = ()

    def pickled(self) -> bytes:
        return bytes(cloudpickle.dumps(self))  # a tokenizer to extend or prune holds closures


class Started(NamedTuple):
    folder: Path


class Ended(NamedTuple):
    folder: Path
    failure: str | None


def run_locally(jobs: Mapping[Path, Job], workers: int) -> Generator[Started | Ended, None, None]:
    """Closing the generator stops the jobs that are left, checkpointed."""
    closed, waiting = threading.Event(), set(jobs)
    # Each thread only waits for the process of its job.
    with ThreadPoolExecutor(workers) as pool:
        try:
            folders = {pool.submit(run_job, jobs[each], each, lambda: not closed.is_set()): each for each in jobs}
            while folders:
                for future in wait(folders, POLL_SECONDS, FIRST_COMPLETED).done:
                    if (failure := future.result()) == OUT_OF_MEMORY and min(workers, len(jobs)) > 1:
                        failure = f"{failure}, and so would fewer workers"
                    yield Ended(folders.pop(future), failure)
                for future, folder in folders.items():
                    if future.running() and folder in waiting:
                        waiting.remove(folder)
                        yield Started(folder)
        finally:
            closed.set()
            pool.shutdown(cancel_futures=True)


def run_job(job: Job, folder: Path, is_wanted: Callable[[], bool]) -> str | None:
    """Solve into `folder`, from its checkpoint if it has one. Returns why that failed, or None."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        for _ in range(ATTEMPTS):
            if not is_wanted():
                return "it was stopped"
            status = run_process(job, folder, is_wanted)
            if status == 0:
                return None
            if status > 0 and status != STOPPED:
                *_, last_line = (folder / LOG_NAME).read_text("utf-8", "replace").strip().split("\n")
                return last_line.removeprefix("error: ") or f"its process ended with status {status}"
    except OSError as error:
        return f"cannot run it in {folder}: {error.strerror}"
    return f"its process was killed {ATTEMPTS} times, perhaps for want of memory"


def run_process(job: Job, folder: Path, is_wanted: Callable[[], bool]) -> int:
    """One attempt. Returns its exit status."""
    # -P keeps the user's working folder off the import path.
    command = [sys.executable, "-P", "-m", "mintok.study.sweep.cell_process", os.path.abspath(folder)]
    with open(folder / LOG_NAME, "ab") as log:
        # In a session of its own, the process hears of Ctrl-C once, from here, and not from the terminal as well.
        process = subprocess.Popen(
            command, stdin=subprocess.PIPE, stdout=log, stderr=log, env=os.environ | _ONE_CORE, start_new_session=True
        )
    assert process.stdin is not None
    # The pipe stays open to the end: the process leaves as soon as it closes.
    with contextlib.suppress(BrokenPipeError), process.stdin as lifeline:
        lifeline.write(job.pickled())
        lifeline.flush()
        while process.poll() is None and is_wanted():
            _wait(process, POLL_SECONDS)
        process.terminate()
        _wait(process, _GRACE_SECONDS)
        process.kill()
    return process.wait()


def _wait(process: "subprocess.Popen[bytes]", seconds: float) -> None:
    with contextlib.suppress(subprocess.TimeoutExpired):
        process.wait(seconds)
