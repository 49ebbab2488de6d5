"""Pair links: what one word says about the parity of two colours.

Take a set P of a word's positions and two of its edges, of colours A and B. Let m_g count the positions of P that
edge g covers, plus 1 if g is one of the two. Then s = |P| + t_A + t_B - 2 * sum(floor(m_g / 2) * f_g) is a
non-negative integer of the parity of |P| + t_A + t_B. So s >= x_AB for an even |P|, and s >= 1 - x_AB for an odd one.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, offsets
from mintok.kernel import kernel
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.lp.rows import Cuts, Rule, Witnesses
from mintok.problem.graph import Graph

# P is sought among this many consecutive gaps between the ends of fractional edges.
WINDOW = 6
WINDOW_EDGES = 24
GAPS_AT_ONCE = 8192
# A row names edges up to this length, or that of its window's longest. Leaving longer ones out keeps it valid.
LONGEST_NAMED = 16


class Support(NamedTuple):
    """The fractional edges, in order of start. Their ends cut the text into gaps."""

    first_gap: Ints
    end_gap: Ints
    flow: Floats
    relief: Floats  # by how much s falls if the edge is one of the two: f - (t - f)
    colour: Ints
    gap_slack: Floats


class Links(NamedTuple):
    """Candidate links, each with the least s of its two edges and parity in its window."""

    slack: Floats
    odd: Ints
    edges: Ints  # two columns of edge ids
    first_gap: Ints
    gaps: Ints  # a bit for each gap of the window that gives P a position
    gap_position: Ints  # by gap, not by link

    def take(self, chosen: Ints) -> "Links":
        columns = (self.slack, self.odd, self.edges, self.first_gap, self.gaps)
        slack, odd, edges, first_gap, gaps = (column[chosen] for column in columns)
        return Links(slack, odd, edges, first_gap, gaps, self.gap_position)


def find_links(point: Point, limit: float) -> Links:
    """Every link whose s is below `limit`."""
    fractional = point.fractional_edges
    start, end, flow = point.edges.start[fractional], point.edges.end[fractional], point.flow[fractional]
    is_end = np.zeros(len(point.graph.text) + 1, bool)
    is_end[start] = is_end[end] = True
    gap_position, gaps_before = np.flatnonzero(is_end), offsets(is_end)
    first_gap, end_gap = gaps_before[start], gaps_before[end]
    load = np.cumsum(np.bincount(first_gap, flow, len(gap_position)) - np.bincount(end_gap, flow, len(gap_position)))
    choice = point.edge_choice[fractional]
    relief = np.where((choice > NEGLIGIBLE) & (choice < 1 - NEGLIGIBLE), np.minimum(2 * flow - choice, flow), -1.0)
    support = Support(first_gap, end_gap, flow, relief, point.edges.colour[fractional], np.maximum(1.0 - load, 0.0))
    edge_ids, reach = point.edges.ids[fractional], np.maximum.accumulate(end_gap)

    def search(low: int, high: int) -> tuple[Floats, Ints]:
        oldest, count, capacity = int(np.searchsorted(reach, low, side="right")), 12 * (high - low), -1
        while count > capacity:
            capacity = count
            slack, found = np.empty(capacity), np.empty((capacity, 5), np.int32)
            count = _search_windows(support, (low, high, oldest), limit, slack, found)
        return slack[:count], found[:count]

    slack, found = map(np.concatenate, zip(*point.workers.share(search, len(gap_position), GAPS_AT_ONCE), strict=True))
    return Links(slack, found[:, 2], edge_ids[found[:, :2]], found[:, 3], found[:, 4], gap_position)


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
    graph, count = point.graph, len(links.slack)
    in_set = (links.gaps[:, None] >> np.arange(WINDOW) & 1).astype(bool)
    gaps = np.minimum(links.first_gap[:, None] + np.arange(WINDOW), len(links.gap_position) - 1)
    colours = graph.edge_colour[links.edges]
    longest = np.maximum(graph.colour_length[colours].max(axis=1), LONGEST_NAMED)
    table = np.column_stack([longest, np.full(count, 2), links.edges, links.gap_position[gaps]])
    sizes = in_set.sum(axis=1)
    witnesses = Witnesses(
        np.full(count, Rule.LINK, np.int8),
        np.concatenate([[0], np.cumsum(4 + sizes)]),
        table[np.column_stack([np.ones((count, 4), bool), in_set])].astype(np.int32),
    )
    capacity = 32 * count
    while True:
        start, terms = np.zeros(count + 1, np.int64), np.empty((2, capacity), np.int32)
        _write_edge_terms(graph, witnesses, start, terms)
        if start[-1] <= capacity:
            break
        capacity = start[-1]
    # Each row ends with t_A, t_B and x_AB. Written as <=, an odd link has -x and 1 less on the right.
    variable, coefficient = terms[0, : start[-1]], terms[1, : start[-1]]
    for side in range(2):
        variable[start[1:] - 3 + side] = point.variables.first_colour + colours[:, side]
        coefficient[start[1:] - 3 + side] = -1
    variable[start[1:] - 1] = np.where(pair_variable < 0, variable[start[1:] - 2], pair_variable)
    coefficient[start[1:] - 1] = np.where(pair_variable < 0, 0, 1 - 2 * links.odd)
    return Cuts(start, variable, coefficient, sizes - links.odd, witnesses)


@kernel
def _write_edge_terms(graph: Graph, witnesses: Witnesses, start: Ints, terms: Ints) -> None:
    """Write each row's 2 * floor(m / 2) while there is room, and leave three terms free at its end."""
    count = 0
    for row in range(len(witnesses.rule)):
        numbers = witnesses.numbers[witnesses.start[row] : witnesses.start[row + 1]]
        longest, positions = numbers[0], numbers[4:]
        word_start = graph.word_start[graph.word_of[positions[0]]]
        for begin in range(max(word_start, positions[0] - longest + 1), positions[-1] + 1):
            for length in range(2, min(longest, graph.first_slot[begin + 1] - graph.first_slot[begin] + 1) + 1):
                edge = graph.slot_edge[graph.first_slot[begin] + length - 2]
                met = int(edge == numbers[2]) + int(edge == numbers[3])
                for position in positions:
                    met += int(begin <= position < begin + length)
                if met >= 2:
                    if count < terms.shape[1]:
                        terms[0, count], terms[1, count] = edge, met & ~1
                    count += 1
        count += 3
        start[row + 1] = count
