"""The study of what fairness costs."""

import csv

from experiments import fairness


def test_it_writes_each_method_and_the_floor(tmp_path):
    (tmp_path / "long.txt").write_text("ab cd ab cd ab cd ab cd xx")
    (tmp_path / "short.txt").write_text("xx xx xx xx xx")
    fairness.main([str(tmp_path), "--languages", "long", "short", "--sizes=257", f"--results={tmp_path}"])
    rows = {row["method"]: row for row in csv.DictReader((tmp_path / "fairness.csv").read_text().splitlines())}
    assert list(rows) == list(fairness.MARKERS)
    assert [rows["fewest in all"][key] for key in ("total", "lower_bound", "largest")] == ["30", "30", "24"]
    assert [rows["fair"][key] for key in ("total", "lower_bound", "largest")] == ["32", "18", "18"]
    assert "parity-aware BPE" in (tmp_path / "fairness.svg").read_text("utf-8")
