"""The benchmark's tables, on a stand-in for Alice. Nothing here asserts a time."""

import pytest

from experiments import benchmark, derived_texts, targets
from experiments.timed_run import Measured

STARS = "       ".join("*****")


@pytest.mark.slow
def test_the_solver_and_the_baseline_agree_in_the_table(tmp_path, capsys):
    (tmp_path / "alice.txt").write_text("down, down, down the rabbit hole\n")
    benchmark.main([str(tmp_path), "--only", "baseline", "--out", str(tmp_path / "runs")])
    rows = [line.split(" | ") for line in capsys.readouterr().out.splitlines() if "optimal" in line]
    assert [row[2] for row in rows] == ["9", "9"]


def test_a_row_is_chosen_by_name_and_stands_beside_its_target(tmp_path, monkeypatch):
    result = {"status": "optimal", "tokens": 100, "lower_bound": 100, "gap_percent": 0.0, "checked": True}
    commands = []

    def measure(*arguments):
        commands.append(list(map(str, arguments)))
        return Measured(result | {"bpe_tokens": 105, "nodes": 1}, seconds=45.0, gigabytes=0.5)

    monkeypatch.setattr(targets, "measure", measure)
    for name in ("alice", "fi_kalevala", targets.PRIDE):
        (tmp_path / f"{name}.txt").write_text("down the rabbit hole")

    def rows(*patterns, long=False):
        return [row[:3] for row in targets.Targets(tmp_path, None, tmp_path, patterns, long).hard()][1:]

    assert rows("alice-*", "*300_equals*", "emma*", "*-4096") == [
        ["alice-512", "proof in 30 s", "**no**"],
        ["alice_plus_300_equals-512", "proof in 60 s, 1 GB", "yes"],
    ]
    assert (tmp_path / "alice_plus_300_equals.txt").read_text() == "down the rabbit hole\n" + "=" * 300 + "\n"
    assert [row[1] for row in rows("*-4096", "fi*1024", long=True)] == ["gap 0.03% in 300 s", "proof in 3,600 s"]
    assert "--time-limit 600" in (kalevala := " ".join(commands[-2])) and "--gap 0.03 --encoding latin-1" in kalevala


@pytest.mark.slow
def test_the_table_of_branching_runs_the_command(tmp_path):
    (tmp_path / f"{targets.PRIDE}.txt").write_text("it is a truth\n")
    tables = targets.Targets(tmp_path, None, tmp_path, ["*"], long=False)
    assert [row[3] for row in tables.branching()] == ["status", "optimal", "optimal"]


def test_derived_texts_are_as_described(tmp_path):
    lines = derived_texts.with_centred_headings("\n".join(["line"] * 200)).split("\n")
    assert [line.strip() for line in lines if line != "line"] == [STARS, "Chapter", STARS, STARS]
    for folder, pattern in derived_texts.LINUX_SAMPLES.values():
        (tmp_path / folder / "a").mkdir(parents=True)
        for name in ("b", "a/z"):
            (tmp_path / folder / (name + pattern[1:])).write_text(name)
        (tmp_path / folder / "Makefile").write_text("all:")
    derived_texts.main([str(tmp_path), str(tmp_path / "large")])
    assert [path.read_text() for path in (tmp_path / "large").iterdir()] == ["a/zb"] * 3
