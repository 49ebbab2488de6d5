"""Choosing, among an LP's many optimal multipliers, some that also price out the colours that it left out.

A simplex or interior-point solver sees only its own columns. It may put a word's whole saving on one byte, and then
every absent edge beside that byte looks profitable: the bound trails the LP by thousands of tokens, and pricing brings
in colours that are of no use. Here the multipliers of the budget and the cuts stay as they are, and each edge's link
multiplier moves in turn between the two values at which the edge would leave its word's best path, and its colour
would become profitable. That is block coordinate descent on the dual over all colours, so no step weakens the bound.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats, Int32s, Int64s, Ints
from mintok.kernel import kernel
from mintok.lp.model import Model, Multipliers, Solution
from mintok.lp.point import Point
from mintok.lp.pricing import Charges, colours_by_gain
from mintok.lp.variables import FIRST_COLOUR, FIRST_PAIR
from mintok.parallel import Workers
from mintok.problem.matches import edges_of

# Colours whose whole gain is below this share of the budget's multiplier are left out.
REACH = 0.9
# Of the slack between a colour's gain and its price, the words get this many times what the colour keeps.
WORDS_SHARE = 2.0
SWEEPS_BETWEEN_CHECKS = 10
MAX_CHECKS = 40
MIN_PROGRESS = 0.005  # of the gap that is left, from one check to the next
CLOSED_GAP = 1e-3


class Dual(NamedTuple):
    multipliers: Multipliers
    link: Floats  # by edge of the model
    reduced_gain: Floats  # by colour of the model
    saving: float  # the dual objective
    outside: float  # the part of it that colours outside the model add


class _Edges(NamedTuple):
    """Every edge of the colours in reach, in order of start."""

    first: Int64s  # by position
    end: Int32s
    colour: Int32s
    gain: Float64s  # less what the cuts charge
    step: Float64s  # how far its multiplier goes from the word's limit to the colour's; 0 keeps it where it is


class _Value(NamedTuple):
    cover: Floats
    profit: Floats  # by edge: max(gain - the cover multipliers of its bytes, 0)
    reduced_gain: Floats  # by colour: its edges' profit, less its price
    saving: float  # the constant + the sum of cover + the sum of max(reduced gain, 0)


class _DualFunction:
    """The dual objective over the colours in reach, as a function of the cover multipliers alone."""

    def __init__(self, model: Model, multipliers: Multipliers) -> None:
        problem, (chosen, banned) = model.problem, model.fixings
        self.colours = np.setdiff1d(_colours_in_reach(model, REACH * multipliers.budget), banned, assume_unique=True)
        charges = Charges.of(model.cuts, multipliers.cuts, problem.objective.positions)
        self.price, fixed = multipliers.budget + charges.of_colours(self.colours), np.searchsorted(self.colours, chosen)
        reward = model.blocks.prices(self.colours).astype(np.float64)
        reward[np.searchsorted(self.colours, model.colours)] = model.reward
        self.price -= reward
        self.constant = multipliers.budget * problem.budget + (multipliers.cuts * model.cuts.rhs).sum()
        self.constant += model.blocks.base_saving
        self.constant += np.maximum(-charges.pair_amount, 0).sum() - self.price[fixed].sum()
        self.price[fixed] = 0.0

        start, end, colour = in_reach = edges_of(problem.index, self.colours)
        self.start, self.ids, count = start, in_reach.ids(), model.blocks.index.objective.count_at(start)
        odds = WORDS_SHARE * count / np.maximum(np.bincount(colour, count, len(self.colours)), 1)[colour]
        first = np.searchsorted(start, np.arange(problem.objective.positions + 1))
        gain = count * (end - start - 1) - charges.edges.of(self.ids)
        self.edges = _Edges(first, end, colour, gain, odds / (1 + odds))

    def by_colour(self, amounts: Floats) -> Floats:
        return np.bincount(self.edges.colour, amounts, len(self.colours))

    def at(self, cover: Floats) -> _Value:
        prefix = np.concatenate([[0.0], np.cumsum(cover)])
        profit = np.maximum(self.edges.gain - (prefix[self.edges.end] - prefix[self.start]), 0.0)
        reduced_gain = self.by_colour(profit) - self.price
        saving = self.constant + cover.sum() + np.maximum(reduced_gain, 0).sum()
        return _Value(cover, profit, reduced_gain, float(saving))


def descend(model: Model, solution: Solution, stop: Callable[[], bool]) -> Dual:
    """Lower the dual objective of a solution on this model until it meets the primal one, or hardly moves."""
    function = _DualFunction(model, solution.multipliers)
    edges, working = function.edges, np.searchsorted(function.colours, model.colours)
    best = function.at(solution.multipliers.cover)
    link = best.profit.copy()
    # The LP has balanced its fractional colours exactly. Coordinate descent can upset that and never find the way
    # back, so they move only if the others cannot close the gap.
    balanced = np.isin(edges.colour, working[Point(model, solution).is_fractional])
    for moving in (edges._replace(step=np.where(balanced, 0.0, edges.step)), edges):
        for _ in range(MAX_CHECKS):
            if best.saving - solution.saving < CLOSED_GAP or stop():
                break
            slack, before = function.price - function.by_colour(link), best.saving
            value = function.at(np.maximum(_sweep(moving, link, slack, SWEEPS_BETWEEN_CHECKS), 0.0))
            # Only rounding errors can make it worse, but at huge counts those are whole tokens.
            if value.saving <= best.saving:
                best = value
            if before - best.saving < MIN_PROGRESS * (best.saving - solution.saving):
                break
    return Dual(
        multipliers=solution.multipliers._replace(cover=best.cover),
        link=best.profit[np.searchsorted(function.ids, model.edges.ids())],
        reduced_gain=best.reduced_gain[working],
        saving=best.saving,
        outside=float(np.maximum(np.delete(best.reduced_gain, working), 0).sum()),
    )


def _colours_in_reach(model: Model, price: float) -> Ints:
    """A colour earns at most its whole gain, unless a block or a cut rewards it or one of its edges."""
    index, rewarded = model.blocks.index, np.unique(model.cuts.variable[model.cuts.coefficient < 0])
    of_edges = index.colours_at(rewarded[rewarded < FIRST_COLOUR])
    of_colours = rewarded[(rewarded >= FIRST_COLOUR) & (rewarded < FIRST_PAIR)] - FIRST_COLOUR
    named = np.concatenate([of_edges[of_edges >= 0], of_colours, model.blocks.shared()])
    gainful, _ = colours_by_gain(index, int(price), index.priced_colours, Workers())
    return np.unique(np.concatenate([gainful, model.colours, named[index.is_priced(named)]]))


@kernel
def _sweep(edges: _Edges, link: Float64s, slack: Float64s, sweeps: int) -> Float64s:
    """Update `link`, and `slack`, each colour's price less its link multipliers. Return cover multipliers to match.

    word's limit   = the best path through the edge, at no link multiplier - the best path without it
    colour's limit = the colour's price - its other link multipliers
    """
    positions = len(edges.first) - 1
    # The most that can be saved before and after each boundary, when every edge pays its link multiplier.
    before, after = np.zeros(positions + 1), np.zeros(positions + 1)
    best_later = np.empty(positions + 1)
    for sweep in range(sweeps + 1):
        for position in range(positions - 1, -1, -1):
            best = after[position + 1]
            for edge in range(edges.first[position], edges.first[position + 1]):
                best = max(best, edges.gain[edge] - link[edge] + after[edges.end[edge]])
            after[position] = best
        if sweep == sweeps:
            break
        before[:] = 0.0
        furthest = 0
        for position in range(positions):
            first, last = edges.first[position], edges.first[position + 1]
            here = before[position]
            before[position + 1] = max(before[position + 1], here)
            furthest = max(furthest, position + 1)
            # The best path without an edge skips this boundary, or leaves it by an earlier or a later edge.
            best = 0.0
            for boundary in range(position + 1, furthest + 1):
                best = max(best, before[boundary] + after[boundary])
            later = 0.0
            for edge in range(last - 1, first - 1, -1):
                best_later[edge - first] = later
                later = max(later, here + edges.gain[edge] - link[edge] + after[edges.end[edge]])
            for edge in range(first, last):
                end, colour = edges.end[edge], edges.colour[edge]
                reached = here + edges.gain[edge]
                if edges.step[edge] > 0:
                    word_limit = reached + after[end] - max(best, best_later[edge - first])
                    colour_limit = slack[colour] + link[edge]
                    between = word_limit + edges.step[edge] * (colour_limit - word_limit)
                    link[edge] = max(between, min(word_limit, max(colour_limit, 0.0)), 0.0)
                    slack[colour] = colour_limit - link[edge]
                before[end] = max(before[end], reached - link[edge])
                best = max(best, reached - link[edge] + after[end])
                furthest = max(furthest, end)
    # Either pass gives optimal cover multipliers, at one extreme each.
    cover = np.empty(positions)
    for position in range(positions):
        cover[position] = (before[position + 1] - before[position] + after[position] - after[position + 1]) / 2
    return cover
