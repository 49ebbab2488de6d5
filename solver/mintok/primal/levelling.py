"""Levelling the sources' costs, by swapping tokens of the cheaper sources for tokens of the costlier.

A vocabulary that is good for the weighted sum leaves some sources above the mean, and a fair objective counts only the
highest. The swaps descend on a smooth stand-in for it, the sum of share * exp(cost / temperature). While that is hot it
is the weighted sum, so the first swaps are the cheap ones. As it cools it becomes the largest cost.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Float64s, Floats, Int32s, Int64s, Ints, offsets, owners
from mintok.kernel import kernel
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS
from mintok.problem.matches import Matches, match
from mintok.problem.objective import Objective
from mintok.problem.paths import segment

COOLING = 0.5
# The last temperature, as a share of the price of a token in a source of average share.
COLDEST = 0.25
# A source whose share is below this part of the average counts as if it had that much.
LEAST_SHARE = 0.02
# Each pass works out afresh what this many colours would bring, and as many would lose, and swaps among those.
SHORTLIST = 48
# The table of effects has at most this many entries, one for each free colour and source.
MOST_EFFECTS = 1 << 24


class _Text(NamedTuple):
    objective: Objective
    order: Int32s  # the index's
    matches: Matches
    first_entry: Int64s  # by word: where its sources are listed
    source: Int32s  # by entry
    cost: Float64s  # by entry: weight * occurrences
    is_chosen: Flags  # by colour
    word_tokens: Int64s
    is_seen: Flags  # scratch, by word
    fewest: Int32s  # scratch, by offset in a word


def level(problem: Problem, vocabulary: Ints, free: Ints, price: float, workers: Workers) -> Ints:
    """The vocabulary with the least largest cost that swaps of `free` colours lead to. The likeliest come first.

    `price` is the multiplier of the budget, in the units of the problem's objective.
    """
    swaps = _Swaps(
        problem, vocabulary, free[: max(MOST_EFFECTS // len(problem.source_multipliers), SHORTLIST)], workers
    )
    coldest = COLDEST * max(price / problem.divisor * np.count_nonzero(problem.source_multipliers), 1.0)
    temperature = max(swaps.costs.max() - np.average(swaps.costs, weights=problem.source_multipliers), coldest)
    while temperature >= coldest:
        while not workers.stop() and swaps.run_pass(temperature):
            pass
        temperature *= COOLING
    return swaps.colours[swaps.best]


class _Swaps:
    """A colour's *effect* is what flipping it would add to each source's cost. Other flips leave it out of date."""

    def __init__(self, problem: Problem, vocabulary: Ints, free: Ints, workers: Workers) -> None:
        index, objective, sources = problem.index, problem.objective, problem.sources
        assert sources is not None
        self.colours, self.budget = np.union1d(vocabulary, free), problem.budget
        by_word = np.argsort(sources.word, kind="stable")
        source = owners(sources.first_entry)[by_word]
        self.text = _Text(
            objective,
            index.order,
            match(index, self.colours, workers),
            offsets(np.bincount(sources.word)),
            source,
            (sources.weights[source] * sources.occurrences[by_word]).astype(np.float64),
            np.isin(self.colours, vocabulary),
            segment(index, vocabulary, workers).word_tokens(objective),
            np.zeros(len(objective.counts), bool),
            np.zeros(objective.lengths.max() + 1, np.int32),
        )
        self.costs = sources.costs(self.text.word_tokens).astype(np.float64)
        self.shares = np.maximum(np.array(problem.source_multipliers) / problem.divisor, LEAST_SHARE / len(self.costs))
        self.size, self.best, self.least = len(vocabulary), self.text.is_chosen.copy(), self.costs.max()
        self.free = np.searchsorted(self.colours, free)
        self.effects = np.concatenate(
            Workers(1, workers.stop).share(lambda low, high: self._effects(self.free[low:high]), len(free), 1024)
        )

    def run_pass(self, temperature: float) -> bool:
        """Swap among the most promising colours, and say whether that gained anything."""
        terms = self._terms(temperature)
        gradient, is_chosen = np.einsum("cs,s", self.effects, terms), self.text.is_chosen[self.free]
        adds, drops = (_least(gradient, np.flatnonzero(side)) for side in (~is_chosen, is_chosen))
        listed = np.concatenate([adds, drops])
        self.effects[listed] = self._effects(self.free[listed])
        gained = False
        while len(adds):
            terms = self._terms(temperature)
            add, change = self._best_of(adds, terms, temperature)
            rows = [adds[add]]
            if self.size >= self.budget:
                if not len(drops):
                    break
                terms_after = terms * _growth(self.effects[adds[add]], temperature)
                drop, loss = self._best_of(drops, terms_after, temperature)
                rows, change = [drops[drop], *rows], change + loss
            if change >= 0:
                break
            adds = np.delete(adds, add)
            if self._try(rows, terms, temperature):
                gained, drops = True, drops[drops != rows[0]]
        return gained

    def _terms(self, temperature: float) -> Float64s:
        return self.shares * np.exp((self.costs - self.costs.max()) / temperature)

    def _best_of(self, rows: Ints, terms: Floats, temperature: float) -> tuple[int, float]:
        """Which of these flips would add least to the sum of the terms, and how much."""
        changes = np.einsum("cs,s", _growth(self.effects[rows], temperature) - 1, terms)
        return int(changes.argmin()), float(changes.min())

    def _try(self, rows: list[int], terms: Floats, temperature: float) -> bool:
        """Make these flips, and take them back unless the sum of the terms falls."""
        before, total = self.costs.copy(), terms.sum()
        for row in rows:
            self._flip(row)
        after = self.shares * _growth(self.costs - before.max(), temperature)
        if after.sum() >= total * (1 - 1e-12):
            for row in reversed(rows):
                self._flip(row)
            return False
        if self.costs.max() <= self.least:
            self.best[:], self.least = self.text.is_chosen, self.costs.max()
        return True

    def _flip(self, row: int) -> None:
        effect = self._effects(self.free[row : row + 1], keep=True)[0]
        self.costs += effect
        self.effects[row] = -effect
        self.size += 1 if self.text.is_chosen[self.free[row]] else -1

    def _effects(self, colours: Int64s, keep: bool = False) -> Float64s:
        effects = np.zeros((len(colours), len(self.costs)))
        _flip_each(self.text, colours, effects, keep)
        return effects


def _growth(change: Floats, temperature: float) -> Float64s:
    return np.exp(np.minimum(change / temperature, 100.0))


def _least(values: Floats, among: Ints) -> Ints:
    return among if len(among) <= SHORTLIST else among[np.argpartition(values[among], SHORTLIST)[:SHORTLIST]]


@kernel
def _flip_each(text: _Text, colours: Int64s, effects: Float64s, keep: bool) -> None:
    """Flip each colour, and add what that does to each source's cost to its row of `effects`. Undo it unless `keep`."""
    objective, matches, fewest = text.objective, text.matches, text.fewest
    for row in range(len(colours)):
        flipped = colours[row]
        text.is_chosen[flipped] = not text.is_chosen[flipped]
        first_rank = matches.colours[flipped] >> LENGTH_BITS
        starts = text.order[first_rank : first_rank + matches.occurrences[flipped]]
        for start in starts:
            word = objective.word_of[start]
            if text.is_seen[word]:
                continue
            text.is_seen[word] = True
            origin, size = objective.word_start[word], objective.word_start[word + 1] - objective.word_start[word]
            fewest[size] = 0
            for offset in range(size - 1, -1, -1):
                rest, colour = fewest[offset + 1], matches.longest_at[origin + offset]
                while colour >= 0:
                    if text.is_chosen[colour]:
                        rest = min(rest, fewest[offset + matches.length[colour]])
                    colour = matches.shorter[colour]
                fewest[offset] = rest + 1
            change = fewest[0] - text.word_tokens[word]
            if change:
                for entry in range(text.first_entry[word], text.first_entry[word + 1]):
                    effects[row, text.source[entry]] += change * text.cost[entry]
                if keep:
                    text.word_tokens[word] = fewest[0]
        for start in starts:
            text.is_seen[objective.word_of[start]] = False
        if not keep:
            text.is_chosen[flipped] = not text.is_chosen[flipped]
