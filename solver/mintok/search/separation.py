"""Running the cut families of a search, a researcher's own among them."""

import numbers
from collections.abc import Sequence

import numpy as np

from mintok.cuts import Separator, load_family
from mintok.errors import InputError
from mintok.lp.point import Point
from mintok.lp.rows import Cut, Cuts
from mintok.parallel import Stopped
from mintok.search.options import OwnSeparator
from mintok.search.stages import EXACT_TOLERANCE, Stage

MAX_COEFFICIENT = 2**20


class Separation:
    def __init__(self, families: Sequence[str | OwnSeparator]) -> None:
        self.families = families

    def run(self, point: Point, stage: Stage) -> Cuts:
        """The cuts of the families that the stage calls for; none if the search must stop."""
        tolerance = min(stage.tolerance, EXACT_TOLERANCE) if point.solution.settled else stage.tolerance
        found = []
        try:
            for family in self.families:
                point.workers.check()
                if family not in stage.resting:
                    found.append((_own(family) if callable(family) else load_family(family))(point, tolerance))
        except Stopped:
            return Cuts.of(())
        return Cuts.join(found)


def _own(separator: OwnSeparator) -> Separator:
    def separate(point: Point, tolerance: float) -> Cuts:
        rows = list(separator(point))
        for row in rows:
            _check(row, len(point.variables))
        # Whatever a row says of itself, the checker has no rule for it.
        cuts = Cuts.of(Cut(row.terms, row.rhs) for row in rows)
        return cuts.take(np.flatnonzero(cuts.violation(point.solution.dense(point.variables)) > 1e-6))

    return separate


def _check(row: object, variables: int) -> None:
    if not isinstance(row, Cut):
        raise InputError(f"a separator must return mintok.Cut objects, not {type(row).__name__}")
    if not all(isinstance(variable, numbers.Integral) and 0 <= variable < variables for variable in row.terms):
        raise InputError("a cut names a variable that does not exist")
    if not all(isinstance(n, numbers.Integral) and abs(n) <= MAX_COEFFICIENT for n in (*row.terms.values(), row.rhs)):
        raise InputError(f"a cut's coefficients and right-hand side must be integers of at most {MAX_COEFFICIENT:,}")
