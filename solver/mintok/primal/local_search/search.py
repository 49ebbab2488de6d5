"""Improving a vocabulary among the colours that the LP leaves in doubt."""

from dataclasses import dataclass, field

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components

from mintok.arrays import Flags, Ints, owners
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.parameters import LocalSearchParameters
from mintok.primal.local_search import anneal
from mintok.primal.local_search.fragments import Fragments, split_into_fragments

# Temperatures are shares of the price of a token, or of this if that is smaller: single tokens then set the scale.
MIN_PRICE = 10.0
# Two good vocabularies, once combined, need only a little heat.
COMBINING_TEMPERATURE = 0.02
MIN_TEMPERATURES = 12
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
    parameters: LocalSearchParameters = field(default_factory=LocalSearchParameters)

    def improve(self, vocabulary: Ints, free: Ints, work: int) -> tuple[Ints, float]:
        """Anneal from `vocabulary`, flipping only the `free` colours, of which the likeliest come first.

        Also return the share of those colours' uses that the search could not see.
        """
        if not len(free):
            return vocabulary, 0.0
        kept, fragments = self._split(vocabulary, free)
        best = self._anneal(fragments, np.isin(free, vocabulary), len(kept), self.parameters.first_temperature, work)
        return np.union1d(kept, free[best]), fragments.left_out

    def combine(self, vocabulary: Ints, other: Ints, work: int) -> Ints:
        """Two good vocabularies differ in many separate groups of colours. Take the better side of each group, then
        anneal back to the budget. The result may still exceed it.
        """
        free = np.setxor1d(vocabulary, other)
        if not len(free):
            return vocabulary
        kept, fragments = self._split(vocabulary, free)
        chosen = np.isin(free, vocabulary)
        group, fragment_group = _groups(fragments)
        entry, choice = fragments.first_entry.astype(np.int64), anneal.choices(fragments, chosen)
        # A table's entries in reverse order are those of the opposite choices.
        gain = fragments.weight * (fragments.table[entry[1:] - 1 - choice] - fragments.table[entry[:-1] + choice])
        growth = np.bincount(group, 1 - 2 * chosen, len(free))
        net_gain = np.bincount(fragment_group, gain, len(free)) - self.price * growth
        best = self._anneal(fragments, chosen ^ (net_gain[group] > 0), len(kept), COMBINING_TEMPERATURE, work)
        return np.union1d(kept, free[best])

    def _split(self, vocabulary: Ints, free: Ints) -> tuple[Ints, Fragments]:
        kept = np.setdiff1d(vocabulary, free)
        return kept, split_into_fragments(self.problem.index, kept, free, vocabulary, self.workers)

    def _anneal(self, fragments: Fragments, chosen: Flags, kept: int, hottest: float, work: int) -> Flags:
        budget, price = self.problem.budget - kept, self.price
        state = anneal.start_state(fragments, chosen, budget, int(self.random.integers(1 << 62)))
        # A colour in many fragments is slow to flip, so it starts fewer moves.
        proposal = np.cumsum(1 / np.sqrt(np.diff(fragments.first_use) + 4.0))
        work = min(work, ENOUGH_WORK * (len(fragments.use_fragment) + 1))
        steps = max(MIN_TEMPERATURES, work // WORK_BETWEEN_CHECKS)
        for temperature in np.geomspace(hottest, self.parameters.last_temperature, steps) * max(price, MIN_PRICE):
            if self.workers.stop():
                break
            schedule = anneal.Schedule(int(budget), float(price), float(temperature), work // steps)
            price = anneal.anneal(fragments, state, schedule, proposal)
        return state.best


def _groups(fragments: Fragments) -> tuple[Ints, Ints]:
    """Colours that meet in a fragment are one group. Return each colour's group, and each fragment's."""
    first_member, colours = fragments.first_member.astype(np.int64), len(fragments.first_use) - 1
    leader = fragments.member[first_member[:-1]]
    meetings = (leader[owners(first_member)], fragments.member)
    graph = coo_array((np.ones(len(fragments.member)), meetings), shape=(colours, colours))
    _, group = connected_components(graph, directed=False)
    return group, group[leader]
