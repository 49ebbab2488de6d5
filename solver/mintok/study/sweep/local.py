"""Running jobs on this machine."""

import threading
from collections.abc import Generator, Mapping
from concurrent.futures import FIRST_COMPLETED, ThreadPoolExecutor, wait
from pathlib import Path

from mintok.study.sweep.job import POLL_SECONDS, Ended, Job, Started, run_job


def run_locally(jobs: Mapping[Path, Job], workers: int) -> Generator[Started | Ended, None, None]:
    """Closing the generator stops the jobs that are left, checkpointed."""
    closed = threading.Event()
    # Each thread only waits for the process of its job.
    with ThreadPoolExecutor(workers) as pool:
        try:
            folders = {
                pool.submit(run_job, job, folder, lambda: not closed.is_set()): folder for folder, job in jobs.items()
            }
            started = set()
            while folders:
                for future in wait(folders, POLL_SECONDS, FIRST_COMPLETED).done:
                    yield Ended(folders.pop(future), future.result())
                for future, folder in folders.items():
                    if future.running() and folder not in started:
                        started.add(folder)
                        yield Started(folder)
        finally:
            closed.set()
            pool.shutdown(cancel_futures=True)
