"""The benchmark's tables, on a stand-in for Alice. Nothing here asserts a time."""

import pytest

from experiments import benchmark


@pytest.mark.slow
def test_the_solver_and_the_baseline_agree_in_the_table(tmp_path, capsys):
    (tmp_path / "alice.txt").write_text("down, down, down the rabbit hole\n")
    benchmark.main([str(tmp_path), "--only", "baseline", "--out", str(tmp_path / "runs")])
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if "optimal" in line]
    assert [row[2] for row in rows] == ["9", "9"]
