"""The first-order engine: warm-started, restarted PDHG with diagonal steps."""

import numpy as np

from mintok.arrays import Floats, owners
from mintok.lp.engine import Aim, Effort
from mintok.lp.model import Model, Problem, Solution
from mintok.lp.pdhg.operator import Operator
from mintok.lp.pdhg.restart import Weighting
from mintok.lp.sifting import ALL_EDGES
from mintok.parallel import Workers
from mintok.parameters import Parameters

# The primal weight follows the ratio of the primal side's moves to the dual side's, times this.
PRIMAL_BIAS = 2.0
# This multiplies its limit. A larger weight calms the multipliers and roughens the point, which pays once they have
# little way to go.
HEADROOM = {
    Aim.COLOURS: 1.0,
    Aim.POINT: 0.4,
    Aim.FINE_POINT: 0.6,
    Aim.FINEST_POINT: 1.0,
    Aim.BOUND: 3.0,
    Aim.VALUE: 0.4,
}
# In a text with fewer positions, every edge of the working set's colours gets a column.
LEAST_SIFTED_POSITIONS = 20_000
# Single precision blurs the bound by up to this share of the text's bytes, so it serves while the gap is wider.
SINGLE_PRECISION = 2.0**-21
# A row's scale is the distance that its multiplier is likely to travel. For the rows of a word that is the word's
# count, up to about the price of a token; for the others it is a share of that price.
MAX_WORD_SCALE = 1.0
WORD_CUT_SCALE = 0.5
COLOUR_CUT_SCALE = 0.02
BUDGET_SCALE = 0.3


class FirstOrderEngine:
    """Its `Solution.tuning` is the primal weight, which is the reciprocal of PDLP's ω. Threads may share it."""

    def __init__(self, parameters: Parameters) -> None:
        self.parameters, self.sifting_margin = parameters.engine, parameters.working_set.sifting_margin

    def sifting(self, problem: Problem, gap: float) -> tuple[float, type]:
        margin = self.sifting_margin if problem.objective.positions >= LEAST_SIFTED_POSITIONS else ALL_EDGES
        blur = SINGLE_PRECISION * problem.objective.total_bytes / problem.divisor
        return margin, np.float32 if gap > blur else np.float64

    def solve(self, model: Model, start: Solution, effort: Effort, workers: Workers) -> Solution:
        """An *epoch* is the iterations from one restart to the next."""
        iterations, most_weight = effort.iterations, HEADROOM[effort.aim] * self.parameters.max_primal_weight
        weight = min(1.0 if effort.aim is Aim.VALUE else start.tuning or most_weight, most_weight)
        operator, objective = Operator(model, start, workers), model.problem.objective
        price = max(start.multipliers.budget, 1.0)
        max_word_scale, coupling_scale = MAX_WORD_SCALE * price, _coupling_scales(model, price)
        word_scale = np.minimum(objective.counts, max_word_scale)
        mean_scale = (word_scale * np.diff(objective.word_start)).sum() / objective.positions
        columns, rows = model.columns.size + objective.positions, model.edges.size + objective.positions
        resting = self.parameters.resting_weight
        # Before there are moves, it is less sure what rests.
        weighting = Weighting(2 * resting, max(1.0 - 2 * resting, 0.0), 0.0, 0.0, max_word_scale, weight)
        epochs = -(-iterations // self.parameters.restart_iterations)
        for epoch in range(1, epochs + 1):
            operator.set_steps(weighting, coupling_scale)
            operator.epoch(iterations // epochs)
            (primal_distance, primal_moves), (dual_distance, dual_moves) = operator.restart(epoch == epochs)
            if workers.stop():
                break
            weight = self._rebalanced(weight, most_weight, primal_distance, dual_distance)
            weighting = weighting._replace(
                resting=resting,
                per_primal_move=float(columns / (primal_moves + 1e-9)),
                per_dual_move=float(rows * mean_scale / (dual_moves + 1e-9)),
                off_bound=0.0,
                primal_weight=weight,
            )
        return operator.solution()._replace(tuning=weight)

    def _rebalanced(self, weight: float, most: float, primal_squared: float, dual_squared: float) -> float:
        """Where the point stands nearly still while the multipliers crawl, they need the longer steps."""
        if not dual_squared > 0:
            return weight
        ratio = weight * np.sqrt(primal_squared / dual_squared)
        return float(np.clip(np.sqrt(weight * PRIMAL_BIAS * ratio), self.parameters.min_primal_weight, most))


def _coupling_scales(model: Model, price: float) -> Floats:
    """Of the budget and the cuts. A cut takes the scale of its most frequent word, over its largest coefficient."""
    row, on_edge = owners(model.cut_start), np.flatnonzero(model.cut_column < model.edges.size)
    word, largest = np.zeros(model.cuts.size), np.ones(model.cuts.size)
    np.maximum.at(word, row[on_edge], model.problem.objective.count_at(model.edges.start[model.cut_column[on_edge]]))
    np.maximum.at(largest, row, np.abs(model.cut_coefficient, dtype=np.float64))
    cut = np.where(word > 0, WORD_CUT_SCALE * np.minimum(word, MAX_WORD_SCALE * price), COLOUR_CUT_SCALE * price)
    return np.append(BUDGET_SCALE * price, cut / largest)
