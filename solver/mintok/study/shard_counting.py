"""Counting files on a Dask cluster. Each worker opens its files by their paths, and sends back their counts."""

import gzip
import io
import os
from collections import defaultdict, deque
from collections.abc import Callable, Sequence
from concurrent.futures import CancelledError
from dataclasses import replace

import mintok
from mintok.errors import InputError, SolverError
from mintok.progress import Advance
from mintok.study.cluster import connect, describe_failure, require_version
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.counts_file import read_counts, write_counts
from mintok.text.inputs import add_files, require_alike
from mintok.text.listing import name_of
from mintok.text.opening import STANDARD_INPUT, full_name
from mintok.text.tally import Tally

# Small files share a task, since each task's counts must travel and be added up.
TASK_BYTES = 1 << 28
_TASKS_FOR_A_THREAD = 4

# Each file's path and size.
Shards = list[tuple[str, int]]


def add_files_on_cluster(
    tally: Tally, files: Sequence[str], address: str, advance: Advance, say: Callable[[str], None]
) -> None:
    """As `add_files`. Dask gives the tasks of a worker that dies to another, and each result is added once."""
    for file in files:
        if file == STANDARD_INPUT or not (file == BUILTIN_NAME or os.path.isfile(file)):
            raise InputError(f"a worker cannot read {full_name(file)}: give files, or leave out `scheduler`")
    shards = [(file, 0) if file == BUILTIN_NAME else (os.path.abspath(file), os.path.getsize(file)) for file in files]
    with connect(address, say) as client:
        parts = _TASKS_FOR_A_THREAD * max(sum(client.nthreads().values()), 1)
        tasks = _tasks(shards, min(TASK_BYTES, sum(size for _, size in shards) // parts))
        # The first tasks go first, since results are added in order and the workers hold them until then.
        futures = deque(
            client.submit(count_on_worker, mintok.__version__, replace(tally), tuple(task), pure=False, priority=-rank)
            for rank, task in enumerate(tasks)
        )
        for task in tasks:
            name = name_of([path for path, _ in task], full_name)
            try:
                content, notes = futures.popleft().result()
            except InputError:
                raise
            except CancelledError as error:
                raise SolverError("the scheduler has gone, and nothing was written: count again") from error
            except Exception as error:  # whatever a worker raises
                raise SolverError(f"cannot count {name}: {describe_failure(error)}") from error
            counted = read_counts([gzip.decompress(content)], "a worker's answer")
            require_alike(tally, counted, f"on a worker, {name}")
            tally.add_tally(counted)
            tally.notes += notes
            advance(sum(size for _, size in task))


def _tasks(shards: Shards, size: int) -> list[Shards]:
    """The files in their order, as groups of about `size` bytes."""
    tasks, start = defaultdict(list), 0
    for path, length in shards:
        tasks[start // max(size, 1)].append((path, length))
        start += length
    return list(tasks.values())


def count_on_worker(version: str, blank: Tally, shards: Shards) -> tuple[bytes, list[str]]:
    """The shards' counts file, and the notes on reading them."""
    require_version(version)
    for path, size in shards:
        if path != BUILTIN_NAME and not (os.path.isfile(path) and os.path.getsize(path) == size):
            raise InputError(
                f"a worker does not have {full_name(path)}, or has another file there: with `scheduler`, "
                "every worker must see the inputs at the same paths"
            )
    tally = Tally(blank.pretokenizer, blank.special_tokens, blank.reading)  # under this machine's Unicode
    add_files(tally, [path for path, _ in shards])
    write_counts(tally, content := io.BytesIO())
    return content.getvalue(), tally.notes
