"""A block, and what the blocks in force mean for the LP and its bound."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Float64s, Floats, Int64s, Ints, look_up
from mintok.problem.index import Index

# The code of its witness, among those of the cuts.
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

    def witness(self) -> list[int]:
        """The inverse of `read`. Checkpoints store it."""
        lists = self.cores, self.spans, self.own, self.shared, self.prices, self.least, self.best
        return [self.seed, self.floor, self.steps, *map(len, lists[:-1]), *np.concatenate(lists).tolist()]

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


class Blocks:
    """The blocks in force: of all that a node has had, the last of each seed. In `index`, their words count 0."""

    def __init__(self, index: Index, history: tuple[Block, ...] = ()) -> None:
        self.history, self.latest = history, {block.seed: block for block in history}
        self.members = [block for block in self.latest.values() if len(block.cores)]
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
        paid = (look_up(block.shared, block.prices, colours) for block in self.members)
        return sum(paid, np.zeros(len(colours), np.int64))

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
