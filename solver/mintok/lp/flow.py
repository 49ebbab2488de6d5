"""The textbook integer program of Tempus et al., over every candidate: a unit of flow crosses each word.

minimise   the sum of count * (f + b), plus the special tokens       (b is a single byte's edge)
flow       what leaves a position - what arrives = 1 at a word's start, else 0
link       f_e <= t_c
budget     the sum of t_c <= K                                       t is 0 or 1; f and b lie in [0, 1]

The solver never uses it. It is what `mintok export-model` writes, and what the benchmark's baseline solves.
"""

import numpy as np

from mintok.lp.matrix import Matrix, Program
from mintok.lp.model import Problem

# Solvers limit the length of a name, so a longer token is named by a place where it stands.
MAX_SPELLED_BYTES = 32


def flow_program(problem: Problem, special_count: int) -> Program:
    """Columns are t, f, b and, if the text has special tokens, one that is fixed at 1; rows are flow, link, budget.

    That last column stands in for a constant, since solvers disagree on the sign of a constant in an MPS file.
    """
    graph = problem.graph
    colours, edges, positions = graph.candidates, int(graph.first_edge[graph.candidates]), len(graph.text)
    specials = [float(special_count)] * (special_count > 0)
    start = np.concatenate([graph.edge_start[:edges], np.arange(positions)])
    end = start + np.concatenate([graph.colour_length[graph.edge_colour[:edges]], np.ones(positions, np.int64)])
    arc = colours + np.arange(len(start))
    # The row of a word's end follows from its other rows.
    inside = end < graph.word_start[graph.word_of[start] + 1]
    link_row = positions + np.arange(edges)
    blocks = [
        (start, arc, np.ones(len(arc))),
        (end[inside], arc[inside], -np.ones(inside.sum())),
        (link_row, arc[:edges], np.ones(edges)),
        (link_row, graph.edge_colour[:edges], -np.ones(edges)),
        (np.full(colours, positions + edges), np.arange(colours), np.ones(colours)),
    ]
    cost = np.concatenate([np.zeros(colours), graph.weight[start], specials])
    supply = np.zeros(positions)
    supply[graph.word_start[:-1]] = 1.0
    return Program(
        cost=cost,
        lower=np.concatenate([np.zeros(colours + len(arc)), np.ones(len(specials))]),
        upper=np.ones(len(cost)),
        row_lower=np.concatenate([supply, np.full(edges + 1, -np.inf)]),
        row_upper=np.concatenate([supply, np.zeros(edges), [min(problem.budget, colours)]]),
        matrix=Matrix.of_entries(len(cost), *(np.concatenate(part) for part in zip(*blocks, strict=True))),
        integers=colours,
    )


def flow_names(problem: Problem, special_count: int) -> tuple[list[str], list[str]]:
    """The names of that program's columns and rows."""
    graph = problem.graph
    edges = ["_".join(map(str, graph.place(edge))) for edge in range(graph.first_edge[graph.candidates])]
    lengths = np.diff(graph.word_start).tolist()
    positions = [f"{word}_{offset}" for word, length in enumerate(lengths) for offset in range(length)]
    colours = [
        f"t_{graph.token(colour).hex()}"
        if graph.colour_length[colour] <= MAX_SPELLED_BYTES
        else f"t_at_{edges[graph.first_edge[colour]]}"
        for colour in range(graph.candidates)
    ]
    columns = [*colours, *(f"f_{edge}" for edge in edges), *(f"b_{position}" for position in positions)]
    rows = [*(f"flow_{position}" for position in positions), *(f"link_{edge}" for edge in edges), "budget"]
    return columns + ["specials"] * (special_count > 0), rows
