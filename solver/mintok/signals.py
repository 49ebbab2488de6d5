"""The signals that ask a command to stop: Ctrl-C, SIGTERM, and the SIGHUP of a terminal that closes."""

import contextlib
import signal
import threading
from collections.abc import Callable, Iterator


@contextlib.contextmanager
def on_stop_signal(act: Callable[[], None]) -> Iterator[None]:
    """Call `act` at the first signal. A later Ctrl-C or SIGTERM goes to the handler that was there before.

    A later SIGHUP does nothing, since one closed terminal sends two: the system's and the shell's.
    """
    if threading.current_thread() is not threading.main_thread():
        yield
        return
    numbers = [signal.SIGINT, signal.SIGTERM]
    if signal.getsignal(signal.SIGHUP) is not signal.SIG_IGN:  # as it is under nohup
        numbers.append(signal.SIGHUP)
    # A handler that was not set from Python reads as None.
    before = {number: signal.getsignal(number) or signal.SIG_DFL for number in numbers}

    def hear(*_: object) -> None:
        for number, handler in before.items():
            signal.signal(number, (lambda *_: None) if number == signal.SIGHUP else handler)
        act()

    try:
        for number in before:
            signal.signal(number, hear)
        yield
    finally:
        for number, handler in before.items():
            signal.signal(number, handler)
