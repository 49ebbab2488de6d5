"""Pair links: what one word says about the parity of two colours.

Take a set P of a word's positions and two of its edges, of colours A and B. Let m_g count the positions of P that
edge g covers, plus 1 if g is one of the two. Then s = |P| + t_A + t_B - 2 * sum(floor(m_g / 2) * f_g) is a
non-negative integer of the parity of |P| + t_A + t_B. So s >= x_AB for an even |P|, and s >= 1 - x_AB for an odd one.

A row's witness holds the length of its longest edges, the number of edges that it names (two), those, and then P.
"""

from typing import Any, NamedTuple

import numpy as np

from mintok.arrays import Flags, Float64s, Int32s, Int64s, Ints, Table, UInt16s
from mintok.cuts.family import Rule
from mintok.cuts.names import Names
from mintok.kernel import kernel, subroutine
from mintok.lp.point import Point, is_fractional
from mintok.lp.rows import Cuts, Witnesses
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH
from mintok.problem.objective import Objective

# The ends of the fractional edges split the text into *gaps*, and all positions of a gap are alike. P is sought among
# this many consecutive gaps, if at most this many edges reach into them.
MAX_GAPS = 6
MAX_EDGES = 24
GAPS_AT_ONCE = 8192
# A row names edges up to this length, if so long a colour could pay there. Leaving longer ones out keeps it valid.
LONGEST_NAMED = 16
# For each set of gaps, as a bit mask: 1 if it has an odd number of them.
_IS_ODD = (np.bitwise_count(np.arange(1 << MAX_GAPS)) & 1).astype(np.int64)
# The columns of the table of links that the search fills.
ONE_EDGE, OTHER_EDGE, ODD, FIRST_GAP, GAPS = range(5)


class Support(NamedTuple):
    """The fractional edges, in order of start."""

    first_gap: Int64s
    end_gap: Int64s
    flow: Float64s
    discount: Float64s  # by how much s falls if the edge is one of the two: f - (t - f); negative if t is whole
    cover_slack: Float64s  # by gap: 1 less the flow over it


class PairLinks(NamedTuple):
    """Candidate links, each with the least s of its two edges and parity among the sets P from its first gap."""

    slack: Float64s  # s
    odd: Ints  # the parity of |P|
    edges: Ints  # two columns of edge ids
    colours: Ints  # and of their colours, as indices into the point's
    first_gap: Ints
    gaps: Ints  # a bit for each gap from there on that gives P a position
    gap_position: Ints  # by gap, not by link

    def take(self, chosen: Ints) -> "PairLinks":
        return PairLinks._make([*(column[chosen] for column in self[:-1]), self.gap_position])

    @property
    def has_one_colour(self) -> Flags:
        """Whether both edges of a link have the same colour, so that x = 0."""
        return self.colours[:, 0] == self.colours[:, 1]


def find_pair_links(point: Point, limit: float) -> PairLinks:
    """Every link whose s is below `limit`."""
    support, gap_position = _support(point)
    reach = np.maximum.accumulate(support.end_gap)

    def search(low: int, high: int) -> tuple[Float64s, Int32s]:
        first_edge, count, capacity = int(np.searchsorted(reach, low, side="right")), 12 * (high - low), -1
        while count > capacity:
            capacity = count
            slack, found = np.empty(capacity), np.empty((capacity, 5), np.int32)
            count = _search_gaps(support, low, high, first_edge, limit, slack, found)
        return slack[:count], found[:count]

    slack, found = map(np.concatenate, zip(*point.workers.share(search, len(gap_position), GAPS_AT_ONCE), strict=True))
    edges = point.fractional_edges[found[:, [ONE_EDGE, OTHER_EDGE]]]
    ids, colours = point.edges.ids(edges), point.edges.colour[edges]
    return PairLinks(slack, found[:, ODD], ids, colours, found[:, FIRST_GAP], found[:, GAPS], gap_position)


def _support(point: Point) -> tuple[Support, Ints]:
    """Also the first position of each gap."""
    fractional = point.fractional_edges
    start, end = point.edges.start[fractional], point.edges.end[fractional]
    f, t = point.flow[fractional].astype(float), point.edge_choice[fractional]
    gap_position, gaps = np.unique(np.concatenate([start, end]), return_inverse=True)
    first_gap, end_gap = gaps[: len(start)], gaps[len(start) :]
    covered = np.cumsum(np.bincount(first_gap, f, len(gap_position)) - np.bincount(end_gap, f, len(gap_position)))
    discount = np.where(is_fractional(t), np.minimum(2 * f - t, f), -1.0)
    return Support(first_gap, end_gap, f, discount, np.maximum(1.0 - covered, 0.0)), gap_position


@kernel
def _search_gaps(
    support: Support, low: int, high: int, first_edge: int, limit: float, slack: Float64s, found: Table[Int32s]
) -> int:
    """Write the links whose P starts in a gap from `low` up to `high` while there is room, and return their number.

    `first_edge` is the first that reaches into those gaps. For a set P,

        s = the slack of P's cover rows + the flow of the edges that cover an odd number of them - the two discounts
    """
    count = 0
    edges, covered = np.empty(MAX_EDGES, np.int64), np.empty(MAX_EDGES, np.int64)
    crossing = np.empty(MAX_EDGES, np.int64)  # the places in `edges` of those that may be one of the two
    # By two places in `edges` and the parity of |P|: the least s, and its P.
    least, least_gaps = np.empty((MAX_EDGES, MAX_EDGES, 2)), np.empty((MAX_EDGES, MAX_EDGES, 2), np.int64)
    for gap in range(low, high):
        if support.cover_slack[gap] >= limit:
            continue
        while first_edge < len(support.flow) and support.end_gap[first_edge] <= gap:
            first_edge += 1
        size, width = _edges_near(support.first_gap, support.end_gap, gap, first_edge, edges, covered)
        least[:size, :size] = limit
        for gaps in range(1, 1 << width, 2):
            total, crossings, odd = 0.0, 0, _IS_ODD[gaps]
            for bit in range(width):
                total += support.cover_slack[gap + bit] * (gaps >> bit & 1)
            for index in range(size):
                if _IS_ODD[covered[index] & gaps]:
                    total += support.flow[edges[index]]
                    if support.discount[edges[index]] > 0:
                        crossing[crossings] = index
                        crossings += 1
            for i in range(crossings):
                for j in range(i):
                    one, other = crossing[j], crossing[i]
                    s = total - support.discount[edges[one]] - support.discount[edges[other]]
                    if s < least[one, other, odd] - 1e-9:
                        least[one, other, odd], least_gaps[one, other, odd] = s, gaps
        for other in range(size):
            for one in range(other):
                for odd in range(2):
                    if least[one, other, odd] < limit:
                        if count < len(slack):
                            slack[count] = max(least[one, other, odd], 0.0)
                            found[count, ONE_EDGE], found[count, OTHER_EDGE] = edges[one], edges[other]
                            found[count, ODD], found[count, FIRST_GAP] = odd, gap
                            found[count, GAPS] = least_gaps[one, other, odd]
                        count += 1
    return count


@subroutine
def _edges_near(
    first_gap: Int64s, end_gap: Int64s, gap: int, first_edge: int, edges: Int64s, covered: Int64s
) -> tuple[int, int]:
    """List the edges that a chain of overlaps ties to `gap`, each with a bit for each gap from there that it covers.

    Return the numbers of those edges and gaps, or zeros if there are too many edges.
    """
    size, width = 0, 1
    for edge in range(first_edge, len(first_gap)):
        if first_gap[edge] >= gap + width:
            break
        if end_gap[edge] > gap:
            if size == MAX_EDGES:
                return 0, 0
            reach = min(end_gap[edge] - gap, MAX_GAPS)
            edges[size], covered[size] = edge, (1 << reach) - (1 << max(first_gap[edge] - gap, 0))
            size, width = size + 1, max(width, reach)
    return size, width


def pair_link_rows(point: Point, links: PairLinks, pair_variable: Ints) -> Cuts:
    """The rows of `links`. `pair_variable` is -1 where both edges have one colour, so that x = 0."""
    count, colours = len(links.slack), point.colours[links.colours]
    in_set = (links.gaps[:, None] >> np.arange(MAX_GAPS) & 1).astype(bool)
    gaps = np.minimum(links.first_gap[:, None] + np.arange(MAX_GAPS), len(links.gap_position) - 1)
    table = np.column_stack([np.zeros(count, np.int64), np.full(count, 2), links.edges, links.gap_position[gaps]])
    sizes = in_set.sum(axis=1)
    witnesses = Witnesses(
        np.full(count, PAIR_LINK.code, np.int8),
        np.concatenate([[0], np.cumsum(4 + sizes)]),
        table[np.column_stack([np.ones((count, 4), bool), in_set])],
    )
    start, capacity = np.zeros(count + 1, np.int64), -1
    start[-1] = 32 * count
    while start[-1] > capacity:
        capacity = start[-1]
        variable, coefficient = np.empty(capacity, np.int64), np.empty(capacity, np.int32)
        _write_edge_terms(point.objective, point.longest_paying, witnesses, start, variable, coefficient)
    # Each row ends with t_A, t_B and x_AB. Written as <=, an odd link has -x and 1 less on the right.
    variable, coefficient = variable[: start[-1]], coefficient[: start[-1]]
    for side in range(2):
        variable[start[1:] - 3 + side] = FIRST_COLOUR + colours[:, side]
        coefficient[start[1:] - 3 + side] = -1
    variable[start[1:] - 1] = np.where(pair_variable < 0, variable[start[1:] - 2], pair_variable)
    coefficient[start[1:] - 1] = np.where(pair_variable < 0, 0, 1 - 2 * links.odd)
    return Cuts(start, variable, coefficient, sizes - links.odd, witnesses)


@kernel
def _write_edge_terms(
    objective: Objective, paying: UInt16s, witnesses: Witnesses, start: Int64s, variable: Int64s, coefficient: Int32s
) -> None:
    """Write each row's 2 * floor(m / 2) while there is room, and leave three terms free at its end.

    Also put the length of its longest edges into its witness.
    """
    count = 0
    for row in range(len(witnesses.rule)):
        numbers = witnesses.numbers[witnesses.start[row] : witnesses.start[row + 1]]
        positions, word = numbers[4:], objective.word_of[numbers[4]]
        first, end = objective.word_start[word], objective.word_start[word + 1]
        longest = max(numbers[2] & MAX_TOKEN_LENGTH, numbers[3] & MAX_TOKEN_LENGTH)
        for begin in range(max(first, positions[0] - LONGEST_NAMED + 1), positions[-1] + 1):
            if begin + paying[begin] > positions[0]:
                longest = max(longest, min(paying[begin], LONGEST_NAMED))
        numbers[0] = longest
        for begin in range(max(first, positions[0] - longest + 1), positions[-1] + 1):
            for length in range(2, min(longest, end - begin) + 1):
                edge = begin << LENGTH_BITS | length
                met = int(edge == numbers[2]) + int(edge == numbers[3])
                for position in positions:
                    met += int(begin <= position < begin + length)
                if met >= 2:
                    if count < len(variable):
                        variable[count], coefficient[count] = edge, met & ~1
                    count += 1
        count += 3
        start[row + 1] = count


def _write(witness: list[int], names: Names) -> list[Any]:
    longest, named, *rest = witness
    edges, positions = rest[:named], rest[named:]
    word, first = names.position(positions[0])
    offsets = [first + position - positions[0] for position in positions]
    return [word, longest, offsets, [names.edge(edge)[1] for edge in edges]]


PAIR_LINK = Rule(2, "link", _write)
