"""Cuts in bulk: integer rows, each with the witness from which the checker rebuilds it."""

import itertools
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mintok.arrays import Floats, Int64s, Ints, fingerprints, members, offsets, owners

# In place of a rule's code, on a row that the checker cannot rebuild.
NO_RULE = 0


class Witnesses(NamedTuple):
    """For each row, the code of its `cuts.family.Rule`, and the list of integers that this rule reads."""

    rule: NDArray[np.int8]
    start: Int64s
    numbers: Int64s

    @staticmethod
    def join(parts: Sequence["Witnesses"]) -> "Witnesses":
        return Witnesses(
            np.concatenate([part.rule for part in parts], dtype=np.int8),
            offsets(np.concatenate([np.diff(part.start) for part in parts])),
            np.concatenate([part.numbers for part in parts], dtype=np.int64),
        )

    def take(self, chosen: Ints) -> "Witnesses":
        sizes = np.diff(self.start)[chosen]
        return Witnesses(self.rule[chosen], offsets(sizes), self.numbers[members(self.start, chosen)])


class Cut(NamedTuple):
    """One row: the sum of coefficient * variable is at most `rhs`.

    Attributes:
        terms: Each variable's number, with its integer coefficient.
        rhs: The integer right-hand side.
        rule: The code of the rule by which the checker rebuilds the row. Only built-in families have one.
        witness: The integers from which that rule does so.
    """

    terms: Mapping[int, int]
    rhs: int
    rule: int = NO_RULE
    witness: Sequence[int] = ()


class Cuts(NamedTuple):
    """Rows of the form: the sum of coefficient * variable <= rhs. A variable may stand twice in a row."""

    start: Ints
    variable: Ints
    coefficient: Ints
    rhs: Ints
    witnesses: Witnesses

    @property
    def size(self) -> int:
        return len(self.rhs)

    @staticmethod
    def of(cuts: Iterable[Cut]) -> "Cuts":
        rows = list(cuts)
        return Cuts(
            offsets(np.array([len(cut.terms) for cut in rows], np.int64)),
            np.array([variable for cut in rows for variable in cut.terms], np.int64),
            np.array([value for cut in rows for value in cut.terms.values()], np.int32),
            np.array([cut.rhs for cut in rows], np.int64),
            Witnesses(
                np.array([cut.rule for cut in rows], np.int8),
                offsets(np.array([len(cut.witness) for cut in rows], np.int64)),
                np.array([number for cut in rows for number in cut.witness], np.int64),
            ),
        )

    @staticmethod
    def join(parts: Sequence["Cuts"]) -> "Cuts":
        parts = parts or [Cuts.of(())]
        return Cuts(
            offsets(np.concatenate([np.diff(part.start) for part in parts])),
            np.concatenate([part.variable for part in parts], dtype=np.int64),
            np.concatenate([part.coefficient for part in parts], dtype=np.int32),
            np.concatenate([part.rhs for part in parts], dtype=np.int64),
            Witnesses.join([part.witnesses for part in parts]),
        )

    def rows(self) -> Iterator[Cut]:
        """One by one, without their witnesses."""
        for (first, end), rhs in zip(itertools.pairwise(self.start), self.rhs.tolist(), strict=True):
            terms: Counter[int] = Counter()
            for term in range(first, end):
                terms[self.variable.item(term)] += self.coefficient.item(term)
            yield Cut(terms, rhs)

    def take(self, chosen: Ints) -> "Cuts":
        entries = members(self.start, chosen)
        start = offsets(np.diff(self.start)[chosen])
        return Cuts(
            start, self.variable[entries], self.coefficient[entries], self.rhs[chosen], self.witnesses.take(chosen)
        )

    def violation(self, values: Floats) -> Floats:
        """By how much each right-hand side is exceeded, given the value of each term's variable."""
        return np.bincount(owners(self.start), self.coefficient * values, self.size) - self.rhs

    def fingerprints(self) -> Ints:
        """Equal rows get equal numbers. A collision merely loses a cut."""
        return fingerprints(self.start, self.variable, self.coefficient) + self.rhs.astype(np.uint64)
