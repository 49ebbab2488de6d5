"""The HiGHS engine: dual simplex from the last basis on small models, and the HiPO interior point on large ones."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mintok.arrays import Ints
from mintok.errors import SolverError
from mintok.lp.engine import Effort
from mintok.lp.highs.dual_descent import Dual, descend
from mintok.lp.highs.library import AT_LOWER, BASIC, Basis, Outcome, Settings, solve_program
from mintok.lp.matrix import Layout, Program, write_out
from mintok.lp.model import Model, Multipliers, Problem, Solution
from mintok.lp.sifting import ALL_EDGES
from mintok.parallel import Workers

# Past this many rows, a round's new cuts and colours cost the simplex method more than a cold start costs HiPO.
SIMPLEX_MAX_ROWS = 6000
# Devex pricing needs no weights worked out for the basis that it is given.
SIMPLEX: Settings = {"solver": "simplex", "simplex_dual_edge_weight_strategy": 1}
# A colour's column is dense, which rules out the normal equations. METIS takes seconds that it does not win back.
HIPO: Settings = {
    "solver": "hipo",
    "hipo_system": "augmented",
    "hipo_ordering": "amd",
    "ipm_optimality_tolerance": 1e-7,
    "run_crossover": "off",
}
IPX: Settings = {"solver": "ipx"}
# HiGHS's tolerances are absolute, so costs are scaled down to this.
MAX_COST = 2.0**24
# A large model holds a colour at 1 while its reduced gain is this share of the price. One that falls to a tie is freed.
HOLD_SHARE = 0.1
TIE_SHARE = 0.01
# Descent has hidden a colour if those outside the model explain less than this share of the duality gap.
HIDDEN_SHARE = 0.1
# The two objectives agree within this many tokens, plus this share.
SETTLED_GAP = 0.01
SETTLED_SHARE = 2e-7


class _KeyedBasis(NamedTuple):
    """A basis under names that outlast a model."""

    column_keys: Ints
    row_keys: Ints
    basis: Basis

    def carried_to(self, column_keys: Ints, row_keys: Ints) -> Basis:
        return Basis(
            _look_up(self.column_keys, self.basis.columns, column_keys, AT_LOWER),
            _look_up(self.row_keys, self.basis.rows, row_keys, BASIC),
        )


class HighsEngine:
    def __init__(self) -> None:
        self._last: _KeyedBasis | None = None
        # Colours that were once held wrongly. They never are again, so the holding cannot go round in circles.
        self._misjudged: Ints = np.empty(0, np.int64)
        self._on_plateau = False

    def sifting(self, problem: Problem, gap: float) -> tuple[float, type]:
        return ALL_EDGES, np.float64

    def solve(self, model: Model, start: Solution, effort: Effort, workers: Workers) -> Solution:
        start, held, stop = _unsettled(start, model), np.empty(0, np.int64), workers.stop
        if 2 * len(model.gain) + model.cuts.size > SIMPLEX_MAX_ROWS:
            dual = descend(model, start, stop)
            # A round may add nothing that matters, and a large LP is too dear to solve again for that.
            if (unchanged := _completed(start, dual)).settled and _is_feasible(model, start):
                return unchanged
            held = self._sure_colours(model, start, dual)
        lower = model.lower.copy()
        lower[held] = 1.0
        program, layout = write_out(model._replace(lower=lower))
        scale = 2.0 ** math.ceil(math.log2(-program.cost.min(initial=-MAX_COST) / MAX_COST))
        outcome = self._optimise(program._replace(cost=program.cost / scale), _keys(model, layout), stop)
        if outcome is None:
            return start
        multipliers = _multipliers(model, program, layout, outcome, scale)
        values = np.clip(outcome.values, program.lower, 1)
        solution = _unsettled(start._replace(values=values, multipliers=multipliers), model)
        dual = descend(model, solution, stop)
        solution = _completed(solution, dual)
        if not solution.settled:
            wrong = held[dual.reduced_gain[held] <= TIE_SHARE * multipliers.budget]
            self._misjudged = np.union1d(self._misjudged, model.colours[wrong])
            # Descent can hide a missing colour's gain in the words. HiGHS's own multipliers then name that colour.
            if not len(held) and dual.outside < HIDDEN_SHARE * (dual.saving - solution.saving):
                solution = solution._replace(multipliers=multipliers)
        self._on_plateau = dual.saving - solution.saving < 1 and _agree(solution.saving, start.saving)
        return solution

    def _sure_colours(self, model: Model, start: Solution, dual: Dual) -> Ints:
        """Indices of the colours to hold at 1. They are few, but they own many edges, whose link rows then go.

        Holding hopeless colours at 0 does not pay: they own few edges, and each mistake costs a round.
        """
        sure = (dual.reduced_gain > HOLD_SHARE * start.multipliers.budget) & (start.choice > 0.999)
        sure &= ~np.isin(model.colours, np.concatenate([self._misjudged, model.fixings.chosen]))
        return np.flatnonzero(sure & (sure.sum() + len(model.fixings.chosen) < model.problem.budget))

    def _optimise(self, program: Program, keys: tuple[Ints, Ints], stop: Callable[[], bool]) -> Outcome | None:
        """An optimal outcome, or None after `stop()`."""
        if not len(program.cost):
            return Outcome("Optimal", duals=np.zeros(len(program.row_upper)))
        failures = []
        for settings, basis in self._attempts(program, keys):
            outcome = solve_program(program, settings, basis, stop)
            if outcome.optimal and len(outcome.values) and len(outcome.duals):
                self._last = _KeyedBasis(*keys, outcome.basis) if outcome.basis else None
                return outcome
            if stop():
                return None
            if outcome.status == "Infeasible" and settings is SIMPLEX:
                raise SolverError("the LP is infeasible, so one of its cuts is not valid")
            failures.append(f"{settings['solver']}: {outcome.status}")
        raise SolverError(f'HiGHS could not solve an LP ({"; ".join(failures)}); try `lp="first-order"`')

    def _attempts(self, program: Program, keys: tuple[Ints, Ints]) -> Iterator[tuple[Settings, Basis | None]]:
        if len(program.row_upper) > SIMPLEX_MAX_ROWS:
            # An interior point mixes all the optimal solutions. That suits separation, until the LP's value stops
            # moving: then a vertex is the quicker way to a whole one.
            yield {**HIPO, "run_crossover": "on" if self._on_plateau else "off"}, None
            yield from ((IPX, None), (SIMPLEX, None))
            return
        if self._last:
            yield SIMPLEX, self._last.carried_to(*keys)
        yield from ((SIMPLEX, None), (IPX, None))


def _agree(saving: float, other: float) -> bool:
    return abs(saving - other) <= SETTLED_GAP + SETTLED_SHARE * saving


def _completed(solution: Solution, dual: Dual) -> Solution:
    """While the two objectives differ, some colour that was held or left out may still improve the LP."""
    return solution._replace(link=dual.link, multipliers=dual.multipliers, settled=_agree(solution.saving, dual.saving))


def _is_feasible(model: Model, solution: Solution) -> bool:
    program, _ = write_out(model)
    return bool((program.slack(solution.values) >= -1e-5).all())


def _keys(model: Model, layout: Layout) -> tuple[Ints, Ints]:
    """Names for the columns and the rows. A clash of two merely spoils the warm start."""
    rows = [2 * model.edges.ids(layout.linked), 2 * layout.covered + 1, [-1], model.cuts.fingerprints().view(np.int64)]
    return model.columns.variables(), np.concatenate(rows)


def _look_up(keys: Ints, values: Ints, wanted: Ints, default: int) -> Ints:
    order = np.argsort(keys)
    nearest = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[nearest] == wanted, values[nearest], default)


def _unsettled(solution: Solution, model: Model) -> Solution:
    return solution._replace(saving=model.saving(solution), settled=False)


def _multipliers(model: Model, program: Program, layout: Layout, outcome: Outcome, scale: float) -> Multipliers:
    duals = np.maximum(-outcome.duals, 0.0)
    # An interior point leaves a trace of a multiplier on every row, which would keep idle cuts in the LP for ever.
    duals[duals < np.clip(program.slack(outcome.values), 1e-9, 1e-3)] = 0.0
    duals *= scale
    cover = np.zeros(model.problem.objective.positions)
    cover[layout.covered] = duals[len(layout.linked) : layout.budget_row]
    return Multipliers(cover, duals[layout.budget_row + 1 :], float(duals[layout.budget_row]))
