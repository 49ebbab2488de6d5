"""The LP over a working set of colours, in the packing form.

maximise   the sum of count * (length - 1) * f_e          (the tokens saved)
cover      the sum of f_e over one byte <= 1
link       f_e <= t_c
budget     the sum of t_c <= K
cuts                                                       every variable in [0, 1]
"""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Int32s, Int64s, Ints, UInt16s
from mintok.blocks.block import Blocks
from mintok.kernel import kernel
from mintok.lp.pricing import colours_by_gain
from mintok.lp.rows import Cuts
from mintok.lp.variables import FIRST_COLOUR, FIRST_PAIR, Pairs
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH, Index
from mintok.problem.matches import Edges
from mintok.problem.objective import Objective
from mintok.problem.source_counts import SourceCounts

_NEAR = 16


@dataclass(frozen=True)
class Problem:
    """The LP minimises the index's objective, a sum over the words.

    A fair problem asks for the largest weight * tokens of any source. That is at least their mean under any
    `source_multipliers`, so its objective is the sum of multiplier * weight * tokens, in units of 1 / `divisor` tokens.
    """

    index: Index
    slots: int  # K, the number of learned tokens
    pairs: Pairs = field(default_factory=Pairs)
    sources: SourceCounts | None = None  # if they are counted apart
    source_multipliers: tuple[int, ...] = ()  # if the problem is fair
    _paying: dict[int, UInt16s] = field(default_factory=dict)

    @property
    def objective(self) -> Objective:
        return self.index.objective

    @property
    def budget(self) -> int:
        """How many colours a vocabulary may hold, the required ones among them."""
        return self.slots - self.index.absent_required

    @property
    def free_slots(self) -> int:
        return self.budget - len(self.index.required)

    def over(self, sources: SourceCounts) -> "Problem":
        """The problem that the goal of `sources` makes of this plain one."""
        problem = replace(self, sources=sources)
        if sources.goal.fair:
            return problem.reweighted(sources.whole_multipliers(np.sign(sources.weights)))
        return replace(problem, index=self._index_with(sources.word_counts()))

    def reweighted(self, source_multipliers: Ints) -> "Problem":
        assert self.sources is not None
        index = self._index_with(self.sources.word_counts(source_multipliers))
        return replace(self, index=index, source_multipliers=tuple(source_multipliers.tolist()))

    @property
    def is_fair(self) -> bool:
        return bool(self.source_multipliers)

    @property
    def is_weighted(self) -> bool:
        return self.sources is not None and not self.sources.goal.is_plain

    @property
    def divisor(self) -> int:
        return sum(self.source_multipliers) or 1

    @property
    def unsaved(self) -> int:
        """The objective with no learned token. Only a fair one includes the special tokens."""
        if self.sources is None or not self.is_fair:
            return self.objective.total_bytes
        specials = self.sources.weights * self.sources.special_count
        return self.objective.total_bytes + int(specials @ np.array(self.source_multipliers))

    def tokens_after(self, saving: float) -> float:
        """The value, in tokens, of an LP solution with this saving."""
        return (self.unsaved - saving) / self.divisor

    def value(self, word_tokens: Ints) -> int:
        """What is minimised, if each word takes so many tokens."""
        if self.sources is not None and self.is_fair:
            return int(self.sources.costs(word_tokens).max())
        return int(self.objective.counts @ word_tokens)

    def least_tokens(self) -> int:
        """A bound that needs no proof: no token is longer than the longest in scope."""
        return self.value(-(-self.objective.lengths // self.index.longest))

    def best_colours(self, most: int, workers: Workers) -> Int64s:
        """Priced colours by falling gain. Those that only stand in words of weight 0 are among them."""
        return colours_by_gain(self._index_with(np.maximum(self.objective.counts, 1)), 0, most, workers)[0]

    def _index_with(self, counts: Int64s) -> Index:
        return self.index._replace(objective=self.objective.with_counts(counts))

    @cached_property
    def most_gain(self) -> float:
        """No colour's edges together save more: a word of n bytes has at most n - m + 1 edges of m bytes."""
        size = np.diff(self.objective.word_start).astype(np.float64)
        length = np.minimum((size + 2) / 2, self.index.longest)
        return float(self.objective.counts @ ((size - length + 1) * (length - 1))) + self.objective.total_bytes

    def longest_paying(self, price: float, workers: Workers) -> UInt16s:
        """As `Index.longest_paying`, at a price that is rounded down so that the answer serves many rounds."""
        step = int(4 * np.log2(max(price, 1.0)))
        if step not in self._paying:
            self._paying.clear()
            self._paying[step] = self.index.longest_paying(2 ** (step / 4) - 1, workers)
        return self._paying[step]


class Fixings(NamedTuple):
    """The colours that a node of the search tree has decided."""

    chosen: Ints = np.empty(0, np.int64)
    banned: Ints = np.empty(0, np.int64)

    def adding(self, other: "Fixings") -> "Fixings":
        return Fixings(np.union1d(self.chosen, other.chosen), np.union1d(self.banned, other.banned))


class Multipliers(NamedTuple):
    """Non-negative prices on the rows. Those of the link rows follow from these."""

    cover: Floats  # by position
    cuts: Floats
    budget: float


class Columns(NamedTuple):
    """A model's variables: its edges, then its colours, then the pair variables of its cuts. Each part is sorted."""

    edges: Edges
    colours: Int64s
    pairs: Int64s

    @property
    def size(self) -> int:
        return self.edges.size + len(self.colours) + len(self.pairs)

    def variables(self) -> Int64s:
        return np.concatenate([self.edges.ids(), FIRST_COLOUR + self.colours, self.pairs])

    def find(self, variables: Ints) -> Int32s:
        """The column of each variable, or -1."""
        found = np.empty(len(variables), np.int32)
        _find(self.edges, np.concatenate([FIRST_COLOUR + self.colours, self.pairs]), variables, found)
        return found


@kernel
def _find(edges: Edges, others: Int64s, variables: Int64s, found: Int32s) -> None:
    """A row's edges lie close together, so the search for each starts from the one before."""
    count, near = len(edges.start), 0
    for item in range(len(variables)):
        wanted, low, high = variables[item], 0, len(others)
        if wanted >= FIRST_COLOUR:
            while low < high:
                middle = (low + high) >> 1
                low, high = (middle + 1, high) if others[middle] < wanted else (low, middle)
            found[item] = count + low if low < len(others) and others[low] == wanted else -1
            continue
        start, high = wanted >> LENGTH_BITS, count
        end = start + (wanted & MAX_TOKEN_LENGTH)
        if _NEAR <= near < count - _NEAR and edges.start[near - _NEAR] < start < edges.start[near + _NEAR]:
            low, high = near - _NEAR, near + _NEAR
        while low < high:
            middle = (low + high) >> 1
            is_below = edges.start[middle] < start or (edges.start[middle] == start and edges.end[middle] < end)
            low, high = (middle + 1, high) if is_below else (low, middle)
        near = low
        found[item] = low if low < count and edges.start[low] == start and edges.end[low] == end else -1


class Solution(NamedTuple):
    """A primal and dual point of one model. Neither needs to be feasible, let alone optimal."""

    columns: Columns
    values: Floats
    link: Floats  # the multiplier of each edge's link row
    multipliers: Multipliers
    saving: float = 0.0  # the primal objective
    settled: bool = False  # the engine can do no better on this model
    tuning: float | None = None  # the engine's own note, for a solve that goes on from here

    @property
    def flow(self) -> Floats:
        """f, by edge."""
        return self.values[: self.columns.edges.size]

    @property
    def choice(self) -> Floats:
        """t, by colour."""
        return self.values[self.columns.edges.size :][: len(self.columns.colours)]

    @property
    def parity(self) -> Floats:
        """x, by pair variable."""
        return self.values[self.columns.edges.size + len(self.columns.colours) :]

    def values_of(self, variables: Ints) -> Floats:
        """0 for those outside the model."""
        column = self.columns.find(variables)
        return np.where(column >= 0, self.values[column], 0.0) if len(self.values) else np.zeros(len(column))

    def violation(self, cuts: Cuts) -> Floats:
        return cuts.violation(self.values_of(cuts.variable))


class Model(NamedTuple):
    problem: Problem
    columns: Columns
    gain: Floats  # by edge
    bonus: Floats  # by colour: its own term in the objective, which only a dive sets
    lower: Floats  # by colour and pair variable; an edge's lower bound is 0, and every upper bound is 1
    cut_start: Int64s  # the cuts, less their terms outside the model, as compressed rows
    cut_column: Int32s
    cut_coefficient: Int32s
    cuts: Cuts
    fixings: Fixings
    blocks: Blocks
    reward: Floats  # by colour: what it saves in the blocks

    @property
    def edges(self) -> Edges:
        return self.columns.edges

    @property
    def colours(self) -> Int64s:
        return self.columns.colours

    @property
    def load(self) -> int:
        """The work of one first-order iteration."""
        return self.edges.size + len(self.cut_column)

    @property
    def budget_rhs(self) -> int:
        """The budget, or where that cannot bind, just enough to leave its row slack."""
        return min(self.problem.budget, len(self.colours) + 1)

    def saving(self, solution: Solution) -> float:
        """The objective, without a dive's bonus."""
        by_edges = np.einsum("i,i", self.gain, solution.flow, dtype=np.float64)
        return float(by_edges + self.reward @ solution.choice) + self.blocks.base_saving


def build_model(
    problem: Problem, edges: Edges, gain: Floats, colours: Ints, cuts: Cuts, fixings: Fixings, blocks: Blocks
) -> Model:
    """`edges` are some of those of `colours`, which hold every chosen colour and no banned one."""
    columns = Columns(edges, colours, np.unique(cuts.variable[cuts.variable >= FIRST_PAIR]))
    lower = np.zeros(columns.size - edges.size, gain.dtype)
    lower[np.searchsorted(colours, fixings.chosen)] = 1.0
    cut_column = columns.find(cuts.variable)
    present = np.flatnonzero(cut_column >= 0)
    return Model(
        problem=problem,
        columns=columns,
        gain=gain,
        bonus=np.zeros(len(colours), gain.dtype),
        lower=lower,
        cut_start=np.searchsorted(present, cuts.start),
        cut_column=cut_column[present],
        cut_coefficient=cuts.coefficient[present],
        cuts=cuts,
        fixings=fixings,
        blocks=blocks,
        reward=np.zeros(len(colours)),
    )
