"""Diving: push the LP's point to a whole one, and let the words adjust on the way.

Each step adds push * price * (2 t - 1) to a colour's gain, with t from the step before. That is the tangent of a
penalty on t (1 - t). Where thousands of colours are fractional, this beats rounding them all at once by far.
"""

from collections.abc import Iterator

import numpy as np

from mintok.arrays import Ints
from mintok.lp.model import Fixings, Problem, Solution
from mintok.lp.pdhg.engine import FirstOrderEngine
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.lp.rows import Cuts
from mintok.lp.sifting import sift
from mintok.parallel import Workers
from mintok.primal.schemes import largest

FIRST_PUSH = 0.04
LAST_PUSH = 1.2
ITERATIONS = 30
MARGIN = 0.1
# A colour leaves the dive when its t falls this low.
LEAST_CHOICE = 1e-3
# The dive ends when this share of the colours that were fractional still is.
LEAST_LEFT = 0.02


def dive(
    problem: Problem, cuts: Cuts, fixings: Fixings, solution: Solution, growth: float, workers: Workers
) -> Iterator[Ints]:
    """Yield a vocabulary after each step. The push grows by the factor `growth` from one to the next."""
    engine, price, push = FirstOrderEngine(), solution.multipliers.budget, FIRST_PUSH
    at_first = fractional = _count_fractional(solution)
    while push < LAST_PUSH and fractional > LEAST_LEFT * at_first:
        colours = solution.columns.colours[solution.choice > LEAST_CHOICE]
        model, solution = sift(problem, colours, cuts, fixings, solution, MARGIN, np.float32, workers)
        model.bonus[:] = push * price * (2 * solution.choice - 1)
        solution = engine.solve(model, solution, ITERATIONS, workers)
        workers.check()
        yield largest(Point(model, solution))
        del model
        push, fractional = push * growth, _count_fractional(solution)


def _count_fractional(solution: Solution) -> int:
    return int(((solution.choice > NEGLIGIBLE) & (solution.choice < 1 - NEGLIGIBLE)).sum())
