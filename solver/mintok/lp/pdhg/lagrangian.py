"""The LP's value, estimated from a point that is neither feasible nor optimal.

The objective at the point errs by as much as the point does, and so does the bound. The Lagrangian

    L(x, y) = gain x - y (A x - rhs)

errs by the product of the two errors. On a book it is right to a tenth of a token while the other two are ten apart.
"""

import numpy as np

from mintok.arrays import Float64s, Floats, Int32s, Int64s
from mintok.kernel import kernel
from mintok.lp.model import Model, Solution
from mintok.problem.matches import Edges


def priced_excess(model: Model, solution: Solution) -> float:
    """y (A x - rhs), over all the rows."""
    cover, cuts, price = solution.multipliers
    cover_before = np.zeros(len(cover) + 1)
    np.cumsum(cover, dtype=np.float64, out=cover_before[1:])
    matrix = model.cut_start, model.cut_column, model.cut_coefficient
    activity = _priced_activity(model.edges, solution.values, solution.link, cover_before, matrix, cuts)
    budget_excess = solution.choice.sum(dtype=np.float64) - model.budget_rhs
    return float(activity - cover_before[-1] - cuts @ model.cuts.rhs + price * budget_excess)


@kernel
def _priced_activity(
    edges: Edges,
    values: Floats,
    link: Floats,
    cover_before: Float64s,
    matrix: tuple[Int64s, Int32s, Int32s],
    cut_multipliers: Float64s,
) -> float:
    """y A x, over the cover rows, the link rows and the cuts."""
    choice, total = values[len(link) :], 0.0
    for edge in range(len(link)):
        flow = np.float64(values[edge])
        total += flow * (cover_before[edges.end[edge]] - cover_before[edges.start[edge]])
        total += link[edge] * (flow - choice[edges.colour[edge]])
    start, column, coefficient = matrix
    for row in range(len(cut_multipliers)):
        for term in range(start[row], start[row + 1]):
            total += cut_multipliers[row] * coefficient[term] * values[column[term]]
    return total
