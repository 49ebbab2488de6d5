"""Cycles on pair variables, and the links that tie those variables to the words.

Colours are nodes, and a ground node has x_A,ground = t_A. An even arc has length x and an odd arc 1 - x.
Round a cycle with an odd number of odd arcs, the lengths sum to at least 1.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, offsets
from mintok.cuts.parity.links import find_links, link_rows
from mintok.cuts.parity.odd_cycles import shortest_odd_cycles
from mintok.lp.point import Point
from mintok.lp.rows import Cuts, Rule, Witnesses
from mintok.parallel import Workers

# New cycles in a round, for each fractional colour.
CYCLES_PER_COLOUR = 6
# A link this much longer than an arc of a new cycle would be the next to be violated, so it comes along.
LINK_MARGIN = 0.05
# The LP slips out of a long cycle, or one through rare words, at little cost. So the search pays a toll on each arc,
# and more on one that few words hold in place. All are multiples of the tolerance, and fade as the search refines.
TOLL = 2.0
RARE_TOLL = 3.0
TOLLS_FORGIVEN = 8.0
# For the same reason, links longer than 1 less this multiple of the tolerance are left out.
LINK_CUTOFF = 8.0


class _ParityGraph(NamedTuple):
    nodes: int
    ends: Ints  # by arc, in two columns
    odd: Ints
    length: Floats
    stiffness: Floats  # roughly what it costs the LP to lengthen the arc, as a share of the price of a token


def separate(point: Point, tolerance: float) -> Cuts:
    graph, variables, colours = point.graph, point.variables, point.fractional_colours
    ground = len(colours)
    nodes = ground + 1
    node_of = np.full(len(graph.colour_length), -1, np.int32)
    node_of[colours] = np.arange(ground)

    def arc_key(pair: Ints, odd: Ints | int) -> Ints:
        one, other = node_of[pair[:, 0]].astype(np.int64), node_of[pair[:, 1]]
        return (np.minimum(one, other) * nodes + np.maximum(one, other)) * 2 + odd

    links = find_links(point, 1 - LINK_CUTOFF * tolerance)
    link_colours = graph.edge_colour[links.edges]
    link_key = arc_key(link_colours, links.odd)
    one_colour = link_colours[:, 0] == link_colours[:, 1]

    pair_variable, pair_colours = variables.pairs_among(point.solution.columns)
    live = (node_of[pair_colours] >= 0).all(axis=1)
    to_ground = (np.arange(ground) * nodes + ground) * 2
    even_key = np.concatenate([arc_key(pair_colours[live], 0), to_ground])
    x = point.values[np.concatenate([pair_variable[live], variables.first_colour + colours])]
    variable_key, variable_length = np.concatenate([even_key, even_key + 1]), np.concatenate([x, 1 - x])

    keys, arc = np.unique(np.concatenate([link_key, variable_key]), return_inverse=True)
    point.workers.check()
    link_arc, variable_arc = arc[: len(link_key)], arc[len(link_key) :]
    length = np.ones(len(keys))
    np.minimum.at(length, arc, np.concatenate([np.where(one_colour, 1.0, links.slack), variable_length]))
    ends, odd = np.column_stack(np.divmod(keys >> 1, nodes)), keys & 1

    count = graph.weight[graph.edge_start[links.edges[:, 0]]]
    held_by = np.bincount(link_arc, count * np.maximum(1 - 4 * (links.slack - length[link_arc]), 0), len(keys))
    price = max(point.solution.multipliers.budget, 1.0)
    stiffness = np.where(ends[:, 1] == ground, 1.0, np.minimum((held_by + 0.5) / price, 1.0))
    cycles = _best_cycles(_ParityGraph(nodes, ends, odd, length, stiffness), tolerance, point.workers)
    sizes, cycle_arcs = (cycles >= 0).sum(axis=1), cycles[cycles >= 0]

    point.workers.check()
    wanted_below = np.zeros(len(keys))
    wanted_below[variable_arc] = variable_length - tolerance
    wanted_below[cycle_arcs] = np.maximum(wanted_below, length + LINK_MARGIN)[cycle_arcs]
    wanted = np.flatnonzero(np.where(one_colour, links.odd == 1, links.slack < wanted_below[link_arc]))

    arc_variable = np.full(len(keys), -1)
    needed = np.flatnonzero(np.bincount(np.concatenate([cycle_arcs, link_arc[wanted[~one_colour[wanted]]]])))
    names = colours.tolist()
    arc_variable[needed] = [
        variables.parity((names[one],) if other == ground else (names[one], names[other]))
        for one, other in ends[needed].tolist()
    ]
    return Cuts.join(
        [
            link_rows(point, links.take(wanted), arc_variable[link_arc[wanted]]),
            _cycle_rows(offsets(sizes), arc_variable[cycle_arcs], odd[cycle_arcs]),
        ]
    )


def _best_cycles(arcs: _ParityGraph, tolerance: float, workers: Workers) -> Ints:
    """Violated cycles, as rows of arcs padded with -1."""
    toll = tolerance * (TOLL + RARE_TOLL / (1 + 20 * arcs.stiffness))
    limit = 1 + (TOLLS_FORGIVEN - 1) * tolerance
    cycles = shortest_odd_cycles(arcs.nodes, arcs.ends, arcs.odd, arcs.length + toll, limit, workers)
    violation = 1 - np.append(arcs.length, 0.0)[cycles].sum(axis=1)
    cycles, violation = cycles[violation > tolerance], violation[violation > tolerance]
    promise = violation * np.sqrt(np.append(arcs.stiffness, 1.0)[cycles].min(axis=1) / (cycles >= 0).sum(axis=1))
    best: Ints = cycles[np.argsort(-promise, kind="stable")[: CYCLES_PER_COLOUR * arcs.nodes]]
    return best


def _cycle_rows(start: Ints, variable: Ints, odd: Ints) -> Cuts:
    """Written as <=: the x of the odd arcs, less the x of the even arcs, is at most the number of odd arcs - 1."""
    witnesses = Witnesses(np.full(len(start) - 1, Rule.CYCLE), start, 2 * variable + odd)
    return Cuts(start, variable, 2 * odd - 1, np.diff(offsets(odd)[start]) - 1, witnesses)
