"""The textbook integer program of Tempus et al., over every candidate: a unit of flow crosses each word.

minimise   the sum of count * (f + b), plus the special tokens       (b is a single byte's edge)
flow       what leaves a position - what arrives = 1 at a word's start, else 0
link       f_e <= t_c
budget     the sum of t_c <= K                                       t is 0 or 1; f and b lie in [0, 1]

A required token has t = 1. The solver never uses this program. It is what `mintok export-model` writes, and what the
benchmark's baseline solves.
"""

import numpy as np

from mintok.arrays import Ints
from mintok.lp.matrix import Program, matrix_of
from mintok.lp.model import Problem
from mintok.lp.pricing import colours_by_gain
from mintok.parallel import Workers
from mintok.problem.index import length_of
from mintok.problem.matches import Edges, edges_of

# Solvers limit the length of a name, so a longer token is named by a place where it stands.
MAX_SPELLED_BYTES = 32


def _all_edges(problem: Problem) -> tuple[Ints, Edges]:
    """The problem's index must leave out no dominated colour."""
    index = problem.index
    assert not index.has_dominance
    colours = np.sort(colours_by_gain(index, 0, index.priced_colours, Workers())[0])
    return colours, edges_of(index, colours, Workers())


def flow_program(problem: Problem, special_count: int) -> Program:
    """Columns are t, f, b and, if the text has special tokens, one that is fixed at 1; rows are flow, link, budget.

    That last column stands in for a constant, since solvers disagree on the sign of a constant in an MPS file.
    """
    objective, (candidates, places) = problem.objective, _all_edges(problem)
    colours, edges, positions = len(candidates), places.size, objective.positions
    specials = [float(special_count)] * (special_count > 0)
    start: Ints = np.append(places.start, np.arange(positions))
    end: Ints = np.append(places.end, np.arange(positions) + 1)
    arc = colours + np.arange(len(start))
    # The row of a word's end follows from its other rows.
    inside = end < objective.word_at(start)[1]
    link_row = positions + np.arange(edges)
    blocks = [
        (start, arc, np.ones(len(arc))),
        (end[inside], arc[inside], -np.ones(inside.sum())),
        (link_row, arc[:edges], np.ones(edges)),
        (link_row, places.colour, -np.ones(edges)),
        (np.full(colours, positions + edges), np.arange(colours), np.ones(colours)),
    ]
    cost = np.concatenate([np.zeros(colours), objective.count_at(start), specials])
    supply = np.zeros(positions)
    supply[objective.word_start[:-1]] = 1.0
    return Program(
        cost=cost,
        lower=np.concatenate([np.isin(candidates, problem.index.required), np.zeros(len(arc)), np.ones(len(specials))]),
        upper=np.ones(len(cost)),
        row_lower=np.concatenate([supply, np.full(edges + 1, -np.inf)]),
        row_upper=np.concatenate([supply, np.zeros(edges), [min(problem.budget, colours)]]),
        matrix=matrix_of((positions + edges + 1, len(cost)), blocks),
        integers=colours,
    )


def flow_names(problem: Problem, special_count: int) -> tuple[list[str], list[str]]:
    """The names of that program's columns and rows."""
    index, (candidates, places) = problem.index, _all_edges(problem)
    edges = ["_".join(map(str, index.place(edge))) for edge in places.ids().tolist()]
    lengths = np.diff(problem.objective.word_start).tolist()
    positions = [f"{word}_{offset}" for word, length in enumerate(lengths) for offset in range(length)]
    first_edges = np.unique(places.colour, return_index=True)[1]
    colours = [
        f"t_{index.token(colour).hex()}" if length <= MAX_SPELLED_BYTES else f"t_at_{edges[first_edge]}"
        for colour, length, first_edge in zip(candidates.tolist(), length_of(candidates), first_edges, strict=True)
    ]
    columns = [*colours, *(f"f_{edge}" for edge in edges), *(f"b_{position}" for position in positions)]
    rows = [*(f"flow_{position}" for position in positions), *(f"link_{edge}" for edge in edges), "budget"]
    return columns + ["specials"] * (special_count > 0), rows
