"""The textbook integer program of Tempus et al., over every candidate: a unit of flow crosses each word.

minimise   the sum of count * (f + b), plus the special tokens       (b is a single byte's edge)
flow       what leaves a position - what arrives = 1 at a word's start, else 0
link       f_e <= t_c
budget     the sum of t_c <= K                                       t is 0 or 1; f and b lie in [0, 1]

A required token has t = 1. Weights multiply the counts. A fair problem minimises one more column z instead,
with a row for each source:

source     weight * (the sum of its own counts * (f + b), plus its special tokens) <= z

The solver never uses this program. It is what `mintok export-model` writes, and what the
benchmark's baseline solves.
"""

import numpy as np
from scipy import sparse

from mintok.arrays import Ints
from mintok.lp.matrix import Program, matrix_of
from mintok.lp.model import Problem
from mintok.lp.pricing import colours_by_gain
from mintok.parallel import Workers
from mintok.problem.index import length_of
from mintok.problem.matches import Edges, edges_of
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task

# Solvers limit the length of a name, so a longer token is named by a place where it stands.
MAX_SPELLED_BYTES = 32


def flow_program(task: Task) -> tuple[Program, list[str], list[str]]:
    """With the names of its columns and rows."""
    index, constant = task.build_index(dominance=False), task.goal.constant(task.corpus)
    candidates = np.sort(colours_by_gain(index, 0, index.priced_colours, Workers())[0])
    problem, places = Problem(index, task.budget), edges_of(index, candidates)
    if not task.goal.is_plain:
        problem = problem.over(SourceCounts.of(task.corpus, task.goal))
    return _program(problem, constant, candidates, places), *_names(problem, constant, candidates, places)


def _program(problem: Problem, constant: int, candidates: Ints, places: Edges) -> Program:
    """Columns are t, f, b and, if the text has special tokens, one that is fixed at 1; rows are flow, link, budget.

    That last column stands in for a constant, since solvers disagree on the sign of a constant in an MPS file.
    """
    objective = problem.objective
    colours, edges, positions = len(candidates), places.size, objective.positions
    specials = [float(constant)] * (constant > 0)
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
    program = Program(
        cost=cost,
        lower=np.concatenate([np.isin(candidates, problem.index.required), np.zeros(len(arc)), np.ones(len(specials))]),
        upper=np.ones(len(cost)),
        row_lower=np.concatenate([supply, np.full(edges + 1, -np.inf)]),
        row_upper=np.concatenate([supply, np.zeros(edges), [min(problem.budget, colours)]]),
        matrix=matrix_of((positions + edges + 1, len(cost)), blocks),
        integers=colours,
    )
    if problem.sources and problem.is_fair:
        return _minimising_the_largest(program, problem.sources, arc, objective.word_of[start], objective.counts.size)
    return program


def _minimising_the_largest(
    program: Program, sources: SourceCounts, arc: Ints, word_of_arc: Ints, words: int
) -> Program:
    """Add the column z and the sources' rows."""
    arcs_of_words = matrix_of((words, len(program.cost)), [(word_of_arc, arc, np.ones(len(arc)))])
    weighted = sources.occurrences * np.repeat(sources.weights, np.diff(sources.first_entry))
    costs = sparse.csr_array((weighted, sources.word, sources.first_entry)) @ arcs_of_words
    constants = sources.weights * sources.special_count
    return program._replace(
        cost=np.append(np.zeros(len(program.cost)), 1.0),
        lower=np.append(program.lower, 0.0),
        upper=np.append(program.upper, (costs.sum(axis=1) + constants).max()),
        row_lower=np.append(program.row_lower, np.full(len(constants), -np.inf)),
        row_upper=np.append(program.row_upper, -constants),
        matrix=sparse.block_array([[program.matrix, None], [costs, -np.ones((len(constants), 1))]], format="csc"),
    )


def _names(problem: Problem, constant: int, candidates: Ints, places: Edges) -> tuple[list[str], list[str]]:
    index = problem.index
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
    if problem.is_fair:
        return [*columns, "z"], rows + [f"source_{source}" for source in range(len(problem.source_multipliers))]
    return columns + ["specials"] * (constant > 0), rows
