"""Diving: move the LP's point to a whole one, and let the words adjust on the way.

Each step adds penalty * price * (2 t - 1) to a colour's gain, with t from the step before. That is the tangent of a
penalty on t (1 - t).
"""

import itertools
from collections.abc import Iterator

import numpy as np

from mintok.arrays import Ints
from mintok.lp.engine import Effort, Engine
from mintok.lp.model import Model, Solution
from mintok.lp.point import Point, is_fractional
from mintok.lp.sifting import sift
from mintok.parallel import Workers
from mintok.parameters import DiveParameters
from mintok.primal.roundings import largest

# The point hardly leaves its edges during a dive, so fewer need a column than in a round.
SIFTING_MARGIN = 0.1
STEPS_BETWEEN_SIFTING = 5
# A colour leaves the dive when its t falls this low.
MIN_CHOICE = 1e-3
# The dive ends when this share of the colours that were fractional still is.
MIN_FRACTIONAL_SHARE = 0.02


def dive(
    model: Model, solution: Solution, engine: Engine, parameters: DiveParameters, workers: Workers
) -> Iterator[Ints]:
    """Yield a vocabulary after each step."""
    problem, cuts, blocks, fixings = model.problem, model.cuts, model.blocks, model.fixings
    solution = solution._replace(tuning=None)
    price, penalty = solution.multipliers.budget, parameters.first_penalty
    at_first = fractional = is_fractional(solution.choice).sum()
    for step in itertools.count():
        if penalty >= parameters.last_penalty or fractional <= MIN_FRACTIONAL_SHARE * at_first:
            return
        if step % STEPS_BETWEEN_SIFTING == 0:
            kept = solution.columns.colours[solution.choice > MIN_CHOICE]
            model, solution = sift(problem, kept, cuts, blocks, fixings, solution, SIFTING_MARGIN, np.float32, workers)
        model.bonus[:] = penalty * price * (2 * solution.choice - 1)
        solution = engine.solve(model, solution, Effort(parameters.iterations), workers)
        workers.check()
        yield largest(Point(model, solution))
        penalty, fractional = penalty * parameters.slow_growth, is_fractional(solution.choice).sum()
