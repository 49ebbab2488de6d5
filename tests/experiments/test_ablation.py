"""The ablation and the engine timings, on a tiny text."""

from xml.etree import ElementTree

import pytest

from experiments import ablation, engines


@pytest.mark.slow
def test_the_ablation_writes_its_table_and_plot(tmp_path, monkeypatch):
    (tmp_path / "tiny.txt").write_text("aaaaa abab baab aabba abaab bbab aaab")
    monkeypatch.setattr(ablation, "VARIANTS", ("", ablation.PLAIN))
    arguments = [str(tmp_path), "--time-limit", "60", "--vocab-size", "259", "--out", str(tmp_path / "out")]
    assert ablation.main([*arguments, "--books", "tiny.txt", "missing.txt"]) == 2
    assert ablation.main([*arguments, "--books", "tiny.txt"]) == 0
    assert "| default | optimal |" in (tmp_path / "out" / "ablation.md").read_text()
    assert ElementTree.parse(tmp_path / "out" / "ablation.svg").getroot().tag.endswith("svg")


def test_the_gap_closed_runs_from_the_plain_bound_to_the_best_count():
    plain = ablation.Run(ablation.PLAIN, {"status": "stalled", "lower_bound": 90, "tokens": 105}, [])
    cycles = ablation.Run("--cuts cycle", {"status": "stalled", "lower_bound": 98, "tokens": 100}, [])
    assert ablation.gap_closed(cycles, [plain, cycles]) == "80.0%"
    plain.result["status"] = "time_limit"
    assert ablation.gap_closed(cycles, [plain, cycles]) == ""


@pytest.mark.slow
def test_the_engine_timings_name_a_threshold(tmp_path, capsys):
    (tmp_path / "tiny.txt").write_text("abab baab\naabba abaab\n")
    assert engines.main([str(tmp_path), "--books", "tiny.txt", "--lines", "1", "2"]) == 0
    assert capsys.readouterr().out.count("tiny.txt") == 2 * len(engines.VOCAB_SIZES)
    seconds = {10: (1, 2), 20: (1, 3), 30: (5, 1)}
    assert engines.best_threshold([engines.Timing(edges, "", pair, ()) for edges, pair in seconds.items()]) == 20
