"""Counting files on a Dask cluster. Each worker opens its files by their paths, and sends back their counts."""

import gzip
import io
import os
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from typing import Any

import mintok
from mintok.errors import InputError, SolverError
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.counts_file import parse_counts, write_counts
from mintok.text.decoding import Reading
from mintok.text.inputs import add_files, require_alike
from mintok.text.opening import STANDARD_INPUT, Advance, full_name
from mintok.text.pretokenizer import Pretokenizer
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
    try:
        from mintok.study.sweep.cluster import connect
    except ModuleNotFoundError as error:
        raise InputError("`scheduler` needs Dask: install mintok with its extra, as mintok[cluster]") from error
    shards = [(file, 0) if file == BUILTIN_NAME else (os.path.abspath(file), os.path.getsize(file)) for file in files]
    settings = (mintok.__version__, tally.pretokenizer, tally.special_tokens, tally.reading)
    with connect(address) as client:
        if not (threads := sum(client.nthreads().values())):
            say("The scheduler has no workers yet. Counting starts when one joins.")
        size = min(TASK_BYTES, sum(size for _, size in shards) // (_TASKS_FOR_A_THREAD * max(threads, 1)))
        tasks = list(_tasks(shards, size))
        # The first tasks go first, since results are added in order and the workers hold them until then.
        futures = deque(
            client.submit(count_on_worker, *settings, tuple(task), pure=False, priority=-number)
            for number, task in enumerate(tasks)
        )
        for task in tasks:
            content, notes = _result(futures.popleft(), task)
            counted = parse_counts([gzip.decompress(content)], "a worker's answer")
            require_alike(tally, counted, f"on a worker, {full_name(task[0][0])}")
            tally.add_tally(counted)
            tally.notes += notes
            advance(sum(size for _, size in task))


def _tasks(shards: Shards, size: int) -> Iterator[Shards]:
    task, held = [], 0
    for shard in shards:
        task.append(shard)
        held += shard[1]
        if held >= size:
            yield task
            task, held = [], 0
    if task:
        yield task


def _result(future: Any, task: Shards) -> Any:
    from distributed import KilledWorker

    name = full_name(task[0][0]) + (f" and {len(task) - 1} more" if len(task) > 1 else "")
    try:
        return future.result()
    except InputError:
        raise
    except CancelledError as error:
        raise SolverError("the scheduler has gone, and nothing was written: count again") from error
    except KilledWorker as error:
        raise SolverError(f"each worker that tried to count {name} died, perhaps for lack of memory") from error
    except Exception as error:  # whatever a worker raises
        raise SolverError(f"the worker that counted {name} raised {error!r}") from error


def count_on_worker(
    version: str, pretokenizer: Pretokenizer, special_tokens: tuple[str, ...], reading: Reading, shards: Shards
) -> tuple[bytes, list[str]]:
    """The shards' counts file, and the notes on reading them."""
    if version != mintok.__version__:
        raise InputError(f"a worker has mintok {mintok.__version__}, and this machine has {version}")
    for path, size in shards:
        if path != BUILTIN_NAME and not (os.path.isfile(path) and os.path.getsize(path) == size):
            raise InputError(
                f"a worker does not have {full_name(path)}, or has another file there: with `scheduler`, "
                "every worker must see the inputs at the same paths"
            )
    tally = Tally(pretokenizer, special_tokens, reading)
    add_files(tally, [path for path, _ in shards])
    write_counts(tally, content := io.BytesIO())
    return content.getvalue(), tally.notes
