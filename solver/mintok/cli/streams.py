"""Standard streams that may be closed, full or missing, and still never end a command or change its verdict."""

import contextlib
import errno
import io
import os
import select
import sys
from collections.abc import Callable, Iterator
from typing import Any


class _Outlet(io.FileIO):
    """Keeps its first failure, and drops all that is written after it."""

    failure: OSError | None = None

    def write(self, data: Any) -> int:
        while self.failure is None:
            try:
                if (written := super().write(data)) is not None:
                    return written
                select.select([], [self], [])  # a pipe that does not block, and is full for now
            except OSError as error:
                self.failure = error
        return memoryview(data).nbytes


@contextlib.contextmanager
def guarded_streams() -> Iterator[Callable[[], str | None]]:
    """Yield a function that flushes standard output, and says why some of it was lost, if any was."""
    _fill_missing_descriptors()
    before = sys.stdin, sys.stdout, sys.stderr
    output = _Outlet(1, "w", closefd=False)
    # A stream that the calling program has put in place is left to that program.
    if sys.stdin is None:
        sys.stdin = io.TextIOWrapper(io.BufferedReader(io.FileIO(0, closefd=False)))
    if sys.stdout is sys.__stdout__:
        sys.stdout = _text_stream(output, sys.stdout)
    if sys.stderr is sys.__stderr__:
        sys.stderr = _text_stream(_Outlet(2, "w", closefd=False), sys.stderr)

    def lost_output() -> str | None:
        sys.stdout.flush()
        # A reader that has closed its pipe has what it wanted.
        if output.failure is None or output.failure.errno == errno.EPIPE:
            return None
        return "it is closed" if output.failure.errno == errno.EBADF else output.failure.strerror

    try:
        yield lost_output
    finally:
        sys.stdout.flush()
        sys.stderr.flush()
        sys.stdin, sys.stdout, sys.stderr = before


def _text_stream(outlet: _Outlet, original: Any) -> io.TextIOWrapper:
    encoding = getattr(original, "encoding", "utf-8")
    return io.TextIOWrapper(io.BufferedWriter(outlet), encoding, "backslashreplace", line_buffering=True)


def _fill_missing_descriptors() -> None:
    """Otherwise the next file to be opened would take a closed stream's number, and receive what is printed."""
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
