"""An LP solution as separators and rounding heuristics see it."""

from functools import cached_property

import numpy as np

from mintok.instance.graph import Edges
from mintok.kernel import Floats, Ints
from mintok.lp.model import Model, Solution

# A first-order point is this noisy, and a value this near 0 or 1 makes no useful cut.
NEGLIGIBLE = 0.01


class Point:
    def __init__(self, model: Model, solution: Solution) -> None:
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
