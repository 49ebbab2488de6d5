"""Long work in parts, shared among threads and given up when the search must stop."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

from mintok.errors import require_whole
from mintok_check.limits import usable_cores

Part = TypeVar("Part")
Outcome = TypeVar("Outcome")


class Stopped(Exception):
    """The search must stop, so the work in hand is of no more use."""


def thread_count(threads: int | str) -> int:
    """What a caller's `threads` comes to. A small job uses fewer, since it has few parts."""
    if threads == "auto":
        return usable_cores()
    require_whole("threads", threads, 1)
    return int(threads)


@dataclass(frozen=True)
class Workers:
    threads: int = 1
    stop: Callable[[], bool] = bool

    def check(self) -> None:
        if self.stop():
            raise Stopped

    def map(self, task: Callable[[Part], Outcome], parts: Iterable[Part]) -> list[Outcome]:
        """The parts do not depend on the number of threads, so neither does the outcome."""

        def run(part: Part) -> Outcome:
            self.check()
            return task(part)

        listed = list(parts)
        if self.threads == 1 or len(listed) <= 1:
            return list(map(run, listed))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(run, listed))

    def share(self, task: Callable[[int, int], Outcome], size: int, stride: int) -> list[Outcome]:
        """Call `task(first, end)` on each part of range(size), and on one empty part if that is all there is."""
        return self.map(lambda first: task(first, min(first + stride, size)), range(0, max(size, 1), stride))
