"""The odd cycles of Alex Nichol's Finding Optimal Tokenizers.

Two colours are joined where fractional edges of theirs overlap. Round a cycle of k such overlaps, k odd, the sum of
f + f' is at most the sum of t, plus (k - 1) / 2. Call (t + t' + 1) / 2 - f - f' an overlap's slack, which the LP keeps
at 0 or more: the row is violated by a half, less the cycle's slacks.

A row's witness holds the two edges of each overlap, in order round the cycle.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any

import numpy as np

from mintok.arrays import Floats, Ints, ranges
from mintok.cuts.family import CutFamily, Rule
from mintok.cuts.names import Names
from mintok.cuts.odd_cycles import shortest_odd_cycles
from mintok.lp.point import Point
from mintok.lp.rows import Cut, Cuts
from mintok.lp.variables import FIRST_COLOUR
from mintok.parameters import CutParameters

MAX_CUTS = 3000
# These keep a round's work in bounds where a long run of one byte makes every edge overlap.
MAX_OVERLAPS_PER_EDGE = 12
MAX_OVERLAPS = 100_000
# Slacks that differ by less than this count as equal, and the word's count decides.
SLACK_GRAIN = 0.05
# Short cycles make sparse rows, and the LP evades a row in the rarest of its words. So the search adds this to each
# overlap's slack, and as much again in a word that stands once. A cycle may pass its limit by the allowance.
PENALTY = 0.02
PENALTY_ALLOWANCE = 0.3


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    return Cuts.of(_row(point, cycle) for cycle in itertools.islice(_cycles(point, 0.5 - tolerance), MAX_CUTS))


def _overlaps(point: Point, limit: float) -> tuple[Ints, Floats, Floats]:
    """Two columns of edges whose slack is below `limit`, that slack, and their word's count. The best come first."""
    edges = point.fractional_edges
    following = np.arange(1, len(edges) + 1)
    beyond = np.searchsorted(point.edges.start[edges], point.edges.end[edges])
    partners = np.minimum(beyond - following, MAX_OVERLAPS_PER_EDGE)
    pairs = np.column_stack([np.repeat(edges, partners), edges[ranges(following, partners)]])
    slack = np.maximum((point.edge_choice[pairs].sum(axis=1) + 1) / 2 - point.flow[pairs].sum(axis=1), 0.0)
    count = point.objective.count_at(point.edges.start[pairs[:, 0]])
    order = np.lexsort((-count, slack // SLACK_GRAIN))
    order = order[slack[order] < limit][:MAX_OVERLAPS]
    return pairs[order], slack[order], count[order]


def _cycles(point: Point, limit: float) -> Iterator[list[list[int]]]:
    """A violated cycle through each overlap that lies on one, as pairs of edges, the most frequent words first.

    The graph has an *arc* for each two colours that overlap. Elsewhere on a cycle, an arc stands for its best overlap.
    """
    pairs, slack, count = _overlaps(point, limit)
    colours = np.sort(point.edges.colour[pairs], axis=1)
    ends, best, arc_of = np.unique(colours, axis=0, return_index=True, return_inverse=True)
    is_loop = ends[:, 0] == ends[:, 1]
    length = np.where(is_loop, 1.0, slack[best] + PENALTY * (1 + np.maximum(count[best], 1) ** -0.5))
    odd = np.ones(len(ends), np.int64)
    found = shortest_odd_cycles(len(point.colours), ends, odd, length, limit + PENALTY_ALLOWANCE, point.workers)

    # By arc: the rest of its shortest cycle that meets no colour twice.
    rest: dict[int, list[int]] = {arc: [] for arc in np.flatnonzero(is_loop).tolist()}
    for row in found[np.argsort(np.append(length, 0.0)[found].sum(axis=1), kind="stable")].tolist():
        arcs = [arc for arc in row if arc >= 0]
        if (new := set(arcs) - rest.keys()) and len(np.unique(ends[arcs])) == len(arcs):
            rest |= {arc: [best.item(other) for other in arcs if other != arc] for arc in new}

    seen = set()
    for overlap in np.argsort((slack - 0.5) * count, kind="stable").tolist():
        if (arc := arc_of.item(overlap)) in rest:
            cycle = [overlap, *rest[arc]]
            if slack[cycle].sum() < limit and frozenset(cycle) not in seen:
                seen.add(frozenset(cycle))
                yield pairs[cycle].tolist()


def _row(point: Point, overlaps: list[list[int]]) -> Cut:
    """They come in any order. Walk round them, each from the colour at which the last one ended."""
    colour, walk = point.edges.colour.item, overlaps.pop()
    while overlaps:
        step = next(pair for pair in overlaps if colour(walk[-1]) in map(colour, pair))
        overlaps.remove(step)
        walk += step if colour(step[0]) == colour(walk[-1]) else step[::-1]
    edges = point.edges.ids(np.array(walk)).tolist()
    terms = Counter(edges)
    terms.subtract(FIRST_COLOUR + point.colours.item(colour(edge)) for edge in walk[::2])
    return Cut(terms, len(walk) // 4, OVERLAP_CYCLE.code, edges)


def _write(witness: list[int], names: Names) -> list[Any]:
    steps = zip(map(names.edge, witness[::2]), map(names.edge, witness[1::2]), strict=True)
    return [[[word, one, other] for (word, one), (_, other) in steps]]


OVERLAP_CYCLE = Rule(4, "overlap-cycle", _write)
FAMILY = CutFamily("cycle", separate, first_stage=1, rules=(OVERLAP_CYCLE,))
