"""The study of lists of merges, on a made-up corpus."""

import pytest

import mintok
from experiments.merge_lists import divided, measure
from experiments.texts import Text


@pytest.fixture
def corpus(tmp_path):
    (tmp_path / "a.txt").write_text("the other theatre\n" * 9 + "gather there\n")
    (tmp_path / "b.txt").write_text("then they\n" * 18 + "neither\n" * 2)
    return Text((tmp_path,), is_latin_1=False)


def test_the_last_tenth_of_each_file_is_held_out(corpus):
    training, held_out = divided(corpus)
    assert held_out.words == mintok.Corpus.from_text("gather there\nneither\n").words
    assert training.total_bytes == 9 * 18 + 18 * 10


def test_a_row_has_both_counts_on_both_texts(corpus):
    (row,) = measure(corpus, None, 259, "bpe")
    assert row["held_out_tokens"] < row["tokens"] < row["bpe_tokens"] > row["held_out_bpe_tokens"]
