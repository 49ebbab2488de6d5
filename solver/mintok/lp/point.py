"""An LP solution as separators and rounding heuristics see it."""

import itertools
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.errors import InputError
from mintok.lp.model import Model, Solution
from mintok.parallel import Workers
from mintok.problem.graph import Edges

# A first-order point is this noisy, and a value this near 0 or 1 makes no useful cut.
NEGLIGIBLE = 0.01


class Edge(NamedTuple):
    """One place where a token stands in a word: the bytes from `start` up to `end`."""

    token: bytes
    start: int
    end: int
    flow: float
    variable: int


class Point:
    """The built-in families read the arrays. The methods from `budget` on are those of docs/extending.md."""

    def __init__(self, model: Model, solution: Solution, workers: Workers | None = None) -> None:
        self.workers = workers or Workers()
        self.model = model
        self.solution = solution
        self.problem = model.problem
        self.graph = model.problem.graph
        self.variables = model.problem.variables
        edges = len(model.gain)
        self.edges: Edges = model.edges
        self.flow: Floats = solution.values[:edges]  # f, by edge of the working set
        self.colours: Ints = model.colours
        self.choice: Floats = solution.values[edges : edges + len(model.colours)]  # t, by colour of the working set
        self.edge_choice: Floats = solution.values[model.link_column]  # the t of each edge's colour

    @cached_property
    def fractional_colours(self) -> Ints:
        return self.colours[(self.choice > NEGLIGIBLE) & (self.choice < 1 - NEGLIGIBLE)]

    @cached_property
    def fractional_edges(self) -> Ints:
        """Indices into `edges` and `flow`."""
        return np.flatnonzero((self.flow > NEGLIGIBLE) & (self.flow < 1 - NEGLIGIBLE))

    @cached_property
    def values(self) -> Floats:
        """By variable, for the variables that existed when the point was first read."""
        return self.solution.dense(self.variables)

    @property
    def budget(self) -> int:
        """How many tokens a vocabulary may learn."""
        return self.problem.budget

    def tokens(self) -> dict[bytes, float]:
        """Each token of the working set with its t, the largest first. Every other token has t = 0."""
        order = np.argsort(-self.choice, kind="stable")
        return dict(zip(map(self.graph.token, self.colours[order]), self.choice[order].tolist(), strict=True))

    def fractional_words(self) -> dict[bytes, list[Edge]]:
        """Each word that has edges with a fractional f, and those edges in order of their start."""
        graph = self.graph
        words: dict[bytes, list[Edge]] = {}
        chosen = self.fractional_edges
        for edge, flow in zip(self.edges.ids[chosen].tolist(), self.flow[chosen].tolist(), strict=True):
            index, start, length = graph.place(edge)
            word = self._text[graph.word_start[index] : graph.word_start[index + 1]]
            words.setdefault(word, []).append(Edge(word[start : start + length], start, start + length, flow, edge))
        return words

    def token_variable(self, token: bytes) -> int:
        """The number by which a cut names a token's t."""
        colour = self.colour_of(token) if isinstance(token, bytes) else None
        if colour is None:
            raise InputError(f"{token!r} is not a candidate token: those are bytes, two or more, from within a word")
        return self.variables.first_colour + colour

    def edge_variable(self, word: bytes, start: int, end: int) -> int:
        """The number by which a cut names the f of word[start:end]."""
        inside = word in self._word_starts and 0 <= start < end <= len(word)
        edge = self._edge_at(self._word_starts[word] + start, end - start) if inside else None
        if edge is None:
            raise InputError(f"the text has no edge from {start} to {end} in a word {word!r}")
        return edge

    def colour_of(self, token: bytes) -> int | None:
        """None for a token that is no candidate."""
        position = -1
        while len(token) > 1 and (position := self._text.find(token, position + 1)) >= 0:
            # The words lie end to end, so a match may straddle two of them.
            if (edge := self._edge_at(position, len(token))) is not None:
                colour: int = self.graph.edge_colour.item(edge)
                return colour if colour < self.graph.candidates else None
        return None

    def _edge_at(self, position: int, length: int) -> int | None:
        first, end = self.graph.first_slot[position : position + 2].tolist()
        return self.graph.slot_edge.item(first + length - 2) if 0 <= length - 2 < end - first else None

    @cached_property
    def _text(self) -> bytes:
        return self.graph.text.tobytes()

    @cached_property
    def _word_starts(self) -> dict[bytes, int]:
        return {self._text[start:end]: start for start, end in itertools.pairwise(self.graph.word_start.tolist())}
