"""A round's work on one node's LP: iterate, prove a bound, and renew the working set."""

import math
from typing import NamedTuple

import numpy as np

from mintok.arrays import Ints
from mintok.lp.bound import Bound, prove, scale_for
from mintok.lp.engine import Engine
from mintok.lp.model import Problem
from mintok.lp.point import Point
from mintok.lp.relaxation import entrants
from mintok.lp.rows import NO_RULE
from mintok.lp.sifting import ALL_EDGES
from mintok.parallel import Workers
from mintok.primal.move_point import move_to_vocabulary
from mintok.progress import Progress
from mintok.search.incumbent import Incumbent
from mintok.search.parameters import Parameters
from mintok.search.separation import Separation
from mintok.search.stages import CLOSING_HEADROOM, STAGES, entering_share, round_iterations
from mintok.search.tree import Node

# In a text with fewer positions, every edge of the working set's colours gets a column.
LEAST_SIFTED_POSITIONS = 20_000
# Single precision blurs the bound by up to this share of the text's bytes, so it serves while the gap is wider.
SINGLE_PRECISION = 2.0**-21
# An exact LP that the bound trails by this share of the gap gets its missing colours before anything else is decided.
LACKING_SHARE = 0.5


class Visit(NamedTuple):
    """A node whose LP has had this round's iterations."""

    node: Node
    point: Point
    bound: Bound
    checkable: bool  # the checker knows every cut behind the bound
    iterations: int
    entering: Ints  # the colours that were priced in
    lacks_colours: bool  # an exact LP must take those in before anything is decided


def lag(point: Point, bound: Bound) -> float:
    """By how many tokens the bound lies below the LP's value."""
    return point.problem.tokens_after(point.solution.saving) - bound.value


def shortfall(bound: Bound, incumbent: int) -> float:
    """What the bound must still gain to close its node."""
    return incumbent - 1 - bound.value


class NodeSolver:
    """It changes only the node that it is given, so threads can share it."""

    def __init__(
        self, engine: Engine, incumbent: Incumbent, separation: Separation, parameters: Parameters, progress: Progress
    ) -> None:
        self.engine, self.incumbent, self.separation = engine, incumbent, separation
        self.parameters, self.progress = parameters, progress

    def visit(self, node: Node, problem: Problem, workers: Workers, is_closing: bool, from_incumbent: bool) -> Visit:
        """With `from_incumbent`, the iteration starts at the incumbent, and not at the node's last point."""
        point, iterations = self._iterate(node, problem, workers, is_closing, from_incumbent)
        bound, checkable = self._prove(node, point)
        # While an exact LP still lacks colours its multipliers swing, and a colour that left would soon come back.
        is_lagging = lag(point, bound) > LACKING_SHARE * shortfall(bound, self.incumbent.tokens)
        lacks_colours = self.engine.is_exact and is_lagging
        node.history.append(max([bound.value, *node.history[-1:]]))
        node.estimates.append(problem.tokens_after(point.solution.saving))
        entering = self._renew_working_set(node, point, bound, keep_colours=lacks_colours)
        return Visit(node, point, bound, checkable, iterations, entering, lacks_colours and len(entering) > 0)

    def _iterate(
        self, node: Node, problem: Problem, workers: Workers, is_closing: bool, from_incumbent: bool
    ) -> tuple[Point, int]:
        """Also say how many iterations the engine was given."""
        assert node.relaxation is not None
        margin, precision = self._margin_and_precision(node, problem)
        headroom = CLOSING_HEADROOM if is_closing else STAGES[node.stage].headroom
        engine = self.engine.at_weight(node.primal_weight if node.history else math.inf, headroom)
        with self.progress.phase("Solving the LP"):
            model, start = node.relaxation.model(problem, node.fixings, margin, precision, workers)
            node.relaxation = node.relaxation._replace(solution=start)  # which frees the last one
            if from_incumbent:
                move_to_vocabulary(model, start, self.incumbent.colours, workers)
            iterations = round_iterations(node.stage, model.load, self.parameters.stages)
            if node.parent_estimate is not None and not node.history:  # many a child closes at once
                iterations = -(-iterations // 2)
            solution = engine.solve(model, start, iterations, workers)
        node.relaxation, node.primal_weight = node.relaxation._replace(solution=solution), engine.primal_weight
        return Point(model, solution, workers), iterations

    def _margin_and_precision(self, node: Node, problem: Problem) -> tuple[float, type]:
        """The sifting margin of the node's model, and the type of its numbers."""
        if self.engine.is_exact:
            return ALL_EDGES, np.float64
        is_sifted = problem.objective.positions >= LEAST_SIFTED_POSITIONS
        blur = SINGLE_PRECISION * problem.objective.total_bytes / problem.divisor
        precision = np.float32 if self.incumbent.tokens - node.value > blur else np.float64
        return self.parameters.working_set.sifting_margin if is_sifted else ALL_EDGES, precision

    def _prove(self, node: Node, point: Point) -> tuple[Bound, bool]:
        """Offer the node its bound, and say whether the checker knows every cut behind it."""
        problem, cuts, multipliers = point.problem, point.model.cuts, point.solution.multipliers
        scale = scale_for(problem.objective, self.incumbent.tokens - node.value)
        with self.progress.phase("Pricing every colour"):
            bound = prove(problem, cuts, multipliers, node.fixings, point.colours, point.workers, scale)
            checkable = not (bound.proof.witnesses.rule == NO_RULE).any()
            node.offer(bound, checkable)
            if not checkable:
                known = multipliers._replace(cuts=multipliers.cuts * (cuts.witnesses.rule != NO_RULE))
                node.offer(prove(problem, cuts, known, node.fixings, point.colours, point.workers, scale))
        return bound, checkable

    def _renew_working_set(self, node: Node, point: Point, bound: Bound, keep_colours: bool) -> Ints:
        """Drop idle colours and cuts, price colours in, and return those."""
        assert node.relaxation is not None
        working_set, lifetimes = self.parameters.working_set, self.separation.lifetimes(node.relaxation.cuts)
        relaxation = node.relaxation.after(point.solution, bound, working_set, lifetimes, keep_colours=keep_colours)
        share = entering_share(node.stage, len(node.history))
        excluded = np.concatenate([point.colours, node.fixings.banned])
        entering = entrants(point.problem, bound, excluded, share, working_set.enter_share)
        node.relaxation = relaxation.admitting(entering)
        return entering
