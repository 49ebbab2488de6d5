"""A round's work on one node's LP: iterate, prove a bound, and renew the working set."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mintok.arrays import Int64s, Ints
from mintok.lp.bound import Bound, prove, prove_by_paths, scale_for
from mintok.lp.engine import Engine
from mintok.lp.model import Multipliers, Problem
from mintok.lp.point import Point
from mintok.lp.relaxation import entrants, move_to_vocabulary
from mintok.lp.rows import NO_RULE, Cuts
from mintok.parallel import Workers
from mintok.parameters import WorkingSetParameters
from mintok.progress import Progress
from mintok.search.stages import PRICING, Schedule
from mintok.search.state import SearchState
from mintok.search.tree import Node

# An LP that is solved needs no more colours once the bound is this near its value.
SOLVED_TOKENS = 0.02
SOLVED_SHARE = 2e-7
# A node that waits for its colours does so while the bound trails the LP by this share of the gap.
LACKING_SHARE = 0.5
# Short rounds soon have too little time to settle new colours. After this many, half as many enter.
FULL_PRICING_ROUNDS = 2


class Visit(NamedTuple):
    """A node whose LP has had this round's iterations."""

    node: Node
    point: Point
    bound: Bound
    checkable: bool  # the checker knows every cut behind the bound
    iterations: int
    entering: Ints = np.empty(0, np.int64)  # the colours that were priced in
    lacks_colours: bool = False  # the LP must take those in before anything is decided

    @property
    def lag(self) -> float:
        """By how many tokens the bound lies below the LP's value."""
        return self.point.value - self.bound.value

    @property
    def is_optimal(self) -> bool:
        """Whether the point solves the LP over all colours."""
        solution = self.point.solution
        is_tight = self.lag <= SOLVED_TOKENS + SOLVED_SHARE * solution.saving
        return solution.settled and (is_tight or not len(self.entering))

    def shortfall(self, incumbent: int) -> float:
        """What the bound must still gain to close the node."""
        return incumbent - 1 - self.bound.value


@dataclass
class NodeSolver:
    """Threads share it, each with a node of its own."""

    state: SearchState
    engine: Engine
    schedule: Schedule
    working_set: WorkingSetParameters
    cut_lifetimes: Callable[[Cuts], Int64s]
    # The multipliers of an exact LP swing while it lacks colours, so that one which left would soon come back.
    waits_for_colours: bool
    progress: Progress
    _moved_to: int | None = None  # the count of the incumbent to which the root's point was last moved

    def settle(self, node: Node, problem: Problem, workers: Workers) -> bool:
        """Where the fixings leave one vocabulary worth trying, count it and bound the node exactly, with no LP."""
        chosen, banned = node.fixings
        colours, budget = problem.index.priced_colours, problem.budget
        if len(chosen) < budget < colours - len(banned):
            return False
        only = np.setdiff1d(problem.best_colours(colours, workers), banned) if len(chosen) < budget else chosen
        self.state.incumbent.offer(only)
        node.offer(prove_by_paths(problem, only, node.fixings, workers))
        return True

    def visit(self, node: Node, problem: Problem, workers: Workers) -> Visit:
        node.stage = max(node.stage, self.schedule.first_stage)
        with self.progress.phase("Solving the LP"):
            point, iterations = self._iterate(node, problem, workers)
        with self.progress.phase("Pricing every colour"):
            visit = Visit(node, point, *self._prove(node, point), iterations)
        node.history.append(max([visit.bound.value, *node.history[-1:]]))
        node.estimates.append(point.value)
        return self._renew_working_set(visit)

    def _iterate(self, node: Node, problem: Problem, workers: Workers) -> tuple[Point, int]:
        """Also say how many iterations the engine was given."""
        assert node.relaxation is not None
        incumbent = self.state.incumbent
        margin, precision = self.engine.sifting(problem, incumbent.tokens - node.value)
        model, start = node.relaxation.model(problem, node.fixings, margin, precision, workers)
        if not node.history:  # what suited its parent's last round does not suit its first
            start = start._replace(tuning=None)
        node.relaxation = node.relaxation._replace(solution=start)  # which frees the last one
        is_new = node is self.state.tree.root and self._moved_to != incumbent.tokens
        if is_new and self.schedule.has_reached(node, incumbent.tokens):
            self._moved_to = incumbent.tokens
            move_to_vocabulary(model, start, incumbent.colours, workers)
        effort = self.schedule.effort(node, model.load, incumbent.tokens)
        solution = self.engine.solve(model, start, effort, workers)
        node.relaxation = node.relaxation._replace(solution=solution)
        return Point(model, solution, workers), effort.iterations

    def _prove(self, node: Node, point: Point) -> tuple[Bound, bool]:
        """Offer the node its bound, and say whether the checker knows every cut behind it."""
        problem, model, multipliers = point.problem, point.model, point.solution.multipliers
        scale = scale_for(problem.objective, self.state.incumbent.tokens - node.value)

        def bound_at(prices: Multipliers) -> Bound:
            blocks = model.blocks.history
            return prove(problem, model.cuts, prices, node.fixings, point.colours, point.workers, scale, blocks)

        bound = bound_at(multipliers)
        checkable = not (bound.proof.witnesses.rule == NO_RULE).any()
        node.offer(bound, checkable)
        if not checkable:
            node.offer(bound_at(multipliers._replace(cuts=multipliers.cuts * (model.cuts.witnesses.rule != NO_RULE))))
        return bound, checkable

    def _renew_working_set(self, visit: Visit) -> Visit:
        """Drop idle colours and cuts, and price colours in."""
        node, point, bound = visit.node, visit.point, visit.bound
        assert node.relaxation is not None
        waits = self.waits_for_colours and visit.lag > LACKING_SHARE * visit.shortfall(self.state.incumbent.tokens)
        lifetimes = self.cut_lifetimes(node.relaxation.cuts)
        relaxation = node.relaxation.after(point.solution, bound, self.working_set, lifetimes, keep_colours=waits)
        share = 0.5 if node.stage == PRICING and len(node.history) > FULL_PRICING_ROUNDS else 1.0
        excluded = np.concatenate([point.colours, node.fixings.banned])
        entering = entrants(point.problem, bound, excluded, share, self.working_set.enter_share)
        node.relaxation = relaxation.admitting(entering)
        return visit._replace(entering=entering, lacks_colours=waits and len(entering) > 0)
