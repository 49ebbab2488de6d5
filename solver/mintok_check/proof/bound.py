"""The bound that one set of multipliers proves.

A segmentation saves count * (length - 1) tokens with each edge that it uses. Adding multiplier * (rhs - left-hand
side) for the cover rows, the cuts and the budget can only raise that sum. What results is a constant plus a reduced
gain for each variable. An edge is used only if its colour is chosen, so its reduced gain, where positive, goes to its
colour. Each variable is 0 or 1, so the constant and the positive reduced gains bound the saving.
"""

from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import field, integer, known_keys, whole_numbers
from mintok_check.integers import Array, as_array, exact_dot, exact_sum, exact_type, run_starts
from mintok_check.limits import in_parallel
from mintok_check.proof.cuts import Cuts, edge_key
from mintok_check.proof.objective import Objective, WeightedSum
from mintok_check.proof.substrings import Colours, Substrings
from mintok_check.proof.words import POSITION_BITS

FREE, CHOSEN, BANNED = 0, 1, 2


class Batch(NamedTuple):
    colours: Colours
    charged: Array  # which of its edges stand in some cut
    column: Array  # and their columns there


class Bound(NamedTuple):
    """All sums are in units of 1 / scale tokens."""

    scale: int
    weighted: WeightedSum  # what is bounded
    saving: int
    reduced_gain: Array  # of each listed colour that is a candidate

    def tokens(self, saving_lost: int = 0) -> int:
        """The objective is an integer, so its bound is rounded up."""
        least = self.weighted.unsaved * self.scale - self.saving + saving_lost
        return -(-least // (self.scale * self.weighted.divisor))

    def tokens_if(self, name: int, chosen: bool) -> int:
        """The bound with one more colour fixed."""
        gain = int(self.reduced_gain[name])
        return self.tokens(max(0, gain) - (gain if chosen else 0))


class Pricing:
    """Holds the edges of the candidates that can matter, from one proof to the next."""

    def __init__(self, substrings: Substrings, objective: Objective, cuts: Cuts, slots: int) -> None:
        self.substrings, self.words, self.cuts, self.slots = substrings, substrings.words, cuts, slots
        self.objective = objective
        self.batches: list[Batch] = []
        self.floor: int | None = None  # no colour that is left out can save more tokens than this
        self.most_saved = self.searches = 0

    def reach(self, price: int) -> None:
        """A colour that no cut rewards and that cannot save more than the price has no positive reduced gain."""
        if self.floor is not None and self.floor <= price:
            return
        # A second search leaves room for the proofs to come, and a third is the last.
        self.floor = (price, price // 2, 0)[self.searches]
        self.searches += 1
        self.batches = []
        in_cuts = self.cuts.edges.variables
        starts_one = np.zeros(len(self.words.text), bool)
        starts_one[in_cuts >> POSITION_BITS] = True
        for colours in self.substrings.find(self.floor):
            self.most_saved = max(self.most_saved, colours.most_saved)
            maybe = starts_one.take(colours.start).nonzero()[0]
            start = colours.start[maybe].astype(np.int64)
            keys = edge_key(start, start + colours.length.repeat(colours.size)[maybe])
            column = np.minimum(in_cuts.searchsorted(keys), len(in_cuts) - 1)
            is_in_cut = in_cuts[column] == keys
            self.batches.append(Batch(colours, maybe[is_in_cut], column[is_in_cut]))

    def bound(self, proof: Any, fixings: Array) -> Bound:
        """`fixings` is FREE, CHOSEN or BANNED for each name."""
        words, cuts = self.words, self.cuts
        known_keys(proof, "a proof", ("scale", "budget", "cover", "cuts", "prices", "sources"))
        weighted = self.objective.sum_of(proof)
        scale = integer(field(proof, "scale"), "a scale", 1)
        price = integer(field(proof, "budget"), "a multiplier")
        # The search for substrings goes by plain occurrences, each of which weighs at most `heaviest`.
        self.reach(price // (scale * weighted.heaviest))
        cover = whole_numbers(field(proof, "cover"), "a multiplier", len(words.text))
        rows = whole_numbers(field(proof, "cuts"), "a cut's index")
        prices = whole_numbers(field(proof, "prices"), "a multiplier", len(rows))
        require(not len(rows) or rows.max() < len(cuts.rhs), "a cut's index is out of range")
        rows, prices = rows[prices > 0], prices[prices > 0]

        # No value in an array below exceeds `largest`: neither a sum along the text, nor a colour's gain.
        all_cover = exact_sum(cover)
        most_saved = max(2 * words.total_bytes, self.most_saved) * weighted.heaviest
        largest = scale * most_saved + all_cover + price + exact_sum(prices)
        largest += exact_dot(prices, cuts.edges.weight[rows]) + exact_dot(prices, cuts.parities.weight[rows])
        exact = exact_type(largest)
        prices = prices.astype(exact)

        # The constant; the sets of several colours, each at its best value; and the blocks.
        saving = all_cover + price * self.slots + exact_dot(prices, cuts.rhs[rows])
        edge_charge, parity_charge = cuts.edges.charges(rows, prices), cuts.parities.charges(rows, prices)
        saving += exact_sum(np.maximum(-parity_charge[cuts.of_several], 0))
        counts, saved_in_blocks, own = self._without_blocks(weighted.counts, rows, prices, price, scale)
        saving += saved_in_blocks

        # An edge's profit is count * (length - 1) less the cover's multipliers along it: upto[end] - entry[start].
        entry: Array = (counts.astype(exact) * scale).repeat(words.lengths)
        upto: Array = np.zeros(len(entry) + 1, exact)
        np.subtract(entry, cover.astype(exact, copy=False), out=upto[1:])
        upto.cumsum(out=upto)
        entry += upto[:-1]
        del cover

        # A required token that the text lacks has no edges, and pays for its slot all the same.
        reduced_gain: Array = np.full(len(fixings), -price, exact)

        def gain_of_unlisted(batch: Batch) -> int:
            start, size, length, named, name, _ = batch.colours
            start = start.astype(np.intp)
            profit = upto.take(start + length.repeat(size)) - entry.take(start)
            profit[batch.charged] -= edge_charge[batch.column]
            gain = np.add.reduceat(np.maximum(profit, 0), run_starts(size)) - price
            reduced_gain[name] = gain[named]
            gain[named] = 0
            return exact_sum(np.maximum(gain, 0))

        saving += sum(in_parallel(gain_of_unlisted, self.batches))
        reduced_gain[cuts.name_of_one] -= parity_charge[cuts.of_one]
        reduced_gain[own] += price
        is_held = self.substrings.is_candidate & ((fixings == CHOSEN) | (fixings == FREE) & (reduced_gain > 0))
        return Bound(scale, weighted, saving + exact_sum(reduced_gain[is_held]), reduced_gain)

    def _without_blocks(
        self, counts: Array, rows: Array, prices: Array, price: int, scale: int
    ) -> tuple[Array, int, Array]:
        """The counts with 0 for the words of a proof's blocks; what those save, less the prices of their colours; and
        the names of the blocks' own colours. An own colour with no name has no gain, and no price left to pay.
        """
        name_of = self.substrings.name_of
        is_block = np.isin(rows, list(self.cuts.blocks))
        require((prices[is_block] == scale).all(), "a block's multiplier is not one token")
        is_taken, saving, own = np.zeros(len(counts), bool), 0, []
        for block in map(self.cuts.blocks.__getitem__, rows[is_block].tolist()):
            require(not is_taken[block.words].any(), "a word lies in two blocks")
            is_taken[block.words] = True
            saving += exact_dot(counts[block.words], self.words.lengths[block.words]) * scale
            saving -= block.least_cost(counts, price, scale)
            own += [name_of[colour] for colour in block.own if colour in name_of]
        return np.where(is_taken, 0, counts), saving, as_array(own)
