"""The `mintok` command. solve.py, tokenizer.py and study.py each register some of its subcommands."""

import argparse
import atexit
import contextlib
import errno
import gc
import io
import os
import select
import sys
import warnings
from collections.abc import Sequence
from typing import Any, TextIO

from mintok import __version__
from mintok.cli.command import INTERRUPTED, Call, Command
from mintok.errors import InputError, RunWarning, SolverError
from mintok.signals import on_stop_signal

# By the argument that a command must have, with a value other than 1, to take the advice.
_LESS_MEMORY = {
    "max_token_length": "make the problem smaller with `max_token_length`",
    "workers": "give fewer `workers`",
    "threads": "give fewer `threads`",
    "inputs": "give less text at a time",
    "file": "give less text at a time",
}


def main(argv: Sequence[str] | None = None) -> int:
    atexit.register(gc.freeze)  # or the collector walks all of Numba's objects several times as Python shuts down
    gc.set_threshold(50_000)  # and again and again while they are imported
    # One core by default: a BLAS library would otherwise start a thread for each.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    # Otherwise the next file to be opened would take a closed stream's number, and receive what is printed.
    while (descriptor := os.open(os.devnull, os.O_RDONLY)) <= 2:
        os.set_inheritable(descriptor, True)
    os.close(descriptor)
    sys.stdin = sys.stdin or io.TextIOWrapper(io.BytesIO())
    output, errors = _Outlet(1, "w", closefd=False), _Outlet(2, "w", closefd=False)
    with (
        contextlib.redirect_stdout(output.in_place_of(sys.stdout, sys.__stdout__)),
        contextlib.redirect_stderr(errors.in_place_of(sys.stderr, sys.__stderr__)),
    ):
        try:
            status = _run(argv)
        except SystemExit:  # argparse has printed its help, or a usage error
            if not output.loss:
                raise
            status = 0
        sys.stdout.flush()
        if output.loss:
            print(f"error: cannot write to standard output: {output.loss}", file=sys.stderr)
            return status or 2
        return status


class _Outlet(io.FileIO):
    """A standard stream that drops all after its first failure, and so never ends a command or changes its verdict."""

    has_failed = False
    loss: str | None = None  # why, unless its reader closed the pipe, having what it wanted

    def write(self, data: Any) -> int:
        while not self.has_failed:
            try:
                if (written := super().write(data)) is not None:
                    return written
                select.select([], [self], [])  # a pipe that does not block, and is full for now
            except OSError as error:
                self.has_failed = True
                self.loss = {errno.EPIPE: None, errno.EBADF: "it is closed"}.get(error.errno or 0, error.strerror)
        return memoryview(data).nbytes

    def in_place_of(self, stream: TextIO, original: TextIO | None) -> TextIO:
        """A stream that the calling program has put in the place of the `original` is left to that program."""
        if stream is not original:
            return stream
        encoding = getattr(stream, "encoding", "utf-8")  # a closed one is None
        return io.TextIOWrapper(io.BufferedWriter(self), encoding, "backslashreplace", line_buffering=True)


def _run(argv: Sequence[str] | None) -> int:
    args = Call()
    try:
        # A command prints its warnings itself.
        with on_stop_signal(_unwind), warnings.catch_warnings(action="ignore", category=RunWarning):
            _parser().parse_args(argv, args)
            return args.run(args) or 0
    except (InputError, SolverError) as error:
        args.tell("error", str(error))
        return 2 if isinstance(error, InputError) else 1
    except Exception as error:
        if not _is_out_of_memory(error):
            raise
        advice = [advice for name, advice in _LESS_MEMORY.items() if name in args.flags and vars(args)[name] != 1]
        args.tell("error", f"out of memory: {', or '.join([*advice, 'close other programs'])}")
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED


def _is_out_of_memory(error: Exception) -> bool:
    """The system says so in other ways where it has no room for a thread's stack or a library."""
    if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
        return True
    return any(words in str(error) for words in ("can't start new thread", "failed to map segment"))


def _unwind() -> None:
    """SIGTERM and SIGHUP act as Ctrl-C does, so that a command removes its partial files and stops its processes."""
    raise KeyboardInterrupt


def _parser() -> argparse.ArgumentParser:
    from mintok.cli import solve, study, tokenizer

    parser = argparse.ArgumentParser(
        prog="mintok", description="Find the vocabulary that writes a text in the fewest tokens, and prove it."
    )
    parser.add_argument("--version", action="version", version=f"mintok {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True, parser_class=Command)
    for module in (solve, tokenizer, study):
        module.register(subparsers)
    return parser
