"""On a first run, other cores compile the kernels that the search will need, while it compiles its first ones.

Numba compiles on one thread, so each helper is a process, and hands its kernels over through the cache.
"""

import contextlib
import importlib
import subprocess
import sys
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor

from mintok import kernel

# The modules of each job, the longest first. The search does a job itself if no helper has begun it by then.
JOBS = (
    ("mintok.lp.pdhg.halpern",),
    ("mintok.cuts.parity.links", "mintok.cuts.parity.odd_cycles"),
    tuple(f"mintok.primal.local_search.{name}" for name in ("spans", "fragments", "anneal")),
    ("mintok.lp.pdhg.conversion", "mintok.lp.pdhg.restart"),
    ("mintok.cuts.projection.wolfe", "mintok.cuts.projection.cliques"),
)


@contextlib.contextmanager
def helpers(count: int) -> Iterator[Callable[[], None]]:
    """Gives a function that sets so many to work. None outlives this context."""
    pool, over = ThreadPoolExecutor(max(count, 1)), Future[None]()

    def run(modules: tuple[str, ...]) -> None:
        # Whatever goes wrong there, the search compiles the kernels itself. -P keeps the working folder off the path.
        command, nothing = [sys.executable, "-P", "-m", __name__, *modules], subprocess.DEVNULL
        with subprocess.Popen(command, stdin=nothing, stdout=nothing, stderr=nothing) as process:
            over.add_done_callback(lambda _: process.kill())

    def start() -> None:
        for modules in JOBS if count and kernel.can_cache() else ():
            kernel.compiling_elsewhere.update(dict.fromkeys(modules, pool.submit(run, modules)))

    try:
        yield start
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        over.set_result(None)
        pool.shutdown()


def kernels_of(module: str) -> list[kernel.Kernel]:
    members = vars(importlib.import_module(module)).values()
    return [member for member in members if isinstance(member, kernel.Kernel) and member.function.__module__ == module]


if __name__ == "__main__":
    for name in sys.argv[1:]:
        for each in kernels_of(name):
            each.compiled.compile(each.annotated_types())
