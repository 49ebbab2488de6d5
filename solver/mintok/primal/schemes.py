"""The three rounding schemes of Tempus et al., Tokenisation via Convex Relaxations."""

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.lp.point import Point
from mintok.problem.index import length_of

NEAR_ONE = 0.999
# A book's plain LP has hundreds of colours at one half. An engine's noise in the later digits must not rank them.
TIE_DECIMALS = 3


def largest(point: Point) -> Ints:
    """The K colours with the largest t."""
    return _best(point, point.choice.round(TIE_DECIMALS))


def largest_by_length(point: Point) -> Ints:
    """The K colours with the largest t over length, which favours short tokens."""
    return _best(point, point.choice.round(TIE_DECIMALS) / length_of(point.colours))


def integral(point: Point) -> Ints:
    """Only the colours whose t is near 1, so perhaps fewer than K."""
    return np.intersect1d(largest(point), point.colours[point.choice >= NEAR_ONE])


def _best(point: Point, score: Floats) -> Ints:
    """A tie goes to the colour that could save more."""
    budget = point.problem.budget
    if not 0 < budget < len(score):
        return point.colours[: min(budget, len(score))]
    score = np.where(np.isin(point.colours, point.index.required), np.inf, score)
    least = np.partition(score, -budget)[-budget]
    above, tied = point.colours[score > least], point.colours[score == least]
    return np.union1d(above, tied[np.argsort(-point.index.gains(tied), kind="stable")[: budget - len(above)]])
