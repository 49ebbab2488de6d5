"""One numbering for every variable that a row may name."""

from collections.abc import Iterable

import numpy as np

from mintok.arrays import Ints
from mintok.problem.graph import Graph


class Variables:
    """Edges f come first, then colours t, then parity variables x in order of creation.

    A parity variable belongs to a set of two or more colours, and is 1 where an odd number of them is chosen.
    For a pair that is |t_A - t_B|.
    """

    def __init__(self, graph: Graph, parities: Iterable[tuple[int, ...]] = ()) -> None:
        self.first_colour = len(graph.edge_start)
        self.first_parity = self.first_colour + len(graph.colour_length)
        self.parities: list[tuple[int, ...]] = list(parities)
        self._number = {colours: self.first_parity + index for index, colours in enumerate(self.parities)}
        self._pairs: Ints = np.empty((0, 2), np.int64)

    def __len__(self) -> int:
        return self.first_parity + len(self.parities)

    def parity(self, colours: tuple[int, ...]) -> int:
        """The variable of a sorted, non-empty set of colours, created if need be. One colour gives its t."""
        if len(colours) == 1:
            return self.first_colour + colours[0]
        if colours not in self._number:
            self._number[colours] = len(self)
            self.parities.append(colours)
        return self._number[colours]

    def colours(self, variable: int) -> tuple[int, ...]:
        """The inverse of `parity`."""
        if variable < self.first_parity:
            return (variable - self.first_colour,)
        return self.parities[variable - self.first_parity]

    def pairs_among(self, variables: Ints) -> tuple[Ints, Ints]:
        """Those of `variables` that belong to two colours, and their colours as an array of two columns."""
        unlisted = [colours if len(colours) == 2 else (-1, -1) for colours in self.parities[len(self._pairs) :]]
        self._pairs = np.concatenate([self._pairs, np.array(unlisted, np.int64).reshape(-1, 2)])
        variables = variables[variables >= self.first_parity]
        pairs = self._pairs[variables - self.first_parity]
        return variables[pairs[:, 0] >= 0], pairs[pairs[:, 0] >= 0]
