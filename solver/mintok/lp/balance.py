"""The multipliers of a fair problem's rows, z >= weight * tokens for each source, moved between rounds of the LP.

The bound is concave in these multipliers, and its slope along each is that source's count at the LP's point. So a
source that costs more than the mean gets a larger share: share <- share * (cost / mean) ** step.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Int64s, mapped_copy
from mintok.lp.model import Problem, Solution
from mintok.problem.objective import Objective
from mintok.problem.source_counts import SourceCounts

# In natural text a source's count falls as about the sixth root of its share, so Newton's step would be about 6. The
# LP lags behind, which calls for less. A source near its floor responds less, so a step grows while the source stays on
# one side of the mean, and shrinks when it crosses over.
FIRST_STEP = 2.5
GROWTH, SHRINKAGE = 1.25, 0.6
LEAST_STEP, MOST_STEP = 0.2, 200.0
MOST_CHANGE = 2.0  # the factor by which a share may change in one round
# A share sinks no further than this part of a multiplier of 1, so that it can soon come back.
LEAST_SHARE = 0.25


class Balance(NamedTuple):
    """Each array is by source."""

    multipliers: Int64s
    shares: Float64s  # the multipliers before rounding
    steps: Float64s
    excess: Float64s  # log(cost / mean) before the last move

    @staticmethod
    def starting_from(problem: Problem) -> "Balance":
        multipliers = np.array(problem.source_multipliers, np.int64)
        steps = np.full(len(multipliers), FIRST_STEP)
        return Balance(multipliers, multipliers.astype(np.float64), steps, np.zeros(len(multipliers)))

    @property
    def spread(self) -> float:
        """How far the costs lay from their mean, as a share of it. What the bound loses goes with its square."""
        return float(np.sqrt(np.average(self.excess**2, weights=self.shares)))

    def moved(self, sources: SourceCounts, costs: Float64s) -> "Balance":
        """One step, given each source's weight * tokens at the LP's point."""
        costs = np.maximum(costs, 0.5)  # a point that is far from feasible can save more than there is
        excess = np.log(costs / np.average(costs, weights=self.shares))
        change = np.choose(np.sign(excess * self.excess).astype(int) + 1, [SHRINKAGE, 1.0, GROWTH])
        limit = np.log(MOST_CHANGE)
        # A step that the limit has cut short must not go on growing unseen.
        steps = np.clip(np.minimum(self.steps * change, limit / (np.abs(excess) + 1e-12)), LEAST_STEP, MOST_STEP)
        shares = self.shares * np.exp(np.clip(steps * excess, -limit, limit))
        shares = np.maximum(shares * sources.divisor / shares.sum(), LEAST_SHARE) * (sources.weights > 0)
        return Balance(sources.whole_multipliers(shares), shares, steps, excess)


def source_costs(problem: Problem, solution: Solution) -> Float64s:
    """By source: weight * tokens at an LP's point."""
    assert problem.sources is not None
    objective, edges = problem.objective, solution.columns.edges
    word_saving = np.zeros(len(objective.counts))
    for low, high in objective.parts():
        part = _edges_in(objective, solution, low, high)
        saved = solution.flow[part] * (edges.end[part] - edges.start[part] - 1)
        word_saving[low:high] = np.bincount(objective.word_of[edges.start[part]] - low, saved, high - low)
    return problem.sources.costs(objective.lengths - word_saving).astype(np.float64)


def repriced(solution: Solution, old_counts: Int64s, objective: Objective) -> Solution:
    """A warm start for new counts: the multipliers of each word's rows keep their value for one copy of the word."""
    ratio = (objective.counts / np.maximum(old_counts, 1)).astype(solution.link.dtype)
    cover, link = mapped_copy(solution.multipliers.cover), mapped_copy(solution.link)
    for low, high in objective.parts():
        positions, part = slice(*objective.word_start[[low, high]]), _edges_in(objective, solution, low, high)
        cover[positions] *= ratio[objective.word_of[positions]]
        link[part] *= ratio[objective.word_of[solution.columns.edges.start[part]]]
    return solution._replace(link=link, multipliers=solution.multipliers._replace(cover=cover), settled=False)


def _edges_in(objective: Objective, solution: Solution, low: int, high: int) -> slice:
    """The solution's edges in the words from `low` up to `high`."""
    return slice(*np.searchsorted(solution.columns.edges.start, objective.word_start[[low, high]].astype(np.int32)))
