"""Writing a program as the lines of a free MPS or a CPLEX LP file.

Every number in it must be whole, every row an equation or an upper limit, and every integer column 0 or 1.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.lp.matrix import Program

OBJECTIVE = "tokens"
# Some readers take no line of more than 255 characters.
TERMS_PER_LINE = 3


def mps_lines(program: Program, columns: Sequence[str], rows: Sequence[str]) -> Iterator[str]:
    matrix, is_equation = program.matrix, program.row_lower == program.row_upper
    yield from ("NAME mintok", "ROWS", f" N {OBJECTIVE}")
    yield from (f" {'E' if equal else 'L'} {name}" for name, equal in zip(rows, is_equation, strict=True))
    yield "COLUMNS"
    for column, name in enumerate(columns):
        if column < program.integers and column == 0:
            yield " MARKER 'MARKER' 'INTORG'"
        if cost := program.cost.item(column):
            yield f" {name} {OBJECTIVE} {cost:.0f}"
        for entry in range(matrix.indptr.item(column), matrix.indptr.item(column + 1)):
            yield f" {name} {rows[matrix.indices.item(entry)]} {matrix.data.item(entry):.0f}"
        if column == program.integers - 1:
            yield " MARKER 'MARKER' 'INTEND'"
    yield "RHS"
    yield from (f" RHS {name} {rhs:.0f}" for name, rhs in zip(rows, program.row_upper, strict=True) if rhs)
    yield "BOUNDS"
    for name, lower, upper in zip(columns, program.lower, program.upper, strict=True):
        if lower:
            yield f" LO BOUND {name} {lower:.0f}"
        yield f" UP BOUND {name} {upper:.0f}"
    yield "ENDATA"


def lp_lines(program: Program, columns: Sequence[str], rows: Sequence[str]) -> Iterator[str]:
    def terms(indices: Ints, values: Floats) -> Iterator[str]:
        spelled = [
            f" {'-' if value < 0 else '+'} {'' if abs(value) == 1 else f'{abs(value):.0f} '}{columns[index]}"
            for index, value in zip(indices.tolist(), values.tolist(), strict=True)
        ]
        return ("".join(spelled[first : first + TERMS_PER_LINE]) for first in range(0, len(spelled), TERMS_PER_LINE))

    costly = np.flatnonzero(program.cost)
    yield from ("Minimize", f" {OBJECTIVE}:")
    yield from terms(costly, program.cost[costly])
    yield "Subject To"
    by_row = program.matrix.tocsr()
    for row, equal in enumerate(program.row_lower == program.row_upper):
        entries = slice(by_row.indptr.item(row), by_row.indptr.item(row + 1))
        # The format has no way to write a row with no terms.
        if left := "\n".join(terms(by_row.indices[entries], by_row.data[entries])):
            yield f" {rows[row]}:{left} {'=' if equal else '<='} {program.row_upper.item(row):.0f}"
    # Some readers reset the bounds of a binary column, so one that is fixed at 1 is not declared so.
    is_binary = (np.arange(len(columns)) < program.integers) & (program.lower == 0)
    yield "Bounds"
    for column in np.flatnonzero(~is_binary).tolist():
        yield f" {program.lower.item(column):.0f} <= {columns[column]} <= {program.upper.item(column):.0f}"
    if is_binary.any():
        yield "Binary"
        yield from (f" {columns[column]}" for column in np.flatnonzero(is_binary).tolist())
    yield "End"
