"""When a search must stop: at its time limit, or on Ctrl-C or SIGTERM."""

import contextlib
import signal
import threading
import time
from collections.abc import Callable, Iterator

from numba.core import event


class Abandoned(BaseException):
    """Leaves a compilation that an interrupt should not wait for. Numba would wrap an ordinary exception."""


class Clock:
    """Compiling kernels does not count against the time limit, since it happens once and does no search."""

    def __init__(self, time_limit: float | None, started: float, earlier_seconds: float = 0.0) -> None:
        self._started = started - earlier_seconds
        self.deadline = float("inf") if time_limit is None else started + time_limit
        self.interrupted = False
        self.searching = False

    @property
    def seconds(self) -> float:
        """Wall time, with that of the runs which this one resumes."""
        return time.monotonic() - self._started

    def stop(self) -> bool:
        return self.interrupted or time.monotonic() >= self.deadline

    @contextlib.contextmanager
    def catching_signals(self) -> Iterator[None]:
        """The first signal asks the search to stop. The second goes to the handler that was there before."""
        if threading.current_thread() is not threading.main_thread():
            yield
            return
        before = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM)}

        def restore() -> None:
            for number, handler in before.items():
                signal.signal(number, signal.SIG_DFL if handler is None else handler)

        def interrupt(*_: object) -> None:
            self.interrupted = True
            restore()

        for number in before:
            signal.signal(number, interrupt)
        try:
            yield
        finally:
            restore()

    @contextlib.contextmanager
    def watching_compilation(self, announce: Callable[[], None]) -> Iterator[None]:
        listener = _Compilation(self, announce)
        with event.install_listener("numba:compile", listener), event.install_listener("numba:run_pass", listener):
            yield


class _Compilation(event.Listener):
    def __init__(self, clock: Clock, announce: Callable[[], None]) -> None:
        self.clock = clock
        self.announce: Callable[[], None] | None = announce
        self.thread = threading.get_ident()
        self.depth = 0
        self.since = 0.0

    def on_start(self, step: event.Event) -> None:
        if threading.get_ident() != self.thread:
            return
        if self.clock.interrupted and self.clock.searching:
            raise Abandoned
        if self.announce and step.kind == "numba:compile":
            self.announce()
            self.announce = None
        if self.depth == 0:
            self.since = time.monotonic()
        self.depth += 1

    def on_end(self, step: event.Event) -> None:
        if threading.get_ident() == self.thread and self.depth:
            self.depth -= 1
            if self.depth == 0:
                self.clock.deadline += time.monotonic() - self.since
