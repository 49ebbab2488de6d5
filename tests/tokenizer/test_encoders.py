"""Each encoder against a plain twin."""

import itertools
import pickle
import random
from collections import Counter

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

import plain_bpe
from mintok.tokenizer.encoders import MANY_BYTES, Bpe, ContinuedBpe, PlainBpe, end_to_end
from mintok.tokenizer.fewest import Fewest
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


@each_encoder
@pytest.mark.parametrize("often", [5, 2**62])
def test_a_large_corpus_is_counted_exactly(kind, often):
    encoder, copies = kind([b"cd", b"bcd", b"ab"]), MANY_BYTES // 8 + 1
    text, counts = [b"abcd", b"", b"abab"] * copies, [often, 1, 1] * copies
    assert encoder.count(text, counts) == (2 * often + 2) * copies
    assert encoder.uses(text, counts) == {b"a": often * copies, b"bcd": often * copies, b"ab": 2 * copies}


@pytest.mark.parametrize("kind", [PlainBpe, Bpe])
@pytest.mark.parametrize("seed", range(30))
def test_any_list_merges_as_by_the_twin_when_compiled(kind, seed):
    """The lists are in no order, and some of their tokens are never merged into."""
    draw = random.Random(seed)
    text = [bytes(draw.choices(b"ab\0"[: 2 + seed % 2], k=draw.randrange(40))) for _ in range(60)]
    ranked = list(dict.fromkeys(word[: draw.randrange(2, 7)] for word in text if len(word) > 1))
    unmerged = draw.sample(ranked, seed % 3)
    mergeable = [token for token in ranked if token not in unmerged]
    encoder, text = kind(ranked, unmerged), text + ranked
    expected = [[word] if kind is Bpe and word in ranked else plain_bpe.by_ranks(word, mergeable) for word in text]
    tokens, starts = encoder.in_bulk()(*end_to_end(text))
    assert [[encoder.tokens[n] for n in tokens[start:end]] for start, end in itertools.pairwise(starts)] == expected
    assert list(map(encoder.segment, text)) == expected
    reached = [token for token in ranked if plain_bpe.by_ranks(token, mergeable) == [token]]
    merges = [tuple(plain_bpe.by_ranks(token, [other for other in mergeable if other != token])) for token in reached]
    # A token of this length makes the list one for the kernel.
    assert encoder.merges == merges == kind([*ranked, b"z" * MANY_BYTES], unmerged).merges
    assert encoder.unreached == [token for token in ranked if token not in reached]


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
@pytest.mark.parametrize("tokens", [32, MANY_BYTES // 1024 + 1])
def test_a_very_long_word(kind, tokens):
    assert kind([b"a" * 2**n for n in range(1, 11)]).segment(b"a" * 1024 * tokens) == [b"a" * 1024] * tokens
