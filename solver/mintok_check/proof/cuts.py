"""All the cuts' rows in a few arrays, and what a proof's prices on them charge to each variable."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mintok_check.integers import Array, as_array, exact_type, ranges, run_starts
from mintok_check.proof.blocks import Block
from mintok_check.proof.links import LINKS_AT_ONCE
from mintok_check.proof.rules import Parity, Row, Rules
from mintok_check.proof.words import POSITION_BITS

TERMS_AT_ONCE = 2**16

Piece = tuple[Array, Array, Array]  # the row, the variable and the coefficient of some terms


def edge_key(start: Any, end: Any) -> Any:
    return start << POSITION_BITS | end


class Terms:
    """A sparse matrix, with a row for each cut. Its columns are the distinct `variables`, in ascending order."""

    def __init__(self, rows: int, pieces: list[Piece]) -> None:
        """The pieces are used up."""
        row, variable, coefficient = map(np.concatenate, zip(*pieces, strict=True))
        pieces.clear()
        self.size = np.bincount(row, minlength=rows)
        self.start = run_starts(self.size)
        order = row.argsort(kind="stable")
        row, variable, coefficient = row[order], variable[order], coefficient[order]
        largest = max(int(coefficient.max(initial=0)), -int(coefficient.min(initial=0)))
        self.coefficient: Array = coefficient.astype(exact_type(largest * int(self.size.max(initial=0))), copy=False)
        self.weight = np.zeros(rows, self.coefficient.dtype)  # the sum of the magnitudes of a row's coefficients
        np.add.at(self.weight, row, np.abs(self.coefficient))
        del row, order
        self.variables, self.column = np.unique(variable, return_inverse=True)

    def charges(self, rows: Array, prices: Array) -> Array:
        """The sum of price * coefficient for each variable, in the type of `prices`."""
        term = ranges(self.start[rows], self.size[rows])
        charges = np.zeros(len(self.variables), prices.dtype)
        amounts = prices.repeat(self.size[rows]) * self.coefficient[term].astype(prices.dtype, copy=False)
        np.add.at(charges, self.column[term], amounts)
        return charges


class Cuts:
    """An edge's variable is its `edge_key`, and a parity's is its number. `name_of` numbers the listed colours."""

    def __init__(self, witnesses: Iterable[Any], rules: Rules, name_of: dict[bytes, int]) -> None:
        self._rules = rules
        self._number_of: dict[Parity, int] = {}
        self._edges: list[Piece] = []
        self._parities: list[Piece] = []
        self._sides: list[tuple[Array, Array]] = []
        self.blocks: dict[int, Block] = {}  # by index. Their rows hold only the shared colours' prices
        links: dict[int, Any] = {}
        rows: dict[int, Row] = {}
        count = terms = 0
        for witness in witnesses:
            match witness:
                case ["link", _, _, list(), list()]:
                    links[count] = witness
                    terms += len(witness[3]) + len(witness[4])
                case ["block", *_]:
                    self.blocks[count] = Block(witness, rules)
                    rows[count] = self.blocks[count].row
                    terms += 1 + len(rows[count].parities)
                case _:
                    row = rows[count] = rules.rebuild(witness)
                    terms += 1 + len(row.edges) + len(row.parities)
            count += 1
            if len(links) == LINKS_AT_ONCE or terms > TERMS_AT_ONCE:
                self._store(links, rows)
                links, rows, terms = {}, {}, 0
        self._store(links, rows)

        self.edges, self.parities = Terms(count, self._edges), Terms(count, self._parities)
        index, rhs = map(np.concatenate, zip(*self._sides, strict=True))
        self.rhs = rhs[index.argsort()]
        # The parity of no colours is 0, and that of one colour is the colour's own variable.
        sizes = as_array(list(map(len, self._number_of)))
        self.of_several, self.of_one = (sizes > 1).nonzero()[0], (sizes == 1).nonzero()[0]
        self.name_of_one = as_array([name_of[c] for parity in self._number_of if len(parity) == 1 for c in parity])
        del self._number_of, self._sides

    def _store(self, links: dict[int, Any], rows: dict[int, Row]) -> None:
        """Both are keyed by the cut's index."""
        if links:
            (link, start, end), coefficient, rest = self._rules.links(list(links.values()))
            self._edges.append((as_array(list(links))[link], edge_key(start, end), coefficient))
            rows.update(zip(links, rest, strict=True))
        index, known = as_array(list(rows)), self._number_of
        self._sides.append((index, as_array([row.rhs for row in rows.values()])))
        on_edges, on_parities = [row.edges for row in rows.values()], [row.parities for row in rows.values()]
        edges = [edge_key(*edge) for terms in on_edges for edge, _ in terms]
        parities = [known.setdefault(parity, len(known)) for terms in on_parities for parity, _ in terms]
        self._edges.append(_piece(index, on_edges, edges))
        self._parities.append(_piece(index, on_parities, parities))


def _piece(index: Array, rows: list[list[Any]], variables: list[int]) -> Piece:
    coefficients = [coefficient for terms in rows for _, coefficient in terms]
    return index.repeat(as_array(list(map(len, rows)))), as_array(variables), as_array(coefficients)
