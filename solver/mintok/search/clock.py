"""When a search must stop: at its time limit, or on a signal."""

import contextlib
import threading
import time
from collections.abc import Callable

from mintok.kernel import watching
from mintok.signals import on_stop_signal


class Abandoned(BaseException):
    """Leaves a compilation or a check that an interrupt should not wait for. Numba would wrap an ordinary exception."""


class Clock:
    """Compiling kernels does not count against the time limit, since it happens once and does no search."""

    def __init__(self, time_limit: float | None, started: float, earlier_seconds: float = 0.0) -> None:
        self._started = started - earlier_seconds
        self.deadline = float("inf") if time_limit is None else started + time_limit
        self.interrupted = False
        self.searching = False
        self._announce: Callable[[], None] | None = None
        self._compiling: set[int] = set()  # the threads that do
        self._compilations: list[tuple[float, float]] = []  # disjoint spans of time, in order
        self._lock = threading.Lock()

    @property
    def seconds(self) -> float:
        """Wall time, with that of the runs which this one resumes."""
        return time.monotonic() - self._started

    def stop(self) -> bool:
        """Any thread may ask. While one thread compiles, the limit stands still for all."""
        return self.interrupted or (not self._compiling and time.monotonic() >= self.deadline)

    def catching_signals(self) -> contextlib.AbstractContextManager[None]:
        """The run's first signal sets `interrupted`. Its second goes to the handler that was there before."""

        def interrupt() -> None:
            self.interrupted = True
            self._abandon_compilation()

        return on_stop_signal(interrupt, already_heard=self.interrupted)

    def watching_compilation(self, announce: Callable[[], None]) -> contextlib.AbstractContextManager[None]:
        """Within this, the first compilation calls `announce`, and each one moves the deadline."""
        self._announce = announce
        return watching(self)

    def compilation_starts(self) -> None:
        self._compiling.add(threading.get_ident())
        self._announce_once()
        self._abandon_compilation()

    def compilation_ended(self, started: float) -> None:
        """Several threads may have waited for the same compilation, and they end in any order."""
        with self._lock:
            now, credited = time.monotonic(), 0.0
            while self._compilations and self._compilations[-1][1] >= started:
                start, end = self._compilations.pop()
                started, credited = min(started, start), credited + end - start
            self._compilations.append((started, now))
            self.deadline += now - started - credited
        self._compiling.discard(threading.get_ident())
        self._announce_once()

    def _announce_once(self) -> None:
        announce, self._announce = self._announce, None
        if announce:
            announce()

    def _abandon_compilation(self) -> None:
        if self.interrupted and self.searching and threading.get_ident() in self._compiling:
            raise Abandoned
