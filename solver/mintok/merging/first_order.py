"""The method of `lp.pdhg` on an explicit matrix: max gain x, where A x <= rhs and 0 <= x <= upper.

HiGHS's first-order solvers take several times as long on the LP of merges, and give no bound until they end.
"""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse import csc_array

from mintok.arrays import Float32s, UInt32s
from mintok.kernel import kernel
from mintok.lp.pdhg.halpern import TWO, ZERO

ENTRIES = 4
EPOCH = 100  # iterations
PRIMAL_WEIGHT, RESTING_WEIGHT = 0.6, 0.2


class Packing(NamedTuple):
    matrix: csc_array
    merges: int  # the first columns, which have `ENTRIES` entries each and no upper bound
    gain: Float32s
    rhs: Float32s
    upper: Float32s  # of the other columns
    row_scale: Float32s  # the distance that each multiplier is likely to travel


def epochs(lp: Packing, stop: Callable[[], bool]) -> Iterator[tuple[Float32s, float]]:
    """After each epoch, which `stop()` cuts short: the multipliers, and the Lagrangian as an estimate of the value."""
    matrix, magnitude, rest = lp.matrix, abs(lp.matrix), slice(lp.merges, None)
    row, sign = (each[: ENTRIES * lp.merges].reshape(-1, ENTRIES) for each in (matrix.indices, matrix.data))
    merges, others = (row.astype(np.int32, copy=False).view(np.uint32), sign), matrix[:, rest]
    x, y = np.zeros_like(lp.gain), np.zeros_like(lp.rhs)
    x_moves, y_moves = np.ones_like(x), lp.row_scale.copy()
    while not stop():
        column_weight = np.sqrt(RESTING_WEIGHT + x_moves / (x_moves.mean() + 1e-9))
        relative_moves = y_moves * (lp.row_scale.mean() / (y_moves.mean() + 1e-9))
        row_weight = np.sqrt(lp.row_scale * (RESTING_WEIGHT * lp.row_scale + relative_moves))
        tau = PRIMAL_WEIGHT * column_weight / np.maximum(magnitude.T @ row_weight, 1e-3)
        sigma = row_weight / np.maximum(magnitude @ column_weight, 1e-3) / PRIMAL_WEIGHT
        x_anchor, y_anchor = x.copy(), y.copy()
        for iteration in range(1, EPOCH + 1):
            # The last is a plain step, which lands within the bounds.
            is_last, weight = iteration == EPOCH or stop(), iteration / (iteration + 1)
            blend = np.array((1, 0, 0) if is_last else (2 * weight, weight, 1 - weight), np.float32)
            new = np.clip(x[rest] + tau[rest] * (lp.gain[rest] - others.T @ y), 0, lp.upper)
            excess = others @ (2 * new - x[rest]) - lp.rhs
            x[rest] = blend[0] * new - blend[1] * x[rest] + blend[2] * x_anchor[rest]
            step_merges(merges, lp.gain, x, x_anchor, tau, y, excess, blend)
            _step_rows(y, y_anchor, sigma, excess, blend)
            if is_last:
                break
        x_moves, y_moves = x_moves / 2 + np.abs(x - x_anchor), y_moves / 2 + np.abs(y - y_anchor)
        yield y, float((lp.gain * x).sum(dtype=np.float64) - (y * (matrix @ x - lp.rhs)).sum(dtype=np.float64))


@kernel
def _step_rows(y: Float32s, anchor: Float32s, sigma: Float32s, excess: Float32s, blend: Float32s) -> None:
    of_new, of_old, of_anchor = blend[0], blend[1], blend[2]
    for row in range(len(y)):
        y[row] = of_new * max(y[row] + sigma[row] * excess[row], ZERO) - of_old * y[row] + of_anchor * anchor[row]


@kernel
def step_merges(
    merges: tuple[UInt32s, Float32s],
    gain: Float32s,
    x: Float32s,
    anchor: Float32s,
    tau: Float32s,
    y: Float32s,
    excess: Float32s,
    blend: Float32s,
) -> None:
    """x' = max(x + tau (gain - A^T y), 0), and `excess` gains A (2 x' - x)."""
    row, sign = merges
    of_new, of_old, of_anchor = blend[0], blend[1], blend[2]
    for merge in range(len(row)):
        old, profit = x[merge], gain[merge]
        for entry in range(ENTRIES):
            profit -= sign[merge, entry] * y[row[merge, entry]]
        new = max(old + tau[merge] * profit, ZERO)
        x[merge] = of_new * new - of_old * old + of_anchor * anchor[merge]
        for entry in range(ENTRIES):
            excess[row[merge, entry]] += sign[merge, entry] * (TWO * new - old)
