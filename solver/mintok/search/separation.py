"""Running the cut families of a search, a researcher's own among them."""

import numbers
from collections.abc import Sequence

import numpy as np

from mintok.arrays import members
from mintok.cuts import Separator, load_family
from mintok.errors import InputError
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.lp.rows import Cut, Cuts
from mintok.search.options import OwnSeparator
from mintok.search.stages import EXACT_TOLERANCE, Stage

MAX_COEFFICIENT = 2**20
# The built-in families see the words in order of count, each times a chance from here to 1, up to about this
# many fractional edges.
MAX_FRACTIONAL_EDGES = 300_000
LEAST_CHANCE = 0.2
# They rest while the LP's cuts have more terms than this, which keeps a long run within its memory.
FREE_TERMS = 4_000_000
TERMS_PER_EDGE = 0.5


class Separation:
    def __init__(self, families: Sequence[str | OwnSeparator]) -> None:
        self.families = families

    def run(self, point: Point, stage: Stage) -> Cuts:
        """The cuts of the families that the stage calls for, as far as the LP has room for them."""
        tolerance = min(stage.tolerance, EXACT_TOLERANCE) if point.solution.settled else stage.tolerance
        room = FREE_TERMS + int(TERMS_PER_EDGE * point.edges.size) - len(point.model.cuts.variable)
        families = [family for family in self.families if family not in stage.resting]
        focused = _focus(point) if any(isinstance(family, str) for family in families) else point
        found = []
        for family in families:
            point.workers.check()
            if callable(family):
                found.append(_own(family)(point, tolerance))
            elif room > 0:
                found.append(load_family(family)(focused, tolerance))
                room -= len(found[-1].variable)
        return Cuts.join(found)


def _focus(point: Point) -> Point:
    """In a large text, show only the most frequent words. The LP escapes a cut in a rare word at little cost."""
    objective, sample = point.objective, point.flow[:: 1 + point.edges.size // MAX_FRACTIONAL_EDGES]
    fractional = int(((sample > NEGLIGIBLE) & (sample < 1 - NEGLIGIBLE)).sum())
    shown = MAX_FRACTIONAL_EDGES * len(sample) // max(fractional, 1)
    if shown >= point.edges.size:
        return point
    random = np.random.default_rng([point.edges.size, point.model.cuts.size])
    order = np.argsort(-objective.counts * random.uniform(LEAST_CHANCE, 1, len(objective.counts)))
    first_edge = np.searchsorted(point.edges.start, objective.word_start.astype(np.int32))
    words = np.sort(order[: np.searchsorted(np.cumsum(np.diff(first_edge)[order]), shown) + 1])
    return Point(point.model, point.solution, point.workers, members(first_edge, words))


def _own(separator: OwnSeparator) -> Separator:
    def separate(point: Point, tolerance: float) -> Cuts:
        rows = list(separator(point))
        for row in rows:
            _check(row, point)
        # Whatever a row says of itself, the checker has no rule for it.
        cuts = Cuts.of(Cut(row.terms, row.rhs) for row in rows)
        return cuts.take(np.flatnonzero(point.solution.violation(cuts) > 1e-6))

    return separate


def _check(row: object, point: Point) -> None:
    if not isinstance(row, Cut):
        raise InputError(f"a separator must return mintok.Cut objects, not {type(row).__name__}")
    if not all(isinstance(variable, numbers.Integral) and point.has_variable(int(variable)) for variable in row.terms):
        raise InputError("a cut names a variable that does not exist")
    if not all(isinstance(n, numbers.Integral) and abs(n) <= MAX_COEFFICIENT for n in (*row.terms.values(), row.rhs)):
        raise InputError(f"a cut's coefficients and right-hand side must be integers of at most {MAX_COEFFICIENT:,}")
