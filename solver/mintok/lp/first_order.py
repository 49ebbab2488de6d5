"""The first-order engine: warm-started, restarted PDHG with diagonal steps."""

from collections.abc import Callable

import numpy as np

from mintok.kernel import Floats
from mintok.lp.model import Model, Multipliers, Solution
from mintok.lp.operator import Operator

EPOCHS = 2
PRIMAL_WEIGHT = 0.3
# A row's weight is the natural size of its multiplier: for a word's rows its count, and else a share of the budget's.
WORD_CUT_WEIGHT = 0.5
COLOUR_CUT_WEIGHT = 0.02
BUDGET_WEIGHT = 0.3
CAP = 1e9
ADAPT = 0.0
BIAS = 1.0
OWN = 0.0


class FirstOrderEngine:
    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.primal_weight = PRIMAL_WEIGHT

    def solve(self, model: Model, start: Solution, effort: int, stop: Callable[[], bool]) -> Solution:
        operator = Operator(model, self.threads)
        primal, dual = _warm_start(operator, start)
        # Pock and Chambolle's diagonal steps, for the LP whose rows are scaled by their weights.
        weights = _row_weights(operator, dual)
        primal_step = 1 / np.maximum(operator.charges(weights, absolute=True), 1e-9)
        dual_step = weights / np.maximum(operator.times(np.ones(operator.columns), absolute=True), 1.0)
        for _ in range(EPOCHS):
            steps = (primal_step * self.primal_weight, dual_step / self.primal_weight)
            old_primal, old_dual = primal, dual
            primal, dual = operator.epoch((primal, dual), steps, effort // EPOCHS, stop)
            if stop():
                break
            dp = np.sqrt(np.sum((primal - old_primal) ** 2 / primal_step))
            dd = np.sqrt(np.sum((dual - old_dual) ** 2 / dual_step))
            if dp > 0 and dd > 0:
                self.primal_weight *= (BIAS * dp / dd / self.primal_weight) ** ADAPT
        cover = np.zeros(len(model.problem.graph.text))
        cover[model.cover_positions] = dual[operator.edges : operator.budget_row]
        multipliers = Multipliers(cover, dual[operator.budget_row + 1 :], float(dual[operator.budget_row]))
        saving = float((operator.gain * primal).sum())
        return Solution(model.columns, primal, dual[: operator.edges], multipliers, saving, settled=False)


def _warm_start(operator: Operator, start: Solution) -> tuple[Floats, Floats]:
    model, multipliers, edges = operator.model, start.multipliers, operator.edges
    # Off by one, so that the untouched zero pages of this long array mean "absent".
    old_column = np.zeros(len(model.problem.variables), np.int32)
    old_column[start.columns] = np.arange(1, len(start.columns) + 1)
    old_column = old_column[model.columns]
    primal = np.maximum(np.append(0.0, start.values)[old_column], model.lower)
    cover = multipliers.cover[model.cover_positions]
    dual = np.concatenate([np.zeros(edges), cover, [multipliers.budget], multipliers.cuts])
    # A new edge's link row starts at the price that keeps the edge from looking profitable.
    profit = np.maximum(model.gain - operator.charges(dual)[:edges], 0.0)
    dual[:edges] = np.where(old_column[:edges] > 0, np.append(0.0, start.link)[old_column[:edges]], profit)
    return primal, dual


def _row_weights(operator: Operator, dual: Floats) -> Floats:
    model = operator.model
    price = max(dual[operator.budget_row], 1.0)
    count = np.minimum(model.problem.graph.weight, CAP * price)
    link = count[model.edges.start]
    word, largest = np.zeros(model.cuts.size), np.ones(model.cuts.size)
    np.maximum.at(word, operator.cut_row, np.append(link, 0.0)[np.minimum(model.cut_column, operator.edges)])
    np.maximum.at(largest, operator.cut_row, np.abs(model.cut_coefficient))
    cut = np.where(word > 0, WORD_CUT_WEIGHT * word, COLOUR_CUT_WEIGHT * price) / largest
    cut = cut + OWN * dual[operator.budget_row + 1 :]
    return np.concatenate([link, count[model.cover_positions], [BUDGET_WEIGHT * price], cut])
