"""Whatever is wrong with Numba's cache costs a compilation and no more."""

import errno
import importlib.util
import os
import sys
import tempfile

import numpy as np
import pytest
from numba.core import config

SOURCE = """from mintok.kernel import kernel

@kernel
def seven():
    return 7

@kernel
def add(numbers):
    return numbers[0] + seven()
"""


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Runs the kernel as a new process would, and says whether it had to be compiled."""
    (tmp_path / "adding.py").write_text(SOURCE)
    monkeypatch.setattr(config, "CACHE_DIR", "")

    def run(dtype=np.float32):
        spec = importlib.util.spec_from_file_location("adding", tmp_path / "adding.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "adding", module)
        spec.loader.exec_module(module)
        assert module.add(np.ones(1, dtype)) == 8
        return not module.add.compiled.stats.cache_hits

    return run


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda _: b""),
        ("nbi", lambda content: content[:-9]),
        ("nbc", lambda content: content[: len(content) // 2]),
        ("nbi", lambda content: content.replace(b"numba.core.types", b"numba.core.moved")),
    ],
)
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, compiles, suffix, damage):
    assert compiles() and not compiles()
    (path,) = tmp_path.glob(f"__pycache__/adding.add-*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert compiles() and compiles() and not compiles()


def test_code_for_other_argument_types_is_not_used(tmp_path, compiles):
    """Two processes that save at once can leave the index pointing at the wrong code."""
    assert compiles(np.float32) and compiles(np.float64)
    single, double = sorted(tmp_path.glob("__pycache__/adding.add-*.nbc"))
    double.write_bytes(single.read_bytes())
    assert compiles(np.float64) and compiles(np.float64) and not compiles(np.float64)


@pytest.mark.parametrize(
    ("module", "call", "number"),
    [(os, "replace", errno.ENOSPC), (tempfile, "TemporaryFile", errno.EROFS), (os, "makedirs", errno.EACCES)],
    ids=["full", "read-only", "no folder"],
)
def test_a_cache_that_cannot_be_written_is_done_without(tmp_path, compiles, monkeypatch, module, call, number):
    def fail(*_, **__):
        raise OSError(number, os.strerror(number))

    monkeypatch.setattr(module, call, fail)
    assert compiles() and compiles() and not list(tmp_path.glob("__pycache__/*.nb?"))
