"""A run's time limit and its signals. Compiling kernels happens once and does no search, so it stops the clock."""

import contextlib
import math
import threading
import time
from collections.abc import Callable, Iterator, Sequence

from numba.core import event

from mintok.signals import on_stop_signal


class Abandoned(BaseException):
    """Leaves a compilation or a check that an interrupt should not wait for. Numba would wrap an ordinary exception."""


class Clock(event.Listener):
    """Numba compiles under one lock, so the events that it hears come from one thread at a time, and nest."""

    def __init__(
        self, time_limit: float | None, started: float, earlier_seconds: float = 0.0, is_cap: bool = False
    ) -> None:
        """A search that can end by itself uses all the time up to its limit, unless that `is_cap`."""
        self._started = started - earlier_seconds
        self.deadline = math.inf if time_limit is None else started + time_limit
        self.is_to_be_used = math.isfinite(self.deadline) and not is_cap
        self.interrupted = False
        self._may_abandon = False
        self._at_first: Sequence[Callable[[], None]] = ()
        self._compilations: list[tuple[int, float]] = []  # the thread and the start of each that is under way

    @property
    def seconds(self) -> float:
        """Wall time, with that of the runs which this one resumes."""
        return time.monotonic() - self._started

    @property
    def seconds_left(self) -> float:
        return max(self.deadline - time.monotonic(), 0.0)

    @contextlib.contextmanager
    def keeping_to(self, share: float) -> Iterator[None]:
        """Within this, the limit comes after that share of the time that is left."""
        reserved = (1 - share) * self.seconds_left if math.isfinite(self.deadline) else 0
        self.deadline -= reserved
        try:
            yield
        finally:
            self.deadline += reserved

    def stop(self) -> bool:
        """Any thread may ask. While one thread compiles, the limit stands still for all."""
        return self.interrupted or (not self._compilations and time.monotonic() >= self.deadline)

    def catching_signals(self) -> contextlib.AbstractContextManager[None]:
        """The first signal sets `interrupted`. A second goes to the handler that was there before."""

        def interrupt() -> None:
            self.interrupted = True
            self._abandon_compilation()

        return on_stop_signal(interrupt)

    def watching_compilation(self, *at_first: Callable[[], None]) -> contextlib.AbstractContextManager:
        """Within this, the first compilation calls each of `at_first`, and each one moves the deadline."""
        self._at_first = at_first
        return event.install_listener("numba:compile", self)

    @contextlib.contextmanager
    def abandoning_compilation(self) -> Iterator[None]:
        """Within this, an interrupt raises `Abandoned` in a thread that compiles, or starts to."""
        self._may_abandon = True
        try:
            yield
        finally:
            self._may_abandon = False

    def on_start(self, _: event.Event) -> None:
        self._compilations.append((threading.get_ident(), time.monotonic()))
        at_first, self._at_first = self._at_first, ()
        for call in at_first:
            call()
        self._abandon_compilation()

    def on_end(self, _: event.Event) -> None:
        if len(self._compilations) == 1:
            self.deadline += time.monotonic() - self._compilations[0][1]
        del self._compilations[-1:]

    def _abandon_compilation(self) -> None:
        if self.interrupted and self._may_abandon and threading.get_ident() in dict(self._compilations):
            raise Abandoned
