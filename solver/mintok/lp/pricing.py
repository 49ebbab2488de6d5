"""What each colour is worth at given multipliers. The same sums serve pricing and the exact bound."""

import numpy as np

from mintok.arrays import Ints
from mintok.lp.model import Problem

# Pricing goes block by block, so that its memory does not grow with the number of edges.
BLOCK_EDGES = 1 << 18


def colours_in_reach(problem: Problem, price: float, named: Ints) -> int:
    """How many of the first colours must be priced: the rest are worth at most `price`, and none is in `named`.

    A colour is worth at most its whole gain, unless a cut rewards it or one of its edges. `named` holds variables.
    """
    graph, variables = problem.graph, problem.variables
    of_edges = graph.edge_colour[named[named < variables.first_colour]]
    colours = named[named < variables.first_parity] - variables.first_colour
    last = max(int(of_edges.max(initial=-1)), int(colours.max(initial=-1)))
    return min(max(graph.colours_above(price), last + 1), graph.candidates)


def worth_of_colours(problem: Problem, reach: int, cover: Ints, charges: Ints, scale: int) -> Ints:
    """Price the first `reach` colours, in the number type of `cover`, with gains multiplied by `scale`.

    An edge is worth its gain less what its cover rows and the cuts charge it, or 0. A colour is worth the sum over
    its edges, less what the cuts charge the colour itself.
    """
    graph = problem.graph
    prefix = np.concatenate([np.zeros(1, cover.dtype), np.cumsum(cover)])
    count = graph.weight.astype(np.int64).astype(cover.dtype) * scale
    worth = -charges[problem.variables.first_colour :][:reach]
    low = 0
    while low < reach:
        high = min(int(np.searchsorted(graph.first_edge, graph.first_edge[low] + BLOCK_EDGES)), reach)
        first = graph.first_edge[low : high + 1]
        start = graph.edge_start[first[0] : first[-1]].astype(np.int64)
        length = np.repeat(graph.colour_length[low:high], np.diff(first))
        profit = count[start] * (length - 1) - (prefix[start + length] - prefix[start]) - charges[first[0] : first[-1]]
        worth[low:high] += np.add.reduceat(np.maximum(profit, 0), first[:-1] - first[0])
        low = high
    return worth
