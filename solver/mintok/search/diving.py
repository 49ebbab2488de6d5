"""When the search dives, and how slowly."""

from mintok.lp.point import Point
from mintok.parallel import Workers
from mintok.primal.dive import ITERATIONS, dive
from mintok.search.incumbent import Incumbent
from mintok.search.tree import Node

# With fewer fractional colours than the first figure, local search finds better vocabularies, and sooner. Down to the
# second, a dive still follows where local search has left a gap of this share, as it does in very long words.
LEAST_FRACTIONAL = 4000
LEAST_FRACTIONAL_IN_WIDE_GAP = 200
WIDE_GAP = 0.005
# After a dive, the LP gets this many times its iterations before the next.
REST = 3.0
# Each dive raises its push more gently than the one before.
GROWTHS = (1.4, 1.25, 1.15, 1.1)


class Diving:
    def __init__(self, incumbent: Incumbent, workers: Workers) -> None:
        self.incumbent, self.workers = incumbent, workers
        self.dives = 0
        self.owed = 0.0  # iterations of the LP until the next dive

    def is_due(self, point: Point, root: Node, iterations: int) -> bool:
        self.owed -= iterations
        is_wide = len(root.history) > 2 and root.value < (1 - WIDE_GAP) * self.incumbent.tokens
        least = min(LEAST_FRACTIONAL, LEAST_FRACTIONAL_IN_WIDE_GAP) if is_wide else LEAST_FRACTIONAL
        return self.owed <= 0 and point.is_fractional.sum() >= least

    def run(self, point: Point) -> None:
        model, growth = point.model, GROWTHS[min(self.dives, len(GROWTHS) - 1)]
        self.dives, self.owed = self.dives + 1, 0.0
        for vocabulary in dive(model.problem, model.cuts, model.fixings, point.solution, growth, self.workers):
            self.incumbent.offer(vocabulary)
            self.owed += REST * ITERATIONS
