"""The study of extending and pruning, on a made-up base."""

import pytest
from tokenizers import Tokenizer, models, pre_tokenizers

from bases import NEW_TEXT, OLD_TEXT, like_gpt2, save_base
from experiments.adapting import Case, count_changed_splits, measure
from mintok import Base
from mintok.formats.alphabet import BYTE_ALPHABET


@pytest.mark.slow
def test_no_pruning_lies_below_the_bound_and_none_beats_the_base_on_its_own_text(tmp_path):
    base = Base.choose(None, save_base(like_gpt2(), tmp_path / "base"))
    rows = {row["method"]: row for row in measure(base, Case("prune", "made up", 262), f"{OLD_TEXT}\n" * 2 + NEW_TEXT)}
    whole, best = rows.pop("the base"), rows["mintok"]
    assert len(rows) == 6
    assert whole["tokens"] < best["tokens"] == best["lower_bound"] == min(row["tokens"] for row in rows.values())
    assert best["held_out_tokens"] < best["tokens"]


def test_a_changed_split_is_counted_for_each_occurrence(tmp_path):
    """The base's first merge takes bc out of abcd, where ab|cd is shorter. It writes xyz as xy|z, and zyx as z|yx."""
    merges = [("b", "c"), ("a", "b"), ("c", "d"), ("x", "y"), ("y", "z"), ("y", "x"), ("z", "y")]
    entries = [*BYTE_ALPHABET, *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({entry: number for number, entry in enumerate(entries)}, merges))
    tokenizer.pre_tokenizer = pre_tokenizers.ByteLevel(add_prefix_space=False)
    base = Base.choose(save_base(tokenizer, tmp_path / "base"), None)
    # Either order of the usual ties changes one of the last two words.
    assert count_changed_splits(base, "abcd abcd xyz zyx") == [4, 2, 2, 3]
