"""The study of extending and pruning, on a made-up base."""

import pytest

from bases import NEW_TEXT, OLD_TEXT, like_gpt2, save_base
from experiments.adapting import measure
from mintok import Base


@pytest.mark.slow
@pytest.mark.parametrize(("encoder", "practice"), [("fewest", "most used tokens"), ("plain-bpe", "most used leaves")])
def test_no_pruning_lies_below_the_bound_and_none_beats_the_base_on_its_own_text(tmp_path, encoder, practice):
    base = Base.load(save_base(like_gpt2(), tmp_path / "base"))
    rows = {row["method"]: row for row in measure(base, "prune", 262, encoder, f"{OLD_TEXT}\n" * 2 + NEW_TEXT)}
    whole, best = rows.pop("the base"), rows["mintok"]
    assert {"first merges", practice} < rows.keys()
    assert whole["tokens"] < best["lower_bound"] <= best["tokens"] == min(row["tokens"] for row in rows.values())
    assert best["held_out_tokens"] < best["tokens"]


@pytest.mark.slow
def test_an_extension_stands_beside_the_base_and_continued_bpe(tmp_path):
    base = Base.load(save_base(like_gpt2(), tmp_path / "base"))
    rows = measure(base, "extend", base.vocab_size + 4, "fewest", f"{NEW_TEXT}\n" * 6, time_limit=0)
    assert [row["method"] for row in rows[:4]] == [
        "the base",
        "continued BPE",
        "continued BPE, fewest tokens",
        "mintok",
    ]
    assert rows[0]["tokens"] > rows[1]["tokens"] >= rows[2]["tokens"] >= rows[3]["tokens"]
