"""Running a whole command in a process of its own, and measuring it from outside."""

import compileall
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

CHECKOUT = Path(__file__).resolve().parents[1]


class Measured(NamedTuple):
    output: Any  # the JSON that the command printed
    seconds: float
    gigabytes: float  # a child's peak starts at its parent's, so the caller must stay small


def measure(module: str, *arguments: object, checkout: Path = CHECKOUT) -> Measured:
    """Run `python -m module` with the mintok of `checkout`."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": os.pathsep.join([str(checkout / "solver"), str(CHECKOUT)])}
    with tempfile.TemporaryFile() as output, tempfile.TemporaryFile() as errors:
        started = time.monotonic()
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment)
        _, status, usage = os.wait4(process.pid, 0)
        seconds = time.monotonic() - started
        process.returncode = os.waitstatus_to_exitcode(status)
        output.seek(0)
        errors.seek(0)
        if process.returncode:
            raise SystemExit(f"{' '.join(command)} failed:\n{errors.read()[-2000:].decode(errors='replace')}")
        # macOS reports the peak in bytes, and Linux in kilobytes.
        return Measured(json.load(output), seconds, usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e9)


def solve(checkout: Path, folder: Path, *arguments: object) -> Measured:
    return measure("mintok", "solve", *arguments, "--out", folder, "--force", "--json", checkout=checkout)


def solve_warm(checkout: Path, folder: Path, *arguments: object) -> Measured:
    """A run that had to compile a kernel is made again, so that no time includes the compiler's."""
    cache = Path(os.environ.get("NUMBA_CACHE_DIR") or checkout / "solver")
    started = time.time()
    run = solve(checkout, folder, *arguments)
    has_compiled = any(kernel.stat().st_mtime > started for kernel in cache.rglob("*.nbc"))
    return solve(checkout, folder, *arguments) if has_compiled else run


def solve_cold(checkout: Path, folder: Path, *arguments: object) -> Measured:
    """With no kernel in the cache."""
    with tempfile.TemporaryDirectory() as cache, mock.patch.dict(os.environ, NUMBA_CACHE_DIR=cache):
        return solve(checkout, folder, *arguments)


def warm_up(checkout: Path) -> None:
    """Compile the sources, as an install does, and the kernels that most runs need."""
    compileall.compile_dir(checkout / "solver", quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        run, long_text, large_counts = (Path(scratch, name) for name in ("run", "long.txt", "large.tsv"))
        solve(checkout, run, "pride-and-prejudice", "--vocab-size", 512)
        solve(checkout, run, "pride-and-prejudice", "--vocab-size", 2000, "--gap", 0.3, "--threads", 2)
        solve(checkout, run, "pride-and-prejudice", "--vocab-size", 1500, "--gap", 0.04)
        solve(
            checkout,
            run,
            "pride-and-prejudice",
            "--vocab-size",
            600,
            "--gap",
            0.3,
            "--parameter",
            "dive.min_fractional=1",
        )
        # A long text needs the compiled scanner, and the last token of a large count needs double precision.
        long_text.write_text("a long text " * 400_000)
        solve(checkout, run, long_text, "--vocab-size", 258)
        large_counts.write_text(f"abc\t{10**9}\nbca\t{10**9}\ncab\t{10**9 + 1}\n")
        solve(checkout, run, large_counts, "--counts", "--vocab-size", 258, "--lp", "first-order")
