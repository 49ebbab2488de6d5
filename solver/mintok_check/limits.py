"""The limits of a check: three that a user can raise, and the fixed sizes of a certificate's parts.

Time and memory are measured, between one piece of work and the next. So a long loop takes its items from `watched` or
`in_parallel`. The fixed sizes keep any one piece small, and the steps that could fill the memory at once look ahead:
parsing JSON, `integers.ranges` and the reference checker.
"""

import contextlib
import copy
import math
import os
import resource
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import ContextVar
from typing import NamedTuple, TypeVar

from mintok_check.errors import Refused

# The solver stays within each of these.
MAX_POSITIONS = 100_000_000
MAX_TOKEN_LENGTH = 65_535
FREE_EDGES, EDGES_PER_POSITION = 100_000_000, 64
MAX_HULL_COLOURS, MAX_HULL_EDGES = 14, 1000
MAX_BLOCK_AREA, MAX_BLOCK_BYTES, MAX_BLOCK_TABLE = 1_000_000, 2**31 - 1, 200_000_000
MAX_ENUMERATED_SLOTS, MAX_ENUMERATED_EDGES, MAX_ENUMERATED_BYTES = 16, 200_000, 100_000_000

MB = 1e6
SECONDS_BETWEEN_LOOKS = 0.01

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")


class Limits(NamedTuple):
    """What a check may take. None is the default, which grows with the certificate, and `math.inf` is no limit.

    Attributes:
        seconds: Processor time.
        memory: In MB, the growth of the process's peak memory.
        unpacked: In MB, the JSON after unzipping.
    """

    seconds: float | None = None
    memory: float | None = None
    unpacked: float | None = None


NO_LIMITS = Limits(math.inf, math.inf, math.inf)
_UNITS = {"seconds": "s of processor time", "memory": "MB of memory", "unpacked": "MB of unpacked JSON"}


def default_limits(file: float, words: float) -> Limits:
    """For a file of so many MB as it is stored, whose distinct words have so many MB."""
    return Limits(seconds=30 + 100 * file + 20 * words, memory=2000 + 1000 * (file + words), unpacked=64 + 250 * file)


def limit_size(size: int, most: int, what: str, unit: str) -> None:
    if size > most:
        raise Refused(f"{what} too large: {size:,} {unit}, and the fixed limit is {most:,}")


class Watch:
    """Holds one check to its limits, and calls its `pause`."""

    def __init__(self, limits: Limits, file_bytes: int, threads: int | str, pause: Callable[[], None] | None) -> None:
        threads = usable_cores() if threads == "auto" else threads
        if isinstance(threads, str) or threads < 1:
            raise ValueError(f"threads must be auto or at least 1, not {threads}")
        if not all(limit is None or limit > 0 for limit in limits):
            raise ValueError("a limit must be above 0")
        self.given, self.file_bytes, self.threads, self.pause = limits, file_bytes, threads, pause
        self.start(word_bytes=0)

    def start(self, word_bytes: int) -> None:
        """Measure from here on."""
        self.defaults = default_limits(self.file_bytes / MB, word_bytes / MB)
        self.seconds_before, self.memory_before, self.next_look = _processor_seconds(), _peak_memory(), 0.0

    def look(self, bytes_wanted: int = 0) -> None:
        self.next_look = time.monotonic() + SECONDS_BETWEEN_LOOKS
        self.hold_to("seconds", _processor_seconds() - self.seconds_before)
        self.hold_to("memory", (_peak_memory() - self.memory_before + bytes_wanted) / MB)
        if self.pause:
            self.pause()

    def hold_to(self, name: str, amount: float) -> None:
        if amount > (limit := getattr(self.given, name) or getattr(self.defaults, name)):
            raise Refused(
                f"the certificate is too large to check: it takes more than the limit of {limit:,.6g} {_UNITS[name]}. "
                f"If you trust it, raise that with --max-{name}, or in Python with Limits({name}=...)"
            )


def usable_cores() -> int:
    """macOS binds no process to cores."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _processor_seconds() -> float:
    """With that of the child processes, which compile patterns."""
    return sum(os.times()[:4])


def _peak_memory() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)


_WATCH: ContextVar[Watch] = ContextVar("watch", default=Watch(NO_LIMITS, 0, 1, None))  # noqa: B039
current_watch = _WATCH.get


@contextlib.contextmanager
def watching(watch: Watch) -> Iterator[None]:
    outer = _WATCH.set(watch)
    try:
        yield
    finally:
        _WATCH.reset(outer)


def watched(items: Iterable[Item]) -> Iterator[Item]:
    """The same items. Between two of them, the check may be refused or abandoned."""
    watch = current_watch()
    for item in items:
        if time.monotonic() >= watch.next_look:
            watch.look()
        yield item


def in_parallel(work: Callable[[Item], Outcome], parts: Sequence[Item]) -> Iterator[Outcome]:
    """`map`, watched and on the check's threads. Only the caller's thread pauses."""
    if current_watch().threads == 1 or len(parts) < 2:
        yield from watched(map(work, parts))
        return
    watch = copy.copy(current_watch())
    watch.pause = None
    pool = ThreadPoolExecutor(watch.threads, initializer=_WATCH.set, initargs=(watch,))
    try:
        yield from watched(pool.map(work, parts))
    finally:
        pool.shutdown(cancel_futures=True)
