"""The HiGHS engine: dual simplex from the last basis on small models, and the HiPO interior point on large ones."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from mintok.errors import SolverError
from mintok.kernel import Flags, Ints
from mintok.lp.highs_library import AT_LOWER, BASIC, Basis, Outcome, Settings, solve_program
from mintok.lp.matrix import Layout, Program, write_out
from mintok.lp.model import Fixings, Model, Multipliers, Solution, build_model
from mintok.lp.point import Point
from mintok.lp.spreading import spread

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
# A large model holds a colour at 1 or 0 while its worth is above or below the price by these shares of it.
HOLD_IN_SHARE = 0.1
HOLD_OUT_SHARE = 0.05
TIE_SHARE = 0.01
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

    def solve(self, model: Model, start: Solution, effort: int, stop: Callable[[], bool]) -> Solution:
        start = _restricted(start, model)
        core, held_in, held_out = self._core(model, start, stop)
        program, layout = write_out(core)
        scale = 2.0 ** math.ceil(math.log2(core.gain.max(initial=MAX_COST) / MAX_COST))
        outcome = self._optimise(program._replace(cost=program.cost / scale), _keys(core, layout), stop)
        if outcome is None:
            return start
        values = np.clip(outcome.values, core.lower, 1.0)
        multipliers = _multipliers(core, program, layout, outcome, scale)
        solution = _restricted(start._replace(columns=core.columns, values=values, multipliers=multipliers), model)
        dual = spread(model, solution, stop)
        # While the two objectives differ, some colour that was held or left out may still improve the LP.
        settled = dual.saving - solution.saving <= SETTLED_GAP + SETTLED_SHARE * solution.saving
        if not settled:
            tie = TIE_SHARE * dual.multipliers.budget
            wrong = held_in & (dual.reduced_gain <= tie) | held_out & (dual.reduced_gain >= -tie)
            self._misjudged = np.union1d(self._misjudged, model.colours[wrong])
        return solution._replace(link=dual.link, multipliers=dual.multipliers, settled=settled)

    def _core(self, model: Model, start: Solution, stop: Callable[[], bool]) -> tuple[Model, Flags, Flags]:
        """The model less the colours that are in no doubt, and which those are: held at 1, and held at 0."""
        problem, colours = model.problem, model.colours
        if 2 * len(model.gain) + model.cuts.size <= SIMPLEX_MAX_ROWS:
            return model, np.zeros(len(colours), bool), np.zeros(len(colours), bool)
        gain, price = spread(model, start, stop).reduced_gain, start.multipliers.budget
        choice = Point(model, start).choice
        open_to_holding = ~np.isin(colours, np.concatenate([self._misjudged, model.fixings.chosen]))
        held_in = open_to_holding & (choice > 0.999) & (gain > HOLD_IN_SHARE * price)
        held_in &= held_in.sum() + len(model.fixings.chosen) < problem.budget
        held_out = open_to_holding & (choice < 0.001) & (gain < -HOLD_OUT_SHARE * price)
        kept, fixings = colours[~held_out], model.fixings.adding(Fixings(chosen=colours[held_in]))
        return build_model(problem, problem.graph.edges_of(kept), kept, model.cuts, fixings), held_in, held_out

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
        raise SolverError(f"HiGHS could not solve an LP ({'; '.join(failures)}); try --lp first-order")

    def _attempts(self, program: Program, keys: tuple[Ints, Ints]) -> Iterator[tuple[Settings, Basis | None]]:
        if len(program.row_upper) > SIMPLEX_MAX_ROWS:
            yield from ((HIPO, None), (IPX, None), (SIMPLEX, None))
            return
        if self._last:
            yield SIMPLEX, self._last.carried_to(*keys)
        yield from ((SIMPLEX, None), (IPX, None))


def _keys(model: Model, layout: Layout) -> tuple[Ints, Ints]:
    """Names for the columns and the rows. A clash of two merely spoils the warm start."""
    rows = [2 * model.edges.ids[layout.linked], 2 * layout.covered + 1, [-1], model.cuts.fingerprints().view(np.int64)]
    return model.columns, np.concatenate(rows)


def _look_up(keys: Ints, values: Ints, wanted: Ints, default: int) -> Ints:
    order = np.argsort(keys)
    nearest = order[np.minimum(np.searchsorted(keys, wanted, sorter=order), len(keys) - 1)]
    return np.where(keys[nearest] == wanted, values[nearest], default)


def _restricted(solution: Solution, model: Model) -> Solution:
    """An unsettled solution on the columns of `model`."""
    values = np.maximum(solution.dense(model.problem.variables)[model.columns], model.lower)
    saving = float((model.gain * values[: len(model.gain)]).sum())
    return Solution(model.columns, values, np.zeros(len(model.gain)), solution.multipliers, saving, settled=False)


def _multipliers(model: Model, program: Program, layout: Layout, outcome: Outcome, scale: float) -> Multipliers:
    duals = np.maximum(-outcome.duals, 0.0)
    # An interior point leaves a trace of a multiplier on every row, which would keep idle cuts in the LP for ever.
    slack = program.row_upper - program.matrix.times(outcome.values, len(duals))
    duals[duals < np.clip(slack, 1e-9, 1e-3)] = 0.0
    duals *= scale
    cover = np.zeros(len(model.problem.graph.text))
    cover[layout.covered] = duals[len(layout.linked) : layout.budget_row]
    return Multipliers(cover, duals[layout.budget_row + 1 :], float(duals[layout.budget_row]))
