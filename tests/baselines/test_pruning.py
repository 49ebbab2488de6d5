"""The usual prunings of a list of merges."""

import pytest

from brute_force import tiny_corpus
from mintok.baselines.bpe import train_bpe
from mintok.baselines.pruning import first_merges, parts_of, without_leaves
from mintok.tokenizer.encoders import PlainBpe


def dropping_one_at_a_time(base, uses, required, size):
    parts, held, uses = parts_of(base), list(base.vocabulary), uses.copy()
    while len(held) > size:
        needed = {part for token in held for part in parts[token]}
        leaf = min((token for token in reversed(held) if token not in {*needed, *required}), key=uses.__getitem__)
        held.remove(leaf)
        for part in parts[leaf]:
            uses[part] += uses[leaf]
    return held


@pytest.mark.parametrize("seed", range(20))
def test_the_least_used_leaves_go(seed):
    trained, text = (tiny_corpus(seed, words=(20, 30), lengths=(2, length)) for length in (9, 12))
    base = PlainBpe(train_bpe(trained.words, trained.counts, 30).vocabulary)
    uses, required = base.uses(text.words, text.counts), set(base.vocabulary[: seed % 3])
    pruned = without_leaves(base, uses, required, set(base.vocabulary), 3 + seed)
    assert pruned.vocabulary == dropping_one_at_a_time(base, uses, required, 3 + seed)
    assert set(pruned.merges) <= set(base.merges)


def test_a_token_stays_only_with_its_parts_even_if_it_ranks_before_them():
    base = PlainBpe([b"abc", b"xy", b"ab", b"xyz", b"pq"])
    everything = set(base.vocabulary)
    assert first_merges(base, (), everything, 1).vocabulary == [b"xy"]
    assert first_merges(base, (), everything, 3).vocabulary == [b"abc", b"xy", b"ab"]
    assert first_merges(base, [b"pq"], everything - {b"ab"}, 9).vocabulary == [b"xy", b"xyz", b"pq"]
