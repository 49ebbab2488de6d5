"""The process that `job` starts: it takes a job on standard input, and solves it into the folder that it is given."""

import contextlib
import importlib.metadata
import json
import os
import pickle
import platform
import re
import subprocess
import sys
import threading
from pathlib import Path
from typing import Any

import mintok
from mintok.display import show_text
from mintok.files import write_atomically
from mintok.progress import Progress
from mintok.study.sweep.job import MACHINE_NAME, OUT_OF_MEMORY, STOPPED, Job

MACHINE_FORMAT_VERSION = 1
_LIBRARIES = ("numpy", "numba", "highspy", "regex")


def main(folder: Path) -> int:
    job: Job = pickle.load(sys.stdin.buffer)
    threading.Thread(target=_leave_with_parent, daemon=True).start()
    return solve_job(job, folder)


def solve_job(job: Job, folder: Path) -> int:
    """Returns the exit status."""
    from mintok.run.solving import Run  # only now, so that a parent that leaves is noticed while the solver loads

    try:
        write_atomically(folder / MACHINE_NAME, json.dumps(_machine(), indent=1) + "\n")
        result = Run(job.request, Progress(True), folder, resume=True).solve(job.corpus, job.vocab_size, job.start)
    except (mintok.InputError, mintok.SolverError, MemoryError) as error:
        print(f"error: {OUT_OF_MEMORY if isinstance(error, MemoryError) else error}", file=sys.stderr)
        return 1
    for warning in result.warnings:
        print(f"warning: {show_text(warning)}", file=sys.stderr)
    return STOPPED if result.status == "interrupted" else 0


def _machine() -> dict[str, Any]:
    """The software and hardware. No host or user name, since tables get published."""
    versions = [f"mintok {mintok.__version__}", f"python {platform.python_version()}"]
    versions += [f"{library} {importlib.metadata.version(library)}" for library in _LIBRARIES]
    system = f"macOS {platform.mac_ver()[0]}" if sys.platform == "darwin" else platform.system()
    return {
        "format_version": MACHINE_FORMAT_VERSION,
        "versions": ", ".join(versions),
        "system": f"{system} {platform.machine()}",
        "processor": _processor(),
        "cores": os.cpu_count(),
        "memory_gib": round(os.sysconf("SC_PHYS_PAGES") * os.sysconf("SC_PAGE_SIZE") / 2**30, 1),
    }


def _processor() -> str:
    with contextlib.suppress(OSError, subprocess.CalledProcessError):
        if sys.platform == "darwin":
            return subprocess.check_output(["/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string"], text=True).strip()
        if named := re.search(r"^model name\s*: (.+)", Path("/proc/cpuinfo").read_text(), re.MULTILINE):
            return named[1]
    return platform.machine()


def _leave_with_parent() -> None:
    """However the parent ends, its pipe closes. Leaving at once frees the folder for the next sweep."""
    os.read(sys.stdin.fileno(), 1)
    os._exit(STOPPED)


if __name__ == "__main__":
    sys.exit(main(Path(sys.argv[1])))
