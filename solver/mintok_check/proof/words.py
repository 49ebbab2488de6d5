"""The words of a certificate, their counts, and how those divide among the sources."""

from collections.abc import Iterator
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import field, from_base64, from_hex, integer, known_keys, listed, whole_numbers
from mintok_check.integers import Array, as_array, exact_dot, exact_sum, exact_type, run_starts
from mintok_check.limits import EDGES_PER_POSITION, FREE_EDGES, MAX_POSITIONS, MAX_TOKEN_LENGTH, limit_size

POSITION_BITS = 27
OFF_WORD = "a witness does not match its word"


class Sources(NamedTuple):
    """An *entry* is a word of a source. The entries lie source by source, and each source's words ascend."""

    sizes: Array  # by source: its number of entries
    word: Array  # by entry
    counts: Array  # by entry
    special_counts: Array  # by source

    def sums(self, by_word: Array) -> list[int]:
        """By source: the sum of count * `by_word`."""
        exact = exact_type(exact_sum(self.counts) * int(by_word.max()))
        terms: Array = self.counts.astype(exact) * by_word[self.word].astype(exact)
        return list(map(int, np.add.reduceat(terms, run_starts(self.sizes))))


class WordList(NamedTuple):
    """Distinct words, end to end in `text`."""

    text: bytes
    lengths: Array
    counts: Array
    sources: Sources | None = None

    @classmethod
    def of(cls, counts: dict[bytes, int]) -> "WordList":
        return cls(b"".join(counts), as_array(list(map(len, counts))), as_array(list(counts.values())))

    def spellings(self) -> Iterator[bytes]:
        text = self.text
        return (text[start:end] for start, end in pairwise([0, *self.lengths.cumsum().tolist()]))

    def as_dict(self) -> dict[bytes, int]:
        return dict(zip(self.spellings(), self.counts.tolist(), strict=True))

    def by_source(self) -> Iterator[tuple[dict[bytes, int], int]]:
        """Each source's word counts, and its number of special tokens."""
        if self.sources is not None:
            sizes, word, counts, special_counts = self.sources
            spellings, spans = list(self.spellings()), pairwise([0, *sizes.cumsum().tolist()])
            for (first, end), specials in zip(spans, special_counts.tolist(), strict=True):
                words = map(spellings.__getitem__, word[first:end].tolist())
                yield dict(zip(words, counts[first:end].tolist(), strict=True)), specials


def read_words(member: Any, version: int) -> WordList:
    if version == 1:
        rows = [listed(row, "a word and its count", 2) for row in listed(member, "the words")]
        counts = {from_hex(word, "a word", 1): integer(count, "a word's count", 1) for word, count in rows}
        require(rows and len(counts) == len(rows), "the words must be distinct, and there must be one")
        return WordList.of(counts)
    known_keys(member, "the words", ("bytes", "lengths", "counts") + ("sources",) * (version > 2))
    text = b"".join(from_base64(part, "a word") for part in listed(field(member, "bytes"), "the words' bytes"))
    lengths = whole_numbers(field(member, "lengths"), "a word's length")
    words = WordList(text, lengths, whole_numbers(field(member, "counts"), "a word's count", len(lengths)))
    require(len(lengths) and lengths.min() > 0, "there must be a word, and none may be empty")
    require(exact_sum(lengths) == len(text), "the words' lengths do not add up to their bytes")
    require(words.counts.min() > 0, "a word's count is out of range")
    require(all(a < b for a, b in pairwise(words.spellings())), "the words must be distinct, and in ascending order")
    return words._replace(sources=_read_sources(member["sources"], words)) if "sources" in member else words


def _read_sources(member: Any, words: WordList) -> Sources:
    known_keys(member, "the sources", ("sizes", "words", "counts", "special_counts"))
    sizes = whole_numbers(field(member, "sizes"), "a source's size")
    require(len(sizes) and sizes.min() > 0, "there must be a source, and none may be empty")
    entries = exact_sum(sizes)
    word = whole_numbers(field(member, "words"), "a source's word", entries)
    counts = whole_numbers(field(member, "counts"), "a source's count", entries)
    special_counts = whole_numbers(field(member, "special_counts"), "a source's special tokens", len(sizes))
    require(word.max() < len(words.counts) and counts.min() > 0, "a source's word or count is out of range")
    keys = np.arange(len(sizes)).repeat(sizes) * len(words.counts) + word
    require((keys[1:] > keys[:-1]).all(), "a source's words must be distinct, and in ascending order")
    summed: Array = np.zeros(len(words.counts), exact_type(exact_sum(counts)))
    np.add.at(summed, word, counts.astype(summed.dtype))
    require((summed == words.counts).all(), "the sources' counts do not add up to the words' counts")
    return Sources(sizes, word, counts, special_counts)


class Words:
    """A position is an index into `text`. An edge is a stretch of 2 to `longest` bytes of one word."""

    def __init__(self, words: WordList, longest_token: int = MAX_POSITIONS) -> None:
        self.list = words
        self.text, self.lengths, counts, self.sources = words
        self.starts = np.concatenate([[0], self.lengths.cumsum()])  # with the end of the last word
        self.longest = min(int(self.lengths.max()), longest_token)
        limit_size(len(self.text), MAX_POSITIONS, "the words are", "bytes")
        limit_size(self.longest, MAX_TOKEN_LENGTH, "the words are", "bytes in a token")
        reach = np.minimum(self.lengths, self.longest)
        self.edges = int(((reach - 1) * (2 * self.lengths - reach) // 2).sum())
        limit_size(self.edges, FREE_EDGES + EDGES_PER_POSITION * len(self.text), "the words are", "edges")
        self.total_bytes = exact_dot(counts, self.lengths)
        # A colour has at most one edge at each position, so its edges' counts times their lengths stay below this.
        self.counts: Array = counts.astype(exact_type(self.total_bytes * self.longest), copy=False)
