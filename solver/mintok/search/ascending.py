"""When the search makes an ascent, and how long."""

import numpy as np

from mintok.lp.point import Point
from mintok.parameters import DiveParameters, Parameters
from mintok.primal.ascent import FAR, NEAR, Reach, ascend
from mintok.search.incumbent import Incumbent
from mintok.search.stages import PRICING
from mintok.search.visit import Visit

# The LP's point is a good start long before its bound is done: once that is within this share of the LP's value.
READY_LAG = 0.0015
# Each ascent is twice as long as the one before, up to this many times the first.
MOST_LENGTHENING = 8
ITERATIONS_PER_SWEEP = 4  # of the LP, in the same time
# Where the other heuristics leave a gap of this share, and so many colours are fractional, ascents reach far and are
# this much longer. In a stage's first rounds, the gap must be wider.
WIDE_GAP, WIDE_GAP_AT_FIRST = 0.005, 0.02
MIN_FRACTIONAL_IN_WIDE_GAP = 200
FAR_LENGTHENING = 4


class Ascending:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.dive_parameters = parameters.ascent, parameters.dive
        self.lengthening = 1
        self.pause = 0.0  # iterations of the LP until the next ascent

    def run_if_due(self, visit: Visit, incumbent: Incumbent, random: np.random.Generator) -> None:
        self.pause -= visit.iterations
        if self.pause <= 0 and (reach := self._reach(visit, incumbent)):
            sweeps = self.parameters.sweeps * self.lengthening * (FAR_LENGTHENING if reach is FAR else 1)
            for vocabulary in ascend(visit.point, sweeps, reach, random):
                incumbent.offer(vocabulary)
            self.lengthening = min(2 * self.lengthening, MOST_LENGTHENING)
            self.pause = self.parameters.pause * ITERATIONS_PER_SWEEP * self.parameters.sweeps * self.lengthening

    def _reach(self, visit: Visit, incumbent: Incumbent) -> Reach | None:
        node, point = visit.node, visit.point
        is_large = suits_ascents(point, self.dive_parameters)
        if node.stage == PRICING:
            return NEAR if is_large and not point.problem.is_fair and visit.lag <= READY_LAG * point.value else None
        if is_large and self.lengthening == 1:
            return NEAR
        wide_gap = WIDE_GAP if len(node.history) > 2 else WIDE_GAP_AT_FIRST
        is_wide = point.value * point.problem.divisor < (1 - wide_gap) * incumbent.tokens
        return (
            FAR if is_wide and point.is_fractional.sum() >= MIN_FRACTIONAL_IN_WIDE_GAP else NEAR if is_large else None
        )


def suits_ascents(point: Point, parameters: DiveParameters) -> bool:
    return bool(point.is_fractional.sum() >= parameters.min_fractional)
