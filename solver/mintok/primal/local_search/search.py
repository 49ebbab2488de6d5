"""Improving a vocabulary among the colours that the LP leaves in doubt."""

from dataclasses import dataclass

import numpy as np

from mintok.arrays import Flags, Ints, owners
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.primal.local_search import anneal
from mintok.primal.local_search.pieces import Pieces, split_into_pieces

# Temperatures, as shares of the price of a token. Where that price is small, single tokens set the scale.
HOT = 0.1
WARM = 0.02
COLD = 0.006
LEAST_PRICE = 10.0
STAGES = 12
WORK_BETWEEN_CHECKS = 30_000_000
# With this much work for each use of a colour, a search of few colours has long found what it will find.
ENOUGH_WORK = 5000


@dataclass(frozen=True)
class LocalSearch:
    """Work is counted in table entries read."""

    problem: Problem
    price: float
    random: np.random.Generator
    workers: Workers

    def improve(self, vocabulary: Ints, free: Ints, work: int) -> tuple[Ints, float]:
        """Anneal from `vocabulary`, flipping only the `free` colours, of which the likeliest come first.

        Also return the share of those colours' uses that the search could not see.
        """
        if not len(free):
            return vocabulary, 0.0
        kept, pieces = self._split(vocabulary, free)
        best = self._anneal(pieces, np.isin(free, vocabulary), len(kept), HOT, work)
        return np.union1d(kept, free[best]), pieces.left_out

    def combine(self, vocabulary: Ints, other: Ints, work: int) -> Ints:
        """Two good vocabularies differ in many separate groups of colours. Take the better side of each group, then
        anneal back to the budget. The result may still exceed it.
        """
        free = np.setxor1d(vocabulary, other)
        if not len(free):
            return vocabulary
        kept, pieces = self._split(vocabulary, free)
        chosen = np.isin(free, vocabulary)
        group, piece_group = _groups(pieces)
        entry, choice = pieces.first_entry.astype(np.int64), anneal.choices(pieces, chosen)
        # A table's entries in reverse order are those of the opposite choices.
        gain = pieces.weight * (pieces.table[entry[1:] - 1 - choice] - pieces.table[entry[:-1] + choice])
        worth = np.bincount(piece_group, gain, len(free)) - self.price * np.bincount(group, 1 - 2 * chosen, len(free))
        return np.union1d(kept, free[self._anneal(pieces, chosen ^ (worth[group] > 0), len(kept), WARM, work)])

    def _split(self, vocabulary: Ints, free: Ints) -> tuple[Ints, Pieces]:
        kept = np.setdiff1d(vocabulary, free)
        return kept, split_into_pieces(self.problem.index, kept, free, vocabulary, self.workers)

    def _anneal(self, pieces: Pieces, chosen: Flags, kept: int, hottest: float, work: int) -> Flags:
        budget, price = self.problem.budget - kept, self.price
        state = anneal.start_state(pieces, chosen, budget, int(self.random.integers(1 << 62)))
        # A colour in many pieces is slow to flip, so it starts fewer moves.
        proposal = np.cumsum(1 / np.sqrt(np.diff(pieces.first_use) + 4.0))
        work = min(work, ENOUGH_WORK * (len(pieces.use_piece) + 1))
        stages = max(STAGES, work // WORK_BETWEEN_CHECKS)
        for temperature in np.geomspace(hottest, COLD, stages) * max(price, LEAST_PRICE):
            if self.workers.stop():
                break
            schedule = anneal.Schedule(int(budget), float(price), float(temperature), work // stages)
            price = anneal.anneal(pieces, state, schedule, proposal)
        return state.best


def _groups(pieces: Pieces) -> tuple[Ints, Ints]:
    """Colours that meet in a piece are one group. Return the least colour of each colour's and each piece's group."""
    piece = owners(pieces.first_member.astype(np.int64))
    group = np.arange(len(pieces.first_use) - 1)
    while True:
        piece_group = np.full(len(pieces.weight), len(group) - 1)
        np.minimum.at(piece_group, piece, group[pieces.member])
        joined = group.copy()
        np.minimum.at(joined, pieces.member, piece_group[piece])
        if (joined == group).all():
            return group, piece_group
        group = joined[joined]
