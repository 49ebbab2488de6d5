"""The study of small texts."""

import pytest

from experiments import min_count
from experiments.study import read_table


@pytest.mark.slow
def test_a_book_is_held_out_in_half_or_whole(tmp_path, monkeypatch):
    monkeypatch.setattr(min_count, "PAIRS", [("one", "one"), ("one", "two")])
    (tmp_path / "one.txt").write_text("ab\nab\ncd\ncd\n")
    (tmp_path / "two.txt").write_text("ab")
    min_count.main([str(tmp_path), "--sizes", "257", f"--results={tmp_path}"])
    rows = read_table(tmp_path / "min-count.csv")
    assert [(row["characters"], row["held_out"], row["plain_tokens"]) for row in rows[:1]] == [("6", "one", "6")]
    assert [(row["characters"], row["held_out"], row["bpe_tokens"]) for row in rows[1:]] == [("12", "two", "1")]
