"""When the search makes an ascent, and how long."""

import numpy as np

from mintok.lp.point import Point
from mintok.parameters import DiveParameters, Parameters
from mintok.primal.ascent import ascend
from mintok.search.incumbent import Incumbent
from mintok.search.stages import PRICING
from mintok.search.visit import Visit

# The LP's point is a good start long before its bound is done: once that is within this share of the LP's value.
READY_LAG = 0.0015
# Each ascent is twice as long as the one before, up to this many times the first.
MOST_LENGTHENING = 8
ITERATIONS_PER_SWEEP = 4  # of the LP, in the same time


class Ascending:
    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.dive_parameters = parameters.ascent, parameters.dive
        self.sweeps = self.parameters.sweeps
        self.pause = 0.0  # iterations of the LP until the next ascent

    def run_if_due(self, visit: Visit, incumbent: Incumbent, random: np.random.Generator) -> None:
        point = visit.point
        self.pause -= visit.iterations
        is_ready = visit.node.stage != PRICING or (not point.problem.is_fair and visit.lag <= READY_LAG * point.value)
        if self.pause <= 0 and is_ready and suits_ascents(point, self.dive_parameters):
            for vocabulary in ascend(point, self.sweeps, random):
                incumbent.offer(vocabulary)
            self.sweeps = min(2 * self.sweeps, MOST_LENGTHENING * self.parameters.sweeps)
            self.pause = self.parameters.pause * ITERATIONS_PER_SWEEP * self.sweeps


def suits_ascents(point: Point, parameters: DiveParameters) -> bool:
    return bool(point.is_fractional.sum() >= parameters.min_fractional)
