"""Parity-aware BPE (Foroutan et al., 2025): each merge is the most frequent pair of the source that now costs most.

The merge applies to every source. A source that has no pair left yields its turn, and ties go to the earlier source and
to the older tokens.

Each source has its own copy of its words, and they lie end to end with a gap before and after each, one *cell* a byte.
All places of a pair arise in the merge that makes its newer token, so a pair's count only falls. A source's queue
therefore holds counts that may be out of date, and the one on top is counted again.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numba.typed import List

from mintok.arrays import Int32s, Int64s, mapped_zeros, offsets
from mintok.kernel import kernel
from mintok.text.corpus import Corpus

GAP = -1
_TOKEN_BITS = 31
_TOKEN_MASK = (1 << _TOKEN_BITS) - 1
# By source, a heap of (-count, pair, where the source's places of that pair begin). A pair is left << 31 | right.
Queues = Any


class ParityBpe(NamedTuple):
    merges: list[tuple[bytes, bytes]]
    source_tokens: list[int]  # after the merges, special tokens included


class _Cells(NamedTuple):
    token: Int32s  # by cell: the token that starts there, or GAP
    previous: Int32s  # by cell that starts a token: where the token before starts
    length: Int32s  # by token
    word_of: Int32s  # by cell
    counts: Int64s  # by word
    source_of: Int32s  # by word
    source_tokens: Int64s
    places: Int32s  # the cells at which each pair has stood, ascending, with a GAP between pairs


def train_parity_bpe(
    sources: Sequence[Corpus], weights: Sequence[int], size: int, permits: Callable[[bytes], bool] = bool
) -> ParityBpe:
    """Learn at most `size` tokens, all of which `permits` accepts. A source costs weight * tokens."""
    cells = _lay_out(sources, size)
    queues, used = _new_queues(len(sources)), 1
    for part in _parts(cells):
        used = _list_pairs(cells, queues, part, used)
    spellings = [bytes([byte]) for byte in range(256)]
    merges: list[tuple[bytes, bytes]] = []
    weight = np.array(weights, np.int64)
    while len(merges) < size and weight.any():
        source = int((weight * cells.source_tokens).argmax())
        pair, place = _pop_most_frequent(cells, queues, source)
        if pair < 0:
            weight[source] = 0
            continue
        left, right = spellings[pair >> _TOKEN_BITS], spellings[pair & _TOKEN_MASK]
        if permits(left + right):
            used = _list_pairs(cells, queues, _merge(cells, pair, place, len(spellings)), used)
            merges.append((left, right))
            spellings.append(left + right)
    return ParityBpe(merges, cells.source_tokens.tolist())


def _lay_out(sources: Sequence[Corpus], size: int) -> _Cells:
    words = [word for source in sources for word in source.words]
    lengths = np.fromiter(map(len, words), np.int64, len(words))
    token = np.frombuffer(b" ".join([b"", *words, b""]), np.uint8).astype(np.int32)
    token[offsets(lengths + 1)] = GAP
    # Each cell starts one pair, and each merged pair of cells two more. A GAP may follow every place.
    places = mapped_zeros(6 * len(token) + 1, np.int32)
    places[0] = GAP
    return _Cells(
        token,
        np.arange(-1, len(token) - 1, dtype=np.int32),
        np.ones(256 + min(size, len(token)), np.int32),
        np.repeat(np.arange(len(words), dtype=np.int32), lengths + 1),
        np.concatenate([np.array(source.counts, np.int64) for source in sources]),
        np.repeat(np.arange(len(sources), dtype=np.int32), [len(source.words) for source in sources]),
        np.array([source.total_bytes + source.special_count for source in sources], np.int64),
        places,
    )


def _parts(cells: _Cells) -> list[Int32s]:
    """The cells of each byte in turn, which are quicker to sort than all at once."""
    order = np.argsort(cells.token.astype(np.int16), kind="stable").astype(np.int32)
    return np.split(order, np.searchsorted(cells.token[order], np.arange(256)))[1:]


@kernel
def _new_queues(sources: int) -> Queues:
    queues = List()
    for _ in range(sources):
        queue = List([(0, 0, 0)])
        queue.clear()
        queues.append(queue)
    return queues


@kernel
def _stands_at(cells: _Cells, pair: int, cell: int) -> bool:
    left = pair >> _TOKEN_BITS
    return bool(cells.token[cell] == left and cells.token[cell + cells.length[left]] == pair & _TOKEN_MASK)


@kernel
def _list_pairs(cells: _Cells, queues: Queues, starts: Int32s, used: int) -> int:
    """List and queue the new pairs that start at these ascending cells. Return how much of `places` is in use then."""
    pairs = np.empty(len(starts), np.int64)
    for item, cell in enumerate(starts):
        left = np.int64(cells.token[cell])
        pairs[item] = left << _TOKEN_BITS | cells.token[cell + cells.length[left]]  # negative before a gap
    order = np.argsort(pairs, kind="mergesort")
    first, count = used, 0
    for rank, item in enumerate(order):
        pair, word = pairs[item], cells.word_of[starts[item]]
        if pair < 0:
            continue
        cells.places[used] = starts[item]
        used, count, source = used + 1, count + cells.counts[word], cells.source_of[word]
        pair_ends = rank + 1 == len(order) or pairs[order[rank + 1]] != pair
        if pair_ends or cells.source_of[cells.word_of[starts[order[rank + 1]]]] != source:
            heapq.heappush(queues[source], (-count, pair, first))
            if pair_ends:
                cells.places[used] = GAP
                used += 1
            first, count = used, 0
    return used


@kernel
def _pop_most_frequent(cells: _Cells, queues: Queues, source: int) -> tuple[int, int]:
    """The source's most frequent pair and an index of its `places`, or -1 twice if it has none."""
    queue = queues[source]
    while len(queue):
        queued, pair, first = heapq.heappop(queue)
        count, place = 0, first
        while cells.places[place] != GAP and cells.source_of[cells.word_of[cells.places[place]]] == source:
            if _stands_at(cells, pair, cells.places[place]):
                count += cells.counts[cells.word_of[cells.places[place]]]
            place += 1
        if count == -queued:
            return pair, first
        if count:
            heapq.heappush(queue, (-count, pair, first))
    return -1, -1


@kernel
def _merge(cells: _Cells, pair: int, place: int, merged: int) -> Int32s:
    """Merge the pair in all sources, from left to right, and return the cells at which new pairs start."""
    first = end = place
    while cells.places[first - 1] != GAP:
        first -= 1
    while cells.places[end] != GAP:
        end += 1
    left_length = cells.length[pair >> _TOKEN_BITS]
    cells.length[merged] = left_length + cells.length[pair & _TOKEN_MASK]
    starts, changed = np.empty(2 * (end - first), np.int32), 0
    for cell in cells.places[first:end]:
        if not _stands_at(cells, pair, cell):
            continue
        word, before = cells.word_of[cell], cells.previous[cell]
        cells.source_tokens[cells.source_of[word]] -= cells.counts[word]
        cells.token[cell], cells.token[cell + left_length] = merged, GAP
        cells.previous[cell + cells.length[merged]] = cell
        if GAP < cells.token[before] < merged:
            starts[changed] = before
            changed += 1
        starts[changed] = cell
        changed += 1
    return starts[:changed]
