"""Simulated annealing over ranked lists, in steps. A token has a price, which is steered so that the list fits."""

import numpy as np

from mintok.arrays import Int64s
from mintok.merging import moves
from mintok.merging.chain import FIRST_SLOT, NEVER, SLOT_BITS, TOP, Chain
from mintok.problem.index import LENGTH_BITS, Index, edge_ids

# Half of the new tokens that are tried have fewer places than this many times the median of the list's.
PLACES_FACTOR, LEAST_MEDIAN = 4.5, 8
# Below this price no token could pay.
LEAST_PRICE = 0.5
# Each step moves the price this share of the way to its mean in that step.
STEERING = 0.3


def spread(places: Int64s, size: int) -> Int64s:
    """Ranks for these places in a list. The first tokens meet most rivals, so they get most room."""
    return (0.96 * TOP * np.log1p((places + 1) / 20) / np.log1p(size / 20)).astype(np.int64)


class Annealing:
    """`slots` is the number of tokens to choose. The chain's list is the first one."""

    def __init__(self, index: Index, chain: Chain, slots: int, price: float, random: np.random.Generator) -> None:
        self.index, self.chain, self.slots, self.price, self.random = index, chain, slots, price, random
        objective = index.objective
        # A word is searched for new tokens as often as it occurs, up to the count at which it pays for one alone.
        self._lottery = np.cumsum(np.minimum(objective.counts, price) * (objective.lengths - 1))
        places = chain.tokens["places"][chain.tokens["made"] * chain.tokens["is_paid"] > 0]
        self._places = PLACES_FACTOR / 2 * max(float(np.median(places)) if len(places) else 0, LEAST_MEDIAN)
        self._count()

    def step(self, work: float, temperature: float) -> None:
        """`temperature` is a share of the price."""
        chain, random, word_start = self.chain, self.random, self.index.objective.word_start
        if not len(chain.candidates.ranks):
            ranked = self._by_rank()
            chain.rank[ranked] = spread(np.arange(len(ranked)), len(ranked) + 1) >> SLOT_BITS << SLOT_BITS | ranked
        words = self._lottery.searchsorted(np.sort(random.random(1 + int(work / 20))) * self._lottery[-1])
        positions = random.permutation(random.integers(word_start[words], word_start[words + 1]))
        # Many words save the same whole number, so those near the price count in part.
        look_ups = np.clip(self._savings - self.price + 0.5, 0, 1).sum()
        chain.tally["price"] = self.price
        size, seed = self.slots - round(look_ups), int(random.integers(2**31))
        stiffness = 1 / (1 + min(self.slots / 4, 50) + look_ups)
        mean = moves.anneal(chain, positions, work, temperature * self.price, size, stiffness, seed, self._places)
        self.price = max(self.price + STEERING * (mean - self.price), LEAST_PRICE)
        self._count()

    def _count(self) -> None:
        """`tokens` is the count with the best look-ups in the slots that are left, or None if there are too few."""
        words, counts = self.chain.words, self.index.objective.counts
        extra = counts * (words["pieces"] - 1)
        worth = np.flatnonzero(words["may_look_up"] & (extra > self.price / 2))
        self._savings, room = extra[worth], self.slots - int(self.chain.tally["size"][0])
        self._looked_up = worth[np.argsort(-self._savings, kind="stable")[: max(room, 0)]]
        self.tokens = int(extra.sum() + counts.sum() - extra[self._looked_up].sum()) if room >= 0 else None

    def colours(self) -> Int64s:
        """The list as it stands. Words that are looked up come last, and each after any that could be its part."""
        ranked, objective = self._by_rank(), self.index.objective
        made = self.chain.tokens[ranked[self.chain.tokens["made"][ranked] > 0]]
        start = objective.word_start[self._looked_up]
        lengths = objective.word_start[self._looked_up + 1] - start
        words = self.index.colours_at(edge_ids(start, lengths)[np.argsort(lengths, kind="stable")])
        return np.concatenate([made["first"].astype(np.int64) << LENGTH_BITS | made["length"], words])

    def _by_rank(self) -> Int64s:
        slots = FIRST_SLOT + np.flatnonzero(self.chain.rank[FIRST_SLOT:] < NEVER)
        return slots[np.argsort(self.chain.rank[slots])]
