"""The substring enumerator: sort the positions by their suffix within the word.

The places of any substring are then neighbours, so every substring can be visited, and none need be stored.
"""

import itertools

import numpy as np

from mintok.arrays import Bytes, Int32s, Int64s, UInt16s, offsets
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.problem.objective import PART_POSITIONS, Objective


def sort_suffixes(objective: Objective, longest: int, workers: Workers) -> tuple[Int32s, UInt16s]:
    """By *rank*: the position, and how many bytes, up to `longest`, its suffix shares with the one before.

    The second array has one more entry, a 0.
    """
    text = objective.text
    following = np.zeros(len(text), np.uint16)
    np.add(text[1:], 1, out=following[:-1], dtype=np.uint16)
    following[objective.word_start[1:] - 1] = 0
    first_rank = offsets(np.bincount(text, minlength=256))
    order, shared = np.empty(len(text), np.int32), np.zeros(len(text) + 1, np.uint16)
    _sort_by_first_byte(text, first_rank.copy(), order)

    def sort(part: tuple[int, int]) -> None:
        groups = first_rank[part[0] : part[1] + 1]
        size = int(np.diff(groups).max())
        waiting = np.empty((min(size, 256 * longest) + 256, 3), np.int64)
        _sort_groups(following, groups, longest, order, shared, np.empty((2, size), np.int32), waiting)

    first_bytes = np.searchsorted(first_rank, np.arange(0, len(text), PART_POSITIONS))
    workers.map(sort, itertools.pairwise(np.union1d(first_bytes, [256]).tolist()))
    return order, shared


@kernel
def _sort_by_first_byte(text: Bytes, next_rank: Int64s, order: Int32s) -> None:
    for position in range(len(text)):
        order[next_rank[text[position]]] = position
        next_rank[text[position]] += 1


@kernel
def _sort_groups(
    following: UInt16s, groups: Int64s, longest: int, order: Int32s, shared: UInt16s, spare: Int32s, waiting: Int64s
) -> None:
    """Radix sort from the left. A group's suffixes agree on `depth` bytes, and the next byte splits it.

    `following` holds, by position, 1 + the next byte, or 0 at the end of a word.
    """
    bucket, seen = np.zeros(257, np.int64), np.zeros(257, np.int64)
    for group in range(len(groups) - 1):
        waiting[0, 0], waiting[0, 1], waiting[0, 2] = groups[group], groups[group + 1], 1
        size = 1
        while size:
            size -= 1
            low, high, depth = waiting[size, 0], waiting[size, 1], waiting[size, 2]
            for rank in range(low + 1, high):
                shared[rank] = depth
            if depth >= longest:
                continue
            for item in range(high - low):
                spare[0, item] = order[low + item]
                spare[1, item] = following[order[low + item] + depth - 1]
            distinct = 0
            for item in range(high - low):
                symbol = spare[1, item]
                if bucket[symbol] == 0:
                    place = distinct
                    while place and seen[place - 1] > symbol:
                        seen[place] = seen[place - 1]
                        place -= 1
                    seen[place] = symbol
                    distinct += 1
                bucket[symbol] += 1
            first = low
            for place in range(distinct):
                members, bucket[seen[place]] = bucket[seen[place]], first
                if seen[place] and members > 1:
                    waiting[size, 0], waiting[size, 1], waiting[size, 2] = first, first + members, depth + 1
                    size += 1
                first += members
            for item in range(high - low):
                order[bucket[spare[1, item]]] = spare[0, item]
                bucket[spare[1, item]] += 1
            for place in range(distinct):
                bucket[seen[place]] = 0
