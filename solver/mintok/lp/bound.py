"""The exact bound: multipliers rounded to fixed point, and the dual objective summed in integers over every colour.

It holds for any non-negative multipliers, so nothing here depends on an engine having solved its LP.
"""

import math
from typing import NamedTuple

import numpy as np

from mintok.arrays import Bytes, Float64s, Floats, Int64s, Ints, mapped_zeros
from mintok.blocks.block import BLOCK_RULE, Block, Blocks
from mintok.kernel import kernel
from mintok.lp.model import Fixings, Multipliers, Problem
from mintok.lp.pricing import Charges, Prices, price_colours
from mintok.lp.rows import Cut, Cuts, Witnesses
from mintok.parallel import Workers
from mintok.problem.objective import Objective
from mintok.problem.paths import segment

MAX_SCALE = 1 << 20
# Colours are listed down to this share of the budget's multiplier, which is as far as the best one may lie below it.
PRICE_FLOOR = 0.8
# Besides those that the bound needs, this many are listed for the working set to choose from.
SPARE_COLOURS = 1000


class Proof(NamedTuple):
    """Multipliers in units of 1 / scale tokens, packed. Only an old checkpoint's, if too large for that, are floats."""

    scale: int
    cover: Ints
    witnesses: Witnesses
    cuts: Ints
    budget: int
    sources: Ints = np.empty(0, np.int64)  # the sources' multipliers, not packed, if the problem is fair

    @property
    def units(self) -> int:
        """How many of the proof's units make a token."""
        return self.scale * (int(self.sources.sum()) or 1)


class Bound(NamedTuple):
    """A colour's *reduced gain* is its profit less the budget's multiplier, in the proof's units."""

    proof: Proof
    scaled: int  # the bound on the token count, in the proof's units
    colours: Int64s  # sorted: the working set, and the best of the others
    reduced_gains: Int64s

    @property
    def tokens(self) -> int:
        return -(-self.scaled // self.proof.units)

    @property
    def value(self) -> float:
        return self.scaled / self.proof.units

    def reduced_gain(self, colours: Ints) -> Int64s:
        """Of colours of the working set."""
        return self.reduced_gains[np.searchsorted(self.colours, colours)]

    def implied_fixings(self, colours: Ints, incumbent: int) -> Fixings:
        """Those of the free `colours` that no vocabulary with fewer than `incumbent` tokens can have the other way."""
        room = max((incumbent - 1) * self.proof.units - self.scaled, 0)
        gain = self.reduced_gain(colours).astype(object)
        return Fixings(colours[gain > room], colours[-gain > room])


def scale_for(objective: Objective, gap: float) -> int:
    """Rounding costs the bound far less than positions / scale tokens, and each bit saved shortens the certificate."""
    return min(1 << math.ceil(math.log2(max(10 * objective.positions / max(gap, 1e-3), 4096))), MAX_SCALE)


def prove(
    problem: Problem,
    cuts: Cuts,
    multipliers: Multipliers,
    fixings: Fixings,
    working: Ints,
    workers: Workers,
    scale: int = MAX_SCALE,
    block_history: tuple[Block, ...] = (),
) -> Bound:
    """The bound for the vocabularies that agree with `fixings`. The `working` colours are sure to be listed."""
    blocks = Blocks(problem.index, block_history)
    index, objective = blocks.index, problem.objective
    multipliers, scale = _within_int64(problem, cuts, multipliers, max(scale // problem.divisor, 1))
    cut_prices = np.rint(multipliers.cuts * scale)
    charges = Charges.of(cuts, cut_prices, objective.positions)
    cover_before = mapped_zeros(objective.positions + 1, np.int64)
    cover = np.concatenate(_round_cover(objective, multipliers.cover, scale, cover_before, workers))

    rewarded = np.concatenate([charges.colours, blocks.shared()])
    named = np.unique(np.concatenate([working, *fixings, rewarded[index.is_priced(rewarded)]]))
    floor = round(multipliers.budget * PRICE_FLOOR * scale)
    prices = Prices(scale, cover_before, charges.edges)
    profits = price_colours(index, prices, named, floor, problem.budget + SPARE_COLOURS, workers)
    colours = np.concatenate([named, profits.others])
    named_profit = profits.named - charges.of_colours(named).astype(np.int64) + scale * blocks.prices(named)
    profit = np.concatenate([named_profit, profits.other_profit])
    is_chosen, is_free = np.isin(colours, fixings.chosen), ~np.isin(colours, np.concatenate(fixings))
    # A block pays for the slots of its own colours, and bids for them with its gains.
    is_own = blocks.owns(colours)
    bids = np.concatenate([profit[is_free & ~is_own], (blocks.gains() * scale).astype(np.int64)])
    price = max(_clearing_price(bids, problem.budget - int((is_chosen & ~is_own).sum()), floor), blocks.floor * scale)
    reduced_gain = np.where(is_own, profit, profit - price)

    saving = int(cover_before[-1]) + int(cut_prices.astype(np.int64) @ cuts.rhs) + blocks.saving(price, scale)
    saving += problem.budget * price + int(np.maximum(-charges.pair_amount, 0).sum())
    saving += sum(reduced_gain[is_chosen | is_free & (reduced_gain > 0)].tolist())
    active = np.flatnonzero(cut_prices)
    # A proof lists each block as a cut with the multiplier 1.
    listed = Cuts.of(Cut({}, 0, BLOCK_RULE, block.witness()) for block in blocks.members)
    witnesses = Witnesses.join([cuts.witnesses.take(active), listed.witnesses])
    paid = np.append(cut_prices[active], np.full(listed.size, scale)).astype(np.int64)
    proof = Proof(scale, cover, witnesses, pack(paid), price, np.array(problem.source_multipliers, np.int64))
    order = np.argsort(colours)
    return Bound(proof, problem.unsaved * scale - saving, colours[order], reduced_gain[order])


def _clearing_price(bids: Int64s, slots: int, floor: int) -> int:
    """The best multiplier for the budget lies between the last bid that gets a slot and the next."""
    bids = np.sort(bids[bids > floor])[::-1]
    last_in, first_out = (int(bids[n]) if n < len(bids) else floor for n in (max(slots - 1, 0), slots))
    return (last_in + first_out + 1) // 2


def prove_by_paths(problem: Problem, colours: Ints, fixings: Fixings, workers: Workers) -> Bound:
    """A bound with no LP behind it. It is exact where `colours` is the only vocabulary that the fixings leave."""
    segmentation = segment(problem.index, colours, workers)
    if problem.sources is not None and problem.is_fair:
        costs = problem.sources.costs(segmentation.word_tokens(problem.objective))
        problem = problem.reweighted((np.arange(len(costs)) == costs.argmax()).astype(np.int64))
    objective, saving_from = problem.objective, segmentation.saving_from
    saving_after = np.append(saving_from[1:], 0)
    saving_after[objective.word_start[1:] - 1] = 0
    cover = (saving_from - saving_after) * objective.counts[objective.word_of].astype(np.float64)
    return prove(problem, Cuts.of(()), Multipliers(cover, np.empty(0), 0.0), fixings, colours, workers, scale=1)


def _within_int64(problem: Problem, cuts: Cuts, multipliers: Multipliers, scale: int) -> tuple[Multipliers, int]:
    """Whatever an engine returned, give finite multipliers, none negative, and a scale at which no sum overflows."""
    cover, cut_prices = multipliers.cover, np.maximum(np.nan_to_num(multipliers.cuts.astype(np.float64)), 0.0)
    budget = min(max(float(np.nan_to_num(multipliers.budget)), 0.0), float(problem.objective.total_bytes))
    if not cover.min() >= 0:
        cover = np.fmax(cover, 0)
    with np.errstate(all="ignore"):
        cover_sum = float(cover.sum(dtype=np.float64))
        row_size = np.diff(np.append(0, np.cumsum(np.abs(cuts.coefficient), dtype=np.int64))[cuts.start])
        cut_sum = float((cut_prices + 0.5 / scale) @ (row_size + np.abs(cuts.rhs)))
    # The cuts' charges are summed as floats, which are exact below 2**53.
    largest = problem.most_gain + cover_sum + 2**9 * cut_sum
    if not largest < 2.0**61:
        return Multipliers(np.zeros_like(cover), np.zeros_like(cut_prices), budget), 1
    return Multipliers(cover, cut_prices, budget), min(scale, 1 << int(math.log2(2.0**61 / largest)))


def _round_cover(objective: Objective, cover: Floats, scale: int, before: Int64s, workers: Workers) -> list[Bytes]:
    """Fill `before` with the running sum of the rounded multipliers, and return those packed, part by part."""

    def round_part(part: tuple[int, int]) -> Bytes:
        first, end = objective.word_start[list(part)]
        _round_sums(objective.word_start, cover[first:end].astype(np.float64), scale, before[1:], *part)
        return pack(before[first + 1 : end + 1])

    packed = workers.map(round_part, objective.parts())
    np.cumsum(before, out=before)
    return packed


@kernel
def _round_sums(word_start: Int64s, cover: Float64s, scale: int, rounded: Int64s, low: int, high: int) -> None:
    """Round each word's running sums, and not their terms. An edge with no profit then still has none."""
    for word in range(low, high):
        total, done = 0.0, 0
        for position in range(word_start[word], word_start[word + 1]):
            total += cover[position - word_start[low]]
            rounded[position] = max(int(total * scale + 0.5) - done, 0)
            done += rounded[position]


def pack(numbers: Int64s) -> Bytes:
    """As LEB128 varints: seven bits to a byte, low bits first, the top bit set on all but a number's last byte."""
    room = np.empty(9 * len(numbers), np.uint8)  # none is negative, so each has 63 bits
    return room[: _write_varints(np.ascontiguousarray(numbers, np.int64), room)].copy()


@kernel
def _write_varints(numbers: Int64s, packed: Bytes) -> int:
    size = 0
    for number in numbers:
        while number > 127:
            packed[size] = number & 127 | 128
            number, size = number >> 7, size + 1
        packed[size] = number
        size += 1
    return size
