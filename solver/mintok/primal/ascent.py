"""The ascent: from the LP's point to a vocabulary, by way of vocabularies that hold each colour with the chance t.

Unlike the LP, their mean saving gains nothing from a fractional t, so climbing its gradient leads to a whole point:

    t <- clip(t + step * (marginal saving / price - toll - temperature * (2 t - 1)) + momentum * the last move)

The *toll* keeps the sum of t at the budget. The temperature holds the colours back from deciding, and falls to 0.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Float64s, Ints
from mintok.lp.point import Point
from mintok.primal.marginals import draw, marginals
from mintok.problem.matches import match


class Reach(NamedTuple):
    least_choice: float  # a colour with a smaller t in the LP takes no part
    first_temperature: float
    # Every few sweeps, the colours with t = 0 whose marginal is below this share of what would raise it leave.
    leaving_share: float


# Where the LP is far from tight, as in unsplit text, the best vocabularies lie far from its point.
NEAR, FAR = Reach(0.005, 0.5, 0.9), Reach(0.0, 1.0, 0.5)
COOLING_SHARE = 0.85  # of the sweeps
FIRST_STEP, LAST_STEP = 5.0, 2.0  # over the cube root of the sweeps, so that more of them even out more noise
MOMENTUM = 0.5
MOST_MARGINAL = 3.0  # in prices: a colour that is worth far more moves no faster
# Rivals that move at once overshoot, and their marginals swing. So a step is divided by 1 + this * the recent swing.
DAMPING = 3.0
SWING_MEMORY = 0.7
SWEEPS_BETWEEN_LEAVING = 3
LAST_SWEEPS = 2  # each of which yields its vocabulary


def ascend(point: Point, sweeps: int, reach: Reach, random: np.random.Generator) -> Iterator[Ints]:
    """Yield the vocabularies of the last few sweeps."""
    model, workers, budget = point.model, point.workers, point.problem.budget
    objective, price = model.blocks.index.objective, max(point.solution.multipliers.budget, 1.0)
    is_chosen = np.isin(point.colours, model.fixings.chosen)
    kept = np.flatnonzero((point.choice >= reach.least_choice) | is_chosen)
    colours, reward, choice = point.colours[kept], model.reward[kept], np.maximum(point.choice, is_chosen)[kept]
    is_free = ~is_chosen[kept] & (model.blocks.owns(colours) | ~_is_periodic(point.index.tokens(colours)))
    move, swing, worth = np.zeros((3, len(colours)))
    matches, steps = match(point.index, colours, workers), np.geomspace(FIRST_STEP, LAST_STEP, sweeps) / np.cbrt(sweeps)
    for sweep, progress in enumerate(np.linspace(0, 1, sweeps)):
        last_worth, saved = worth, marginals(objective, matches, draw(choice, random), workers)
        worth = np.minimum((saved + reward) / price, MOST_MARGINAL)
        swing = SWING_MEMORY * swing + (1 - SWING_MEMORY) * (worth - last_worth) ** 2 * (sweep > 0)
        step = is_free * steps[sweep] / (1 + DAMPING * np.sqrt(swing))
        temperature = reach.first_temperature * max(1 - progress / COOLING_SHARE, 0)
        aim = choice + step * (worth - temperature * (2 * choice - 1)) + MOMENTUM * move
        toll = _toll(aim, step, budget)
        move = np.clip(aim - step * toll, 0, 1) - choice
        choice = choice + move
        if sweep >= sweeps - LAST_SWEEPS:
            # A colour's t is that of the sweep before, as far as its marginal knows. That breaks ties.
            yield np.sort(colours[np.lexsort((-worth, -choice, ~np.isin(colours, model.fixings.chosen)))[:budget]])
        elif sweep % SWEEPS_BETWEEN_LEAVING == SWEEPS_BETWEEN_LEAVING - 1:
            stays = (choice > 0) | (worth > reach.leaving_share * (toll - temperature))
            colours, reward, choice, is_free, move, swing, worth = (
                column[stays] for column in (colours, reward, choice, is_free, move, swing, worth)
            )
            matches = match(point.index, colours, workers)


def _is_periodic(tokens: list[bytes]) -> Flags:
    """In a run of spaces, another edge of the same colour can stand in for any one. Such colours keep the LP's t."""
    return np.array([token.find(token[: (len(token) + 1) // 2], 1) > 0 for token in tokens], bool)


def _toll(aim: Float64s, step: Float64s, budget: int) -> float:
    low, high = 0.0, 2 * MOST_MARGINAL
    while high - low > 1e-4:
        middle = (low + high) / 2
        low, high = (middle, high) if np.clip(aim - step * middle, 0, 1).sum() > budget else (low, middle)
    return high
