"""Strong branching: the colour to branch on, found by solving both children of a few colours a short way."""

import math
from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Ints, owners
from mintok.lp.engine import Aim, Effort, Engine
from mintok.lp.model import Fixings
from mintok.lp.point import Point
from mintok.lp.variables import FIRST_PAIR
from mintok.parallel import Workers

# A probe's gain counts as at least this many tokens, so that the other child's gain still tells colours apart.
MIN_GAIN = 0.005
# A probe fixes a colour by a reward or a charge of this many times the price of a token and the text's largest count.
FIXING_BONUS = 1000.0


class Probe(NamedTuple):
    colour: int
    gain: float  # in tokens: the geometric mean of what the LP's value rose in the two children


def candidates(point: Point, fixings: Fixings, count: int) -> Ints:
    """The likeliest fractional colours, as indices into the point's.

    A colour that only fills the budget is fractional too, but no cut's multiplier and few edges hang on it.
    """
    balance = np.minimum(point.choice, 1 - point.choice)
    is_free = point.is_fractional & ~np.isin(point.colours, np.concatenate(fixings))
    is_free &= ~point.model.blocks.owns(point.colours)
    undecided = np.minimum(point.flow, 1 - point.flow).clip(0) * (point.solution.link > 0)
    by_edges = np.argsort(-balance * np.bincount(point.edges.colour, undecided, len(balance)), kind="stable")
    held = balance * _pair_multipliers(point)
    by_cuts = np.argsort(-held, kind="stable")[: min(np.count_nonzero(held), count - count // 3)]
    ranked = np.concatenate([by_cuts, by_edges[~np.isin(by_edges, by_cuts)]])
    return ranked[is_free[ranked]][:count]


def _pair_multipliers(point: Point) -> Float64s:
    """By colour: the cuts' multipliers on its pair variables with other fractional colours."""
    variables, members, _ = point.fractional_pairs
    cuts = point.model.cuts
    terms = np.flatnonzero(cuts.variable >= FIRST_PAIR)
    terms = terms[np.isin(cuts.variable[terms], variables)]
    amount = point.solution.multipliers.cuts[owners(cuts.start)[terms]] * np.abs(cuts.coefficient[terms])
    pair = np.searchsorted(variables, cuts.variable[terms])
    return np.bincount(members[pair].ravel(), amount.repeat(2), len(point.colours)).astype(np.float64)


def best_probe(point: Point, places: Ints, engine: Engine, iterations: int, gap: float) -> Probe:
    """Of the colours at these places of the point's. A child that gains more than the node's `gap` is merely closed."""
    model, solution, problem = point.model, point.solution, point.problem
    fixing = FIXING_BONUS * (solution.multipliers.budget + float(problem.objective.counts.max()))

    def gain(child: tuple[int, int]) -> float:
        place, value = child
        multipliers = solution.multipliers._replace(cover=solution.multipliers.cover.copy())
        start = solution._replace(values=solution.values.copy(), link=solution.link.copy(), multipliers=multipliers)
        bonus = model.bonus.copy()
        bonus[place], start.choice[place] = (fixing if value else -fixing), value
        workers = Workers(1, point.workers.stop)
        saving = engine.solve(model._replace(bonus=bonus), start, Effort(iterations, Aim.VALUE), workers).saving
        return max(min(problem.tokens_after(saving) - problem.tokens_after(solution.saving), gap), MIN_GAIN)

    gains = np.reshape(point.workers.map(gain, [(place, value) for place in places for value in (1, 0)]), (-1, 2))
    best = int(np.argmax(gains.prod(axis=1)))
    return Probe(int(point.colours[places[best]]), math.sqrt(gains[best].prod()))


def any_free_colour(point: Point, fixings: Fixings) -> int:
    """For a node that only rounding errors keep open. Every branch fixes a colour, so the search still ends."""
    fixed = np.concatenate(fixings)
    doubtful = point.colours[np.argsort(np.abs(point.choice - 0.5), kind="stable")]
    free = doubtful[np.isin(doubtful, point.colours[point.choice > 1e-9]) & ~np.isin(doubtful, fixed)]
    if not len(free):
        free = np.setdiff1d(point.problem.best_colours(len(fixed) + 1, point.workers), fixed)
    return int(free[0])
