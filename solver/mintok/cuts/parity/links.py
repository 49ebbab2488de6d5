"""Pair links: what one word says about the parity of two colours.

Take a set P of a word's positions and two of its edges, of colours A and B. Let m_g count the positions of P that
edge g covers, plus 1 if g is one of the two. Then s = |P| + t_A + t_B - 2 * sum(floor(m_g / 2) * f_g) is a
non-negative integer of the parity of |P| + t_A + t_B. So s >= x_AB for an even |P|, and s >= 1 - x_AB for an odd one.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Int32s, Int64s, Ints, UInt16s
from mintok.kernel import kernel
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.lp.rows import Cuts, Rule, Witnesses
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH
from mintok.problem.objective import Objective

# P is sought among this many consecutive gaps between the ends of fractional edges.
WINDOW = 6
WINDOW_EDGES = 24
GAPS_AT_ONCE = 8192
# A row names edges up to this length, if so long a colour could pay there. Leaving longer ones out keeps it valid.
LONGEST_NAMED = 16


class Support(NamedTuple):
    """The fractional edges, in order of start. Their ends cut the text into gaps."""

    first_gap: Ints
    end_gap: Ints
    flow: Floats
    relief: Floats  # by how much s falls if the edge is one of the two: f - (t - f)
    gap_slack: Floats


class Links(NamedTuple):
    """Candidate links, each with the least s of its two edges and parity in its window."""

    slack: Floats
    odd: Ints
    edges: Ints  # two columns of edge ids
    colours: Ints  # and of their colours, as indices into the point's
    first_gap: Ints
    gaps: Ints  # a bit for each gap of the window that gives P a position
    gap_position: Ints  # by gap, not by link

    def take(self, chosen: Ints) -> "Links":
        return Links._make([*(column[chosen] for column in self[:-1]), self.gap_position])


def find_links(point: Point, limit: float) -> Links:
    """Every link whose s is below `limit`."""
    fractional = point.fractional_edges
    start, end, flow = point.edges.start[fractional], point.edges.end[fractional], point.flow[fractional].astype(float)
    gap_position, gaps = np.unique(np.concatenate([start, end]), return_inverse=True)
    first_gap, end_gap = gaps[: len(start)], gaps[len(start) :]
    load = np.cumsum(np.bincount(first_gap, flow, len(gap_position)) - np.bincount(end_gap, flow, len(gap_position)))
    choice = point.edge_choice[fractional]
    relief = np.where((choice > NEGLIGIBLE) & (choice < 1 - NEGLIGIBLE), np.minimum(2 * flow - choice, flow), -1.0)
    support = Support(first_gap, end_gap, flow, relief, np.maximum(1.0 - load, 0.0))
    reach = np.maximum.accumulate(end_gap)

    def search(low: int, high: int) -> tuple[Floats, Ints]:
        oldest, count, capacity = int(np.searchsorted(reach, low, side="right")), 12 * (high - low), -1
        while count > capacity:
            capacity = count
            slack, found = np.empty(capacity), np.empty((capacity, 5), np.int32)
            count = _search_windows(support, (low, high, oldest), limit, slack, found)
        return slack[:count], found[:count]

    slack, found = map(np.concatenate, zip(*point.workers.share(search, len(gap_position), GAPS_AT_ONCE), strict=True))
    edges = fractional[found[:, :2]]
    return Links(
        slack, found[:, 2], point.edges.ids(edges), point.edges.colour[edges], found[:, 3], found[:, 4], gap_position
    )


@kernel
def _search_windows(support: Support, part: tuple[int, int, int], limit: float, slack: Floats, found: Ints) -> int:
    """Write the links into `slack` and `found` while there is room, and return how many there are.

    `part` holds the range of gaps at which windows start, and the first edge that reaches into it.

    s is the slack of the cover rows of P, plus the flow of each edge that covers an odd number of them, less the
    relief of the two edges. A window ends where no edge ties it to its first gap any longer.
    """
    low, high, oldest = part
    count = 0
    local = np.empty(WINDOW_EDGES, np.int64)
    covered = np.empty(WINDOW_EDGES, np.int64)
    crossing = np.empty(WINDOW_EDGES, np.int64)
    least = np.empty((WINDOW_EDGES, WINDOW_EDGES, 2))
    least_gaps = np.empty((WINDOW_EDGES, WINDOW_EDGES, 2), np.int64)
    is_odd = np.zeros(1 << WINDOW, np.int64)
    for gaps in range(1, 1 << WINDOW):
        is_odd[gaps] = is_odd[gaps >> 1] ^ (gaps & 1)
    for gap in range(low, high):
        if support.gap_slack[gap] >= limit:
            continue
        while oldest < len(support.flow) and support.end_gap[oldest] <= gap:
            oldest += 1
        size, width = 0, 1
        for edge in range(oldest, len(support.flow)):
            if support.first_gap[edge] >= gap + width or size > WINDOW_EDGES:
                break
            if support.end_gap[edge] > gap:
                if size < WINDOW_EDGES:
                    reach = min(support.end_gap[edge] - gap, WINDOW)
                    width = max(width, reach)
                    local[size] = edge
                    covered[size] = (1 << reach) - (1 << max(support.first_gap[edge] - gap, 0))
                size += 1
        if size > WINDOW_EDGES:
            continue
        least[:size, :size] = limit
        for gaps in range(1, 1 << width, 2):
            total, crossings = 0.0, 0
            for bit in range(width):
                total += support.gap_slack[gap + bit] * (gaps >> bit & 1)
            for index in range(size):
                if is_odd[covered[index] & gaps]:
                    total += support.flow[local[index]]
                    if support.relief[local[index]] > 0:
                        crossing[crossings] = index
                        crossings += 1
            for i in range(crossings):
                for j in range(i):
                    one, other = crossing[j], crossing[i]
                    value = total - support.relief[local[one]] - support.relief[local[other]]
                    if value < least[one, other, is_odd[gaps]] - 1e-9:
                        least[one, other, is_odd[gaps]] = value
                        least_gaps[one, other, is_odd[gaps]] = gaps
        for other in range(size):
            for one in range(other):
                for odd in range(2):
                    if least[one, other, odd] < limit:
                        if count < len(slack):
                            slack[count] = max(least[one, other, odd], 0.0)
                            found[count, 0], found[count, 1], found[count, 2] = local[one], local[other], odd
                            found[count, 3], found[count, 4] = gap, least_gaps[one, other, odd]
                        count += 1
    return count


def link_rows(point: Point, links: Links, pair_variable: Ints) -> Cuts:
    """The rows of `links`. `pair_variable` is -1 where both edges have one colour, so that x = 0."""
    count, colours = len(links.slack), point.colours[links.colours]
    in_set = (links.gaps[:, None] >> np.arange(WINDOW) & 1).astype(bool)
    gaps = np.minimum(links.first_gap[:, None] + np.arange(WINDOW), len(links.gap_position) - 1)
    table = np.column_stack([np.zeros(count, np.int64), np.full(count, 2), links.edges, links.gap_position[gaps]])
    sizes = in_set.sum(axis=1)
    witnesses = Witnesses(
        np.full(count, Rule.LINK, np.int8),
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
