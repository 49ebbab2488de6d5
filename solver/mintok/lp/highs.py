"""The HiGHS engine. This is the one module that imports highspy."""

from collections.abc import Callable

import highspy
import numpy as np

from mintok.instance.ragged import offsets
from mintok.lp.model import Model, Multipliers, Solution


class HighsEngine:
    def solve(self, model: Model, start: Solution, effort: int, stop: Callable[[], bool]) -> Solution:
        edges, covers, colours = len(model.gain), len(model.cover_positions), len(model.colours)
        columns = len(model.columns)
        highs = highspy.Highs()
        highs.setOptionValue("output_flag", False)
        highs.setOptionValue("threads", 1)
        highs.addVars(columns, model.lower, np.ones(columns))
        highs.changeColsCost(edges, np.arange(edges), -model.gain)
        index = np.column_stack([np.arange(edges), model.link_column]).ravel()
        highs.addRows(
            edges,
            np.full(edges, -np.inf),
            np.zeros(edges),
            2 * edges,
            2 * np.arange(edges),
            index,
            np.tile([1.0, -1.0], edges),
        )
        size = model.end_cover - model.first_cover
        edge = np.repeat(np.arange(edges), size)
        row = np.arange(len(edge)) - offsets(size)[edge] + model.first_cover[edge]
        order = np.argsort(row, kind="stable")
        highs.addRows(
            covers,
            np.full(covers, -np.inf),
            np.ones(covers),
            len(edge),
            offsets(np.bincount(row, minlength=covers))[:-1],
            edge[order],
            np.ones(len(edge)),
        )
        highs.addRow(-np.inf, model.problem.budget, colours, edges + np.arange(colours), np.ones(colours))
        from scipy.sparse import csr_array

        cuts = csr_array(
            (model.cut_coefficient, model.cut_column, model.cut_start), shape=(model.cuts.size, columns), copy=True
        )
        cuts.sum_duplicates()
        highs.addRows(
            model.cuts.size,
            np.full(model.cuts.size, -np.inf),
            model.cuts.rhs.astype(float),
            cuts.nnz,
            cuts.indptr[:-1],
            cuts.indices,
            cuts.data,
        )
        highs.run()
        solution = highs.getSolution()
        values, dual = np.array(solution.col_value), np.maximum(-np.array(solution.row_dual), 0)
        cover = np.zeros(len(model.problem.graph.text))
        cover[model.cover_positions] = dual[edges : edges + covers]
        multipliers = Multipliers(cover, dual[edges + covers + 1 :], float(dual[edges + covers]))
        return Solution(model.columns, values, dual[:edges], multipliers, float(model.gain @ values[:edges]), True)
