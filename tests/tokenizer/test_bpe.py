"""The compiled BPE trainer makes the merges of its plain twin."""

import itertools
import random

import pytest

import plain_bpe
from mintok import Corpus, InputError
from mintok.tokenizer import bpe_pairs
from mintok.tokenizer.bpe import continue_bpe, train_bpe


def random_words(rng):
    alphabet = rng.choice([b"a", b"ab", b"abc", b"\0 \xff", b"abcdefgh"])
    words = [bytes(rng.choices(alphabet, k=rng.randint(0, rng.choice([4, 40])))) for _ in range(rng.randint(0, 30))]
    most = rng.choice([1, 5, 2**48])
    return words, [rng.randint(1, most) for _ in words]


def cut_at_random(rng, word):
    cuts = [0, *(cut for cut in range(1, len(word)) if rng.random() < 0.6), len(word)]
    return [word[start:end] for start, end in itertools.pairwise(cuts) if word]


def test_training_equals_the_twin_on_random_words(monkeypatch):
    train_bpe([b"ab"], [1], 1)  # compiled with the real constant
    monkeypatch.setattr(bpe_pairs, "_CELLS_BETWEEN_PAUSES", 100)
    rng = random.Random(0)
    for _ in range(150):
        words, counts = random_words(rng)
        size = rng.choice([0, 1, 7, 40, 10**12])
        assert train_bpe(iter(words), iter(counts), size) == plain_bpe.train_bpe(words, counts, size)


def test_training_equals_the_twin_on_a_book():
    corpus = Corpus.from_files(["pride-and-prejudice"])
    assert train_bpe(corpus.words, corpus.counts, 10**12) == plain_bpe.train_bpe(corpus.words, corpus.counts, 10**12)


def test_extending_equals_the_twin_when_merges_are_barred_or_spell_old_tokens():
    rng = random.Random(1)
    for _ in range(300):
        words, counts = random_words(rng)
        segmented = [cut_at_random(rng, word) for word in words]
        known = {token for word in segmented for token in word if rng.random() < 0.8}
        barred = rng.choice([3, 5, 100])
        arguments = segmented, counts, known, rng.choice([0, 3, 10**12]), lambda token, n=barred: len(token) % n > 0
        assert continue_bpe(*arguments).vocabulary == plain_bpe.extend_by_merges(*arguments)


def test_a_pause_can_abandon_training_at_any_point():
    corpus = Corpus.from_files(["pride-and-prejudice"])
    pauses = []
    train_bpe(corpus.words, corpus.counts, 5000, pause=lambda: pauses.append(None))
    assert len(pauses) > 5

    def pause():
        pauses.pop()

    pauses.pop()
    with pytest.raises(IndexError):
        train_bpe(corpus.words, corpus.counts, 5000, pause=pause)


def test_counts_that_would_overflow_are_refused():
    with pytest.raises(InputError, match="BPE takes at most"):
        train_bpe([b"a" * 2**16], [2**48], 1)
