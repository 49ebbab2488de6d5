"""What every colour is worth at given multipliers, in integers. The same sums serve pricing and the exact bound.

An edge's profit is its gain less what its cover rows and the cuts charge it. A colour's *worth* is the sum of its
edges' positive profits. One walk along the sorted suffixes, with a running sum for each length, meets every colour.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Int64s, Ints
from mintok.kernel import kernel
from mintok.lp.charges import NO_CHARGES, EdgeCharges
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, Index

# Ranks whose scattered data is fetched in one go, so that the processor waits for many reads at once.
BATCH = 256


class Prices(NamedTuple):
    """In units of 1 / scale tokens."""

    scale: int
    cover_before: Int64s  # by boundary: the sum of the cover multipliers before it
    charges: EdgeCharges


class Worths(NamedTuple):
    named: Int64s  # the worth of each colour that was asked for
    others: Int64s  # the best of the other colours, by falling worth
    other_worth: Int64s


def price_colours(index: Index, prices: Prices, named: Ints, floor: int, most: int, workers: Workers) -> Worths:
    """`named` are sorted, priced colours. Of the others, at most `most` are listed, all worth more than `floor`."""
    named_worth = np.zeros(len(named), np.int64)

    def price(part: tuple[int, int]) -> Int64s:
        first_named = int(np.searchsorted(named, part[0] << LENGTH_BITS))
        count, found = part[1] - part[0], np.empty((2, 0), np.int64)
        while count > found.shape[1]:
            found = np.empty((2, count), np.int64)
            count = _walk(index, prices, named, named_worth, first_named, floor, found, *part)
        return _best(found[:, :count], most)

    best = np.empty((2, 0), np.int64)
    parts, at_once = index.parts(), 8 * workers.threads
    for first in range(0, len(parts), at_once):
        best = _best(np.concatenate([best, *workers.map(price, parts[first : first + at_once])], axis=1), most)
        if 0 < most == best.shape[1]:
            floor = int(best[1].min())  # a tie goes to the earlier colour, as in `_best`
    order = np.lexsort((best[0], -best[1]))
    return Worths(named_worth, best[0, order], best[1, order])


def colours_by_gain(index: Index, floor: int, most: int, workers: Workers) -> tuple[Int64s, Int64s]:
    """The colours whose *gain*, what all their edges together would save, is above `floor`; and those gains."""
    free = Prices(1, np.zeros(index.objective.positions + 1, np.int64), NO_CHARGES)
    return price_colours(index, free, np.empty(0, np.int64), floor, most, workers)[1:]


def _best(found: Int64s, most: int) -> Int64s:
    """The `most` columns of greatest worth. Of equal ones, the lesser colours."""
    if found.shape[1] <= most:
        return found.copy()
    least = np.partition(found[1], -most)[-most] if most else found[1].max() + 1
    above, tied = np.flatnonzero(found[1] > least), np.flatnonzero(found[1] == least)
    return found[:, np.concatenate([above, tied[np.argsort(found[0, tied])[: most - len(above)]]])]


@kernel
def _walk(
    index: Index,
    prices: Prices,
    named: Int64s,
    named_worth: Int64s,
    next_named: int,
    floor: int,
    found: Int64s,
    low: int,
    high: int,
) -> int:
    """Write colours and their worths into `found` while there is room, and return how many there are."""
    objective, before, charges = index.objective, prices.cover_before, prices.charges
    # By length, for the colours that the suffix in hand starts with.
    worth, colour, place = np.zeros((3, index.longest + 2), np.int64)
    count_of, base_of, slot_of, slots_of = np.zeros((4, BATCH), np.int64)
    listed = depth = prefixes = 0
    for rank in range(low, high + 1):
        item = (rank - low) % BATCH
        if item == 0:
            for ahead in range(min(BATCH, high - rank)):
                position = np.uint32(index.order[rank + ahead])
                count_of[ahead] = objective.counts[np.uint32(objective.word_of[position])] * prices.scale
                base_of[ahead] = before[position]
                if len(charges.amount):
                    slot_of[ahead] = charges.first[position]
                    slots_of[ahead] = charges.first[position + 1] - charges.first[position]
        kept = max(min(index.shared[rank], prefixes), 1)
        for level in range(kept + 1, depth + 1):
            if place[level] >= 0:
                named_worth[place[level]] = worth[level]
            elif worth[level] > floor:
                if listed < found.shape[1]:
                    found[0, listed], found[1, listed] = colour[level], worth[level]
                listed += 1
        if rank == high:
            break
        # A whole word beyond the priced prefixes takes the next level. No other suffix shares that level with it.
        prefixes = max(int(index.priced[rank]), 1)
        depth = prefixes + (index.whole[rank] > 0)
        for level in range(kept + 1, depth + 1):
            worth[level], place[level] = 0, -1
            colour[level] = rank << LENGTH_BITS | (level if level <= prefixes else int(index.whole[rank]))
            if next_named < len(named) and named[next_named] == colour[level]:
                place[level] = next_named
                next_named += 1
        position, count, base = index.order[rank], count_of[item], base_of[item]
        for level in range(2, depth + 1):
            length = level if level <= prefixes else int(index.whole[rank])
            profit = count * (length - 1) - (before[np.uint64(position + length)] - base)
            if length - 2 < slots_of[item]:
                profit -= np.int64(charges.amount[slot_of[item] + length - 2])
            worth[np.uint64(level)] += max(profit, 0)
    return listed
