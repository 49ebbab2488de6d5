"""Running a whole command in a process of its own, and measuring it from outside."""

import csv
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple


class Measured(NamedTuple):
    output: Any  # the JSON that the command printed
    seconds: float
    gigabytes: float


class Run(NamedTuple):
    solve: Measured
    verify: Measured
    certificate_megabytes: float
    rounds: list[dict[str, float]]


def measure(module: str, *arguments: object, cache: Path | None = None) -> Measured:
    """`cache` is a folder to use in place of Numba's usual one."""
    command = [sys.executable, "-m", module, *map(str, arguments)]
    environment = os.environ | ({"NUMBA_CACHE_DIR": str(cache)} if cache else {})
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


def solve_and_verify(text: Path | str, size: int, flags: Sequence[str], folder: Path) -> Run:
    solve = measure("mintok", "solve", text, "--vocab-size", size, "--out", folder, "--force", "--json", *flags)
    verify = measure("mintok", "verify", folder, "--text", text, "--json")
    return Run(solve, verify, (folder / "certificate.json.gz").stat().st_size / 1e6, read_rounds(folder))


def read_rounds(folder: Path) -> list[dict[str, float]]:
    with open(folder / "rounds.csv") as file:
        return [{key: float(value) for key, value in row.items()} for row in csv.DictReader(file)]
