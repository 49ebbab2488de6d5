"""The software and hardware that solved a cell. No host or user name, since tables get published."""

import contextlib
import importlib.metadata
import os
import platform
import re
import subprocess
import sys
from pathlib import Path
from typing import Any

import mintok

MACHINE_NAME = "machine.json"
FORMAT_VERSION = 1
_LIBRARIES = ("numpy", "numba", "highspy", "regex")


def describe_machine() -> dict[str, Any]:
    versions = [f"mintok {mintok.__version__}", f"python {platform.python_version()}"]
    versions += [f"{library} {importlib.metadata.version(library)}" for library in _LIBRARIES]
    system = f"macOS {platform.mac_ver()[0]}" if sys.platform == "darwin" else platform.system()
    return {
        "format_version": FORMAT_VERSION,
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
