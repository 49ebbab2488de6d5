"""The odd cycles of Alex Nichol's Finding Optimal Tokenizers, found by depth-first search.

Two colours are joined where fractional edges of theirs overlap. Round a cycle of k such overlaps, k odd, the sum of
f + f' is at most the sum of t, plus (k - 1) / 2. Call (t + t' + 1) / 2 - f - f' an overlap's slack, which the LP keeps
at 0 or more: the row is violated by a half, less the cycle's slacks.

A row's witness holds the two edges of each overlap, in order round the cycle.
"""

import itertools
from collections import Counter
from collections.abc import Iterator
from typing import Any, NamedTuple

import networkx as nx
import numpy as np

from mintok.arrays import members
from mintok.cuts.family import CutFamily, Rule
from mintok.cuts.names import Names
from mintok.lp.point import Point
from mintok.lp.rows import Cut, Cuts
from mintok.lp.variables import FIRST_COLOUR
from mintok.parameters import CutParameters

MAX_CUTS = 3000
# Short cycles make sparse rows, so the search goes deeper only where it finds none.
PATH_LENGTHS = (2, 4, 8, 24)
# These keep a round's work in bounds where the graph is large, or a long run of one byte makes every edge overlap.
MAX_STEPS_PER_PATH = 3000
MAX_STEPS = 2_000_000
MAX_OVERLAPS_PER_EDGE = 12
MAX_OVERLAPS = 100_000
# Slacks that differ by less than this count as equal, and the word's count decides.
SLACK_GRAIN = 0.05


class Overlap(NamedTuple):
    edges: tuple[int, int]
    colours: tuple[int, int]
    slack: float

    def leaving(self, colour: int) -> "Overlap":
        return self if self.colours[0] == colour else Overlap(self.edges[::-1], self.colours[::-1], self.slack)


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    return Cuts.of(_row(point, cycle) for cycle in itertools.islice(_cycles(point, 0.5 - tolerance), MAX_CUTS))


def overlap_graph(point: Point, limit: float = 0.5) -> nx.Graph:
    """The colours, with each arc's `overlaps` whose slack is below `limit`. The tight ones in frequent words lead."""
    graph = nx.Graph()
    for overlap in _overlaps(point, limit):
        if not graph.has_edge(*overlap.colours):
            graph.add_edge(*overlap.colours, overlaps=[])
        graph.edges[overlap.colours]["overlaps"].append(overlap)
    return graph


def _overlaps(point: Point, limit: float) -> list[Overlap]:
    edges = point.fractional_edges
    start, end = point.edges.start[edges], point.edges.end[edges]
    following = np.arange(1, len(edges) + 1)
    beyond = np.minimum(np.searchsorted(start, end), following + MAX_OVERLAPS_PER_EDGE)
    later = members(np.column_stack([following, beyond]).ravel(), 2 * np.arange(len(edges)))
    pairs = np.column_stack([np.repeat(edges, beyond - following), edges[later]])
    slack = np.maximum((point.edge_choice[pairs].sum(axis=1) + 1) / 2 - point.flow[pairs].sum(axis=1), 0.0)
    order = np.lexsort((-point.objective.count_at(point.edges.start[pairs[:, 0]]), slack // SLACK_GRAIN))
    order = order[slack[order] < limit][:MAX_OVERLAPS]
    ids, colours = point.edges.ids(pairs[order]).tolist(), point.colours[point.edges.colour[pairs[order]]].tolist()
    return list(map(Overlap, map(tuple, ids), map(tuple, colours), slack[order].tolist()))


def _cycles(point: Point, limit: float) -> Iterator[list[Overlap]]:
    """A violated cycle through each overlap that lies on one, the most frequent words first.

    The LP evades a row in the rarest of its words, so each overlap is closed through the most frequent words at hand.
    """
    graph = overlap_graph(point, limit)
    loops = list(nx.selfloop_edges(graph, data="overlaps"))
    yield from ([overlap] for *_, overlaps in loops for overlap in overlaps)
    graph.remove_edges_from(loops)
    for component in list(nx.connected_components(graph)):
        if nx.is_bipartite(graph.subgraph(component)):
            graph.remove_nodes_from(component)

    search = _PathSearch(graph)
    overlaps = [overlap for *_, overlaps in graph.edges(data="overlaps") for overlap in overlaps]
    count, place = point.objective.counts, point.index.place
    overlaps.sort(key=lambda overlap: (overlap.slack - 0.5) * count.item(place(overlap.edges[0])[0]))
    paths: dict[tuple[int, int], list[Overlap]] = {}
    seen = set()
    for overlap in overlaps:
        closing = overlap.leaving(max(overlap.colours))
        if closing.colours not in paths:
            point.workers.check()
            least_slack = graph.edges[closing.colours]["overlaps"][0].slack
            paths[closing.colours] = search.even_path(closing.colours[1], closing.colours[0], limit - least_slack)
        cycle = [*paths[closing.colours], closing]
        name = frozenset(frozenset(step.edges) for step in cycle)
        if len(cycle) > 1 and sum(step.slack for step in cycle) < limit and name not in seen:
            seen.add(name)
            yield cycle


class _PathSearch:
    def __init__(self, graph: nx.Graph) -> None:
        self.steps_left = MAX_STEPS
        self.arcs: dict[int, dict[int, Overlap]] = {
            colour: {other: arc["overlaps"][0].leaving(colour) for other, arc in neighbours.items()}
            for colour, neighbours in graph.adjacency()
        }

    def even_path(self, source: int, target: int, room: float) -> list[Overlap]:
        """A path of an even number of overlaps whose slacks sum to less than `room`; empty if none was found."""
        give_up_at = max(self.steps_left - MAX_STEPS_PER_PATH, 0)

        def extend(colour: int, length: int, room: float) -> list[Overlap]:
            if length % 2 and (last := self.arcs[colour].get(target)) and last.slack < room:
                return [last]
            for other, overlap in self.arcs[colour].items() if length > 1 else ():
                if self.steps_left <= give_up_at:
                    break
                self.steps_left -= 1
                state, left = (other, length - 1), room - overlap.slack
                if other not in on_path and left > tried.get(state, 0.0):
                    tried[state] = left
                    on_path.add(other)
                    if rest := extend(other, length - 1, left):
                        return [overlap, *rest]
                    on_path.remove(other)
            return []

        tried: dict[tuple[int, int], float] = {}  # the most room with which a colour and length have failed
        on_path = {source, target}
        return next(filter(None, (extend(source, length, room) for length in PATH_LENGTHS)), [])


def _row(point: Point, cycle: list[Overlap]) -> Cut:
    edges = [edge for step in cycle for edge in step.edges]
    terms = Counter(edges)
    terms.subtract(FIRST_COLOUR + step.colours[0] for step in cycle)
    return Cut(terms, len(cycle) // 2, OVERLAP_CYCLE.code, edges)


def _write(witness: list[int], names: Names) -> list[Any]:
    steps = zip(map(names.edge, witness[::2]), map(names.edge, witness[1::2]), strict=True)
    return [[[word, one, other] for (word, one), (_, other) in steps]]


OVERLAP_CYCLE = Rule(4, "overlap-cycle", _write)
FAMILY = CutFamily("cycle", separate, first_stage=1, rules=(OVERLAP_CYCLE,))
