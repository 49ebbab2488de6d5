"""A node's LP between rounds: its working set, its cuts and its last solution."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, ranges
from mintok.lp.bound import Bound
from mintok.lp.model import Fixings, Model, Multipliers, Problem, Solution, build_model
from mintok.lp.point import Point
from mintok.lp.rows import Cuts, Rule
from mintok.problem.paths import segment

# A colour enters a little before it is worth its price, since the multipliers move. One leaves well below that.
ENTER_SHARE = 0.97
LEAVE_SHARE = 0.85
# A colour or a cut goes after this many rounds of no use. The LP keeps coming back to runs, so their rows stay longer.
IDLE_ROUNDS = 2
RUN_IDLE_ROUNDS = 12
MIN_ENTRANTS = 200


class Relaxation(NamedTuple):
    colours: Ints
    colour_idle: Ints  # for how many rounds each colour has been of no use
    cuts: Cuts
    cut_idle: Ints
    solution: Solution  # its cut multipliers are in the order of `cuts`

    @staticmethod
    def starting_from(problem: Problem, vocabulary: Ints) -> "Relaxation":
        """Start at a vocabulary's segmentation, with each token's saving spread evenly over its bytes."""
        graph = problem.graph
        used = segment(graph, vocabulary)
        length = used.end - used.start
        cover = np.zeros(len(graph.text))
        inside = ranges(used.start, length)
        cover[inside] = graph.weight[inside] * np.repeat((length - 1) / length, length)
        uses = np.bincount(np.searchsorted(vocabulary, used.colour), graph.weight[used.start], len(vocabulary))
        price = float(np.quantile(uses, 0.2)) if len(vocabulary) else 0.0
        columns = np.concatenate([used.ids, problem.variables.first_colour + vocabulary])
        multipliers = Multipliers(cover, np.empty(0), price)
        solution = Solution(columns, np.ones(len(columns)), graph.weight[used.start] * 0.0, multipliers, 0.0, False)
        return Relaxation(vocabulary, np.zeros(len(vocabulary), np.int64), Cuts.of(()), np.empty(0, np.int64), solution)

    def model(self, problem: Problem, fixings: Fixings) -> Model:
        colours = np.setdiff1d(np.union1d(self.colours, fixings.chosen), fixings.banned, assume_unique=True)
        return build_model(problem, problem.graph.edges_of(colours), colours, self.cuts, fixings)

    def admitting(self, colours: Ints) -> "Relaxation":
        joined = np.union1d(self.colours, colours)
        idle = np.zeros(len(joined), np.int64)
        idle[np.searchsorted(joined, self.colours)] = self.colour_idle
        return self._replace(colours=joined, colour_idle=idle)

    def after(self, point: Point, bound: Bound, keep_colours: bool = False) -> "Relaxation":
        """Take on a round's solution, and drop the colours and cuts that have lain idle."""
        idle = self.admitting(point.colours)
        idle_before = idle.colour_idle[np.searchsorted(idle.colours, point.colours)]
        worthless = bound.reduced_gain[point.colours] < (LEAVE_SHARE - 1) * bound.proof.budget
        colour_idle = np.where(worthless.astype(bool) & (point.choice <= 1e-3), idle_before + 1, 0)
        prices = point.solution.multipliers.cuts
        cut_idle = np.where(prices > 0, 0, self.cut_idle + 1)
        patience = np.where(self.cuts.witnesses.rule == Rule.SAME_COLOUR, RUN_IDLE_ROUNDS, IDLE_ROUNDS)
        staying, kept = (colour_idle < IDLE_ROUNDS) | keep_colours, np.flatnonzero(cut_idle < patience)
        solution = _with_prices(point.solution, prices[kept])
        return Relaxation(point.colours[staying], colour_idle[staying], self.cuts.take(kept), cut_idle[kept], solution)

    def adding(self, cuts: Cuts) -> "Relaxation":
        """With those of `cuts` that are new."""
        prints, first = np.unique(cuts.fingerprints(), return_index=True)
        new = np.sort(first[~np.isin(prints, self.cuts.fingerprints())])
        joined = Cuts.join([self.cuts, cuts.take(new)])
        # A run's lengths would otherwise be priced in one to a round.
        rule, start, numbers = joined.witnesses
        grown = self.admitting(numbers[start[:-1][rule == Rule.SAME_COLOUR] + 1])
        return grown._replace(
            cuts=joined,
            cut_idle=np.append(self.cut_idle, np.zeros(len(new), np.int64)),
            solution=_with_prices(self.solution, np.append(self.solution.multipliers.cuts, np.zeros(len(new)))),
        )


def entrants(problem: Problem, bound: Bound, outside_of: Ints) -> Ints:
    """The best colours to price in."""
    gain = bound.reduced_gain.astype(np.float64)
    gain[outside_of[outside_of < len(gain)]] = -np.inf
    wanted = np.flatnonzero(gain > (ENTER_SHARE - 1) * bound.proof.budget)
    return wanted[np.argsort(-gain[wanted], kind="stable")[: max(problem.budget, MIN_ENTRANTS)]]


def _with_prices(solution: Solution, prices: Floats) -> Solution:
    return solution._replace(multipliers=solution.multipliers._replace(cuts=prices))
