"""Improving a rounded vocabulary among the colours that the LP leaves in doubt."""

from collections.abc import Callable

import numpy as np

from mintok.instance.graph import Graph
from mintok.instance.paths import segment
from mintok.kernel import Ints
from mintok.rounding import anneal
from mintok.rounding.pieces import split_into_pieces

# The temperature falls between these shares of the price of a token.
HOT = 0.06
COLD = 0.004
STAGES = 12
WORK_BETWEEN_CHECKS = 50_000_000
POWER = 0.5


def improve(
    graph: Graph,
    vocabulary: Ints,
    free: Ints,
    budget: int,
    price: float,
    work: int,
    seed: int,
    stop: Callable[[], bool],
) -> Ints:
    """Anneal from `vocabulary`, flipping only the `free` colours, for about `work` visits to an edge."""
    if not len(free):
        return vocabulary
    kept = np.setdiff1d(vocabulary, free)
    pieces = split_into_pieces(graph, kept, free, segment(graph, vocabulary))
    state = anneal.start_state(pieces, np.isin(free, vocabulary), seed)
    # A colour in many pieces is slow to flip, so it starts fewer moves.
    proposal = np.cumsum((np.diff(pieces.first_use) + 4.0) ** -POWER)
    stages = max(STAGES, work // WORK_BETWEEN_CHECKS)
    for temperature in np.geomspace(HOT, COLD, stages) * max(price, 10.0):
        if stop():
            break
        schedule = anneal.Schedule(budget - len(kept), float(price), float(temperature), work // stages)
        price = anneal.anneal(pieces, state, schedule, proposal)
    return np.union1d(kept, free[state.best[:-1]])
