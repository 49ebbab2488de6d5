"""The processes that compile kernels beside a first run."""

import subprocess

import pytest

from mintok import kernel
from mintok.lp.pdhg import conversion
from mintok.run import compiling

MODULE = conversion.__name__


@pytest.fixture
def processes(tmp_path, monkeypatch):
    """Those that are started. They get an empty cache."""
    started, popen = [], subprocess.Popen
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    monkeypatch.setattr(kernel, "compiling_elsewhere", {})
    monkeypatch.setattr(compiling, "JOBS", ((MODULE,), ("mintok.lp.pdhg.halpern",), ("mintok.lp.pdhg.restart",)))
    monkeypatch.setattr(subprocess, "Popen", lambda *a, **k: started.append(popen(*a, **k)) or started[-1])
    return started


@pytest.mark.slow
def test_a_helper_fills_the_cache_and_none_outlives_the_run(processes, tmp_path):
    with compiling.helpers(1) as start:
        start()
        kernel.compiling_elsewhere[MODULE].result(timeout=120)
    assert {path.name.split("-")[0] for path in tmp_path.rglob("*.nbc")} == {"conversion.enter", "conversion.leave"}
    assert len(processes) <= 2 and all(process.poll() is not None for process in processes)


def test_a_run_on_one_core_or_with_nothing_to_compile_starts_none(processes):
    with compiling.helpers(0) as start, compiling.helpers(3):
        start()
    assert processes == []
