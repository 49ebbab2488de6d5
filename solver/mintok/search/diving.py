"""When the search dives, and from what penalty."""

import math
from dataclasses import replace

from mintok.arrays import Ints
from mintok.lp.engine import Engine
from mintok.lp.point import Point
from mintok.parallel import Workers
from mintok.parameters import DiveParameters
from mintok.primal.dive import dive
from mintok.search.incumbent import Incumbent
from mintok.search.tree import Node

# Once cuts have made the LP of a book tight, a dive that is slow enough to feel single tokens beats local search.
DIVE_STAGE = 2
# Each dive that fails lengthens the pause after it, up to this factor.
MAX_PAUSE_FACTOR = 3


class Diving:
    def __init__(self, engine: Engine, parameters: DiveParameters, workers: Workers) -> None:
        self.engine, self.parameters, self.workers = engine, parameters, workers
        self.failures = 0  # dives since the last one that improved the incumbent
        self.pause = 0.0  # iterations of the LP until the next dive

    def is_due(self, point: Point, node: Node, iterations: int) -> bool:
        self.pause -= iterations
        return self.pause <= 0 and node.stage >= DIVE_STAGE and suits_dives(point, self.parameters)

    def run(self, point: Point, node: Node, incumbent: Incumbent) -> Ints | None:
        """Return the dive's best vocabulary, which is worth crossing with the incumbent even if it is worse."""
        # The first penalty, summed over the fractional colours, is about the gap.
        tokens, price = incumbent.tokens, max(point.solution.multipliers.budget, 1)
        share = (tokens - point.problem.divisor * node.value) / (price * point.is_fractional.sum())
        parameters = replace(self.parameters, first_penalty=min(max(share, 0.001), self.parameters.first_penalty))
        best, fewest, self.pause = None, math.inf, 0.0
        for vocabulary in dive(point.model, point.solution, self.engine, parameters, self.workers):
            if (count := incumbent.offer(vocabulary)) < fewest:
                best, fewest = vocabulary, count
            self.pause += parameters.pause * parameters.iterations * min(1 + self.failures, MAX_PAUSE_FACTOR)
        self.failures = self.failures + 1 if incumbent.tokens == tokens else 0
        return best


def suits_dives(point: Point, parameters: DiveParameters) -> bool:
    return point.model.load <= parameters.slow_max_load and point.is_fractional.sum() >= parameters.slow_min_fractional
