"""Calling HiGHS: on one thread, with every status checked, and interruptibly. The one module that imports highspy."""

import math
import threading
from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import highspy
import numpy as np

from mintok.arrays import Floats, Ints
from mintok.errors import SolverError
from mintok.lp.matrix import Program

Settings = Mapping[str, str | int | float | bool]

AT_LOWER, BASIC, AT_UPPER = range(3)
_STATUSES = np.array([getattr(highspy.HighsBasisStatus, name) for name in ("kLower", "kBasic", "kUpper")], object)
_INTERRUPTS = ("kCallbackSimplexInterrupt", "kCallbackIpmInterrupt")
POLL_SECONDS = 0.05
GRACE_SECONDS = 0.3


class Basis(NamedTuple):
    columns: Ints
    rows: Ints


class Outcome(NamedTuple):
    """`values` and `duals` are empty where HiGHS has none."""

    status: str  # HiGHS's own words
    values: Floats = np.empty(0)
    duals: Floats = np.empty(0)
    basis: Basis | None = None
    objective: float = math.inf

    @property
    def optimal(self) -> bool:
        return self.status == "Optimal"


def solve_program(
    program: Program, settings: Settings, basis: Basis | None = None, stop: Callable[[], bool] = bool
) -> Outcome:
    """Solve it as an LP. HiGHS repairs a `basis` that is singular. After `stop()` the outcome is empty."""
    highs = _load(program, settings)
    if basis is not None:
        given = highspy.HighsBasis()
        given.col_status, given.row_status = _STATUSES[basis.columns].tolist(), _STATUSES[basis.rows].tolist()
        given.alien = True
        _check(highs.setBasis(given), "take a basis")
    status = _run_until(highs, stop)
    if status is None:
        return Outcome("Interrupted")
    words = highs.modelStatusToString(highs.getModelStatus())
    if status == highspy.HighsStatus.kError:
        return Outcome(f"Error: {words}")
    solution, info = highs.getSolution(), highs.getInfo()
    values = np.array(solution.col_value if solution.value_valid else [])
    duals = np.array(solution.row_dual if solution.dual_valid else [])
    outcome = Outcome(words, values, duals, None, info.objective_function_value)
    if outcome.optimal and info.basis_validity and program.matrix.nnz:
        return outcome._replace(basis=_read_basis(highs, program, values))
    return outcome


def _load(program: Program, settings: Settings) -> Any:
    # The plain class, since the modelling layer over it is slow to set up.
    highs, matrix, columns = highspy._core._Highs(), program.matrix, len(program.cost)
    for name, value in {"output_flag": False, "threads": 1, **settings}.items():
        _check(highs.setOptionValue(name, value), f"set {name} to {value}")
    shape = (columns, len(program.row_upper), matrix.nnz)
    form = (int(highspy.MatrixFormat.kColwise), int(highspy.ObjSense.kMinimize), 0.0)
    bounds = (program.lower, program.upper, program.row_lower, program.row_upper)
    entries = (matrix.indptr.astype(np.int32), matrix.indices.astype(np.int32), matrix.data)
    integrality = np.zeros(columns, np.int32)
    _check(highs.passModel(*shape, *form, program.cost, *bounds, *entries, integrality), "load the model")
    return highs


def _run_until(highs: Any, stop: Callable[[], bool]) -> Any:
    """The status of the run, or None if it was stopped.

    HiGHS runs in a thread of its own, for two reasons. Python handles signals only in the main thread, and HiGHS calls
    back neither from its presolve nor from a factorisation. And its thread count is fixed per calling thread, so the
    user's own use of HiGHS cannot clash with this one.
    """
    if stop():
        return None
    cancelled = False
    statuses = []

    def interrupt(_kind: int, _message: str, _output: Any, answer: Any, _data: object) -> None:
        if cancelled:
            answer.user_interrupt = True

    _check(highs.setCallback(interrupt, None), "take a callback")
    for kind in _INTERRUPTS:
        _check(highs.startCallback(getattr(highspy.cb.HighsCallbackType, kind)), "start a callback")
    worker = threading.Thread(target=lambda: statuses.append(highs.run()), name="HiGHS")
    worker.start()
    try:
        while worker.is_alive():
            worker.join(POLL_SECONDS)
            if worker.is_alive() and stop():
                return None
    finally:
        # A run that is still going ends at its next callback, and nothing reads it again.
        cancelled = True
        worker.join(GRACE_SECONDS)
    return statuses[0] if statuses else highspy.HighsStatus.kError


def _read_basis(highs: Any, program: Program, values: Floats) -> Basis | None:
    status, basic = highs.getBasicVariables()
    if status != highspy.HighsStatus.kOk:
        return None
    columns = np.where(values - program.lower > program.upper - values, AT_UPPER, AT_LOWER)
    rows = np.where(np.isfinite(program.row_upper), AT_UPPER, AT_LOWER)
    columns[basic[basic >= 0]] = rows[-1 - basic[basic < 0]] = BASIC
    return Basis(columns, rows)


def _check(status: Any, action: str) -> None:
    if status == highspy.HighsStatus.kError:
        raise SolverError(f"HiGHS could not {action}")
