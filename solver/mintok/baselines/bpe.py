"""Byte-pair encoding: the baseline, and the solver's first incumbent. Counts here leave out the special tokens.

The most frequent pair is merged first. Ties go to the pair with the oldest left token, then the oldest right one.
"""

import bisect
from collections.abc import Callable, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np

from mintok.arrays import Int32s, Int64s
from mintok.baselines.bpe_pairs import GAP, GAP_PAIR, PairTable
from mintok.errors import InputError
from mintok.tokenizer.encoders import SINGLE_BYTES, Merge, PlainBpe

# Cells and pairs are numbered in 32 bits, and there are at most two new pairs for each cell.
MOST_CELLS = 1_000_000_000
_WORDS_AT_A_TIME = 1 << 16


class Trained(NamedTuple):
    merges: list[Merge]  # in order
    vocabulary: list[bytes]  # the learned tokens that they spell
    lengths: list[int]  # of the text, after each number of merges

    @property
    def tokens(self) -> int:
        return self.lengths[-1]


def train_bpe(words: Iterable[bytes], counts: Iterable[int], size: int) -> Trained:
    """Merge the most frequent pair until there are `size` learned tokens, or every word is one token."""
    table, length = table_of_bytes(list(words), counts)
    spellings, merges, lengths = list(SINGLE_BYTES), [], [length]
    # No two merges spell the same token. Text between two token boundaries is merged as it would be alone, so
    # wherever a later merge would spell a token again, the first merge has already made it.
    for left, right, saved in table.merge_until(256 + size):
        merges.append((spellings[left], spellings[right]))
        spellings.append(spellings[left] + spellings[right])
        lengths.append(length - saved)
    return Trained(merges, spellings[256:], lengths)


class BpeCurve:
    """BPE at every size on one text, from a few trainings: a smaller one is the first merges of a larger one."""

    def __init__(self, words: Sequence[bytes], counts: Sequence[int]) -> None:
        self._words, self._counts = words, counts
        self._train(0)

    def encoder(self, slots: int) -> PlainBpe:
        if slots > self._slots:
            self._train(2 * slots)
        return PlainBpe(self._bpe.vocabulary[:slots])

    def slots_to_reach(self, tokens: int) -> int:
        """The fewest learned tokens with which BPE writes the text in at most `tokens`, if any number will do."""
        while self._bpe.tokens > tokens and len(self._bpe.merges) == self._slots:
            self._train(max(4 * self._slots, 1024))
        return bisect.bisect_left(self._bpe.lengths, -tokens, hi=len(self._bpe.merges), key=lambda length: -length)

    def _train(self, slots: int) -> None:
        self._slots, self._bpe = slots, train_bpe(self._words, self._counts, slots)


def continue_bpe(
    segmented: list[list[bytes]], counts: Iterable[int], known: set[bytes], size: int, allowed: Callable[[bytes], bool]
) -> Trained:
    """Merge on from these splits, until there are `size` allowed tokens that are not in `known`: the vocabulary."""
    spellings = [*SINGLE_BYTES, *sorted(token for token in set(chain.from_iterable(segmented)) if len(token) > 1)]
    ids = {spelling: token for token, spelling in enumerate(spellings)}
    table, length = _table_of_tokens(segmented, counts, ids)
    merges, lengths = [], [length]
    learned: dict[bytes, None] = {}
    while len(learned) < size and (pair := table.offer()) != GAP_PAIR:
        left, right = map(spellings.__getitem__, table.tokens_of(pair))
        if (spelling := left + right) in known or allowed(spelling):
            if ids.setdefault(spelling, len(spellings)) == len(spellings):
                spellings.append(spelling)
            table.merge(pair, ids[spelling])
            merges.append((left, right))
            lengths.append(length - table.saved)
            if spelling not in known:
                learned[spelling] = None
    return Trained(merges, list(learned), lengths)


def _empty_cells(lengths: Int64s, counts: Iterable[int]) -> tuple[Int32s, Int64s]:
    """Room for words of these lengths and their gaps, and their counts as an array."""
    weights = np.array(counts if isinstance(counts, np.ndarray) else list(counts), np.int64)
    cells = int(lengths.sum()) + len(lengths) + 1
    if cells > MOST_CELLS or (lengths.astype(float) * weights).sum() > 2**62:
        raise InputError(f"BPE takes at most {MOST_CELLS:,} bytes of distinct words, and 2**62 bytes of text")
    return np.full(cells, GAP_PAIR, np.int32), weights


def table_of_bytes(words: Sequence[bytes], counts: Iterable[int]) -> tuple[PairTable, int]:
    """The table in which every byte is a token, and the text's length. Pair (a, b) is 257 (a + 1) + b + 1."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    cells, weights = _empty_cells(lengths, counts)
    filled = 1
    for first in range(0, len(words), _WORDS_AT_A_TIME):
        part = slice(first, first + _WORDS_AT_A_TIME)
        symbols = np.frombuffer(b" ".join([*words[part], b" "]), np.uint8).astype(np.int32) + 1
        gaps = np.cumsum(lengths[part] + 1) - 1
        symbols[gaps] = 0
        numbers = 257 * symbols[:-1] + symbols[1:]
        numbers[gaps] = GAP_PAIR
        cells[filled : filled + len(numbers)] = numbers
        filled += len(numbers)
    left, right = np.divmod(np.arange(257 * 257, dtype=np.int32), 257)
    return PairTable(cells, left - 1, right - 1, lengths, weights, [1] * 256), int(lengths @ weights)


def _table_of_tokens(
    segmented: list[list[bytes]], counts: Iterable[int], ids: dict[bytes, int]
) -> tuple[PairTable, int]:
    """The table of these splits, and the number of tokens in the text."""
    token_lengths = list(map(len, ids))
    tokens = np.fromiter(map(ids.__getitem__, chain.from_iterable(segmented)), np.int32)
    sizes = np.fromiter(map(len, segmented), np.int64, len(segmented))
    tokens = np.insert(tokens, np.append(0, np.cumsum(sizes)), GAP)
    widths = np.array([*token_lengths, 1])[tokens]
    starts = np.cumsum(widths) - widths
    lengths = np.diff(starts[tokens == GAP]) - 1
    cells, weights = _empty_cells(lengths, counts)
    following = np.where(tokens == GAP, GAP, np.roll(tokens, -1))
    keys, numbers = np.unique((tokens.astype(np.int64) + 1) << 32 | following + 1, return_inverse=True)
    cells[:] = np.repeat(~starts.astype(np.int32), widths)
    cells[starts] = numbers
    left, right = (keys >> 32).astype(np.int32) - 1, keys.astype(np.int32) - 1
    return PairTable(cells, left, right, lengths, weights, token_lengths), int(sizes @ weights)
