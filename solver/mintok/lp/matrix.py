"""Linear programs as explicit matrices, and a model written out as one."""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csc_array

from mintok.arrays import Flags, Floats, Ints, offsets, owners, ranges
from mintok.lp.model import Model


def matrix_of(shape: tuple[int, int], blocks: Iterable[tuple[Any, Any, Any]]) -> csc_array:
    """From blocks of rows, columns and values. Entries in one place are summed, and zeros are left out."""
    row, column, value = map(np.concatenate, zip(*blocks, strict=True))
    matrix = csc_array((value, (row, column)), shape, dtype=np.float64)
    matrix.eliminate_zeros()
    return matrix


class Program(NamedTuple):
    """Minimise cost * x, with lower <= x <= upper and row_lower <= matrix * x <= row_upper."""

    cost: Floats
    lower: Floats
    upper: Floats
    row_lower: Floats
    row_upper: Floats
    matrix: csc_array
    integers: int = 0  # this many of the first columns must be whole numbers

    def slack(self, values: Floats) -> Floats:
        """How far each row lies below its upper limit."""
        return self.row_upper - self.matrix @ values


class Layout(NamedTuple):
    """Which rows of a model its program has. They come in this order: links, covers, the budget, cuts."""

    linked: Ints  # edges
    covered: Ints  # positions

    @property
    def budget_row(self) -> int:
        return len(self.linked) + len(self.covered)


def write_out(model: Model) -> tuple[Program, Layout]:
    """The model as a minimisation, less the rows that others imply."""
    edges, colours, columns = model.edges.size, len(model.colours), model.columns.size
    # The edges of a chosen colour are held by their upper bounds.
    linked = np.flatnonzero(model.lower[model.edges.colour] == 0)
    needed = _needed_covers(model)
    layout = Layout(linked, np.flatnonzero(needed))
    row_at = len(linked) + offsets(needed)
    covers = row_at[model.edges.end] - row_at[model.edges.start]
    cover_row = ranges(row_at[model.edges.start], covers)
    link_row, budget_row = np.arange(len(linked)), layout.budget_row
    blocks = [
        (link_row, linked, np.ones(len(linked))),
        (link_row, edges + model.edges.colour[linked], -np.ones(len(linked))),
        (cover_row, np.repeat(np.arange(edges), covers), np.ones(len(cover_row))),
        (np.full(colours, budget_row), edges + np.arange(colours), np.ones(colours)),
        (budget_row + 1 + owners(model.cut_start), model.cut_column, model.cut_coefficient),
    ]
    rhs = np.concatenate([np.zeros(len(linked)), np.ones(len(layout.covered)), [model.problem.budget], model.cuts.rhs])
    cost = np.concatenate([-model.gain, -model.reward, np.zeros(columns - edges - colours)])
    lower = np.append(np.zeros(edges), model.lower)
    matrix = matrix_of((len(rhs), columns), blocks)
    return Program(cost, lower, np.ones(columns), np.full(len(rhs), -np.inf), rhs, matrix), layout


def _needed_covers(model: Model) -> Flags:
    """The rows of the maximal sets of overlapping edges: an edge ends there, and one began since the last end."""
    rows = model.problem.objective.positions
    started = np.cumsum(np.bincount(model.edges.start, minlength=rows))
    ending = np.flatnonzero(np.bincount(model.edges.end - 1, minlength=rows))
    ended_before = np.cumsum(np.bincount(model.edges.end, minlength=rows + 1))[:rows]
    needed = np.zeros(rows, bool)
    needed[ending] = np.diff(started[ending], prepend=0) > 0
    return needed & (started - ended_before > 1)
