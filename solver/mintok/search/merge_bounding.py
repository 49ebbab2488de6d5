"""Solving the LP of merges: how large it may be, when its working set must grow, and when to stop."""

import itertools
import math
from collections.abc import Iterator

from mintok.merging.first_order import epochs
from mintok.merging.lists import Lists
from mintok.merging.proof import MergeProof
from mintok.merging.relaxation import MergeLp
from mintok.merging.spans import Spans
from mintok.search.clock import Clock

# The working set has the colours that occur more often than this share of the price of a token.
FLOOR_SHARE = 0.7
# An LP's size is its spans and merges. The largest takes about 1.5 GB, and each second that is left pays for so much.
MOST_SIZE, SIZE_FOR_A_SECOND = 1e7, 2e5
# It is solved when the bound is within this share of its value, or after this many epochs.
TOLERANCE, MOST_EPOCHS = 1e-4, 15
# Until then the multiplier of the budget is no guide to the price.
SETTLING_EPOCHS = 3


def bound_lists(lists: Lists, price: float, clock: Clock) -> Iterator[MergeProof]:
    """A proof after each epoch, and none if the LP is too large. `price` is a guess at that of a token."""
    while not clock.stop():
        most = min(SIZE_FOR_A_SECOND * clock.seconds_left, MOST_SIZE)
        spans = Spans.of(lists.index, math.floor(FLOOR_SHARE * price), lists.base.looks_up, most)
        if spans is None:
            return
        lp = MergeLp(lists.index, spans, lists.free_slots)
        solving = itertools.islice(epochs(lp.packing(price), clock.stop), MOST_EPOCHS)
        for epoch, (multipliers, saving) in enumerate(solving, 1):
            if (proof := lp.prove(multipliers)) is None:
                return
            yield proof
            if epoch >= SETTLING_EPOCHS and multipliers[-1] < spans.floor:
                break
            if epoch >= SETTLING_EPOCHS and lp.tokens_after(saving) - proof.tokens <= TOLERANCE * proof.tokens:
                return
        else:
            return
        # The price has come out below the floor, so colours that are not listed could pay.
        price = max(float(multipliers[-1]), spans.floor / 2)
