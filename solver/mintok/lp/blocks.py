"""Blocks: sets of words that have left the LP, since their best vocabularies are known by enumeration.

A block's words are those that hold one of its *cores*. A colour that holds a core stands nowhere else, and is the
block's *own*, unless it is listed as *shared*, as every other colour of those words is. A shared colour has a price
in the block, and the LP gives it that much as a reward. The own colours are replaced by a few *stand-ins* with no
edges, whose rewards are what one slot after another saves in the block.

A block is kept as a row with no terms, so that it goes wherever a node's cuts go. `cuts.block` finds them.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Float64s, Floats, Int64s, Ints
from mintok.lp.rows import Cut, Cuts
from mintok.problem.index import Index

BLOCK_RULE = 7
_NONE: Int64s = np.empty(0, np.int64)


class Block(NamedTuple):
    """With k own colours at the price `floor`, tokens + prices >= least[k], and the last entry serves any larger k."""

    seed: int  # the core that it grew from. A later block with the same seed takes its place
    floor: int = 0
    steps: int = 0  # the checker needs no more
    cores: Int64s = _NONE  # with none, the words are left to the LP for good
    spans: Int64s = _NONE  # the position at which each of its words starts, and that at which it ends, in turn
    own: Int64s = _NONE
    shared: Int64s = _NONE  # sorted
    prices: Int64s = _NONE
    least: Int64s = _NONE
    best: Int64s = _NONE  # for each k a row of colours that reach least[k], filled up with -1; the rows end to end

    @staticmethod
    def read(witness: Sequence[int] | Ints) -> "Block":
        numbers = np.asarray(witness, np.int64)
        seed, floor, steps, *sizes = numbers[:9].tolist()
        return Block(seed, floor, steps, *np.split(numbers[9:], np.cumsum(sizes)))

    def as_cut(self, serial: int) -> Cut:
        """The right-hand side only tells the row from others."""
        lists = self.cores, self.spans, self.own, self.shared, self.prices, self.least, self.best
        witness = [self.seed, self.floor, self.steps, *map(len, lists[:-1]), *np.concatenate(lists).tolist()]
        return Cut({}, serial, BLOCK_RULE, witness)

    def covers(self, positions: Ints) -> Flags:
        return np.searchsorted(self.spans, positions, side="right") % 2 == 1

    def slots_taken(self, colours: Ints, choice: Floats) -> int:
        """By the own colours, at these t."""
        return min(round(float(choice[np.isin(colours, self.own)].sum())), len(self.least) - 1)

    def best_with(self, slots: int) -> Int64s:
        """The shared colours that every set holds are not among them."""
        row = self.best.reshape(len(self.least), -1)[slots]
        return row[row >= 0]

    def gains(self) -> Float64s:
        """What each slot saves, along the convex hull of `least`."""
        gains: list[float] = []
        while len(remaining := self.least[len(gains) :]) > 1:
            mean_gains = (remaining[0] - remaining[1:]) / np.arange(1, len(remaining))
            gains += [mean_gains.max()] * int(mean_gains.argmax() + 1)
        return self.floor + np.array(gains)

    def stand_ins(self, slots: int) -> Int64s:
        """One for each gain. The first are the best for so many slots, so that rounding the LP's point finds those."""
        colours = dict.fromkeys([*self.best_with(slots), *self.best_with(-1)])
        return np.array([colour for colour in colours if colour not in self.shared][: len(self.least) - 1], np.int64)


def block_history(cuts: Cuts) -> dict[int, Block]:
    """By row, every block among the cuts, in force or not."""
    rule, start, numbers = cuts.witnesses
    return {
        row: Block.read(numbers[start[row] : start[row + 1]]) for row in np.flatnonzero(rule == BLOCK_RULE).tolist()
    }


class Blocks:
    """The blocks in force among some cuts. In `index`, their words have the count 0."""

    def __init__(self, index: Index, cuts: Cuts) -> None:
        latest = {block.seed: (row, block) for row, block in block_history(cuts).items()}
        self.by_row = {row: block for row, block in latest.values() if len(block.cores)}
        self.members = list(self.by_row.values())
        self.index, self.total_bytes = index, 0
        if self.members:
            counts = index.objective.counts.copy()
            counts[index.objective.word_of[np.concatenate([block.spans[::2] for block in self.members])]] = 0
            self.index = index._replace(objective=index.objective.with_counts(counts))
            self.total_bytes = index.objective.total_bytes - self.index.objective.total_bytes

    @property
    def floor(self) -> int:
        """The least price of a slot at which the blocks bound anything."""
        return max((block.floor for block in self.members), default=0)

    @property
    def base_saving(self) -> int:
        """What the words save with no slot and no reward."""
        return self.total_bytes - sum(int(block.least[0]) for block in self.members)

    def saving(self, price: int, scale: int) -> int:
        """The most that the words save less their colours' prices, if a slot costs `price`. Both are in 1 / scale."""
        return self.total_bytes * scale - sum(
            min(
                least * scale + slots * (price - block.floor * scale)
                for slots, least in enumerate(block.least.tolist())
            )
            for block in self.members
        )

    def gains(self) -> Float64s:
        return np.concatenate([np.empty(0), *(block.gains() for block in self.members)])

    def shared(self) -> Int64s:
        return np.concatenate([_NONE, *(block.shared for block in self.members)])

    def owns(self, colours: Ints) -> Flags:
        return np.isin(colours, np.concatenate([_NONE, *(block.own for block in self.members)]))

    def prices(self, colours: Ints) -> Int64s:
        """What the blocks that share each colour pay for it."""
        prices = np.zeros(len(colours), np.int64)
        for block in self.members:
            is_shared = np.isin(colours, block.shared)
            prices[is_shared] += block.prices[np.searchsorted(block.shared, colours[is_shared])]
        return prices

    def working_set(
        self, colours: Ints, chosen: Ints, banned: Ints, last_colours: Ints, last_choice: Floats
    ) -> tuple[Ints, Float64s]:
        """`colours` with the stand-ins in place of the own ones that are not chosen, and the reward of each."""
        if not self.members:
            return colours, np.zeros(len(colours))
        stand_ins = np.concatenate(
            [block.stand_ins(block.slots_taken(last_colours, last_choice)) for block in self.members]
        )
        is_allowed = ~np.isin(stand_ins, banned)
        colours = np.union1d(colours[~self.owns(colours) | np.isin(colours, chosen)], stand_ins[is_allowed])
        reward = self.prices(colours).astype(np.float64)
        reward[np.searchsorted(colours, stand_ins[is_allowed])] = self.gains()[is_allowed]
        return colours, reward
