"""The exact bound: multipliers rounded to fixed point, and the dual objective summed in integers over every colour.

It holds for any non-negative multipliers, so nothing here depends on an engine having solved its LP.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.lp.model import Fixings, Multipliers, Problem
from mintok.lp.pricing import colours_in_reach, worth_of_colours
from mintok.lp.rows import Cuts, Witnesses
from mintok.problem.paths import best_savings

SCALE = 1 << 20
# Colours are priced down to this share of the budget's multiplier, which is as far as the best one may lie below it.
PRICE_FLOOR = 0.8


class Proof(NamedTuple):
    """Multipliers in units of 1 / scale tokens. They are whole numbers kept as floats, which cannot overflow."""

    scale: int
    cover: Floats
    witnesses: Witnesses
    cuts: Floats
    budget: int


class Bound(NamedTuple):
    proof: Proof
    scaled: int  # the bound on the token count, in the proof's units
    reduced_gain: Ints  # of the first colours, in the proof's units; that of the others is not positive

    @property
    def tokens(self) -> int:
        return -(-self.scaled // self.proof.scale)

    @property
    def value(self) -> float:
        return self.scaled / self.proof.scale

    def implied_fixings(self, colours: Ints, incumbent: int) -> Fixings:
        """Those of the free `colours` that no vocabulary with fewer than `incumbent` tokens can have the other way."""
        colours = colours[colours < len(self.reduced_gain)]
        room = max((incumbent - 1) * self.proof.scale - self.scaled, 0)
        gain = self.reduced_gain[colours].astype(object)
        return Fixings(colours[gain > room], colours[-gain > room])


def prove(
    problem: Problem, cuts: Cuts, multipliers: Multipliers, fixings: Fixings, working: Ints, scale: int = SCALE
) -> Bound:
    """The bound for the vocabularies that agree with `fixings`. The `working` colours are sure to be priced."""
    graph, variables = problem.graph, problem.variables
    cover, prices = _fixed_point(multipliers.cover, scale), _fixed_point(multipliers.cuts, scale)
    active = np.flatnonzero(prices)
    cuts, prices = cuts.take(active), prices[active]
    floor = int(_fixed_point(np.array([multipliers.budget * PRICE_FLOOR]), scale)[0])
    named = [cuts.variable[cuts.coefficient < 0], variables.first_colour + np.concatenate([working, fixings.chosen])]
    reach = colours_in_reach(problem, floor // scale, np.concatenate(named))

    # No partial sum below exceeds this, so either int64 is safe or Python's integers take over.
    row_size = np.abs(cuts.coefficient.astype(np.float64)) * np.repeat(prices, np.diff(cuts.start))
    gain = max(graph.colour_gain[:reach].sum(), graph.weight.max())
    largest = scale * gain + cover.sum() + 2 * row_size.sum() + (np.abs(cuts.rhs) * prices).sum() + floor
    exact_cover, exact_prices = (as_integers(array, largest < 2.0**62) for array in (cover, prices))

    charges = cuts.charges(exact_prices, len(variables))
    worth = worth_of_colours(problem, reach, exact_cover, charges, scale)
    is_free = np.ones(reach, bool)
    is_free[fixings.chosen] = is_free[fixings.banned[fixings.banned < reach]] = False
    contenders = np.sort(worth[is_free & (worth > floor)])[::-1]
    # The best multiplier for the budget lies between the worth of the last colour that fits and that of the next.
    slots = problem.budget - len(fixings.chosen)
    last_in, first_out = (int(contenders[n]) if n < len(contenders) else floor for n in (max(slots - 1, 0), slots))
    price = (last_in + first_out + 1) // 2

    saving = int(exact_cover.sum()) + int((exact_prices * cuts.rhs).sum())
    saving += int(np.maximum(-charges[variables.first_parity :], 0).sum())
    saving += int(worth[fixings.chosen].sum()) + slots * price + int(np.maximum(contenders - price, 0).sum())
    proof = Proof(scale, cover, cuts.witnesses, prices, price)
    return Bound(proof, graph.total_bytes * scale - saving, worth - price)


def prove_by_paths(problem: Problem, colours: Ints, fixings: Fixings) -> Bound:
    """A bound with no LP behind it. It is exact where `colours` is the only vocabulary that the fixings leave."""
    graph = problem.graph
    edges = graph.edges_of(colours)
    best, _ = best_savings(len(graph.text), edges.start, edges.end, edges.end - edges.start - 1.0)
    multipliers = Multipliers(np.diff(best) * graph.weight, np.empty(0), 0.0)
    return prove(problem, Cuts.of(()), multipliers, fixings, colours, scale=1)


def as_integers(whole_numbers: Floats, fits_int64: bool) -> Ints:
    if fits_int64:
        return whole_numbers.astype(np.int64)
    return np.array([int(number) for number in whole_numbers.tolist()], dtype=object)


def _fixed_point(multipliers: Floats, scale: int) -> Floats:
    # Whatever an engine returned, the result is finite and not negative.
    return np.rint(np.clip(np.nan_to_num(multipliers), 0.0, 2.0**64) * scale)
