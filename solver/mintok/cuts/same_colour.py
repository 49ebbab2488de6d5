"""Where a colour overlaps itself, as in a run of spaces, its edges over one byte sum to at most t."""

import numpy as np

from mintok.arrays import Ints, members, offsets, ranges
from mintok.lp.point import Point
from mintok.lp.rows import Cuts, Rule, Witnesses
from mintok.problem.graph import Graph

# A run of n bytes has rows with n**3 terms in all.
MAX_TERMS = 2_000_000
MAX_WHOLE_WORD = 64


def separate(point: Point, tolerance: float) -> Cuts:
    graph = point.graph
    # Numbering puts a colour's edges in order of position, so those over one byte are consecutive.
    used = np.flatnonzero(point.flow > 0)
    used = used[np.argsort(point.edges.ids[used])]
    colour, start, end = point.edges.colour[used], point.edges.start[used], point.edges.end[used]
    first_over = np.searchsorted(colour << 32 | end, colour << 32 | start, side="right")
    running = np.concatenate([[0.0], np.cumsum(point.flow[used])])
    excess = running[1:] - running[first_over] - point.edge_choice[used]
    violated = np.flatnonzero((excess > tolerance) & (first_over < np.arange(len(used))))
    violated = violated[np.argsort(-excess[violated] * graph.weight[start[violated]], kind="stable")]
    last = point.edges.ids[used[violated]]
    last = np.concatenate([last, np.setdiff1d(_self_overlapping(graph, graph.word_of[start[violated]]), last)])
    last = last[np.cumsum(graph.colour_length[graph.edge_colour[last]]) <= MAX_TERMS]

    colour, position = graph.edge_colour[last].astype(np.int64), graph.edge_start[last].astype(np.int64)
    first = last.copy()
    growing = np.arange(len(first))
    while len(growing):
        before = first[growing] - 1
        reaches = graph.edge_start[before] + graph.colour_length[colour[growing]] > position[growing]
        growing = growing[(before >= graph.first_edge[colour[growing]]) & reaches]
        first[growing] -= 1

    row_start = offsets(last - first + 2)
    variable = ranges(first, last - first + 2)
    coefficient = np.ones(len(variable), np.int32)
    variable[row_start[1:] - 1] = point.variables.first_colour + colour
    coefficient[row_start[1:] - 1] = -1
    witnesses = Witnesses(
        np.full(len(first), Rule.SAME_COLOUR),
        2 * np.arange(len(first) + 1),
        np.column_stack([position, colour]).ravel(),
    )
    return Cuts(row_start, variable, coefficient, np.zeros(len(first), np.int64), witnesses)


def _self_overlapping(graph: Graph, words: Ints) -> Ints:
    """The edges of short words that overlap an earlier one of their colour, in the working set or not.

    Given only the violated rows, the LP moves to another length or place in the run, round after round.
    """
    words = np.unique(words[graph.word_start[words + 1] - graph.word_start[words] <= MAX_WHOLE_WORD])
    edges = graph.slot_edge[members(graph.first_slot[graph.word_start], words)]
    colour = graph.edge_colour[edges]
    overlaps = graph.edge_start[edges - 1] + graph.colour_length[colour] > graph.edge_start[edges]
    return edges[overlaps & (edges > graph.first_edge[colour]) & (colour < graph.candidates)]
