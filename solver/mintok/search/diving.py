"""When the search dives, and how slowly."""

from mintok.lp.pdhg.engine import FirstOrderEngine
from mintok.lp.point import Point
from mintok.parallel import Workers
from mintok.primal.dive import dive
from mintok.search.incumbent import Incumbent
from mintok.search.parameters import Parameters
from mintok.search.tree import Node

# Where local search has left a gap of this share, as it does in very long words, this many fractional colours are
# enough for a dive.
WIDE_GAP = 0.005
MIN_FRACTIONAL_IN_WIDE_GAP = 200
# Each dive raises its penalty more gently than the one before.
GROWTHS = (1.4, 1.25, 1.15, 1.1)


class Diving:
    def __init__(self, incumbent: Incumbent, parameters: Parameters, workers: Workers) -> None:
        self.incumbent, self.parameters, self.workers = incumbent, parameters, workers
        self.dives = 0
        self.pause = 0.0  # iterations of the LP until the next dive

    def is_due(self, point: Point, root: Node, iterations: int) -> bool:
        self.pause -= iterations
        least = self.parameters.dive.min_fractional
        if len(root.history) > 2 and root.value * point.problem.divisor < (1 - WIDE_GAP) * self.incumbent.tokens:
            least = min(least, MIN_FRACTIONAL_IN_WIDE_GAP)
        return self.pause <= 0 and point.is_fractional.sum() >= least

    def run(self, point: Point) -> None:
        parameters, growth = self.parameters.dive, GROWTHS[min(self.dives, len(GROWTHS) - 1)]
        self.dives, self.pause = self.dives + 1, 0.0
        engine = FirstOrderEngine(self.parameters.engine)
        for vocabulary in dive(point.model, point.solution, engine, parameters, growth, self.workers):
            self.incumbent.offer(vocabulary)
            self.pause += parameters.pause * parameters.iterations
