"""Running jobs on this machine."""

import threading
from collections.abc import Generator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from pathlib import Path

from mintok.study.sweep.job import Job, run_job


def run_locally(jobs: Mapping[Path, Job], workers: int) -> Generator[tuple[Path, str | None], None, None]:
    """Yield each job's folder as it ends, with why it failed. Closing the generator stops the rest, checkpointed."""
    closed = threading.Event()
    # Each thread only waits for the process of its job.
    with ThreadPoolExecutor(workers) as pool:
        try:
            folders = {
                pool.submit(run_job, job, folder, lambda: not closed.is_set()): folder for folder, job in jobs.items()
            }
            for future in as_completed(folders):
                yield folders[future], future.result()
        finally:
            closed.set()
            pool.shutdown(cancel_futures=True)
