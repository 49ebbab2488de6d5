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
from mintok.problem.objective import Objective
from mintok.problem.scope import Scope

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
    """A colour is *priced* if it is required, or a candidate that is not dominated. Only those enter the LP.

    The one-word rule: a colour whose edges all lie in one word is no better than that whole word, if the word is a
    candidate or required. Some best vocabulary therefore holds no such colour unless it must.

    Under limits alone, the priced colours at a rank are all prefixes up to a length, and perhaps a whole word. Under
    constraints they may be any, so `listed` holds them all, and `priced` and `whole` are 0.
    """

    objective: Objective
    scope: Scope
    order: Int32s  # by rank: the position
    shared: UInt16s  # by rank: the bytes that its suffix has in common with the one before
    within_limits: UInt16s  # by rank: the suffix's prefixes are short and frequent enough up to this length
    priced: UInt16s  # by rank: and priced up to this one
    whole: UInt16s  # by rank: the length of a priced whole word beyond that, or 0
    first_ranks: Int64s  # ranges of ranks that no colour straddles
    longest: int  # the most bytes that a token may have, required or not
    has_dominance: bool
    priced_colours: int = 0
    listed: Int64s = np.empty(0, np.int64)  # sorted
    required: Int64s = np.empty(0, np.int64)  # sorted: the required tokens that stand in the text

    @property
    def min_count(self) -> int:
        return int(min(self.scope.min_count, 2**53))

    @property
    def absent_required(self) -> int:
        """How many required tokens stand nowhere in the text. They have no colour, but each takes a slot."""
        return len(self.scope.required) - len(self.required)

    def parts(self) -> list[tuple[int, int]]:
        return list(itertools.pairwise(self.first_ranks.tolist()))

    def token(self, colour: int) -> bytes:
        start = self.order.item(colour >> LENGTH_BITS)
        return self.objective.text[start : start + (colour & MAX_TOKEN_LENGTH)].tobytes()

    def tokens(self, colours: Ints) -> list[bytes]:
        return list(map(self.token, colours.tolist()))

    def vocabulary(self, colours: Ints) -> list[bytes]:
        """The tokens of these colours and every required token, sorted."""
        return sorted(self.scope.required.union(self.tokens(colours)))

    def place(self, edge: int) -> tuple[int, int, int]:
        """An edge as its word, its start in that word, and its length."""
        word = self.objective.word_of.item(edge >> LENGTH_BITS)
        return word, (edge >> LENGTH_BITS) - self.objective.word_start.item(word), edge & MAX_TOKEN_LENGTH

    def colours_of(self, tokens: Iterable[bytes]) -> Int64s:
        """The colours of those tokens that are candidates, or required and in the text, sorted."""
        given = list(tokens)
        if self.scope.has_filters:
            required = self.scope.required.intersection(given)
            given = [*required, *self.scope.passing(token for token in given if token not in required)]
        colours = self.find_tokens(given)
        return colours[self.limits_admit(colours)]

    def find_tokens(self, tokens: Iterable[bytes]) -> Int64s:
        """The colours of those tokens that stand in a word and are no longer than `longest`, in scope or not."""
        kept = [token for token in tokens if 2 <= len(token) <= self.longest]
        start = offsets(np.fromiter(map(len, kept), np.int64, len(kept)))
        colours = self._find(np.frombuffer(b"".join(kept), np.uint8).copy(), edge_ids(start[:-1], np.diff(start)))
        return np.unique(colours[colours >= 0])

    def colours_at(self, edges: Ints) -> Int64s:
        """The colour of each edge, or -1 where that is past the limits and not required. The filters are not tested."""
        colours = self._find(self.objective.text, edges)
        return np.where(self.limits_admit(colours), colours, -1)

    def is_priced(self, colours: Ints) -> Flags:
        rank, length = colours >> LENGTH_BITS, length_of(colours)
        is_prefix_or_word = (length <= self.priced[rank]) | (length == self.whole[rank])
        return (colours >= 0) & (is_prefix_or_word | _is_among(colours, self.listed))

    def occurrences(self, colours: Ints) -> Int64s:
        """How many edges each colour has. They start at that many positions of `order`, from the colour's rank on."""
        edges = np.empty(len(colours), np.int64)
        _count_edges(self.shared, colours, edges)
        return edges

    def places(self, colours: Ints) -> tuple[Int32s, Int32s]:
        """For every edge of these colours, one colour after another: its index in `colours`, and its start."""
        edges = self.occurrences(colours)
        return owners(offsets(edges)), self.order[ranges(colours >> LENGTH_BITS, edges)]

    def gains(self, colours: Ints) -> Floats:
        """The tokens that each colour would save if every edge of it were used."""
        colour, start = self.places(colours)
        return np.bincount(colour, self.objective.count_at(start), len(colours)) * (length_of(colours) - 1)

    def longest_paying(self, price: float, workers: Workers) -> UInt16s:
        """By position: the longest priced colour there that could save more than `price` tokens, or less than 2.

        A required colour has no price to pay.
        """
        if self.scope.is_constrained:
            by_rank = np.zeros(len(self.order), np.uint16)
            for colours, least_gain in ((self.listed, int(price) + 1), (self.required, 0)):
                _mark_listed(self.objective, self.order, self.shared, colours, least_gain, by_rank)
        else:
            by_rank = np.maximum(self.longest_above(self.priced, int(price) + 1, True, workers), self.whole)
        by_position = np.empty(len(by_rank), np.uint16)
        by_position[self.order] = by_rank
        return by_position

    def longest_above(self, limit: UInt16s, least: int, by_gain: bool, workers: Workers) -> UInt16s:
        """By rank: the longest prefix, up to `limit`, whose occurrences, or else whose gain, is at least `least`."""
        longest = np.zeros(len(limit), np.uint16)

        def mark(part: tuple[int, int]) -> None:
            by_length = np.zeros((2, self.longest + 1), np.int64)
            _mark_longest(self.objective, self.order, self.shared, limit, least, by_gain, by_length, longest, *part)

        workers.map(mark, self.parts())
        return longest

    def limits_admit(self, colours: Ints) -> Flags:
        """Whether each colour is within the limits or required."""
        is_within_limits = length_of(colours) <= self.within_limits[colours >> LENGTH_BITS]
        return (colours >= 0) & (is_within_limits | _is_among(colours, self.required))

    def _find(self, spelling: Bytes, spans: Ints) -> Int64s:
        colours = np.empty(len(spans), np.int64)
        _search(self.objective.text, self.order, spelling, spans, self.objective.word_of, colours)
        return colours


def _is_among(colours: Ints, ascending: Int64s) -> Flags:
    """`np.isin` would sort millions of listed colours at every call."""
    if not len(ascending):
        return np.zeros(len(colours), bool)
    return ascending.take(np.searchsorted(ascending, colours), mode="clip") == colours


@kernel
def _mark_longest(
    objective: Objective,
    order: Int32s,
    shared: UInt16s,
    limit: UInt16s,
    least: int,
    by_gain: bool,
    by_length: Int64s,
    longest: UInt16s,
    low: int,
    high: int,
) -> None:
    first_rank, count_before = by_length[0], by_length[1]
    depth = count = 0
    for rank in range(low, high + 1):
        kept = max(min(shared[rank], depth), 1)
        for length in range(kept + 1, depth + 1):
            # The running count may wrap round. The difference is right all the same.
            if (count - count_before[length]) * (length - 1 if by_gain else 1) >= least:
                for member in range(first_rank[length], rank):
                    longest[member] = max(longest[member], length)
        if rank < high:
            depth = limit[rank]
            for length in range(kept + 1, depth + 1):
                first_rank[length], count_before[length] = rank, count
            count += objective.counts[objective.word_of[order[rank]]]


@kernel
def _mark_listed(
    objective: Objective, order: Int32s, shared: UInt16s, colours: Int64s, least_gain: int, longest: UInt16s
) -> None:
    """Raise `longest`, at the ranks of each colour whose gain is at least `least_gain`, to the colour's length."""
    for colour in colours:
        first, length = colour >> LENGTH_BITS, colour & MAX_TOKEN_LENGTH
        end, count = first, 0
        while end == first or shared[end] >= length:
            count += objective.counts[objective.word_of[order[end]]]
            end += 1
        if count * (length - 1) >= least_gain:
            for rank in range(first, end):
                longest[rank] = max(longest[rank], length)


@kernel
def _count_edges(shared: UInt16s, colours: Int64s, edges: Int64s) -> None:
    for item in range(len(colours)):
        end = (colours[item] >> LENGTH_BITS) + 1
        while shared[end] >= colours[item] & MAX_TOKEN_LENGTH:
            end += 1
        edges[item] = end - (colours[item] >> LENGTH_BITS)


@kernel
def _search(text: Bytes, order: Int32s, spelling: Bytes, spans: Int64s, word_of: Int32s, colours: Int64s) -> None:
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
        colours[item] = low << LENGTH_BITS | length if is_found else -1
