"""The LP over a working set of colours, in the packing form.

maximise   the sum of count * (length - 1) * f_e          (the tokens saved)
cover      the sum of f_e over one byte <= 1
link       f_e <= t_c
budget     the sum of t_c <= K
cuts                                                       every variable in [0, 1]
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, offsets
from mintok.lp.rows import Cuts
from mintok.lp.variables import Variables
from mintok.problem.graph import Edges, Graph


@dataclass(frozen=True)
class Problem:
    graph: Graph
    budget: int  # K, the number of tokens to learn
    variables: Variables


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


class Solution(NamedTuple):
    """A primal and dual point of one model. Neither needs to be feasible, let alone optimal."""

    columns: Ints  # the model's variables: its edges, then its colours, then its parity variables
    values: Floats
    link: Floats  # the multiplier of each edge's link row
    multipliers: Multipliers
    saving: float  # the primal objective
    settled: bool  # the engine can do no better on this model

    def dense(self, variables: Variables) -> Floats:
        """The value of every variable; 0 for those outside the model."""
        values = np.zeros(len(variables))
        values[self.columns] = self.values
        return values


class Model(NamedTuple):
    problem: Problem
    colours: Ints  # the working set, sorted
    edges: Edges
    columns: Ints
    gain: Floats  # by edge
    link_column: Ints  # by edge: the column of its colour
    lower: Floats  # by column; every upper bound is 1
    cover_positions: Ints  # the position of each cover row
    first_cover: Ints  # by edge: it lies in the cover rows from this one
    end_cover: Ints  # up to, but not including, this one
    cut_start: Ints  # the cuts, less their terms outside the model, as compressed rows
    cut_column: Ints
    cut_coefficient: Floats
    cuts: Cuts
    fixings: Fixings


def build_model(problem: Problem, edges: Edges, colours: Ints, cuts: Cuts, fixings: Fixings) -> Model:
    """`edges` are those of `colours`, which hold every chosen colour and no banned one."""
    graph, variables = problem.graph, problem.variables
    in_cuts = np.zeros(len(variables.parities), bool)
    in_cuts[cuts.variable[cuts.variable >= variables.first_parity] - variables.first_parity] = True
    columns = np.concatenate(
        [edges.ids, variables.first_colour + colours, variables.first_parity + np.flatnonzero(in_cuts)]
    )
    # Off by one, so that the untouched zero pages of this long array mean "absent".
    column_after = np.zeros(len(variables), np.int32)
    column_after[columns] = np.arange(1, len(columns) + 1)
    lower = np.zeros(len(columns))
    lower[column_after[variables.first_colour + fixings.chosen] - 1] = 1.0

    boundaries = len(graph.text) + 1
    covered = (
        np.cumsum(np.bincount(edges.start, minlength=boundaries) - np.bincount(edges.end, minlength=boundaries)) > 0
    )
    rows_before = offsets(covered)
    cut_column = column_after[cuts.variable]
    present = cut_column > 0
    return Model(
        problem=problem,
        colours=colours,
        edges=edges,
        columns=columns,
        gain=graph.weight[edges.start] * (edges.end - edges.start - 1),
        link_column=column_after[variables.first_colour + edges.colour] - 1,
        lower=lower,
        cover_positions=np.flatnonzero(covered),
        first_cover=rows_before[edges.start],
        end_cover=rows_before[edges.end],
        cut_start=offsets(present)[cuts.start],
        cut_column=cut_column[present] - 1,
        cut_coefficient=cuts.coefficient[present].astype(np.float64),
        cuts=cuts,
        fixings=fixings,
    )
