"""The best vocabulary so far, and the heuristics that try to better it."""

from collections.abc import Callable

import numpy as np

from mintok.errors import InputError
from mintok.instance.paths import count_tokens, segment
from mintok.kernel import Ints
from mintok.lp.bound import Bound
from mintok.lp.model import Problem
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.rounding import Rounding, load_rounding
from mintok.rounding.local_search import LocalSearch
from mintok.search.options import Options, OwnRounding

# Local search's work, as a share of the LP's: a little in every round, and more saved up for ever longer runs.
ROUND_SHARE = 0.02
SAVED_SHARE = 0.15
GROWTH = 1.3
# Some runs flip only colours whose t is at least this far from 0 and 1.
NARROW_MARGIN = 0.05
# Where fewer colours than this are fractional, those with the smallest reduced gains make up the number.
LEAST_FREE = 150


class Incumbent:
    """Counts here leave out the special tokens."""

    def __init__(self, problem: Problem) -> None:
        self.graph, self.budget = problem.graph, problem.budget
        self.colours: Ints = np.empty(0, np.int64)
        self.tokens = self.graph.total_bytes

    def offer(self, colours: Ints) -> int:
        """Return the count under `colours`. Those that are used are kept, if they fit and are the best yet."""
        used = segment(self.graph, colours)
        tokens = count_tokens(self.graph, used)
        if tokens < self.tokens and len(colours := np.flatnonzero(np.bincount(used.colour))) <= self.budget:
            self.colours, self.tokens = colours, tokens
        return tokens

    def offer_trimmed(self, colours: Ints) -> None:
        """Offer a vocabulary that may be too large, less its least used tokens."""
        while len(colours) > self.budget:
            used = segment(self.graph, colours)
            colours, which = np.unique(used.colour, return_inverse=True)
            uses = np.bincount(which, self.graph.weight[used.start], len(colours))
            # Dropping a token changes the use of the others, so they go a tenth at a time.
            colours = np.sort(colours[np.argsort(-uses, kind="stable")[: max(self.budget, len(colours) * 9 // 10)]])
        self.offer(colours)


class Heuristics:
    def __init__(self, problem: Problem, incumbent: Incumbent, options: Options, stop: Callable[[], bool]) -> None:
        self.problem, self.incumbent, self.stop = problem, incumbent, stop
        self.rounding = _own(options.rounding) if callable(options.rounding) else load_rounding(options.rounding)
        self.local_search = options.local_search
        self.saved = self.long_run = 0.0
        self.failures = 0  # long runs since the last one that improved the incumbent

    def run(self, point: Point, bound: Bound, lp_work: int, random: np.random.Generator) -> int:
        """Round the point and search near it. Return the rounding's own count."""
        incumbent, rounded = self.incumbent, self.rounding(point)
        own_count = incumbent.offer(rounded)
        if not self.local_search or incumbent.tokens <= bound.tokens or self.stop():
            return own_count
        work = ROUND_SHARE * lp_work
        self.saved += SAVED_SHARE * lp_work / (1 + self.failures / 4)
        is_long = self.saved >= GROWTH * self.long_run
        if is_long:
            work, self.long_run, self.saved = work + self.saved, self.saved, 0.0
        elif len(point.fractional_colours) > 2 * LEAST_FREE:
            return own_count

        search = LocalSearch(self.problem, bound.proof.budget / bound.proof.scale, random, self.stop)
        best, tokens = incumbent.colours, incumbent.tokens
        free = _free_colours(
            point, bound, np.setxor1d(rounded, best), NEGLIGIBLE if random.random() < 0.6 else NARROW_MARGIN
        )
        found = search.improve(best if self.failures % 2 else rounded, free, int(0.95 * work))
        if incumbent.offer(found) < tokens:
            found, best = best, found
        if not self.stop() and incumbent.tokens > bound.tokens:
            incumbent.offer(search.combine(best, found, int(0.05 * work)))
        if is_long:
            self.failures = 0 if incumbent.tokens < tokens else self.failures + 1
        return own_count


def _free_colours(point: Point, bound: Bound, disputed: Ints, margin: float) -> Ints:
    """The colours that local search may flip, the likeliest first."""
    is_free = (point.choice > margin) & (point.choice < 1 - margin) | np.isin(point.colours, disputed)
    doubt = np.where(is_free, -1.0, np.abs(bound.reduced_gain[point.colours].astype(np.float64)))
    free = np.argsort(doubt, kind="stable")[: max(int(is_free.sum()), LEAST_FREE)]
    free = point.colours[free[np.argsort(-point.choice[free], kind="stable")]]
    return np.concatenate([free, np.setdiff1d(disputed, free)])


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
