"""Where in the text the gap between a vocabulary and a bound lies.

The gap is a sum of terms that are never negative, one for each way in which the vocabulary's segmentation and the
multipliers break complementary slackness:

    a byte that no learned token covers                 its cover multiplier
    a cut that is not tight                             its multiplier * its slack
    a held colour's edge, used at a loss or
    unused at a profit                                  |profit|
    a colour held at a loss or left out at a profit     |reduced gain|
    the words of the blocks                             what they could save at the slot's price, less what they do

Each term is laid on the positions that it concerns. Cuts that name no edge, pair variables and unused slots concern
none, so the sum over the positions can fall short of the gap.
"""

from collections.abc import Iterator

import numpy as np

from mintok.arrays import Float64s, Floats, Ints, offsets, owners, ranges
from mintok.blocks.block import Blocks
from mintok.lp.bound import prove
from mintok.lp.model import Fixings, Problem
from mintok.lp.pricing import Charges
from mintok.lp.relaxation import Relaxation
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.problem.index import Index, edge_ids, length_of, start_of
from mintok.problem.paths import segment

EDGES_AT_ONCE = 1 << 20


def locate_gap(
    problem: Problem, vocabulary: Ints, relaxation: Relaxation, fixings: Fixings, workers: Workers
) -> tuple[Float64s, float]:
    """The tokens of the gap at each position, and the whole gap, at the relaxation's multipliers."""
    cuts, multipliers = relaxation.cuts, relaxation.solution.multipliers
    blocks, segmentation = Blocks(problem.index, relaxation.blocks), segment(problem.index, vocabulary, workers)
    index, objective = blocks.index, blocks.index.objective
    used, cut_prices = segmentation.edges(), multipliers.cuts.clip(0)
    cover_before = np.append(0.0, np.cumsum(multipliers.cover.clip(0), dtype=np.float64))
    gap = np.diff(cover_before)
    gap[ranges(used.start, used.end - used.start)] = 0.0

    slack = -cuts.violation(problem.pairs.values(cuts.variable, vocabulary, used.ids())).clip(max=0)
    on_edge = cuts.variable < FIRST_COLOUR
    _spread(gap, cut_prices * slack, owners(cuts.start)[on_edge], start_of(cuts.variable[on_edge]), 1.0)

    charges = Charges.of(cuts, cut_prices, objective.positions).edges
    for colour, start in _edges_of(index, vocabulary):
        length = length_of(vocabulary)[colour]
        profit = objective.count_at(start) * (length - 1) - (cover_before[start + length] - cover_before[start])
        profit -= charges.of(edge_ids(start, length))
        np.add.at(gap, start, np.where(segmentation.colour_at[start] == colour, -profit, profit).clip(0))

    priced = vocabulary[index.is_priced(vocabulary)]
    bound = prove(problem, cuts, multipliers, fixings, priced, workers, block_history=blocks.history)
    regret = np.where(np.isin(bound.colours, vocabulary), -1, 1) * bound.reduced_gains / bound.proof.scale
    is_regretted = (regret > 0) & ~np.isin(bound.colours, np.concatenate(fixings)) & ~blocks.owns(bound.colours)
    for colour, start in _edges_of(index, bound.colours[is_regretted]):
        _spread(gap, regret[is_regretted], colour, start, objective.count_at(start))
    if blocks.members:
        counts, proof = problem.objective.counts - objective.counts, bound.proof
        paid = blocks.owns(vocabulary).sum() * proof.budget / proof.scale + blocks.prices(vocabulary).sum()
        saved = counts @ segmentation.saving_from[objective.word_start[:-1]] - paid
        missed = blocks.saving(proof.budget, proof.scale) / proof.scale - saved
        gap += max(missed, 0.0) * counts[objective.word_of] / blocks.total_bytes
    tokens = problem.tokens_after(problem.objective.total_bytes - segmentation.tokens)
    return gap / problem.divisor, tokens - bound.value


def _edges_of(index: Index, colours: Ints) -> Iterator[tuple[Ints, Ints]]:
    """`Index.places`, for some whole colours at a time."""
    batch = offsets(index.occurrences(colours))[:-1] // EDGES_AT_ONCE
    for some in np.split(np.arange(len(colours)), np.flatnonzero(np.diff(batch)) + 1):
        colour, start = index.places(colours[some])
        yield some[colour], start


def _spread(gap: Float64s, amounts: Floats, owner: Ints, positions: Ints, weights: Floats | float) -> None:
    """Share each amount among the positions that it owns."""
    weights = np.broadcast_to(weights, owner.shape)
    total = np.bincount(owner, weights, len(amounts))
    np.add.at(gap, positions, amounts[owner] * weights / np.maximum(total[owner], 1))
