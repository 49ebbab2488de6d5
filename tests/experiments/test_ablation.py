"""The ablation, on a tiny text."""

import pytest

import mintok
from experiments import ablation
from experiments.benchmark import Row


@pytest.mark.slow
def test_a_cell_is_a_time_or_the_gap_that_is_left(tmp_path, monkeypatch, capsys):
    (tmp_path / "tiny.txt").write_text("abc\nbca\ncab\n" * 4 + "xy\n" * 6)
    cases = [Row("tiny", 258, "--max-token-length 2"), Row("missing", 258)]
    monkeypatch.setattr(ablation, "TABLES", {"one": (cases, {"default": "", "plain": "--cuts none --no-branch"})})
    monkeypatch.setattr(ablation, "warm_up", lambda _: None)
    ablation.main([str(tmp_path), "--out", str(tmp_path / "out")])
    heading, _, default, plain = capsys.readouterr().out.strip().splitlines()
    assert "missing" not in heading and default.endswith(" s |") and plain == "| plain | 1 apart |"


def test_a_variant_lacks_just_the_families_that_it_names():
    corpus = mintok.Corpus.from_text("abab")
    default, lacking = (
        mintok.solve(corpus, 257, cuts=cuts).options["cuts"] for cuts in (None, ablation.without("pair").split()[1])
    )
    assert set(default) - set(lacking) == {"pair"} and len(lacking) == len(default) - 1
