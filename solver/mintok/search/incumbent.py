"""The best vocabulary so far, and the heuristics that try to better it."""

from collections.abc import Callable

import numpy as np

from mintok.errors import InputError
from mintok.instance.graph import Graph
from mintok.instance.paths import count_tokens, segment
from mintok.kernel import Ints
from mintok.lp.bound import Bound
from mintok.lp.model import Problem
from mintok.lp.point import Point
from mintok.rounding import Rounding, load_rounding
from mintok.rounding.local_search import improve
from mintok.search.options import Options, OwnRounding

# Local search may flip a colour whose reduced gain is within this share of the price.
DOUBT = 0.1
# Its work, as a share of the LP's: a little in every round, and more saved up for runs that grow ever longer.
ROUND_SHARE = 0.01
SAVED_SHARE = 0.03
GROWTH = 1.4


class Incumbent:
    """Counts here leave out the special tokens."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.colours: Ints = np.empty(0, np.int64)
        self.tokens = graph.total_bytes

    def offer(self, colours: Ints) -> int:
        """Return the count under `colours`, and keep those of them that are used if it is the best yet."""
        used = segment(self.graph, colours)
        tokens = count_tokens(self.graph, used)
        if tokens < self.tokens:
            self.colours, self.tokens = np.unique(used.colour), tokens
        return tokens

    def offer_trimmed(self, colours: Ints, budget: int) -> None:
        """Offer a vocabulary that may be too large, less its least used tokens."""
        while len(colours) > budget:
            used = segment(self.graph, colours)
            colours, which = np.unique(used.colour, return_inverse=True)
            uses = np.bincount(which, self.graph.weight[used.start], len(colours))
            # Dropping a token changes the use of the others, so they go a tenth at a time.
            colours = np.sort(colours[np.argsort(-uses, kind="stable")[: max(budget, len(colours) * 9 // 10)]])
        self.offer(colours)


class Heuristics:
    def __init__(self, problem: Problem, incumbent: Incumbent, options: Options, stop: Callable[[], bool]) -> None:
        self.problem, self.incumbent, self.stop = problem, incumbent, stop
        self.rounding = _own(options.rounding) if callable(options.rounding) else load_rounding(options.rounding)
        self.local_search = options.local_search
        self.saved = self.long_run = 0.0

    def run(self, point: Point, bound: Bound, lp_work: int, random: np.random.Generator) -> int:
        """Round the point and search near it. Return the rounding's own count."""
        rounded = self.rounding(point)
        own_count = self.incumbent.offer(rounded)
        if not self.local_search or self.incumbent.tokens <= bound.tokens or self.stop():
            return own_count
        work = ROUND_SHARE * lp_work
        self.saved += SAVED_SHARE * lp_work
        if self.saved >= GROWTH * self.long_run:
            work, self.long_run, self.saved = work + self.saved, self.saved, 0.0

        def search(vocabulary: Ints, free: Ints, share: float) -> Ints:
            graph, budget, seed = self.problem.graph, self.problem.budget, int(random.integers(1 << 62))
            price = bound.proof.budget / bound.proof.scale
            return improve(graph, vocabulary, free, budget, price, int(share * work), seed, self.stop)

        doubtful = np.abs(bound.reduced_gain[point.colours]) <= DOUBT * bound.proof.budget
        free = np.union1d(point.fractional_colours, point.colours[doubtful.astype(bool)])
        found = search(rounded, np.union1d(free, np.setxor1d(rounded, self.incumbent.colours)), 0.9)
        best = self.incumbent.colours
        self.incumbent.offer(found)
        # Two good vocabularies differ in many separate places, and each is the better in some of them.
        if not self.stop():
            self.incumbent.offer(search(self.incumbent.colours, np.setxor1d(found, best), 0.1))
        return own_count


def _own(rounding: OwnRounding) -> Rounding:
    def colours_of(point: Point) -> Ints:
        tokens = list(rounding(point))
        if not all(isinstance(token, bytes) for token in tokens):
            raise InputError("a rounding heuristic must return tokens as bytes")
        colours = point.graph.colours_of(tokens)
        if len(colours) > point.problem.budget:
            raise InputError(f"the rounding gave {len(colours)} tokens, and there is room for {point.problem.budget}")
        return colours

    return colours_of
