"""A sparse matrix laid out for fast products: rows of like length go four abreast, so four sums run at once."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float32s, Int32s, Int64s, UInt32s, UInt64s, offsets
from mintok.kernel import kernel

LANES = 4


class Slices(NamedTuple):
    """Entry k of a slice's row i is at start[slice] + 4 * k + i. Padding has the coefficient 0."""

    start: UInt64s
    row: UInt32s  # by slice and lane; padding names the row after the last
    column: UInt32s
    coefficient: Float32s


def slice_rows(rows: int, row: Int32s, column: Int32s, coefficient: Int32s) -> Slices:
    """From the entries of a matrix. Empty rows are left out."""
    sizes = np.append(np.bincount(row, minlength=rows), 0)
    filled = np.flatnonzero(sizes)
    # NumPy sorts 16-bit keys by radix, many times faster.
    filled = filled[np.argsort(np.minimum(sizes[filled], 2**15 - 1).astype(np.int16), kind="stable")]
    order = np.concatenate([np.full(-len(filled) % LANES, rows), filled])
    start = offsets(LANES * sizes[order].reshape(-1, LANES).max(axis=1, initial=0))
    next_entry = np.zeros(rows + 1, np.int64)
    next_entry[order] = (start[:-1, None] + np.arange(LANES)).ravel()
    slices = Slices(
        start.astype(np.uint64),
        order.astype(np.uint32),
        np.zeros(start[-1], np.uint32),
        np.zeros(start[-1], np.float32),
    )
    _fill(slices, next_entry, row, column, coefficient)
    return slices


@kernel
def _fill(slices: Slices, next_entry: Int64s, row: Int32s, column: Int32s, coefficient: Int32s) -> None:
    for entry in range(len(row)):
        place = next_entry[row[entry]]
        next_entry[row[entry]] += LANES
        slices.column[place] = column[entry]
        slices.coefficient[place] = coefficient[entry]
