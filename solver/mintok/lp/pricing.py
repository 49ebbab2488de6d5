"""Every colour's profit at given multipliers, in integers. The same sums serve pricing and the exact bound.

An edge's profit is its gain less what its cover rows and the cuts charge it. A colour's is the sum of its edges'
positive profits. One walk along the sorted suffixes, with a running sum for each priced prefix of the suffix in hand,
meets every colour.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats, Int32s, Int64s, Ints, UInt16s, look_up, mapped_zeros
from mintok.intrinsics import prefetch
from mintok.kernel import kernel
from mintok.lp.rows import Cuts
from mintok.lp.variables import FIRST_COLOUR, FIRST_PAIR
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH, Index, length_of, start_of
from mintok.problem.objective import Objective

# The data of a rank lies scattered, so it is asked for this many ranks ahead, and what it points to at half that.
AHEAD = 24


class EdgeCharges(NamedTuple):
    """The edge of n bytes at a position pays amount[first[position] + n - 2], if that lies before the next position's.

    With no cuts, both arrays are empty.
    """

    first: Int32s
    amount: Float64s

    def of(self, edges: Ints) -> Float64s:
        if not len(self.amount):
            return np.zeros(len(edges))
        slot = self.first[start_of(edges)] + length_of(edges) - 2
        return np.where(slot < self.first[start_of(edges) + 1], self.amount.take(slot, mode="clip"), 0.0)


NO_CHARGES = EdgeCharges(np.empty(0, np.int32), np.empty(0))


class Charges(NamedTuple):
    """What the cuts charge each variable that they name. Sums of whole multipliers are exact below 2**53."""

    edges: EdgeCharges
    colours: Int64s
    colour_amount: Floats
    pair_amount: Floats

    @staticmethod
    def of(cuts: Cuts, multipliers: Floats, positions: int) -> "Charges":
        amount = np.repeat(multipliers.astype(np.float64), np.diff(cuts.start)) * cuts.coefficient
        others = np.flatnonzero((cuts.variable >= FIRST_COLOUR) & (amount != 0))
        variables, which = np.unique(cuts.variable[others], return_inverse=True)
        summed, colours = np.bincount(which, amount[others], len(variables)), np.searchsorted(variables, FIRST_PAIR)
        edges = NO_CHARGES
        if len(others) < np.count_nonzero(amount):
            first = mapped_zeros(positions + 1, np.int32)
            edges = EdgeCharges(first, _charge_edges(cuts.variable, amount, first))
        return Charges(edges, variables[:colours] - FIRST_COLOUR, summed[:colours], summed[colours:])

    def of_colours(self, colours: Ints) -> Float64s:
        return look_up(self.colours, self.colour_amount, colours)


@kernel
def _charge_edges(variable: Int64s, amount: Float64s, first: Int32s) -> Float64s:
    """Fill `first`, with room at each position for its longest charged edge, and return each edge's sum of `amount`."""
    for term in range(len(variable)):
        if variable[term] < FIRST_COLOUR and amount[term] != 0:
            after = (variable[term] >> LENGTH_BITS) + 1
            first[after] = max(first[after], (variable[term] & MAX_TOKEN_LENGTH) - 1)
    for position in range(1, len(first)):
        first[position] += first[position - 1]
    summed = np.zeros(first[-1])
    for term in range(len(variable)):
        if variable[term] < FIRST_COLOUR and amount[term] != 0:
            summed[first[variable[term] >> LENGTH_BITS] + (variable[term] & MAX_TOKEN_LENGTH) - 2] += amount[term]
    return summed


class Prices(NamedTuple):
    """In units of 1 / scale tokens."""

    scale: int
    cover_before: Int64s  # by boundary: the sum of the cover multipliers before it
    charges: EdgeCharges


class Profits(NamedTuple):
    named: Int64s  # the profit of each colour that was asked for
    others: Int64s  # the best of the other colours, by falling profit
    other_profit: Int64s


class _Colours(NamedTuple):
    """The fields of `Index` that say where the priced colours stand."""

    order: Int32s
    shared: UInt16s
    priced: UInt16s
    whole: UInt16s
    listed: Int64s
    longest: int


def price_colours(index: Index, prices: Prices, named: Ints, floor: int, most: int, workers: Workers) -> Profits:
    """`named` are sorted, priced colours. Up to `most` others are listed, each with a profit above `floor`."""
    named_profit = np.zeros(len(named), np.int64)
    colours = _Colours(index.order, index.shared, index.priced, index.whole, index.listed, index.longest)

    def price(part: tuple[int, int]) -> Int64s:
        first_named, first_listed = (int(np.searchsorted(of, part[0] << LENGTH_BITS)) for of in (named, index.listed))
        count, found = part[1] - part[0], np.empty((2, 0), np.int64)
        while count > found.shape[1]:
            found = np.empty((2, count), np.int64)
            count = _walk(
                index.objective, colours, first_listed, prices, named, named_profit, first_named, floor, found, *part
            )
        return _best(found[:, :count], most)

    best = np.empty((2, 0), np.int64)
    parts, at_once = index.parts(), 8 * workers.threads
    for first in range(0, len(parts), at_once):
        best = _best(np.concatenate([best, *workers.map(price, parts[first : first + at_once])], axis=1), most)
        if 0 < most == best.shape[1]:
            floor = int(best[1].min())  # a tie goes to the earlier colour, as in `_best`
    order = np.lexsort((best[0], -best[1]))
    return Profits(named_profit, best[0, order], best[1, order])


def colours_by_gain(index: Index, floor: int, most: int, workers: Workers) -> tuple[Int64s, Int64s]:
    """The colours whose *gain*, what all their edges together would save, is above `floor`; and those gains."""
    free = Prices(1, np.zeros(index.objective.positions + 1, np.int64), NO_CHARGES)
    return price_colours(index, free, np.empty(0, np.int64), floor, most, workers)[1:]


def _best(found: Int64s, most: int) -> Int64s:
    """The `most` columns of greatest profit. Of equal ones, the lesser colours."""
    if found.shape[1] <= most:
        return found.copy()
    least = np.partition(found[1], -most)[-most] if most else found[1].max() + 1
    above, tied = np.flatnonzero(found[1] > least), np.flatnonzero(found[1] == least)
    return found[:, np.concatenate([above, tied[np.argsort(found[0, tied])[: most - len(above)]]])]


@kernel
def _walk(
    objective: Objective,
    colours: _Colours,
    next_listed: int,
    prices: Prices,
    named: Int64s,
    named_profit: Int64s,
    next_named: int,
    floor: int,
    found: Int64s,
    low: int,
    high: int,
) -> int:
    """Write colours and their profits into `found` while there is room, and return how many there are.

    profit = sum over the colour's edges of max(0, count * (length - 1) * scale - covers along it - its charge)
    """
    before, charges, listed = prices.cover_before, prices.charges, colours.listed
    # A stack of the priced colours that the suffix in hand starts with, the shortest first.
    first_rank, length, profit, place = np.zeros((4, colours.longest + 1), np.int64)
    total = depth = 0
    for rank in range(low, high + 1):
        if rank + AHEAD < high:
            far, near = colours.order[np.uint64(rank + AHEAD)], np.uint32(colours.order[np.uint64(rank + AHEAD // 2)])
            prefetch(objective.word_of, far)
            prefetch(before, far)
            prefetch(before, far + 8)
            prefetch(objective.counts, objective.word_of[near])
            if len(charges.amount):
                prefetch(charges.first, far)
        shared = max(int(colours.shared[rank]), 1)
        while depth and length[np.uint64(depth - 1)] > shared:
            depth -= 1
            top = np.uint64(depth)
            if place[top] >= 0:
                named_profit[place[top]] = profit[top]
            elif profit[top] > floor:
                if total < found.shape[1]:
                    found[0, total], found[1, total] = first_rank[top] << LENGTH_BITS | length[top], profit[top]
                total += 1
        if rank == high:
            break

        kept = depth
        for prefix in range(shared + 1, int(colours.priced[rank]) + 1):
            length[np.uint64(depth)] = prefix
            depth += 1
        if colours.whole[rank]:
            length[depth] = colours.whole[rank]
            depth += 1
        while next_listed < len(listed) and listed[next_listed] >> LENGTH_BITS == rank:
            length[depth] = listed[next_listed] & MAX_TOKEN_LENGTH
            depth += 1
            next_listed += 1
        for level in range(np.uint64(kept), np.uint64(depth)):
            profit[level], place[level], first_rank[level] = 0, -1, rank
            if next_named < len(named) and named[next_named] == rank << LENGTH_BITS | length[level]:
                place[level] = next_named
                next_named += 1

        start = np.uint32(colours.order[np.uint64(rank)])
        count, base = objective.counts[np.uint32(objective.word_of[start])] * prices.scale, before[start]
        slot, slots = (
            (charges.first[start], charges.first[start + 1]) if len(charges.amount) else (np.int32(0), np.int32(0))
        )
        for level in range(np.uint64(depth)):
            edge_profit = count * (length[level] - 1) - (before[np.uint64(start + length[level])] - base)
            if slot + length[level] - 2 < slots:
                edge_profit -= np.int64(charges.amount[slot + length[level] - 2])
            profit[level] += max(edge_profit, 0)
    return total
