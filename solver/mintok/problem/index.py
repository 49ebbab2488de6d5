"""The index of substrings: it names every colour and edge by a number, and stores neither.

An *edge* is position << 16 | length. A *colour* is rank << 16 | length, with the first rank whose suffix starts with
it. So colours sort as their bytes do.
"""

import itertools
from collections.abc import Iterable
from typing import NamedTuple

import numpy as np

from mintok.arrays import Bytes, Flags, Floats, Int32s, Int64s, Ints, UInt16s, offsets, owners, ranges
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.problem.objective import PART_POSITIONS, Objective
from mintok.problem.scope import Scope
from mintok.problem.suffixes import sort_suffixes

LENGTH_BITS = 16
MAX_TOKEN_LENGTH = (1 << LENGTH_BITS) - 1
ONE_WORD_RULE = "one-word"


def edge_ids(start: Ints, length: Ints) -> Int64s:
    return start.astype(np.int64) << LENGTH_BITS | length


def start_of(edges: Ints) -> Int64s:
    return edges >> LENGTH_BITS


def length_of(edges_or_colours: Ints) -> Int64s:
    return edges_or_colours & MAX_TOKEN_LENGTH


class Index(NamedTuple):
    """A candidate is *priced* unless it is dominated.

    The one-word rule: a colour whose edges all lie in one word is no better than that whole word, if the word is a
    candidate. Some best vocabulary therefore holds no such colour, and the LP and its bound leave them out.
    """

    objective: Objective
    order: Int32s  # by rank: the position
    shared: UInt16s  # by rank: the bytes that its suffix has in common with the one before
    in_scope: UInt16s  # by rank: the suffix's prefixes are candidates up to this length
    priced: UInt16s  # by rank: and priced up to this one
    whole: UInt16s  # by rank: the length of a priced whole word beyond that, or 0
    first_ranks: Int64s  # ranges of ranks that no colour straddles
    longest: int  # the most bytes that a token may have
    min_count: int
    has_dominance: bool
    priced_colours: int

    def parts(self) -> list[tuple[int, int]]:
        return list(itertools.pairwise(self.first_ranks.tolist()))

    def token(self, colour: int) -> bytes:
        start = self.order.item(colour >> LENGTH_BITS)
        return self.objective.text[start : start + (colour & MAX_TOKEN_LENGTH)].tobytes()

    def tokens(self, colours: Ints) -> list[bytes]:
        return list(map(self.token, colours.tolist()))

    def place(self, edge: int) -> tuple[int, int, int]:
        """An edge as its word, its start in that word, and its length."""
        word = self.objective.word_of.item(edge >> LENGTH_BITS)
        return word, (edge >> LENGTH_BITS) - self.objective.word_start.item(word), edge & MAX_TOKEN_LENGTH

    def colours_of(self, tokens: Iterable[bytes]) -> Int64s:
        """The colours of those tokens that are candidates, sorted."""
        listed = [token for token in tokens if 2 <= len(token) <= self.longest]
        start = offsets(np.fromiter(map(len, listed), np.int64, len(listed)))
        colours = self._find(np.frombuffer(b"".join(listed), np.uint8).copy(), edge_ids(start[:-1], np.diff(start)))
        return np.unique(colours[colours >= 0])

    def colours_at(self, edges: Ints) -> Int64s:
        """The colour of each edge, or -1 where that is no candidate."""
        return self._find(self.objective.text, edges)

    def is_priced(self, colours: Ints) -> Flags:
        rank, length = colours >> LENGTH_BITS, length_of(colours)
        return (colours >= 0) & ((length <= self.priced[rank]) | (length == self.whole[rank]))

    def occurrences(self, colours: Ints) -> Int64s:
        """How many edges each colour has. They start at that many positions of `order`, from the colour's rank on."""
        edges = np.empty(len(colours), np.int64)
        _count_edges(self.shared, colours, edges)
        return edges

    def gains(self, colours: Ints) -> Floats:
        """The tokens that each colour would save if every edge of it were used."""
        edges = self.occurrences(colours)
        copies = self.objective.count_at(self.order[ranges(colours >> LENGTH_BITS, edges)])
        return np.bincount(owners(offsets(edges)), copies, len(colours)) * (length_of(colours) - 1)

    def longest_paying(self, price: float, workers: Workers) -> UInt16s:
        """By position: the longest priced colour there that could save more than `price` tokens, or less than 2."""
        by_rank = _longest_above(self, self.priced, int(price) + 1, True, workers)
        by_position = np.empty(len(by_rank), np.uint16)
        by_position[self.order] = np.maximum(by_rank, self.whole)
        return by_position

    def _find(self, spelling: Bytes, spans: Ints) -> Int64s:
        colours = np.empty(len(spans), np.int64)
        _search(self.objective.text, self.order, self.in_scope, spelling, spans, self.objective.word_of, colours)
        return colours


def build_index(objective: Objective, scope: Scope, dominance: bool, workers: Workers) -> Index:
    longest, min_count = scope.longest_token(int(np.diff(objective.word_start).max())), min(scope.min_count, 2**53)
    order, shared = sort_suffixes(objective, longest, workers)
    unshared = np.flatnonzero(shared < 2)
    cuts = unshared[np.searchsorted(unshared, np.arange(0, len(order), PART_POSITIONS))]
    del unshared
    in_scope, priced, whole = (np.zeros(len(order), np.uint16) for _ in range(3))
    first_ranks = np.union1d(cuts, [len(order)])
    index = Index(objective, order, shared, in_scope, priced, whole, first_ranks, longest, int(min_count), dominance, 0)
    workers.map(lambda part: _apply_lengths(index, *part), index.parts())
    if min_count > 1:
        in_scope[:] = _longest_above(index, in_scope, index.min_count, False, workers)
        np.minimum(priced, in_scope, out=priced)
    new_colours = np.count_nonzero(whole)
    for low, high in index.parts():
        new_colours += np.maximum(priced[low:high].astype(np.int64) - np.maximum(shared[low:high], 1), 0).sum()
    return index._replace(priced_colours=int(new_colours))


@kernel
def _apply_lengths(index: Index, low: int, high: int) -> None:
    """Fill `in_scope`, `priced` and `whole` from the limit on length and the one-word rule.

    A prefix of a suffix stands in another word if the nearest suffix of another word, before or after, shares it.
    """
    objective, order, shared = index.objective, index.order, index.shared
    word = np.empty(high - low, np.int32)
    for rank in range(low, high):
        word[rank - low] = objective.word_of[order[rank]]
    common = 0
    for rank in range(low + 1, high):
        common = shared[rank] if word[rank - low] != word[rank - low - 1] else min(common, shared[rank])
        index.priced[rank] = common
    common = 0
    for rank in range(high - 1, low - 1, -1):
        own = word[rank - low]
        if rank + 1 < high:
            common = shared[rank + 1] if own != word[rank - low + 1] else min(common, shared[rank + 1])
        first, end = objective.word_start[own], objective.word_start[own + 1]
        index.in_scope[rank] = min(end - order[rank], index.longest)
        if index.has_dominance and end - first <= index.longest and objective.counts[own] >= index.min_count:
            index.priced[rank] = max(index.priced[rank], common)
            if order[rank] == first and end - first > max(index.priced[rank], 1):
                index.whole[rank] = end - first
        else:
            index.priced[rank] = index.in_scope[rank]


def _longest_above(index: Index, limit: UInt16s, least: int, by_gain: bool, workers: Workers) -> UInt16s:
    """By rank: the longest prefix, up to `limit`, whose occurrences, or else whose gain, is at least `least`."""
    longest = np.zeros(len(limit), np.uint16)
    workers.map(lambda part: _mark_longest(index, limit, least, by_gain, longest, *part), index.parts())
    return longest


@kernel
def _mark_longest(
    index: Index, limit: UInt16s, least: int, by_gain: bool, longest: UInt16s, low: int, high: int
) -> None:
    first_rank, count_before = np.zeros(index.longest + 1, np.int64), np.zeros(index.longest + 1, np.int64)
    depth = count = 0
    for rank in range(low, high + 1):
        kept = max(min(index.shared[rank], depth), 1)
        for length in range(kept + 1, depth + 1):
            # The running count may wrap round. The difference is right all the same.
            if (count - count_before[length]) * (length - 1 if by_gain else 1) >= least:
                for member in range(first_rank[length], rank):
                    longest[member] = max(longest[member], length)
        if rank < high:
            depth = limit[rank]
            for length in range(kept + 1, depth + 1):
                first_rank[length], count_before[length] = rank, count
            count += index.objective.counts[index.objective.word_of[index.order[rank]]]


@kernel
def _count_edges(shared: UInt16s, colours: Int64s, edges: Int64s) -> None:
    for item in range(len(colours)):
        end = (colours[item] >> LENGTH_BITS) + 1
        while shared[end] >= colours[item] & MAX_TOKEN_LENGTH:
            end += 1
        edges[item] = end - (colours[item] >> LENGTH_BITS)


@kernel
def _search(
    text: Bytes, order: Int32s, in_scope: UInt16s, spelling: Bytes, spans: Int64s, word_of: Int32s, colours: Int64s
) -> None:
    """Binary search for the first suffix that is not below each span of `spelling`."""
    for item in range(len(spans)):
        first, length = spans[item] >> LENGTH_BITS, spans[item] & MAX_TOKEN_LENGTH
        low, high, is_found = 0, len(order), False
        while low < high:
            middle = (low + high) >> 1
            at, same, is_below = order[middle], 0, False
            while same < length:
                has_ended = at + same == len(text) or word_of[at + same] != word_of[at]
                if has_ended or text[at + same] != spelling[first + same]:
                    is_below = has_ended or text[at + same] < spelling[first + same]
                    break
                same += 1
            if is_below:
                low = middle + 1
            else:
                high, is_found = middle, same == length
        colours[item] = low << LENGTH_BITS | length if is_found and in_scope[low] >= length else -1
