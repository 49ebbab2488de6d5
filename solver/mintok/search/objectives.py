"""What a search minimises: a sum over the words, or the largest cost of any source."""

import dataclasses
from typing import Protocol

import numpy as np

from mintok.arrays import Ints
from mintok.lp.balance import Balance, repriced, source_costs
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.parameters import FairnessParameters
from mintok.primal.levelling import level
from mintok.progress import Progress
from mintok.search.heuristics import Heuristics
from mintok.search.incumbent import Incumbent
from mintok.search.state import SearchState
from mintok.search.tree import Node
from mintok.search.visit import Visit


class SearchObjective(Protocol):
    def problem_for(self, node: Node) -> Problem:
        """The sum over the words that the node's next LP minimises. Its bound must hold for the objective."""

    def has_priced(self, node: Node) -> bool:
        """Whether, for its part, the node may leave the pricing stage."""

    def excess(self, visit: Visit) -> float:
        """By how many tokens the objective lies above that sum, at the LP's point."""

    def find_vocabularies(self, visit: Visit, random: np.random.Generator) -> None:
        """Offer the incumbent what the heuristics make of the point."""


@dataclasses.dataclass
class Sum:
    """The text's count, or the weighted sum of its sources' counts."""

    state: SearchState
    heuristics: Heuristics

    def problem_for(self, node: Node) -> Problem:
        return self.state.problem

    def has_priced(self, node: Node) -> bool:
        return True

    def excess(self, visit: Visit) -> float:
        return 0.0

    def find_vocabularies(self, visit: Visit, random: np.random.Generator) -> None:
        rounded = self.heuristics.round(visit.point)
        tokens = self.state.incumbent.offer(rounded)
        if visit.node is self.state.tree.root:
            self.state.rounding_tokens = tokens
        self.heuristics.improve(visit, rounded, self.state.incumbent, random)


class Largest:
    """The largest cost is at least the mean under any multipliers on the sources, and those move before each round.

    The heuristics work on the round's sum, with an incumbent of their own. What they find is then levelled.
    """

    def __init__(
        self,
        state: SearchState,
        heuristics: Heuristics,
        parameters: FairnessParameters,
        workers: Workers,
        progress: Progress,
    ) -> None:
        self.state, self.heuristics, self.parameters = state, heuristics, parameters
        self.workers, self.progress = workers, progress
        self._best_by_sum = state.incumbent.colours

    def problem_for(self, node: Node) -> Problem:
        problem, relaxation = self.state.problem, node.relaxation
        assert relaxation is not None and problem.sources is not None
        balance = node.balance or Balance.starting_from(problem)
        old_counts = problem.sources.word_counts(balance.multipliers)
        node.balance = balance.moved(problem.sources, source_costs(problem, relaxation.solution))
        problem = problem.reweighted(node.balance.multipliers)
        node.relaxation = relaxation._replace(solution=repriced(relaxation.solution, old_counts, problem.objective))
        return problem

    def has_priced(self, node: Node) -> bool:
        assert node.balance is not None
        return (
            node.balance.spread <= self.parameters.max_spread or len(node.history) >= self.parameters.balancing_rounds
        )

    def excess(self, visit: Visit) -> float:
        point = visit.point
        return float(source_costs(point.problem, point.solution).max()) - point.value

    def find_vocabularies(self, visit: Visit, random: np.random.Generator) -> None:
        incumbent, problem = self.state.incumbent, visit.point.problem
        by_sum = Incumbent(dataclasses.replace(problem, source_multipliers=()), self.workers.threads)
        by_sum.offer(self._best_by_sum)
        by_sum.offer(incumbent.colours)
        known = by_sum.colours
        try:
            rounded = self.heuristics.round(visit.point)
            by_sum.offer(rounded)
            if visit.node is self.state.tree.root:
                self.state.rounding_tokens = incumbent.offer(rounded)
            self.heuristics.improve(_in_terms_of_the_sum(visit), rounded, by_sum, random)
        finally:  # a dive that is stopped may have found much
            self._best_by_sum = by_sum.colours
            incumbent.offer(by_sum.colours)
        if by_sum.colours is not known and self.heuristics.improves(visit.node):
            with self.progress.phase("Levelling the sources"):
                incumbent.offer(self._levelled(by_sum.colours, visit))

    def _levelled(self, vocabulary: Ints, visit: Visit) -> Ints:
        """Swap among the colours whose flip would cost the bound least."""
        point, bound = visit.point, visit.bound
        colours = np.setdiff1d(point.colours, point.index.required, assume_unique=True)
        flip_cost = bound.reduced_gain(colours) * np.where(np.isin(colours, vocabulary), 1, -1)
        count = max(self.parameters.min_free, int(self.parameters.free_share * len(colours)))
        free = colours[np.argsort(flip_cost, kind="stable")[:count]]
        return level(point.problem, vocabulary, free, bound.proof.budget / bound.proof.scale, self.workers)


def _in_terms_of_the_sum(visit: Visit) -> Visit:
    """With the bound not divided by the multipliers' sum, and without the special tokens."""
    problem, bound = visit.point.problem, visit.bound
    specials = (problem.unsaved - problem.objective.total_bytes) * bound.proof.scale
    proof = bound.proof._replace(sources=np.empty(0, np.int64))
    return visit._replace(bound=bound._replace(proof=proof, scaled=bound.scaled - specials))
