"""Cycles on pair variables, and the pair links that tie those variables to the words.

Colours are nodes, and a ground node has x_A,ground = t_A. An even arc has length x and an odd arc 1 - x.
Round a cycle with an odd number of odd arcs, the lengths sum to at least 1. A pair link says that an arc is no longer
than its slack s, so a cycle of short links is violated once those links are in the LP too.

A cycle's witness holds, for each arc, 2 * its variable + (1 if the arc is odd).
"""

from typing import Any, NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, offsets
from mintok.cuts.family import CutFamily, Rule
from mintok.cuts.names import Names
from mintok.cuts.parity.links import PAIR_LINK, PairLinks, find_pair_links, pair_link_rows
from mintok.cuts.parity.odd_cycles import shortest_odd_cycles
from mintok.lp.point import Point
from mintok.lp.rows import Cuts, Witnesses
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.parameters import CutParameters
from mintok.problem.index import start_of

# A link this much longer than an arc of a new cycle would be the next to be violated, so it comes along.
LINK_MARGIN = 0.05
# The LP slips out of a long cycle, or one through rare words, at little cost. So the search adds a penalty to each
# arc, and up to this much more to one of little weight. A cycle may pass its limit by the allowance. All are multiples
# of the tolerance, and so fade as the search refines.
LIGHT_ARC_PENALTY = 3.0
PENALTY_ALLOWANCE = 8.0
PENALTY_DECAY = 20  # the further penalty is divided by 1 + this * the arc's weight
# For the same reason, links longer than 1 less this multiple of the tolerance are left out.
LINK_CUTOFF = 8.0
# A link counts towards its arc's weight in full if it is the shortest, and not at all if it is this much longer.
WEIGHT_RANGE = 0.25


class _ParityGraph(NamedTuple):
    """The nodes are the fractional colours and, last, the ground."""

    nodes: int
    ends: Ints  # by arc, in two columns
    odd: Ints
    length: Floats  # the least that its links and its x allow
    variable_length: Floats  # by its x alone, or 0 if the LP has no such variable
    link_arc: Ints  # by link


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    links = find_pair_links(point, 1 - LINK_CUTOFF * tolerance)
    graph = _parity_graph(point, links)
    cycles = _best_cycles(graph, _arc_weights(point, graph, links), tolerance, parameters, point.workers)
    sizes, cycle_arcs = (cycles >= 0).sum(axis=1), cycles[cycles >= 0]
    point.workers.check()

    wanted = _wanted_links(graph, links, cycle_arcs, tolerance)
    links, link_arc = links.take(wanted), graph.link_arc[wanted]
    needed = np.flatnonzero(np.bincount(np.concatenate([cycle_arcs, link_arc[~links.has_one_colour]])))
    arc_variable = np.full(len(graph.length), -1)
    arc_variable[needed] = _variables(point, graph.ends[needed])
    cycle_rows = _cycle_rows(offsets(sizes), arc_variable[cycle_arcs], graph.odd[cycle_arcs])
    return Cuts.join([pair_link_rows(point, links, arc_variable[link_arc]), cycle_rows])


def _parity_graph(point: Point, links: PairLinks) -> _ParityGraph:
    """An arc for each link, and an even and an odd one for each t and each x. Arcs with equal ends and parity merge."""
    node_of, ground = np.cumsum(point.is_fractional) - 1, int(point.is_fractional.sum())
    nodes = ground + 1

    def arc_key(colours: Ints, odd: Ints | int) -> Ints:
        one, other = node_of[colours[:, 0]], node_of[colours[:, 1]]
        return (np.minimum(one, other) * nodes + np.maximum(one, other)) * 2 + odd

    _, pair_colours, pair_value = point.fractional_pairs
    even_key = np.concatenate([arc_key(pair_colours, 0), (np.arange(ground) * nodes + ground) * 2])
    x = np.concatenate([pair_value, point.choice[point.is_fractional]])
    all_keys = np.concatenate([arc_key(links.colours, links.odd), even_key, even_key + 1])
    keys, arc = np.unique(all_keys, return_inverse=True)
    point.workers.check()

    link_arc, variable_arc = np.split(arc, [len(links.slack)])
    length, variable_length = np.ones(len(keys)), np.zeros(len(keys))
    length[variable_arc] = variable_length[variable_arc] = np.concatenate([x, 1 - x])
    np.minimum.at(length, link_arc, np.where(links.has_one_colour, 1.0, links.slack))
    ends = np.column_stack(np.divmod(keys >> 1, nodes))
    return _ParityGraph(nodes, ends, keys & 1, length, variable_length, link_arc)


def _arc_weights(point: Point, graph: _ParityGraph, links: PairLinks) -> Floats:
    """Roughly what it costs the LP to lengthen each arc, as a share of the price of a token, and at most 1.

    That is the count of the words whose links are about as short as the arc.
    """
    count = point.objective.count_at(start_of(links.edges[:, 0]))
    share = np.maximum(1 - (links.slack - graph.length[graph.link_arc]) / WEIGHT_RANGE, 0)
    total = np.bincount(graph.link_arc, count * share, len(graph.length))
    price = max(point.solution.multipliers.budget, 1.0)
    return np.where(graph.ends[:, 1] == graph.nodes - 1, 1.0, np.minimum((total + 0.5) / price, 1.0))


def _best_cycles(
    graph: _ParityGraph, weight: Floats, tolerance: float, parameters: CutParameters, workers: Workers
) -> Ints:
    """Violated cycles, as rows of arcs padded with -1, by falling violation * sqrt(least weight / number of arcs)."""
    penalty = tolerance * (parameters.arc_penalty + LIGHT_ARC_PENALTY / (1 + PENALTY_DECAY * weight))
    limit = 1 + (PENALTY_ALLOWANCE - 1) * tolerance
    cycles = shortest_odd_cycles(graph.nodes, graph.ends, graph.odd, graph.length + penalty, limit, workers)
    violation = 1 - np.append(graph.length, 0.0)[cycles].sum(axis=1)
    cycles, violation = cycles[violation > tolerance], violation[violation > tolerance]
    score = violation * np.sqrt(np.append(weight, 1.0)[cycles].min(axis=1) / (cycles >= 0).sum(axis=1))
    best: Ints = cycles[np.argsort(-score, kind="stable")[: parameters.cycles_per_colour * graph.nodes]]
    return best


def _wanted_links(graph: _ParityGraph, links: PairLinks, cycle_arcs: Ints, tolerance: float) -> Ints:
    """The links that the point violates, and those that hold an arc of a new cycle short."""
    below = graph.variable_length - tolerance
    below[cycle_arcs] = np.maximum(below, graph.length + LINK_MARGIN)[cycle_arcs]
    return np.flatnonzero(np.where(links.has_one_colour, links.odd == 1, links.slack < below[graph.link_arc]))


def _variables(point: Point, ends: Ints) -> Ints:
    """The x of each arc. That of an arc to the ground is a t."""
    colours = point.colours[point.is_fractional]
    variables, is_pair = FIRST_COLOUR + colours[ends[:, 0]], ends[:, 1] < len(colours)
    variables[is_pair] = point.problem.pairs.variables(colours[ends[is_pair]])
    return variables


def _cycle_rows(start: Ints, variable: Ints, odd: Ints) -> Cuts:
    """Written as <=: the x of the odd arcs, less the x of the even arcs, is at most the number of odd arcs - 1."""
    witnesses = Witnesses(np.full(len(start) - 1, CYCLE.code), start, 2 * variable + odd)
    return Cuts(start, variable, 2 * odd - 1, np.diff(offsets(odd)[start]) - 1, witnesses)


def _write(witness: list[int], names: Names) -> list[Any]:
    return [[[names.parity(arc >> 1), arc & 1] for arc in witness]]


CYCLE = Rule(3, "cycle", _write)
FAMILY = CutFamily("pair", separate, first_stage=1, rules=(PAIR_LINK, CYCLE))
