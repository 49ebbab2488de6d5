"""The annealing's kernels against a plain twin, which runs the whole list on every word."""

import random
from collections import Counter
from itertools import accumulate, pairwise

import numpy as np
import pytest

import mintok
import plain_bpe
from brute_force import problem_of, substrings, tiny_corpus
from mintok.baselines.bpe import train_bpe
from mintok.baselines.pruning import parts_of, with_parts
from mintok.merging.chain import EDGE, FIRST_SLOT, NEVER
from mintok.merging.lists import Appended, Pruned
from mintok.tokenizer.encoders import MERGING

each_encoder = pytest.mark.parametrize("encoder", MERGING)


def listed(annealing):
    """Every token that has a rank, dormant or not."""
    chain, slots = annealing.chain, np.argsort(annealing.chain.rank)
    tokens = chain.tokens[slots[(slots >= FIRST_SLOT) & (chain.rank[slots] < NEVER)]]
    return annealing.index.tokens(tokens["first"].astype(np.int64) << 16 | tokens["length"])


def merged(split, ranked):
    """All places of a token are merged before any other, even one that ranks before it."""
    while first := next(filter({a + b for a, b in pairwise(split)}.__contains__, ranked), None):
        for at in range(len(split)):
            if len(pair := split[at : at + 2]) == 2 and b"".join(pair) == first:
                split[at : at + 2] = [first]
    return split


def assert_agrees(annealing, words, ranked, base=()):
    chain, splits = annealing.chain, [merged(plain_bpe.by_ranks(word, base), ranked) for word in words]
    assert np.flatnonzero(chain.maker <= EDGE).tolist() == [0, *accumulate(len(t) for split in splits for t in split)]
    assert chain.words["pieces"].tolist() == list(map(len, splits))
    made = Counter(slot for slot in chain.maker.tolist() if slot >= FIRST_SLOT)
    assert made == {slot: n for slot, n in enumerate(chain.tokens["made"].tolist()) if slot >= FIRST_SLOT and n}
    assert chain.tally["size"][0] == len(made)
    assert chain.tally["free"][0] + np.count_nonzero(chain.tokens["length"]) == len(chain.rank) - FIRST_SLOT


@each_encoder
@pytest.mark.parametrize("seed", range(12))
def test_after_any_moves_the_chain_is_what_its_list_gives(encoder, seed):
    corpus, rng = tiny_corpus(seed, words=(10, 30), lengths=(1, 40)), random.Random(seed)
    lists = Appended(problem_of(corpus, 270, encoder=encoder).index, corpus.words, 14, None, ())
    # Any order will do, even with a token before its parts.
    annealing = lists.annealing(rng.sample(sorted(substrings(corpus, 4)), 14), 8.0, np.random.default_rng(seed))
    for temperature in (3, 1, 0.3, 0.1, 0, 0):
        assert_agrees(annealing, corpus.words, listed(annealing))
        annealing.step(4000, temperature)
        ranked = lists.index.tokens(annealing.colours())
        if annealing.tokens is not None:
            # A word that is looked up may serve as a merge too.
            exact = plain_bpe.count(corpus, ranked, encoder == "bpe")
            assert len(set(ranked)) == len(ranked) <= 14
            assert exact <= annealing.tokens and (exact == annealing.tokens or encoder == "bpe")


@pytest.mark.parametrize("seed", range(6))
def test_a_chain_on_a_base_only_appends_to_it(seed):
    corpus = tiny_corpus(seed, words=(10, 30), lengths=(1, 30))
    base = MERGING["plain-bpe"]([b"aba", b"ab", b"bb", b"aaa"], unmerged=[b"aaa"])
    index = problem_of(corpus, 268, encoder="plain-bpe", extend=base.vocabulary).index
    annealing = Appended(index, corpus.words, 12, base, ()).annealing([], 8.0, np.random.default_rng(seed))
    for temperature in (1, 0.3, 0):
        annealing.step(4000, temperature)
        assert_agrees(annealing, corpus.words, listed(annealing), [b"aba", b"ab", b"bb"])
        assert listed(annealing) and set(listed(annealing)).isdisjoint(base.vocabulary)


@pytest.mark.parametrize("seed", range(6))
def test_a_chain_that_prunes_keeps_the_order_and_the_parts(seed):
    corpus = tiny_corpus(seed, words=(10, 30), lengths=(1, 30))
    other = mintok.Corpus.from_counts(dict(zip(corpus.words, reversed(corpus.counts), strict=True)))
    base = MERGING["plain-bpe"](train_bpe(other.words, other.counts, 40).vocabulary)
    index = problem_of(corpus, 266, encoder="plain-bpe", prune=base.vocabulary).index
    annealing = Pruned(index, corpus.words, 10, base).annealing([], 8.0, np.random.default_rng(seed))
    for temperature in (1, 0.3, 0):
        annealing.step(4000, temperature)
        kept = index.tokens(annealing.colours())
        assert_agrees(annealing, corpus.words, kept)
        assert kept and kept == [token for token in base.vocabulary if token in with_parts(kept, parts_of(base))]
