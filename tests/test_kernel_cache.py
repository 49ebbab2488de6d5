"""Whatever is wrong with Numba's cache costs a compilation and no more."""

import errno
import importlib.util
import os
import sys
import tempfile

import pytest
from numba.core import config

SOURCE = "from mintok.kernel import kernel\n\n@kernel\ndef add(number):\n    return number + 7\n"


@pytest.fixture
def compiles(tmp_path, monkeypatch):
    """Runs the kernel as a new process would, and says whether it had to be compiled."""
    (tmp_path / "adding.py").write_text(SOURCE)
    monkeypatch.setattr(config, "CACHE_DIR", "")

    def run(number=1):
        spec = importlib.util.spec_from_file_location("adding", tmp_path / "adding.py")
        module = importlib.util.module_from_spec(spec)
        monkeypatch.setitem(sys.modules, "adding", module)
        spec.loader.exec_module(module)
        assert module.add(number) == number + 7
        return not module.add.stats.cache_hits

    return run


@pytest.mark.parametrize(
    ("suffix", "damage"),
    [
        ("nbi", lambda _: b""),
        ("nbi", lambda content: content[:-9]),
        ("nbc", lambda content: content[: len(content) // 2]),
        ("nbc", lambda content: content[:-2000] + bytes(1000) + content[-1000:]),
    ],
)
def test_a_damaged_cache_is_compiled_again_and_mended(tmp_path, compiles, suffix, damage):
    assert compiles() and not compiles()
    (path,) = tmp_path.glob(f"__pycache__/*.{suffix}")
    path.write_bytes(damage(path.read_bytes()))
    assert compiles() and not compiles()


def test_code_for_other_argument_types_is_not_used(tmp_path, compiles):
    assert compiles(1) and compiles(0.5)
    whole, real = sorted(tmp_path.glob("__pycache__/*.nbc"))
    real.write_bytes(whole.read_bytes())
    assert compiles(0.5) and not compiles(0.5)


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
