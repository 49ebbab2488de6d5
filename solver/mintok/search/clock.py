"""When a search must stop: at its time limit, or on a signal."""

import contextlib
import time
from collections.abc import Callable, Iterator

from numba.core import event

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
        self.compiling_since: float | None = None

    @property
    def seconds(self) -> float:
        """Wall time, with that of the runs which this one resumes."""
        return time.monotonic() - self._started

    def stop(self) -> bool:
        """Any thread may ask. While one thread compiles, the limit stands still for all."""
        return self.interrupted or (self.compiling_since or time.monotonic()) >= self.deadline

    def catching_signals(self) -> contextlib.AbstractContextManager[None]:
        """The run's first signal sets `interrupted`. Its second goes to the handler that was there before."""

        def interrupt() -> None:
            self.interrupted = True

        return on_stop_signal(interrupt, already_heard=self.interrupted)

    @contextlib.contextmanager
    def watching_compilation(self, announce: Callable[[], None]) -> Iterator[None]:
        listener = _Compilation(self, announce)
        with event.install_listener("numba:compile", listener), event.install_listener("numba:run_pass", listener):
            yield


class _Compilation(event.Listener):
    """Numba compiles under one lock, so the events of all threads nest as if they were one thread's."""

    def __init__(self, clock: Clock, announce: Callable[[], None]) -> None:
        self.clock = clock
        self.announce: Callable[[], None] | None = announce
        self.depth = 0

    def on_start(self, step: event.Event) -> None:
        if self.depth == 0:
            self.clock.compiling_since = time.monotonic()
        self.depth += 1  # Numba reports the step's end even if this raises
        if self.clock.interrupted and self.clock.searching:
            raise Abandoned
        if self.announce and step.kind == "numba:compile":
            self.announce()
            self.announce = None

    def on_end(self, step: event.Event) -> None:
        self.depth = max(self.depth - 1, 0)
        if self.depth == 0 and self.clock.compiling_since is not None:
            self.clock.deadline += time.monotonic() - self.clock.compiling_since
            self.clock.compiling_since = None
