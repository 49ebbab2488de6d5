"""The bound that one set of multipliers proves.

A segmentation saves count * (length - 1) tokens with each edge that it uses. Adding multiplier * (rhs - left-hand
side) for the cover rows, the cuts and the budget can only raise that sum. What results is a constant plus a reduced
gain for each variable. An edge is used only if its colour is chosen, so its reduced gain, where positive, goes to its
colour. Each variable is 0 or 1, so the constant and the positive reduced gains bound the saving.
"""

from collections import defaultdict
from collections.abc import Callable
from itertools import accumulate
from typing import Any

from mintok_check.fields import field, integer, listed, multipliers, require
from mintok_check.rules import Edge, Parity, Row
from mintok_check.words import Words

Fixings = dict[bytes, bool]  # True for a colour that is chosen, False for one that is banned


def price_of(proof: Any) -> int:
    """The budget's multiplier in whole tokens. A colour that cannot save more has no positive reduced gain."""
    return integer(field(proof, "budget"), "a multiplier") // integer(field(proof, "scale"), "a scale", 1)


class Bound:
    """All sums are in units of 1 / scale tokens.

    `candidates` must hold every colour that is fixed, that a cut rewards, or that can save more than the price.
    """

    def __init__(
        self,
        proof: Any,
        words: Words,
        budget: int,
        candidates: dict[bytes, list[int]],
        row_of: Callable[[Any], Row],
        fixings: Fixings,
    ) -> None:
        self.scale = integer(field(proof, "scale"), "a scale", 1)
        self.total_bytes = words.total_bytes
        price = integer(field(proof, "budget"), "a multiplier")
        before = [0, *accumulate(multipliers(field(proof, "cover"), "a multiplier", len(words.text)))]
        self.saving = before[-1] + price * budget

        edge_charge: defaultdict[Edge, int] = defaultdict(int)
        parity_charge: defaultdict[Parity, int] = defaultdict(int)
        cuts = listed(field(proof, "cuts"), "a proof's cuts")
        for cut, multiplier in zip(cuts, multipliers(field(proof, "prices"), "a multiplier", len(cuts)), strict=True):
            row = row_of(cut)
            self.saving += multiplier * row.rhs
            for edge, coefficient in row.edges:
                edge_charge[edge] += multiplier * coefficient
            for parity, coefficient in row.parities:
                parity_charge[parity] += multiplier * coefficient
        # The parity of no colours is 0, and that of one colour is counted with the colour below.
        self.saving += sum(max(0, -charge) for parity, charge in parity_charge.items() if len(parity) > 1)

        self.reduced_gain = {}
        count, charge_of = words.count, edge_charge.get
        for colour, starts in candidates.items():
            length, unit = len(colour), (len(colour) - 1) * self.scale
            gain = -price - parity_charge.get(frozenset([colour]), 0)
            for start in starts:
                profit = count[start] * unit - before[start + length] + before[start]
                if profit > 0:
                    gain += max(0, profit - charge_of((start, start + length), 0))
            self.reduced_gain[colour] = gain
            self.saving += gain if fixings.get(colour, gain > 0) else 0

    def tokens(self, saving_lost: int = 0) -> int:
        """A count is an integer, so the saving is rounded down."""
        return self.total_bytes - (self.saving - saving_lost) // self.scale

    def tokens_if(self, colour: bytes, chosen: bool) -> int:
        """The bound with one more colour fixed."""
        require(colour in self.reduced_gain, "a fixed colour is no candidate")
        gain = self.reduced_gain[colour]
        return self.tokens(max(0, gain) - (gain if chosen else 0))
