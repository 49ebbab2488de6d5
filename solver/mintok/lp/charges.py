"""What the cuts, at given multipliers, charge each variable that they name."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats, Int32s, Int64s, Ints, mapped_zeros
from mintok.kernel import kernel
from mintok.lp.rows import Cuts
from mintok.lp.variables import FIRST_COLOUR, FIRST_PAIR
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH, length_of, start_of


class EdgeCharges(NamedTuple):
    """The edge of n bytes at a position pays amount[first[position] + n - 2], if that lies before the next position's.

    With no cuts, both arrays are empty.
    """

    first: Int32s
    amount: Float64s

    def of(self, edges: Ints) -> Float64s:
        if not len(self.amount):
            return np.zeros(len(edges))
        slot = self.first[start_of(edges)] + length_of(edges) - 2
        return np.where(slot < self.first[start_of(edges) + 1], self.amount.take(slot, mode="clip"), 0.0)


NO_CHARGES = EdgeCharges(np.empty(0, np.int32), np.empty(0))


class Charges(NamedTuple):
    """Sums of whole multipliers are exact while they stay below 2**53."""

    edges: EdgeCharges
    colours: Int64s
    colour_amount: Floats
    pair_amount: Floats

    @staticmethod
    def of(cuts: Cuts, multipliers: Floats, positions: int) -> "Charges":
        amount = np.repeat(multipliers.astype(np.float64), np.diff(cuts.start)) * cuts.coefficient
        others = np.flatnonzero((cuts.variable >= FIRST_COLOUR) & (amount != 0))
        variables, which = np.unique(cuts.variable[others], return_inverse=True)
        summed, colours = np.bincount(which, amount[others], len(variables)), np.searchsorted(variables, FIRST_PAIR)
        edges = NO_CHARGES
        if len(others) < np.count_nonzero(amount):
            first = mapped_zeros(positions + 1, np.int32)
            edges = EdgeCharges(first, _charge_edges(cuts.variable, amount, first))
        return Charges(edges, variables[:colours] - FIRST_COLOUR, summed[:colours], summed[colours:])

    def of_colours(self, colours: Ints) -> Float64s:
        place = np.searchsorted(self.colours, colours)
        return np.where(np.append(self.colours, -1)[place] == colours, np.append(self.colour_amount, 0.0)[place], 0.0)


@kernel
def _charge_edges(variable: Int64s, amount: Float64s, first: Int32s) -> Float64s:
    """Fill `first`, with room at each position for its longest charged edge, and return each edge's sum of `amount`."""
    for term in range(len(variable)):
        if variable[term] < FIRST_COLOUR and amount[term] != 0:
            after = (variable[term] >> LENGTH_BITS) + 1
            first[after] = max(first[after], (variable[term] & MAX_TOKEN_LENGTH) - 1)
    for position in range(1, len(first)):
        first[position] += first[position - 1]
    summed = np.zeros(first[-1])
    for term in range(len(variable)):
        if variable[term] < FIRST_COLOUR and amount[term] != 0:
            summed[first[variable[term] >> LENGTH_BITS] + (variable[term] & MAX_TOKEN_LENGTH) - 2] += amount[term]
    return summed
