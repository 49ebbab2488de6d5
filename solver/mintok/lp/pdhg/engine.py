"""The first-order engine: warm-started, restarted PDHG with diagonal steps."""

from collections.abc import Callable

import numpy as np

from mintok.arrays import Floats
from mintok.lp.model import Model, Multipliers, Solution
from mintok.lp.pdhg.operator import Operator

EPOCH = 100  # iterations between restarts
# The primal step over the dual. A larger one lets the bound follow sooner, and leaves the point rougher.
# It follows the ratio of the two sides' moves, times a bias, within these limits.
MAX_PRIMAL_WEIGHT = 2.0
MIN_PRIMAL_WEIGHT = 0.02
PRIMAL_BIAS = 2.0
# A row's weight is the distance that its multiplier is likely to travel. For the rows of a word that is the word's
# count, up to a share of the price of a token; for the others it is a share of that price.
MAX_WORD_WEIGHT = 0.3
WORD_CUT_WEIGHT = 0.5
COLOUR_CUT_WEIGHT = 0.02
BUDGET_WEIGHT = 0.3


class FirstOrderEngine:
    is_exact = False

    def __init__(self, threads: int = 1) -> None:
        self.threads = threads
        self.primal_weight = MAX_PRIMAL_WEIGHT

    def solve(self, model: Model, start: Solution, effort: int, stop: Callable[[], bool]) -> Solution:
        operator = Operator(model, self.threads)
        primal, dual = _warm_start(operator, start)
        natural = _row_weights(operator, dual)
        row_weight, column_weight = natural, np.ones(operator.columns)
        primal_moves, dual_moves = np.zeros(len(primal)), np.zeros(len(dual))
        for _ in range(max(effort // EPOCH, 1)):
            # Pock and Chambolle's diagonal steps, which converge for any positive weights.
            primal_step = column_weight / np.maximum(operator.charges(row_weight, absolute=True), 1e-9)
            dual_step = row_weight / np.maximum(operator.times(column_weight, absolute=True), 1e-3)
            steps = (primal_step * self.primal_weight, dual_step / self.primal_weight)
            old_primal, old_dual = primal, dual
            primal, dual = operator.epoch((primal, dual), steps, EPOCH, stop)
            if stop():
                break
            self._rebalance(_distance(primal - old_primal, primal_step), _distance(dual - old_dual, dual_step))
            primal_moves = primal_moves / 2 + np.abs(primal - old_primal)
            dual_moves = dual_moves / 2 + np.abs(dual - old_dual) / natural
            column_weight, row_weight = _restlessness(primal_moves), natural * _restlessness(dual_moves)
        cover = np.zeros(len(model.problem.graph.text))
        cover[model.cover_positions] = dual[operator.edges : operator.budget_row]
        multipliers = Multipliers(cover, dual[operator.budget_row + 1 :], float(dual[operator.budget_row]))
        saving = float((operator.gain * primal).sum())
        return Solution(model.columns, primal, dual[: operator.edges], multipliers, saving, settled=False)

    def _rebalance(self, primal_distance: float, dual_distance: float) -> None:
        """Where the point stands nearly still while the multipliers crawl, they need the longer steps."""
        if dual_distance > 0:
            wanted = np.sqrt(self.primal_weight * PRIMAL_BIAS * primal_distance / dual_distance)
            self.primal_weight = float(np.clip(wanted, MIN_PRIMAL_WEIGHT, MAX_PRIMAL_WEIGHT))


def _distance(move: Floats, step: Floats) -> float:
    return float(np.sqrt((move * move / step).sum()))


def _restlessness(moves: Floats) -> Floats:
    """Most variables rest on a bound. Giving them short steps leaves longer ones for those that are on the move."""
    return np.sqrt(0.2 + moves / (moves.mean() + 1e-30))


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
    count = np.minimum(model.problem.graph.weight, MAX_WORD_WEIGHT * price)
    link = count[model.edges.start]
    word, largest = np.zeros(model.cuts.size), np.ones(model.cuts.size)
    np.maximum.at(word, operator.cut_row, np.append(link, 0.0)[np.minimum(model.cut_column, operator.edges)])
    np.maximum.at(largest, operator.cut_row, np.abs(model.cut_coefficient))
    cut = np.where(word > 0, WORD_CUT_WEIGHT * word, COLOUR_CUT_WEIGHT * price) / largest
    return np.concatenate([link, count[model.cover_positions], [BUDGET_WEIGHT * price], cut])
