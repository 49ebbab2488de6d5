"""The rule for any small valid row, which several families share. The checker confirms such a row by enumeration.

The row may have no negative coefficient on an edge, and at most 14 colours and 1,000 edges. Its witness is the row
itself: the right-hand side, and then each variable and its coefficient in turn.
"""

import itertools
from collections.abc import Mapping
from typing import Any

import numpy as np

from mintok.arrays import Int64s
from mintok.cuts.family import Rule
from mintok.cuts.names import Names
from mintok.lp.rows import Cut, Cuts, Witnesses
from mintok.lp.variables import FIRST_COLOUR


def hull_cut(terms: Mapping[int, int], rhs: int) -> Cut:
    """One row, with its witness."""
    return Cut(terms, rhs, HULL.code, [rhs, *itertools.chain(*terms.items())])


def hull_cuts(start: Int64s, variable: Int64s, coefficient: Int64s, rhs: Int64s) -> Cuts:
    """Many rows, with their witnesses."""
    numbers = np.insert(np.column_stack([variable, coefficient]).ravel(), 2 * start[:-1], rhs)
    witnesses = Witnesses(np.full(len(rhs), HULL.code), 2 * start + np.arange(len(start)), numbers)
    return Cuts(start, variable, coefficient, rhs, witnesses)


def _write(witness: list[int], names: Names) -> list[Any]:
    terms = list(zip(witness[1::2], witness[2::2], strict=True))
    edges = [[*names.edge(variable), coefficient] for variable, coefficient in terms if variable < FIRST_COLOUR]
    parities = [[names.parity(variable), coefficient] for variable, coefficient in terms if variable >= FIRST_COLOUR]
    return [witness[0], edges, parities]


HULL = Rule(5, "hull", _write)
