"""All the cuts' rows in a few arrays, and what a proof's prices on them charge to each variable."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mintok_check import budget as costs
from mintok_check.budget import Budget
from mintok_check.integers import Array, as_array, run_starts
from mintok_check.rules import Parity, Rules
from mintok_check.substrings import POSITION_BITS


def edge_key(start: Any, end: Any) -> Any:
    return start << POSITION_BITS | end


class Terms:
    """A sparse matrix, with a row for each cut. Its columns are the distinct `variables`, in ascending order."""

    def __init__(self) -> None:
        self._sizes: list[int] = []
        self._variables: list[int] = []
        self._coefficients: list[int] = []
        self._stored: list[tuple[Array, Array]] = []

    def add_row(self, variables: list[int], coefficients: list[int]) -> None:
        self._sizes.append(len(variables))
        self._variables += variables
        self._coefficients += coefficients
        if len(self._variables) > 2**16:
            self._store()

    def _store(self) -> None:
        self._stored.append((as_array(self._variables), as_array(self._coefficients)))
        self._variables, self._coefficients = [], []

    def close(self) -> None:
        self._store()
        variable, self.coefficient = map(np.concatenate, zip(*self._stored, strict=True))
        self.size = as_array(self._sizes)
        self._stored, self._sizes = [], []
        self.start = run_starts(self.size)
        self.variables, self.column = np.unique(variable, return_inverse=True)

    def charges(self, rows: Array, prices: Array) -> Array:
        """The sum of price * coefficient for each variable, in the type of `prices`."""
        size = self.size[rows]
        term = (self.start[rows] - run_starts(size)).repeat(size)
        term += np.arange(len(term))
        charges = np.zeros(len(self.variables), prices.dtype)
        np.add.at(charges, self.column[term], prices.repeat(size) * self.coefficient[term].astype(prices.dtype))
        return charges


class Cuts:
    """`name_of` numbers the listed colours. An edge's variable is its `edge_key`."""

    def __init__(self, witnesses: Iterable[Any], rules: Rules, name_of: dict[bytes, int], budget: Budget) -> None:
        self.edges, self.parities = Terms(), Terms()
        parities: dict[Parity, int] = {}
        sides, weights = [], []
        for witness in witnesses:
            row, known = rules.rebuild(witness), len(parities)
            on_edges, on_parities = [value for _, value in row.edges], [value for _, value in row.parities]
            self.edges.add_row([start << POSITION_BITS | end for (start, end), _ in row.edges], on_edges)
            self.parities.add_row([parities.setdefault(each, len(parities)) for each, _ in row.parities], on_parities)
            sides.append(row.rhs)
            weights.append(1 + sum(on_edges) + sum(map(abs, on_parities)))
            terms = 1 + len(on_edges) + len(on_parities)
            budget.hold(terms * costs.MEMORY_FOR_TERM + (len(parities) - known) * costs.MEMORY_FOR_OBJECT, "its cuts")
        self.edges.close()
        self.parities.close()
        self.rhs = as_array(sides)
        self.weight = as_array(weights)  # above the sum of the magnitudes of a row's coefficients
        # The parity of no colours is 0, and that of one colour is the colour's own variable.
        sizes = as_array(list(map(len, parities)))
        self.of_several, self.of_one = (sizes > 1).nonzero()[0], (sizes == 1).nonzero()[0]
        self.name_of_one = as_array([name_of[colour] for parity in parities if len(parity) == 1 for colour in parity])
