"""When the search dives, and how slowly."""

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

# Where local search has left a gap of this share, as it does in very long words, this many fractional colours are
# enough for a dive.
WIDE_GAP = 0.005
MIN_FRACTIONAL_IN_WIDE_GAP = 200
# Each dive raises its penalty more gently than the one before.
GROWTHS = (1.4, 1.25, 1.15, 1.1)
# Once cuts have made the LP of a book tight, a dive that is slow enough to feel single tokens beats local search.
SLOW_DIVE_STAGE = 2
# Each slow dive that fails lengthens the pause after it, up to this factor.
MAX_PAUSE_FACTOR = 3


class Diving:
    def __init__(self, engine: Engine, parameters: DiveParameters, workers: Workers) -> None:
        self.engine, self.parameters, self.workers = engine, parameters, workers
        self.dives = 0
        self.failures = 0  # slow dives since the last one that improved the incumbent
        self.pause = 0.0  # iterations of the LP until the next dive

    def is_due(self, point: Point, node: Node, iterations: int, incumbent: Incumbent) -> bool:
        self.pause -= iterations
        is_wide = len(node.history) > 2 and node.value * point.problem.divisor < (1 - WIDE_GAP) * incumbent.tokens
        is_for_dive = MIN_FRACTIONAL_IN_WIDE_GAP <= point.is_fractional.sum() < self.parameters.min_fractional
        return self.pause <= 0 and (self._is_slow(point, node) or (is_wide and is_for_dive))

    def run(self, point: Point, node: Node, incumbent: Incumbent) -> Ints | None:
        """Return a slow dive's best vocabulary, which is worth crossing with the incumbent even if it is worse."""
        parameters, growth = self.parameters, GROWTHS[min(self.dives, len(GROWTHS) - 1)]
        tokens, is_slow = incumbent.tokens, self._is_slow(point, node)
        if is_slow:
            # The first penalty, summed over the fractional colours, is about the gap.
            gap = tokens - point.problem.divisor * node.value
            share = gap / (max(point.solution.multipliers.budget, 1) * point.is_fractional.sum())
            first_penalty = min(max(share, 0.001), parameters.first_penalty)
            parameters = replace(parameters, first_penalty=first_penalty, iterations=2 * parameters.iterations)
            growth = parameters.slow_growth
        self.dives, self.pause = self.dives + 1, 0.0
        best, fewest = None, math.inf
        for vocabulary in dive(point.model, point.solution, self.engine, parameters, growth, self.workers):
            if (count := incumbent.offer(vocabulary)) < fewest:
                best, fewest = vocabulary, count
            self.pause += parameters.pause * parameters.iterations * min(1 + self.failures, MAX_PAUSE_FACTOR)
        self.failures = self.failures + 1 if is_slow and incumbent.tokens == tokens else 0
        return best if is_slow else None

    def _is_slow(self, point: Point, node: Node) -> bool:
        return node.stage >= SLOW_DIVE_STAGE and suits_slow_dives(point, self.parameters)


def suits_slow_dives(point: Point, parameters: DiveParameters) -> bool:
    return point.model.load <= parameters.slow_max_load and point.is_fractional.sum() >= parameters.slow_min_fractional
