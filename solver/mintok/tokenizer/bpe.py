"""Byte-pair encoding: the baseline, and the solver's first incumbent.

The most frequent pair is merged first. Ties go to the pair with the oldest left token, then the oldest right one.
`pause` is called often, and may raise to abandon the work.
"""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain

import numpy as np

from mintok.arrays import Int32s, Int64s
from mintok.errors import InputError
from mintok.tokenizer.alphabet import SINGLE_BYTES
from mintok.tokenizer.bpe_pairs import GAP, GAP_PAIR, PairTable

# Cells and pairs are numbered in 32 bits, and there are at most two new pairs for each cell.
MOST_CELLS = 1_000_000_000
_WORDS_AT_A_TIME = 1 << 16


@dataclass(frozen=True)
class Bpe:
    """The merges in order, the learned tokens that they spell, and the length of the text after them."""

    merges: list[tuple[bytes, bytes]]
    vocabulary: list[bytes]
    tokens: int


def _carry_on() -> None:
    """The pause of a caller who never stops."""


def train_bpe(
    words: Iterable[bytes], counts: Iterable[int], size: int, *, pause: Callable[[], None] = _carry_on
) -> Bpe:
    """Merge the most frequent pair until there are `size` learned tokens, or every word is one token."""
    table, length = _table_of_bytes(list(words), counts, pause)
    spellings = list(SINGLE_BYTES)
    merges = []
    # No two merges spell the same token. Text between two token boundaries is merged as it would be alone, so
    # wherever a later merge would spell a token again, the first merge has already made it.
    for left, right in table.merge_until(256 + size):
        merges.append((spellings[left], spellings[right]))
        spellings.append(spellings[left] + spellings[right])
    return Bpe(merges, spellings[256:], length - table.saved)


def continue_bpe(
    segmented: list[list[bytes]],
    counts: Iterable[int],
    known: set[bytes],
    size: int,
    allowed: Callable[[bytes], bool],
    *,
    pause: Callable[[], None] = _carry_on,
) -> Bpe:
    """Merge on from these splits, until there are `size` allowed tokens that are not in `known`: the vocabulary."""
    spellings = [*SINGLE_BYTES, *sorted(token for token in set(chain.from_iterable(segmented)) if len(token) > 1)]
    ids = {spelling: token for token, spelling in enumerate(spellings)}
    table, length = _table_of_tokens(segmented, counts, ids, pause)
    merges = []
    learned: dict[bytes, None] = {}
    while len(learned) < size and (pair := table.offer()):
        left, right = spellings[pair[0]], spellings[pair[1]]
        if (spelling := left + right) in known or allowed(spelling):
            if ids.setdefault(spelling, len(spellings)) == len(spellings):
                spellings.append(spelling)
            table.merge_offered(ids[spelling])
            merges.append((left, right))
            if spelling not in known:
                learned[spelling] = None
    return Bpe(merges, list(learned), length - table.saved)


def _empty_cells(lengths: Int64s, counts: Iterable[int]) -> tuple[Int32s, Int64s]:
    """Room for words of these lengths and their gaps, and their counts as an array."""
    weights = np.array(counts if isinstance(counts, np.ndarray) else list(counts), np.int64)
    cells = int(lengths.sum()) + len(lengths) + 1
    if cells > MOST_CELLS or (lengths.astype(float) * weights).sum() > 2**62:
        raise InputError(f"BPE takes at most {MOST_CELLS:,} bytes of distinct words, and 2**62 bytes of text")
    return np.full(cells, GAP_PAIR, np.int32), weights


def _table_of_bytes(words: list[bytes], counts: Iterable[int], pause: Callable[[], None]) -> tuple[PairTable, int]:
    """The table in which every byte is a token, and the text's length. Pair (a, b) is 257 (a + 1) + b + 1."""
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    cells, weights = _empty_cells(lengths, counts)
    filled = 1
    for first in range(0, len(words), _WORDS_AT_A_TIME):
        pause()
        part = slice(first, first + _WORDS_AT_A_TIME)
        symbols = np.frombuffer(b" ".join([*words[part], b" "]), np.uint8).astype(np.int32) + 1
        gaps = np.cumsum(lengths[part] + 1) - 1
        symbols[gaps] = 0
        numbers = 257 * symbols[:-1] + symbols[1:]
        numbers[gaps] = GAP_PAIR
        cells[filled : filled + len(numbers)] = numbers
        filled += len(numbers)
    left, right = np.divmod(np.arange(257 * 257, dtype=np.int32), 257)
    return PairTable(cells, left - 1, right - 1, lengths, weights, [1] * 256, pause), int(lengths @ weights)


def _table_of_tokens(
    segmented: list[list[bytes]], counts: Iterable[int], ids: dict[bytes, int], pause: Callable[[], None]
) -> tuple[PairTable, int]:
    """The table of these splits, and the number of tokens in the text."""
    token_lengths = list(map(len, ids))
    tokens = np.fromiter(map(ids.__getitem__, chain.from_iterable(segmented)), np.int32)
    pause()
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
    return PairTable(cells, left, right, lengths, weights, token_lengths, pause), int(sizes @ weights)
