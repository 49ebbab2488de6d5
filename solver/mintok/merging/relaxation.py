"""The LP that bounds every list of merges. It ignores the ranks, and asks only that each piece on the way is a token.

A merge z joins two neighbouring spans into a third, and saves its word's count. A look-up takes a whole word at once,
and uses all its bytes as parts. With made(s) for the sum of the merges that give the span s:

    part    the merges and look-ups that use s  <=  made(s), or 1 for a byte
    link    made(s) + the look-up of s          <=  t of its colour, or 1 if that is required
    budget  the sum of t                        <=  the free slots
"""

import math

import numpy as np
from scipy.sparse import csc_array

from mintok.arrays import Floats, Ints, offsets, owners, ranges
from mintok.lp.bound import pack
from mintok.merging.first_order import Packing
from mintok.merging.proof import MergeProof
from mintok.merging.spans import Spans, are_in_scope
from mintok.problem.index import Index

MAX_SCALE = 1 << 16
# A row's scale is its word's count, up to a share of the price of a token. The budget's is a share of that price.
MAX_WORD_SCALE, BUDGET_SCALE = 0.5, 0.3


class MergeLp:
    """A span that is out of scope has no merge, and is a part of none."""

    def __init__(self, index: Index, spans: Spans, free_slots: int) -> None:
        self.objective = objective = index.objective
        self.spans, self.free_slots = spans, free_slots
        self.first = offsets(spans.reach)  # by position: its first span
        start = owners(self.first)  # by span
        length = np.arange(len(start)) - self.first[start] + 1
        self.count = spans.counts[objective.word_of[start]]

        # A look-up of a word that is no span has a link of its own, after those of the spans.
        self.whole_start, self.whole_length = (
            objective.word_start[spans.whole_words],
            objective.lengths[spans.whole_words],
        )
        self.whole_saving = spans.counts[spans.whole_words] * (self.whole_length - 1)
        is_span = spans.reach[self.whole_start] == self.whole_length
        own_link = len(start) + np.cumsum(~is_span) - 1
        self.whole_link = np.where(is_span, self.first[self.whole_start] + self.whole_length - 1, own_link)
        linked = np.concatenate([spans.colour, spans.whole_colours[~is_span]])
        colours, self.colour_of_link = np.unique(linked, return_inverse=True)  # the first is that of the bytes
        self.is_required = np.isin(colours, index.required)
        self.is_free = are_in_scope(index, colours) & ~self.is_required
        self.is_usable = (self.is_free | self.is_required)[self.colour_of_link[: len(start)]] | (length == 1)

        splits = (length - 1) * self.is_usable
        made = owners(offsets(splits))
        left_length = ranges(np.ones_like(splits), splits)
        left = self.first[start[made]] + left_length - 1
        right = self.first[start[made] + left_length] + length[made] - left_length - 1
        is_possible = self.is_usable[left] & self.is_usable[right]
        self.made, self.left, self.right = (each[is_possible].astype(np.int32) for each in (made, left, right))

    def packing(self, price: float) -> Packing:
        """The rows are the parts, the links and the budget. The columns are the merges, the look-ups and t."""
        spans, links, merges, words = len(self.count), len(self.colour_of_link), len(self.made), len(self.whole_link)
        merge, look_up = np.arange(merges), merges + np.arange(words)
        t = merges + words + np.cumsum(self.is_free) - 1
        free_links = np.flatnonzero(self.is_free[self.colour_of_link])
        terms = (
            (self.left, merge, 1),
            (self.right, merge, 1),
            (self.made, merge, -1),
            (self.first[ranges(self.whole_start, self.whole_length)], look_up.repeat(self.whole_length), 1),
            (spans + self.made, merge, 1),
            (spans + self.whole_link, look_up, 1),
            (spans + free_links, t[self.colour_of_link[free_links]], -1),
            (np.full(self.is_free.sum(), spans + links), t[self.is_free], 1),
        )
        rows, columns = (np.concatenate([term[side] for term in terms], dtype=np.int32) for side in (0, 1))
        entries = np.concatenate([np.full(len(row), sign, np.float32) for row, _, sign in terms])
        matrix = csc_array((entries, (rows, columns)), shape=(spans + links + 1, t[-1] + 1))
        link_count = np.append(self.count, np.zeros(links - spans))
        link_count[self.whole_link] = self.whole_saving
        scale = np.clip(np.append(self.count, link_count), 1, max(MAX_WORD_SCALE * price, 1))
        vectors = (
            (self.count[self.made], self.whole_saving, np.zeros(self.is_free.sum())),
            (self.spans.colour < 0, self.is_required[self.colour_of_link], [self.free_slots]),
            (np.full(words, np.inf), np.ones(self.is_free.sum())),
            (scale, [BUDGET_SCALE * max(price, 1)]),
        )
        return Packing(matrix, merges, *(np.concatenate(parts, dtype=np.float32) for parts in vectors))

    def tokens_after(self, saving: float) -> float:
        """A word that is left out counts as one token."""
        objective, left_out = self.objective, self.spans.left_out
        return objective.total_bytes - int(objective.counts[left_out] @ (objective.lengths[left_out] - 1)) - saving

    def prove(self, multipliers: Floats) -> MergeProof | None:
        """The exact bound from any multipliers of the part rows, or None if its sums would not fit in 64 bits."""
        u = np.fmax(multipliers[: len(self.count)], 0).astype(np.float64)
        largest = 1 + u.sum() + self.count.sum(dtype=np.float64) + self.objective.total_bytes
        if not largest < 2.0**60:
            return None
        scale = min(1 << int(math.log2(2.0**60 / largest)), MAX_SCALE)
        prices: Ints = np.rint(u * scale).astype(np.int64) * self.is_usable

        charge = np.zeros(len(self.colour_of_link), np.int64)
        made = self.made
        np.maximum.at(charge, made, scale * self.count[made] + prices[made] - prices[self.left] - prices[self.right])
        before = offsets(prices[self.first[:-1]])  # by position: the sum over the bytes
        on_bytes = before[self.whole_start + self.whole_length] - before[self.whole_start]
        charge[self.whole_link] = np.maximum(charge[self.whole_link], scale * self.whole_saving - on_bytes)
        profit = np.zeros(len(self.is_free), np.int64)
        np.add.at(profit, self.colour_of_link, charge)

        bids = np.sort(profit[self.is_free])[::-1]
        price = max(int(bids[self.free_slots]) if self.free_slots < len(bids) else 0, scale * self.spans.floor)
        saving = int(before[-1] + profit[self.is_required].sum() + np.maximum(bids - price, 0).sum())
        tokens = int(self.tokens_after(0)) - (saving + price * self.free_slots) // scale
        # At this price a merge that has the span as a part gains nothing, as if it were not there.
        prices[~self.is_usable] = prices.max() + scale * self.count[~self.is_usable]
        return MergeProof(tokens, scale, price, pack(self.spans.left_out), pack(self.spans.reach), pack(prices))
