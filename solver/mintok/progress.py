"""Progress on standard error: a bar on a terminal, and plain lines in a log."""

import contextlib
import sys
import threading
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from mintok.display import show_text

# A log hears of the phase in hand after this long a silence. A bar is redrawn at each tick.
SILENT_SECONDS = 5.0
TICK_SECONDS = 0.25

# Hears of the work done since its last call.
Advance = Callable[[float], object]


@dataclass
class _Phase:
    name: str | Callable[[], str]  # a function is asked anew for each line
    total: float | None
    unit: str
    done: float = 0.0
    started: float = field(default_factory=time.monotonic)

    def advance(self, amount: float) -> None:
        self.done += amount

    def line(self) -> str:
        if self.total:
            extent = f"{min(self.done / self.total, 1):.0%}, "
        else:
            extent = f"{self.done:,.0f} {self.unit}, " if self.done else ""
        name = self.name() if callable(self.name) else self.name
        return f"{show_text(name)}: {extent}{time.monotonic() - self.started:.0f} s"


class Progress:
    """A thread of its own reports the innermost phase, so one long kernel is not silent either."""

    def __init__(self, enabled: bool = False) -> None:
        self.enabled = enabled
        self._phases: list[_Phase] = []
        self._bar: Any = None
        self._last_heard = time.monotonic()
        self._writing = threading.RLock()

    def say(self, message: str) -> None:
        """Print a line that stays."""
        with self._tolerating_closed_stream():
            if self.enabled:
                self._close_bar()
                print(show_text(message), file=sys.stderr, flush=True)
                self._last_heard = time.monotonic()

    @contextlib.contextmanager
    def phase(self, name: str | Callable[[], str], total: float | None = None, unit: str = "") -> Iterator[Advance]:
        """Yield a function that adds to the work done, which counts towards `total` if that is known."""
        phase, ended = _Phase(name, total, unit), threading.Event()
        if not self.enabled:
            yield phase.advance
            return
        self._phases.append(phase)
        if len(self._phases) == 1:
            threading.Thread(target=self._report_until, args=(ended,), name="progress", daemon=True).start()
        try:
            yield phase.advance
        finally:
            with self._tolerating_closed_stream():
                ended.set()
                self._phases.remove(phase)
                self._close_bar()

    def _report_until(self, ended: threading.Event) -> None:
        while not ended.wait(TICK_SECONDS):
            with self._tolerating_closed_stream():
                if ended.is_set() or not self.enabled:
                    return
                if sys.stderr.isatty():
                    self._draw(self._phases[-1])
                elif time.monotonic() >= self._last_heard + SILENT_SECONDS:
                    self.say(self._phases[-1].line())

    def _draw(self, phase: _Phase) -> None:
        from tqdm import tqdm

        layout = "{desc} |{bar}|" if phase.total else "{desc}"
        if self._bar is None or self._bar.bar_format != layout:
            self._close_bar()
            self._bar = tqdm(desc=phase.line(), total=1.0, bar_format=layout, leave=False, dynamic_ncols=True)
        self._bar.n = min(phase.done / phase.total, 1.0) if phase.total else 0.0
        self._bar.set_description_str(phase.line())

    def _close_bar(self) -> None:
        if self._bar is not None:
            self._bar, bar = None, self._bar
            bar.close()

    @contextlib.contextmanager
    def _tolerating_closed_stream(self) -> Iterator[None]:
        with self._writing:
            try:
                yield
            except (OSError, ValueError):
                self.enabled = False  # a closed terminal must not end a long run
