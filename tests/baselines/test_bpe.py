"""The compiled BPE trainers make the merges of their plain twin."""

import itertools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import plain_bpe
from mintok import Corpus, InputError
from mintok.baselines.bpe import BpeCurve, continue_bpe, train_bpe
from mintok.baselines.parity_bpe import train_parity_bpe
from mintok.tokenizer.encoders import PlainBpe
from token_strategies import word_counts, words

SIZES = st.sampled_from([10**12, 0, 1, 7])
FILTERS = st.sampled_from([bool, lambda token: len(token) % 3 > 0, lambda token: not token.endswith(b"ba")])


def from_bytes(words, counts):
    return list(zip(map(plain_bpe.single_bytes, words), counts, strict=True))


@pytest.fixture(scope="module")
def book():
    return Corpus.from_files("pride-and-prejudice")


@given(st.dictionaries(words(0, 40), st.integers(1, 3) | st.integers(1, 2**48), max_size=20), SIZES, words())
def test_training_equals_the_twin_and_its_ranks_make_its_merges(counts, size, unseen):
    bpe = train_bpe(iter(counts), iter(counts.values()), size)
    assert (bpe.merges, bpe.vocabulary, [bpe.tokens]) == plain_bpe.train([from_bytes(counts, counts.values())], size)
    for word in (*counts, unseen):
        assert PlainBpe(bpe.vocabulary).segment(word) == plain_bpe.by_merges(plain_bpe.single_bytes(word), bpe.merges)


def test_training_on_a_book(book):
    some = book.words[::70], book.counts[::70]
    assert train_bpe(*some, 10**12).merges == plain_bpe.train([from_bytes(*some)], 10**12)[0]
    assert train_bpe(book.words, book.counts, 256).tokens == pytest.approx(312_543, rel=0.001)  # the library's count
    whole = train_bpe(book.words, book.counts, 10**12)
    assert whole.tokens == sum(book.counts) == PlainBpe(whole.vocabulary).count(book.words, book.counts)
    assert train_parity_bpe([book], [1], 10**12) == (whole.merges, [whole.tokens])


@settings(max_examples=150)
@given(word_counts(), SIZES, FILTERS, st.randoms(use_true_random=True))
def test_continuing_equals_the_twin_when_merges_are_barred_or_spell_old_tokens(counts, size, allowed, random):
    cuts = [[0, *(cut for cut in range(1, len(word)) if random.random() < 0.6), len(word)] for word in counts]
    splits = [[word[a:b] for a, b in itertools.pairwise(at)] for word, at in zip(counts, cuts, strict=True)]
    known = {token for split in splits for token in split if random.random() < 0.8}
    bpe = continue_bpe(splits, counts.values(), known, size, allowed)
    source = list(zip(splits, counts.values(), strict=True))
    assert (bpe.merges, bpe.vocabulary, [bpe.tokens]) == plain_bpe.train([source], size, allowed, known)


@given(st.lists(st.tuples(word_counts(), st.sampled_from([1, 0, 3])), min_size=1, max_size=4), SIZES, FILTERS)
def test_each_parity_aware_merge_serves_the_costliest_source(weighted, size, allowed):
    sources, weights = [Corpus.from_counts(counts) for counts, _ in weighted], [weight for _, weight in weighted]
    merges, _, tokens = plain_bpe.train([from_bytes(s.words, s.counts) for s in sources], size, allowed, (), weights)
    assert train_parity_bpe(sources, weights, size, allowed) == (merges, tokens)


@settings(max_examples=15)
@given(word_counts())
def test_the_curve_equals_a_training_at_each_size(table):
    words, counts = list(table), list(table.values())
    sizes = range(len(train_bpe(words, counts, 10**12).merges) + 4)
    trained, curve = [train_bpe(words, counts, slots).tokens for slots in sizes], BpeCurve(words, counts)
    assert curve.encoder(3).count(words, counts) == trained[3]
    for tokens in range(trained[-1], trained[0] + 1):
        assert curve.slots_to_reach(tokens) == next(slots for slots in sizes if trained[slots] <= tokens)


def test_counts_that_would_overflow_are_refused():
    with pytest.raises(InputError, match="BPE takes at most"):
        train_bpe([b"a" * 2**16], [2**48], 1)
