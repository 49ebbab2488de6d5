"""A node's LP between rounds: its working set, its cuts, its blocks and its last solution."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, look_up, owners, ranges
from mintok.blocks.block import Block, Blocks
from mintok.lp.bound import Bound
from mintok.lp.model import Columns, Fixings, Model, Multipliers, Problem, Solution
from mintok.lp.rows import Cuts
from mintok.lp.sifting import sift
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.parameters import WorkingSetParameters
from mintok.problem.index import start_of
from mintok.problem.paths import segment

MIN_ENTRANTS = 200
# Long runs give a colour very many edges. A round's entrants have at most this many, and this many for each position.
ENTERING_EDGES = 1_000_000
ENTERING_EDGES_PER_POSITION = 2


class Relaxation(NamedTuple):
    colours: Ints
    colour_idle: Ints  # for how many rounds each colour has been of no use
    cuts: Cuts
    cut_idle: Ints
    solution: Solution  # its cut multipliers are in the order of `cuts`
    blocks: tuple[Block, ...] = ()  # all that it has had, in order

    @staticmethod
    def starting_from(problem: Problem, vocabulary: Ints, workers: Workers) -> "Relaxation":
        """Start at a vocabulary's segmentation, with each token's saving spread evenly over its bytes."""
        objective, vocabulary = problem.objective, vocabulary[problem.index.is_priced(vocabulary)]
        used = segment(problem.index, vocabulary, workers).edges()
        length, count = used.end - used.start, objective.count_at(used.start)
        is_covered = np.zeros(objective.positions + 1, np.int8)
        is_covered[used.start] += 1
        is_covered[used.end] -= 1
        cover = np.zeros(objective.positions, np.float32)
        cover[np.cumsum(is_covered[:-1], dtype=np.int8) > 0] = np.repeat(
            (count * (length - 1) / length).astype(np.float32), length
        )
        uses = np.bincount(used.colour, count, len(vocabulary))[~np.isin(vocabulary, problem.index.required)]
        price = float(np.quantile(uses, 0.2)) if len(uses) else 0.0
        columns = Columns(used, vocabulary, np.empty(0, np.int64))
        values, link = np.ones(columns.size, np.float32), np.zeros(used.size, np.float32)
        solution = Solution(columns, values, link, Multipliers(cover, np.empty(0), price))
        return Relaxation(vocabulary, np.zeros(len(vocabulary), np.int64), Cuts.of(()), np.empty(0, np.int64), solution)

    def model(
        self, problem: Problem, fixings: Fixings, margin: float, precision: type, workers: Workers
    ) -> tuple[Model, Solution]:
        """The next LP, and the point to start it from."""
        colours = np.setdiff1d(np.union1d(self.colours, fixings.chosen), fixings.banned, assume_unique=True)
        blocks = Blocks(problem.index, self.blocks)
        return sift(problem, colours, self.cuts, blocks, fixings, self.solution, margin, precision, workers)

    def admitting(self, colours: Ints) -> "Relaxation":
        joined = np.union1d(self.colours, colours)
        return self._replace(colours=joined, colour_idle=look_up(self.colours, self.colour_idle, joined))

    def after(
        self, solution: Solution, bound: Bound, parameters: WorkingSetParameters, lifetimes: Ints, keep_colours: bool
    ) -> "Relaxation":
        """Take on a round's solution. Drop the idle colours, and the cuts that have been idle for their `lifetimes`."""
        colours = solution.columns.colours
        idle_before = look_up(self.colours, self.colour_idle, colours)
        is_unprofitable = bound.reduced_gain(colours) < (parameters.leave_share - 1) * bound.proof.budget
        colour_idle = np.where(is_unprofitable & (solution.choice <= 1e-3), idle_before + 1, 0)
        cut_idle = np.where(solution.multipliers.cuts > 0, 0, self.cut_idle + 1)
        staying = (colour_idle < parameters.idle_rounds) | keep_colours
        renewed = Relaxation(colours[staying], colour_idle[staying], self.cuts, cut_idle, solution, self.blocks)
        return renewed.keeping_cuts(np.flatnonzero(cut_idle < lifetimes))

    def adding(self, cuts: Cuts) -> "Relaxation":
        """With those of `cuts` that are new."""
        prints, first = np.unique(cuts.fingerprints(), return_index=True)
        new = np.sort(first[~np.isin(prints, self.cuts.fingerprints())])
        return self._replace(
            cuts=Cuts.join([self.cuts, cuts.take(new)]),
            cut_idle=np.append(self.cut_idle, np.zeros(len(new), np.int64)),
            solution=_with_prices(self.solution, np.append(self.solution.multipliers.cuts, np.zeros(len(new)))),
        )

    def with_block(self, block: Block) -> "Relaxation":
        """No cut and no multiplier stays on its words and own colours."""
        cuts, multipliers = self.cuts, self.solution.multipliers
        is_gone = block.covers(start_of(cuts.variable)) | np.isin(cuts.variable, FIRST_COLOUR + block.own)
        cover = multipliers.cover.copy()
        cover[ranges(block.spans[::2], np.diff(block.spans)[::2])] = 0
        solution = self.solution._replace(multipliers=multipliers._replace(cover=cover))
        kept = np.flatnonzero(np.bincount(owners(cuts.start), is_gone, cuts.size) == 0)
        return self._replace(solution=solution, blocks=(*self.blocks, block)).keeping_cuts(kept)

    def keeping_cuts(self, kept: Ints) -> "Relaxation":
        solution = _with_prices(self.solution, self.solution.multipliers.cuts[kept])
        return self._replace(cuts=self.cuts.take(kept), cut_idle=self.cut_idle[kept], solution=solution)


def entrants(
    problem: Problem,
    bound: Bound,
    outside_of: Ints,
    share: float = 1.0,
    enter_share: float = WorkingSetParameters.enter_share,
) -> Ints:
    """The best colours to price in: at most this `share` of the budget."""
    is_wanted = (bound.reduced_gains > (enter_share - 1) * bound.proof.budget) & ~np.isin(bound.colours, outside_of)
    order = np.argsort(-bound.reduced_gains[is_wanted], kind="stable")
    best = bound.colours[is_wanted][order[: max(int(share * min(problem.free_slots, 2**40)), MIN_ENTRANTS)]]
    room = ENTERING_EDGES + ENTERING_EDGES_PER_POSITION * problem.objective.positions
    return best[: np.searchsorted(np.cumsum(problem.index.occurrences(best)), room) + 1]


def move_to_vocabulary(model: Model, solution: Solution, vocabulary: Ints, workers: Workers) -> None:
    """Overwrite the solution's values. The multipliers stay, and so do the colours that stand in for blocks.

    Once the LP's value has reached the incumbent's, the incumbent is one of its optima. The first-order point would
    still crawl there, a little each round, and disturb the multipliers all the way.
    """
    used = segment(model.problem.index, vocabulary, workers).edges().ids()
    is_plain = ~model.blocks.owns(model.colours)
    solution.flow[:] = np.isin(model.edges.ids(), used)
    solution.choice[is_plain] = np.isin(model.colours[is_plain], vocabulary)
    solution.parity[:] = model.problem.pairs.values(model.columns.pairs, vocabulary, used[:0])


def _with_prices(solution: Solution, prices: Floats) -> Solution:
    return solution._replace(multipliers=solution.multipliers._replace(cuts=prices))
