"""Choosing, among an LP's many optimal multipliers, some that also price out the colours that it left out.

A simplex or interior-point solver sees only its own columns. It may put a word's whole saving on one byte, and then
every absent edge beside that byte looks profitable: the bound trails the LP by thousands of tokens, and pricing brings
in colours that are of no use. Here the multipliers of the budget and the cuts stay as they are, and each edge's link
multiplier moves in turn between the two values at which its word and its colour would change their minds. That is
block coordinate descent on the dual over all colours, so no step weakens the bound.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.kernel import kernel
from mintok.lp.charges import Charges
from mintok.lp.model import Model, Multipliers, Solution
from mintok.lp.point import Point
from mintok.lp.pricing import colours_by_gain
from mintok.lp.variables import FIRST_COLOUR, FIRST_PAIR
from mintok.parallel import Workers
from mintok.problem.matches import edges_of

# Colours that cannot be worth this share of the budget's multiplier are left out.
REACH = 0.9
# Of the room between a colour's worth and its price, the words get this many times what the colour keeps.
WORDS_SHARE = 2.0
SWEEPS_BETWEEN_CHECKS = 10
MAX_CHECKS = 40
LEAST_PROGRESS = 0.005  # of the gap that is left, from one check to the next
CLOSED_GAP = 1e-3


class Spread(NamedTuple):
    multipliers: Multipliers
    link: Floats  # by edge of the model
    reduced_gain: Floats  # by colour of the model
    saving: float  # the dual objective
    outside: float  # the part of it that colours outside the model add


class _Edges(NamedTuple):
    """Every edge in reach, in order of start."""

    first: Ints  # by position
    end: Ints
    colour: Ints
    gain: Floats  # less what the cuts charge
    step: Floats  # how far its multiplier goes from what the word would pay to what the colour asks; 0 keeps it


def spread(model: Model, solution: Solution, stop: Callable[[], bool]) -> Spread:
    """Lower the dual objective of a solution on this model until it meets the primal one, or hardly moves."""
    problem, (chosen, banned), multipliers = model.problem, model.fixings, solution.multipliers
    colours = np.setdiff1d(_colours_in_reach(model, REACH * multipliers.budget), banned, assume_unique=True)
    reach, working = len(colours), np.searchsorted(colours, model.colours)
    charges = Charges.of(model.cuts, multipliers.cuts, problem.objective.positions)
    price = multipliers.budget + charges.of_colours(colours)
    constant = multipliers.budget * problem.budget + (multipliers.cuts * model.cuts.rhs).sum()
    constant += np.maximum(-charges.pair_amount, 0).sum() - price[np.searchsorted(colours, chosen)].sum()
    price[np.searchsorted(colours, chosen)] = 0.0

    start, end, colour = in_reach = edges_of(problem.index, colours, Workers())
    ids, count = in_reach.ids(), problem.objective.count_at(start)
    odds = WORDS_SHARE * count / np.bincount(colour, count, reach)[colour]
    first = np.searchsorted(start, np.arange(problem.objective.positions + 1))
    edges = _Edges(first, end, colour, count * (end - start - 1) - charges.edges.of(ids), odds / (1 + odds))

    def evaluate(cover: Floats) -> tuple[Floats, Floats, float]:
        prefix = np.concatenate([[0.0], np.cumsum(cover)])
        profit = np.maximum(edges.gain - (prefix[end] - prefix[start]), 0.0)
        excess = np.bincount(colour, profit, reach) - price
        return profit, excess, float(constant + cover.sum() + np.maximum(excess, 0).sum())

    cover = multipliers.cover
    profit, excess, saving = evaluate(cover)
    link = profit.copy()
    # The LP has balanced its fractional colours exactly. Coordinate descent can upset that and never find the way
    # back, so they move only if the others cannot close the gap.
    balanced = np.isin(colour, working[Point(model, solution).is_fractional])
    for moving in (edges._replace(step=np.where(balanced, 0.0, edges.step)), edges):
        for _ in range(MAX_CHECKS):
            if saving - solution.saving < CLOSED_GAP or stop():
                break
            room, before = price - np.bincount(colour, link, reach), saving
            better = np.maximum(_sweep(moving, link, room, SWEEPS_BETWEEN_CHECKS), 0.0)
            evaluated = evaluate(better)
            # Only rounding errors can make it worse, but at huge counts those are whole tokens.
            if evaluated[2] <= saving:
                cover, (profit, excess, saving) = better, evaluated
            if before - saving < LEAST_PROGRESS * (saving - solution.saving):
                break
    outside = float(np.maximum(np.delete(excess, working), 0).sum())
    link = profit[np.searchsorted(ids, model.edges.ids())]
    return Spread(multipliers._replace(cover=cover), link, excess[working], saving, outside)


def _colours_in_reach(model: Model, price: float) -> Ints:
    """A colour is worth at most its whole gain, unless a cut rewards it or one of its edges."""
    index, rewarded = model.problem.index, np.unique(model.cuts.variable[model.cuts.coefficient < 0])
    of_edges = index.colours_at(rewarded[rewarded < FIRST_COLOUR])
    named = np.concatenate(
        [of_edges[of_edges >= 0], rewarded[(rewarded >= FIRST_COLOUR) & (rewarded < FIRST_PAIR)] - FIRST_COLOUR]
    )
    gainful, _ = colours_by_gain(index, int(price), index.priced_colours, Workers())
    return np.unique(np.concatenate([gainful, model.colours, named[index.is_priced(named)]]))


@kernel
def _sweep(edges: _Edges, link: Floats, room: Floats, sweeps: int) -> Floats:
    """Update `link`, and `room`, each colour's price less its link multipliers. Return cover multipliers to match."""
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
                    word_pays = reached + after[end] - max(best, best_later[edge - first])
                    colour_asks = room[colour] + link[edge]
                    between = word_pays + edges.step[edge] * (colour_asks - word_pays)
                    link[edge] = max(between, min(word_pays, max(colour_asks, 0.0)), 0.0)
                    room[colour] = colour_asks - link[edge]
                before[end] = max(before[end], reached - link[edge])
                best = max(best, reached - link[edge] + after[end])
                furthest = max(furthest, end)
    # Either pass gives optimal cover multipliers, at one extreme each.
    cover = np.empty(positions)
    for position in range(positions):
        cover[position] = (before[position + 1] - before[position] + after[position] - after[position + 1]) / 2
    return cover
