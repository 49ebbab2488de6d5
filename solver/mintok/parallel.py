"""Long work in parts, shared among threads and given up when the search must stop."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import TypeVar

Outcome = TypeVar("Outcome")


class Stopped(Exception):
    """The search must stop, so the work in hand is of no more use."""


@dataclass(frozen=True)
class Workers:
    threads: int = 1
    stop: Callable[[], bool] = bool

    def check(self) -> None:
        if self.stop():
            raise Stopped

    def share(self, task: Callable[[int, int], Outcome], size: int, stride: int) -> list[Outcome]:
        """Call `task(first, end)` on each part of range(size), and on one empty part if that is all there is.

        The parts do not depend on the number of threads, so neither does the outcome.
        """

        def run(first: int) -> Outcome:
            self.check()
            return task(first, min(first + stride, size))

        firsts = range(0, max(size, 1), stride)
        if self.threads == 1 or len(firsts) == 1:
            return list(map(run, firsts))
        with ThreadPoolExecutor(self.threads) as pool:
            return list(pool.map(run, firsts))
