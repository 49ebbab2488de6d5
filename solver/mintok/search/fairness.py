"""The search for the least largest count: the one loop, with the sources' multipliers moved before each round."""

import dataclasses

import numpy as np

from mintok.arrays import Ints
from mintok.lp.balance import Balance, repriced, source_costs
from mintok.lp.bound import Bound
from mintok.lp.point import Point
from mintok.primal.levelling import level
from mintok.search.incumbent import Incumbent
from mintok.search.loop import GAP_SHARE, Search
from mintok.search.stages import PRICING
from mintok.search.tree import Node
from mintok.search.visit import shortfall


class FairSearch(Search):
    """`problem` is that of the round in hand. Roundings, dives and local search work on its weighted sum, with an
    incumbent of their own, and what they find is levelled before the fair incumbent judges it.
    """

    def _round(self, node: Node) -> None:
        self._reweight(node)
        super()._round(node)

    @property
    def _follows_estimates(self) -> bool:
        """The LP's value is that of one round's multipliers."""
        return False

    def _companions(self, first: Node) -> list[Node]:
        """Each node has a problem of its own, so they go one at a time."""
        return []

    def _round_point(self, node: Node, point: Point) -> tuple[Ints, int]:
        """The heuristics count a weighted sum, and the root's rounding is reported by its largest count."""
        rounded, count = super()._round_point(node, point)
        return rounded, self.incumbent.offer(rounded) if node is self.tree.root else count

    def _has_priced(self, node: Node) -> bool:
        assert node.balance is not None
        fairness = self.parameters.fairness
        is_even = node.balance.spread <= fairness.max_spread or len(node.history) >= fairness.balancing_rounds
        return is_even and super()._has_priced(node)

    def _reweight(self, node: Node) -> None:
        """Move the node's multipliers by its last point, and make the problem that they give the round's."""
        problem, relaxation = self.state.problem, node.relaxation
        assert relaxation is not None and problem.sources is not None
        balance = node.balance or Balance.starting_from(problem)
        old_counts = problem.sources.word_counts(balance.multipliers)
        node.balance = balance.moved(problem.sources, source_costs(problem, relaxation.solution))
        self.problem = problem.reweighted(node.balance.multipliers)
        solution = repriced(relaxation.solution, old_counts, self.problem.objective)
        node.relaxation = relaxation._replace(solution=solution)

    def _find_vocabularies(self, node: Node, point: Point, bound: Bound, iterations: int) -> None:
        by_sum = self._judge_by_sum()
        known = by_sum.colours
        try:
            super()._find_vocabularies(node, point, self._bound_on_sum(bound), iterations)
        finally:  # a dive that is stopped may have found much
            self.incumbent.offer(by_sum.colours)
        if by_sum.colours is not known and node.stage != PRICING and self.options.local_search:
            self._level(by_sum.colours, point, bound)

    def _judge_by_sum(self) -> Incumbent:
        """Give the heuristics an incumbent for this round's weighted sum: their last one, or the fair one."""
        by_sum = Incumbent(dataclasses.replace(self.problem, source_multipliers=()), self.options.threads)
        by_sum.offer(self.heuristics.incumbent.colours)
        by_sum.offer(self.incumbent.colours)
        self.heuristics.incumbent = self.diving.incumbent = by_sum
        return by_sum

    def _bound_on_sum(self, bound: Bound) -> Bound:
        """The same bound in that incumbent's terms: not divided, and without the special tokens."""
        specials = (self.problem.unsaved - self.problem.objective.total_bytes) * bound.proof.scale
        return bound._replace(proof=bound.proof._replace(sources=np.empty(0, np.int64)), scaled=bound.scaled - specials)

    def _level(self, vocabulary: Ints, point: Point, bound: Bound) -> None:
        """Swap among the colours whose flip would cost the bound least."""
        colours = np.setdiff1d(point.colours, self.problem.index.required, assume_unique=True)
        flip_cost = bound.reduced_gain(colours) * np.where(np.isin(colours, vocabulary), 1, -1)
        count = max(self.parameters.fairness.min_free, int(self.parameters.fairness.free_share * len(colours)))
        free = colours[np.argsort(flip_cost, kind="stable")[:count]]
        price = bound.proof.budget / bound.proof.scale
        with self.progress.phase("Levelling the sources"):
            self.incumbent.offer(level(self.problem, vocabulary, free, price, self.workers))

    def _is_solved(self, point: Point, bound: Bound, entering: Ints) -> bool:
        """The multipliers must have settled too."""
        excess = source_costs(self.problem, point.solution).max() - self.problem.tokens_after(point.solution.saving)
        is_level = excess <= GAP_SHARE * max(shortfall(bound, self.incumbent.tokens), 1)
        return is_level and super()._is_solved(point, bound, entering)
