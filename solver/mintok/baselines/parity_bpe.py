"""Parity-aware BPE (Foroutan et al., 2025): each merge is the most frequent pair of the source that now costs most.

The merge applies to every source. A source that has no pair left yields its turn, and ties go to the earlier source and
to the older tokens.

Each source has its own copy of its words in one `PairTable`. All places of a pair arise in the merge that makes its
newer token, so its count only falls. A source's queue therefore holds counts that may be out of date, and the one on
top is counted again.
"""

import heapq
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba.typed import List

from mintok.arrays import Int32s, Int64s, offsets
from mintok.baselines.bpe import table_of_bytes
from mintok.baselines.bpe_pairs import BLOCK_BITS, GAP_PAIR, Records, Words
from mintok.kernel import kernel, subroutine
from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import SINGLE_BYTES, Merge

# By source, a heap of (-count, left << 32 | right, pair). GAP_PAIR lies at its bottom.
Queues = Any


def train_parity_bpe(
    sources: Sequence[Corpus], weights: Sequence[int], size: int, permits: Callable[[bytes], bool] = bool
) -> tuple[list[Merge], list[int]]:
    """At most `size` merges that `permits` accepts, and each source's tokens then. A source costs weight * tokens."""
    words = [word for source in sources for word in source.words]
    table, _ = table_of_bytes(words, [count for source in sources for count in source.counts])
    first_cells = offsets(np.array([sum(map(len, source.words)) + len(source.words) for source in sources]))
    tokens = np.array([source.total_bytes + source.special_count for source in sources], np.int64)
    weight, spellings = np.array(weights, np.int64), list(SINGLE_BYTES)
    merges: list[Merge] = []
    queues, queued = _new_queues(len(sources)), 0
    while len(merges) < size and weight.any():
        table.make_room()
        source = int((weight * tokens).argmax())
        pair, queued = _most_frequent(*table.view, first_cells, queues, queued, source)
        if pair == GAP_PAIR:
            weight[source] = 0
            continue
        left, right = map(spellings.__getitem__, table.tokens_of(pair))
        if permits(left + right):
            tokens -= _counts_by_source(*table.view, first_cells, pair, len(left + right))
            table.merge(pair, len(spellings))
            merges.append((left, right))
            spellings.append(left + right)
    return merges, tokens.tolist()


@kernel
def _new_queues(sources: int) -> Queues:
    queues = List()
    for _ in range(sources):
        queues.append(List([(0, 0, GAP_PAIR)]))
    return queues


@subroutine
def _count(cells: Int32s, words: Words, places: Int32s, pair: int, width: int) -> int:
    """How often the text has the pair at those of the ascending `places` that are at least `width` apart."""
    word_end, word_count, block_word = words
    count = free = 0
    for place in places:
        if place >= free and cells[place] == pair:
            word = block_word[place >> BLOCK_BITS]
            while word_end[word] < place:
                word += 1
            count, free = count + word_count[word], place + width
    return count


@kernel
def _counts_by_source(
    cells: Int32s, words: Words, pairs: Records, places: Int32s, first_cells: Int64s, pair: int, width: int
) -> Int64s:
    """`_count` for each source. With the pair's own width, these are the tokens that merging it saves."""
    own, counts = places[pairs[pair]["first"] :][: pairs[pair]["size"]], np.zeros(len(first_cells) - 1, np.int64)
    while len(own):
        source = np.searchsorted(first_cells, own[0], "right") - 1
        end = np.searchsorted(own, first_cells[source + 1])
        counts[source], own = _count(cells, words, own[:end], pair, width), own[end:]
    return counts


@kernel
def _most_frequent(
    cells: Int32s, words: Words, pairs: Records, places: Int32s, first_cells: Int64s, queues: Queues, queued: int,
    source: int,
) -> tuple[int, int]:  # fmt: skip
    """Queue the pairs from number `queued` on. Return the source's most frequent, and how many are queued now."""
    for pair in range(queued, len(pairs)):
        age = np.int64(pairs[pair]["left"]) << 32 | pairs[pair]["right"]
        for holder, count in enumerate(_counts_by_source(cells, words, pairs, places, first_cells, pair, 1)):
            if count:
                heapq.heappush(queues[holder], (-count, age, pair))
    queue = queues[source]
    while queue[0][2] != GAP_PAIR:
        stale, age, pair = heapq.heappop(queue)
        own = places[pairs[pair]["first"] :][: pairs[pair]["size"]]
        first, end = np.searchsorted(own, first_cells[source]), np.searchsorted(own, first_cells[source + 1])
        count = _count(cells, words, own[first:end], pair, 1)
        if count == -stale:
            return pair, len(pairs)
        if count:
            heapq.heappush(queue, (-count, age, pair))
    return GAP_PAIR, len(pairs)
