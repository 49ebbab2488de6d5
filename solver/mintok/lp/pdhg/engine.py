"""The first-order engine: warm-started, restarted PDHG with diagonal steps."""

import numpy as np

from mintok.arrays import Floats, owners
from mintok.lp.model import Model, Multipliers, Solution
from mintok.lp.parameters import EngineParameters
from mintok.lp.pdhg.lagrangian import priced_excess
from mintok.lp.pdhg.operator import Operator
from mintok.lp.pdhg.restart import Weighting
from mintok.parallel import Workers

# The primal weight follows the ratio of the primal side's moves to the dual side's, times this.
PRIMAL_BIAS = 2.0
# A row's scale is the distance that its multiplier is likely to travel. For the rows of a word that is the word's
# count, up to a share of the price of a token; for the others it is a share of that price.
MAX_WORD_SCALE = 0.3
WORD_CUT_SCALE = 0.5
COLOUR_CUT_SCALE = 0.02
BUDGET_SCALE = 0.3


class FirstOrderEngine:
    is_exact = False

    def __init__(self, parameters: EngineParameters) -> None:
        self.parameters = parameters
        self.primal_weight = self.max_primal_weight = parameters.max_primal_weight

    def at_weight(self, primal_weight: float, headroom: float) -> "FirstOrderEngine":
        engine = FirstOrderEngine(self.parameters)
        engine.max_primal_weight *= headroom
        engine.primal_weight = min(primal_weight, engine.max_primal_weight)
        return engine

    def solve(self, model: Model, start: Solution, iterations: int, workers: Workers) -> Solution:
        """An *epoch* is the iterations from one restart to the next."""
        operator, objective = Operator(model, start, workers), model.problem.objective
        price = max(start.multipliers.budget, 1.0)
        max_word_scale, coupling_scale = MAX_WORD_SCALE * price, _coupling_scales(model, price)
        word_scale = np.minimum(objective.counts, max_word_scale)
        mean_scale = (word_scale * np.diff(objective.word_start)).sum() / objective.positions
        columns, rows = model.columns.size, model.edges.size + objective.positions
        weighting = Weighting(1.0, 0.0, 0.0, max_word_scale, self.primal_weight)
        epochs = -(-iterations // self.parameters.restart_iterations)
        with operator.running():
            for epoch in range(1, epochs + 1):
                operator.set_steps(weighting, coupling_scale)
                operator.epoch(iterations // epochs)
                (primal_distance, primal_moves), (dual_distance, dual_moves) = operator.restart(epoch == epochs)
                if workers.stop():
                    break
                self._rebalance(primal_distance, dual_distance)
                weighting = weighting._replace(
                    resting=self.parameters.resting_weight,
                    per_primal_move=float(columns / (primal_moves + 1e-9)),
                    per_dual_move=float(rows * mean_scale / (dual_moves + 1e-9)),
                    primal_weight=self.primal_weight,
                )
        np.minimum(start.values, 1, out=start.values)
        coupling = operator.anchor.coupling.astype(np.float64)
        multipliers = Multipliers(start.multipliers.cover, coupling[1:], float(coupling[0]))
        solution = start._replace(multipliers=multipliers)
        return solution._replace(saving=model.saving(solution) - priced_excess(model, solution))

    def _rebalance(self, primal_squared: float, dual_squared: float) -> None:
        """Where the point stands nearly still while the multipliers crawl, they need the longer steps."""
        if dual_squared > 0:
            ratio = self.primal_weight * np.sqrt(primal_squared / dual_squared)
            wanted = np.sqrt(self.primal_weight * PRIMAL_BIAS * ratio)
            limits = self.parameters.min_primal_weight, self.max_primal_weight
            self.primal_weight = float(np.clip(wanted, *limits))


def _coupling_scales(model: Model, price: float) -> Floats:
    """Of the budget and the cuts. A cut takes the scale of its most frequent word, over its largest coefficient."""
    row, on_edge = owners(model.cut_start), np.flatnonzero(model.cut_column < model.edges.size)
    word, largest = np.zeros(model.cuts.size), np.ones(model.cuts.size)
    np.maximum.at(word, row[on_edge], model.problem.objective.count_at(model.edges.start[model.cut_column[on_edge]]))
    np.maximum.at(largest, row, np.abs(model.cut_coefficient, dtype=np.float64))
    cut = np.where(word > 0, WORD_CUT_SCALE * np.minimum(word, MAX_WORD_SCALE * price), COLOUR_CUT_SCALE * price)
    return np.append(BUDGET_SCALE * price, cut / largest)
