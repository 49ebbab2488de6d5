"""Each encoder against a plain twin."""

import itertools
import pickle
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import plain_bpe
from mintok.tokenizer.encoders import Bpe, ContinuedBpe, PlainBpe
from mintok.tokenizer.fewest import MANY_WORDS, Fewest
from token_strategies import with_tokens, words


def fewest(word, vocabulary):
    """Among the shortest splits, the one with the longest last token, and so on."""
    best = [[]]
    for end in range(1, len(word) + 1):
        starts = [start for start in range(end) if start == end - 1 or word[start:end] in vocabulary]
        best.append(min(([*best[start], word[start:end]] for start in starts), key=len))
    return best[-1]


TWINS = {
    Fewest: fewest,
    PlainBpe: plain_bpe.by_ranks,
    Bpe: lambda word, ranked: [word] if word in ranked else plain_bpe.by_ranks(word, ranked),
}
each_encoder = pytest.mark.parametrize("kind", TWINS, ids=lambda kind: kind.name)


@each_encoder
@given(with_tokens(words()))
@example((b"abc", [b"abc"]))  # no merge reaches it
@example((b"abcbc", [b"abc", b"cb", b"bc"]))
@example((b"aaaa", [b"aaa", b"aa"]))  # a token ranks before its parts
def test_a_word_is_written_as_by_the_twin(kind, case):
    word, vocabulary = case
    encoder = kind(vocabulary)
    assert encoder.segment(word) == TWINS[kind](word, vocabulary) == pickle.loads(pickle.dumps(encoder)).segment(word)


@each_encoder
@given(st.lists(words(), max_size=6), st.lists(words(2, 4), unique=True, max_size=20))
def test_many_words_are_written_and_counted_as_each_alone(kind, text, vocabulary):
    encoder, counts = kind(vocabulary), range(1, len(text) + 1)
    splits = list(map(encoder.segment, text))
    data = np.frombuffer(bytearray().join([b"before", *text]), np.uint8)
    tokens, starts = encoder.in_bulk()(data, np.cumsum([6, *map(len, text)]))
    assert [[encoder.tokens[n] for n in tokens[start:end]] for start, end in itertools.pairwise(starts)] == splits
    uses = Counter(token for split, count in zip(splits, counts, strict=True) for token in split * count)
    assert (encoder.uses(text, counts), encoder.count(text, counts)) == (uses, uses.total())


def test_a_large_corpus_is_counted_exactly():
    encoder, copies = Fewest([b"ab", b"bcd"]), MANY_WORDS // 2
    assert encoder.count([b"abcd", b"", b"abab"] * copies, [2**62, 1, 1] * copies) == (2**63 + 2) * copies


@given(with_tokens(words()), st.data())
def test_continued_bpe_makes_each_merge_in_turn(case, data):
    word, vocabulary = case
    start, merges = Fewest(vocabulary), []
    # Pairs that stand in the word at some time, in any order, and perhaps twice.
    while pairs := list(itertools.pairwise(plain_bpe.by_merges(start.segment(word), merges))):
        merges.append(data.draw(st.sampled_from(pairs)))
    merges = data.draw(st.permutations(merges)) + merges[: data.draw(st.integers(0, 4))]
    encoder = ContinuedBpe([*vocabulary, *map(b"".join, merges)], start, merges)
    assert encoder.segment(word) == plain_bpe.by_merges(start.segment(word), merges)


@each_encoder
def test_a_very_long_word(kind):
    assert kind([b"a" * 2**n for n in range(1, 11)]).segment(b"a" * 2**15) == [b"a" * 1024] * 32
