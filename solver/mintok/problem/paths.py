"""Best paths through the words: the fewest-tokens segmentation, and its prices for the bound."""

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.kernel import kernel
from mintok.problem.graph import Edges, Graph


@kernel
def best_savings(positions: int, start: Ints, end: Ints, saving: Floats) -> tuple[Floats, Ints]:
    """For each boundary, the most that disjoint edges before it save, and the edge that ends there (or -1).

    Edges come in order of their start. None crosses two words, so the words need no marks between them.
    """
    best = np.zeros(positions + 1)
    last_edge = np.empty(positions + 1, np.int64)
    last_edge[:] = -1
    edge = 0
    for position in range(positions):
        while edge < len(start) and start[edge] == position:
            reached = best[position] + saving[edge]
            if reached > best[end[edge]]:
                best[end[edge]] = reached
                last_edge[end[edge]] = edge
            edge += 1
        if best[position] >= best[position + 1]:
            best[position + 1] = best[position]
            last_edge[position + 1] = -1
    return best, last_edge


@kernel
def _trace(last_edge: Ints, start: Ints) -> Ints:
    used = np.zeros(len(start), np.bool_)
    position = len(last_edge) - 1
    while position > 0:
        edge = last_edge[position]
        if edge < 0:
            position -= 1
        else:
            used[edge] = True
            position = start[edge]
    return used


def segment(graph: Graph, vocabulary: Ints) -> Edges:
    """The edges that write the text in the fewest tokens with these colours."""
    edges = graph.edges_of(vocabulary)
    _, last_edge = best_savings(len(graph.text), edges.start, edges.end, edges.end - edges.start - 1.0)
    used = _trace(last_edge, edges.start)
    return Edges(*(column[used] for column in edges))


def count_tokens(graph: Graph, used: Edges) -> int:
    """The text's tokens under a segmentation. Exact: every term and sum is an integer below 2**53."""
    return graph.total_bytes - int((graph.weight[used.start] * (used.end - used.start - 1)).sum())
