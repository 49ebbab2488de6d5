"""The three rounding schemes of Tempus et al., Tokenisation via Convex Relaxations."""

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.lp.point import Point

NEAR_ONE = 0.999
# A book's plain LP has hundreds of colours at one half. An engine's noise in the later digits must not rank them.
TIE_DECIMALS = 3


def largest(point: Point) -> Ints:
    """The K colours with the largest t."""
    return _best(point, point.choice.round(TIE_DECIMALS))


def largest_by_length(point: Point) -> Ints:
    """The K colours with the largest t over length, which favours short tokens."""
    return _best(point, point.choice.round(TIE_DECIMALS) / point.graph.colour_length[point.colours])


def integral(point: Point) -> Ints:
    """Only the colours whose t is near 1, so perhaps fewer than K."""
    return np.intersect1d(largest(point), point.colours[point.choice >= NEAR_ONE])


def _best(point: Point, score: Floats) -> Ints:
    """Colours are numbered by falling gain, so a tie goes to the one that could save more."""
    return np.sort(point.colours[np.argsort(-score, kind="stable")[: point.problem.budget]])
