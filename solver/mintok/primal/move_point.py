"""Moving the LP's point to a vocabulary.

Once the LP's value has reached the incumbent's, the incumbent is one of its optima. The first-order point would still
crawl there, a little each round, and disturb the multipliers all the way.
"""

import numpy as np

from mintok.arrays import Ints
from mintok.lp.model import Model, Solution
from mintok.parallel import Workers
from mintok.problem.paths import segment


def move_to_vocabulary(model: Model, solution: Solution, vocabulary: Ints, workers: Workers) -> None:
    """Overwrite the solution's values. The multipliers stay, and so do the colours that stand in for blocks."""
    used = segment(model.problem.index, vocabulary, workers).edges().ids()
    solution.flow[:] = np.isin(model.edges.ids(), used)
    is_plain = ~model.blocks.owns(model.colours)
    solution.choice[is_plain] = np.isin(model.colours[is_plain], vocabulary)
    pairs = model.columns.pairs
    solution.values[model.columns.size - len(pairs) :] = model.problem.pairs.values(pairs, vocabulary)
