"""An LP solution as separators and rounding heuristics see it."""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Floats, Int64s, Ints, look_up
from mintok.errors import InputError
from mintok.lp.model import Model, Solution
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS
from mintok.problem.matches import Edges, Matches, match

# A first-order point is this noisy, and a value this near 0 or 1 makes no useful cut.
NEGLIGIBLE = 0.01


def is_fractional(values: Floats) -> Flags:
    return (values > NEGLIGIBLE) & (values < 1 - NEGLIGIBLE)


class Edge(NamedTuple):
    """One place where a token stands in a word: the bytes from `start` up to `end`."""

    token: bytes
    start: int
    end: int
    flow: float
    variable: int


class Point:
    """The built-in families read the arrays. The methods from `budget` on are those of docs/extending.md.

    With `focus`, which holds indices of the model's edges, the point shows only those.
    """

    def __init__(
        self, model: Model, solution: Solution, workers: Workers | None = None, focus: Ints | None = None
    ) -> None:
        self.workers = workers or Workers()
        self.model = model
        self.solution = solution
        self.problem = model.problem
        self.index = model.problem.index
        self.objective = model.problem.objective
        self.edges: Edges = model.edges if focus is None else model.edges.take(focus)
        self.flow: Floats = solution.flow if focus is None else solution.flow[focus]  # f, by edge
        self.colours: Int64s = model.colours
        self.choice: Floats = solution.choice.astype(np.float64)  # t, by colour of the working set

    @property
    def value(self) -> float:
        """The LP's objective, in tokens."""
        return self.problem.tokens_after(self.solution.saving)

    @cached_property
    def edge_choice(self) -> Floats:
        """The t of each edge's colour."""
        return self.solution.choice[self.edges.colour]

    @cached_property
    def is_fractional(self) -> Flags:
        """By colour of the working set."""
        return is_fractional(self.choice)

    @cached_property
    def fractional_edges(self) -> Ints:
        """Indices into `edges` and `flow`."""
        return np.flatnonzero(is_fractional(self.flow))

    @cached_property
    def fractional_pairs(self) -> tuple[Int64s, Int64s, Floats]:
        """The pair variables of two fractional colours; those colours, as indices into `colours`; and their x."""
        variables, fractional = self.model.columns.pairs, np.flatnonzero(self.is_fractional)
        place = look_up(self.colours[fractional], fractional, self.problem.pairs.colours(variables), -1)
        is_live = (place >= 0).all(axis=1)
        return variables[is_live], place[is_live], self.solution.parity[is_live]

    @cached_property
    def matches(self) -> Matches:
        """Every edge of the working set's colours, with a column or not."""
        return match(self.index, self.colours, self.workers)

    @cached_property
    def longest_paying(self) -> Ints:
        """By position: no longer colour there could be worth its slot."""
        return self.problem.longest_paying(self.solution.multipliers.budget, self.workers)

    def prepare_for_threads(self) -> None:
        """Fill in now what separators would add to the shared problem, so that the order of threads cannot matter."""
        self.problem.pairs.variables(self.colours[self.is_fractional, None])
        _ = self.longest_paying

    @property
    def budget(self) -> int:
        """How many tokens a vocabulary may learn."""
        return self.problem.budget

    def tokens(self) -> dict[bytes, float]:
        """Each token of the working set with its t, the largest first. Every other token has t = 0."""
        order = np.argsort(-self.choice, kind="stable")
        return dict(zip(self.index.tokens(self.colours[order]), self.choice[order].tolist(), strict=True))

    def fractional_words(self) -> dict[bytes, list[Edge]]:
        """Each word that has edges with a fractional f, and those edges in order of their start."""
        word_start = self.objective.word_start
        words: dict[bytes, list[Edge]] = {}
        chosen = self.fractional_edges
        for edge, flow in zip(self.edges.ids(chosen).tolist(), self.flow[chosen].tolist(), strict=True):
            index, start, length = self.index.place(edge)
            word = self._text[word_start[index] : word_start[index + 1]]
            words.setdefault(word, []).append(Edge(word[start : start + length], start, start + length, flow, edge))
        return words

    def token_variable(self, token: bytes) -> int:
        """The number by which a cut names a token's t."""
        colours = self.index.colours_of([token] if isinstance(token, bytes) else [])
        if not len(colours):
            raise InputError(f"{token!r} is not a candidate token: those are bytes, two or more, from within a word")
        return FIRST_COLOUR + colours.item()

    def edge_variable(self, word: bytes, start: int, end: int) -> int:
        """The number by which a cut names the f of word[start:end]."""
        if not (
            word in self._word_starts and start >= 0 and end <= len(word) and 2 <= end - start <= self.index.longest
        ):
            raise InputError(f"the text has no edge from {start} to {end} in a word {word!r}")
        return int(self._word_starts[word] + start) << LENGTH_BITS | int(end - start)

    def has_variable(self, variable: int) -> bool:
        """Whether this is the number of an edge's f or a candidate's t."""
        first, length = divmod(variable - FIRST_COLOUR * (variable >= FIRST_COLOUR), 1 << LENGTH_BITS)
        if not (0 <= first < self.objective.positions and length >= 2):
            return False
        if variable >= FIRST_COLOUR:
            is_admitted = self.index.limits_admit(np.array([variable - FIRST_COLOUR])).item()
            return bool(self.index.shared[first] < length and is_admitted)
        return bool(first + length <= self.objective.word_start[self.objective.word_of[first] + 1])

    @cached_property
    def _text(self) -> bytes:
        return self.objective.text.tobytes()

    @cached_property
    def _word_starts(self) -> dict[bytes, int]:
        return {self._text[start:end]: start for start, end in itertools.pairwise(self.objective.word_start.tolist())}
