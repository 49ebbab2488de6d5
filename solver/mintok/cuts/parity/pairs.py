"""Cycles on pair variables, and the links that tie those variables to the words.

Colours are nodes, and a ground node has x_A,ground = t_A. An even arc has length x and an odd arc 1 - x.
Round a cycle with an odd number of odd arcs, the lengths sum to at least 1.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, offsets
from mintok.cuts.parity.links import Links, find_links, link_rows
from mintok.cuts.parity.odd_cycles import shortest_odd_cycles
from mintok.lp.point import Point
from mintok.lp.rows import Cuts, Rule, Witnesses
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.problem.index import start_of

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
    links = find_links(point, 1 - LINK_CUTOFF * tolerance)
    one_colour = links.colours[:, 0] == links.colours[:, 1]
    arcs, link_arc, variable_length = _parity_graph(point, links)
    cycles = _best_cycles(arcs, tolerance, point.workers)
    sizes, cycle_arcs = (cycles >= 0).sum(axis=1), cycles[cycles >= 0]

    point.workers.check()
    wanted_below = variable_length - tolerance
    wanted_below[cycle_arcs] = np.maximum(wanted_below, arcs.length + LINK_MARGIN)[cycle_arcs]
    wanted = np.flatnonzero(np.where(one_colour, links.odd == 1, links.slack < wanted_below[link_arc]))
    needed = np.flatnonzero(np.bincount(np.concatenate([cycle_arcs, link_arc[wanted[~one_colour[wanted]]]])))
    arc_variable = np.full(len(arcs.length), -1)
    arc_variable[needed] = _variables(point, arcs.ends[needed])
    return Cuts.join(
        [
            link_rows(point, links.take(wanted), arc_variable[link_arc[wanted]]),
            _cycle_rows(offsets(sizes), arc_variable[cycle_arcs], arcs.odd[cycle_arcs]),
        ]
    )


def _parity_graph(point: Point, links: Links) -> tuple[_ParityGraph, Ints, Floats]:
    """The graph on the fractional colours and, last, the ground. An arc is as short as its links or its x allow.

    Also return each link's arc, and each arc's length by its variable in the LP, or 0 if it has none.
    """
    node_of, ground = np.cumsum(point.is_fractional) - 1, int(point.is_fractional.sum())
    nodes = ground + 1

    def arc_key(colours: Ints, odd: Ints | int) -> Ints:
        one, other = node_of[colours[:, 0]], node_of[colours[:, 1]]
        return (np.minimum(one, other) * nodes + np.maximum(one, other)) * 2 + odd

    _, pair_colours, pair_value = point.fractional_pairs
    even_key = np.concatenate([arc_key(pair_colours, 0), (np.arange(ground) * nodes + ground) * 2])
    x = np.concatenate([pair_value, point.choice[point.is_fractional]])
    keys, arc = np.unique(
        np.concatenate([arc_key(links.colours, links.odd), even_key, even_key + 1]), return_inverse=True
    )
    point.workers.check()
    link_arc, variable_arc = np.split(arc, [len(links.slack)])
    length, variable_length = np.ones(len(keys)), np.zeros(len(keys))
    length[variable_arc] = variable_length[variable_arc] = np.concatenate([x, 1 - x])
    np.minimum.at(length, link_arc, np.where(links.colours[:, 0] == links.colours[:, 1], 1.0, links.slack))
    ends = np.column_stack(np.divmod(keys >> 1, nodes))

    count = point.objective.count_at(start_of(links.edges[:, 0]))
    held_by = np.bincount(link_arc, count * np.maximum(1 - 4 * (links.slack - length[link_arc]), 0), len(keys))
    price = max(point.solution.multipliers.budget, 1.0)
    stiffness = np.where(ends[:, 1] == ground, 1.0, np.minimum((held_by + 0.5) / price, 1.0))
    return _ParityGraph(nodes, ends, keys & 1, length, stiffness), link_arc, variable_length


def _variables(point: Point, ends: Ints) -> Ints:
    """The x of each arc. That of an arc to the ground is a t."""
    colours = point.colours[point.is_fractional]
    variables, is_pair = FIRST_COLOUR + colours[ends[:, 0]], ends[:, 1] < len(colours)
    variables[is_pair] = point.problem.pairs.variables(colours[ends[is_pair]])
    return variables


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
