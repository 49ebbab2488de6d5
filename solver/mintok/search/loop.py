"""The one loop: solve a node's LP, bound, round, price, cut, and branch when cutting slows."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from mintok.arrays import Ints
from mintok.lp.bound import Bound, prove, prove_by_paths
from mintok.lp.engine import Engine, make_engine
from mintok.lp.model import Model, Multipliers
from mintok.lp.point import Point
from mintok.lp.relaxation import entrants
from mintok.lp.rows import Rule
from mintok.parallel import Workers
from mintok.search import branching
from mintok.search.clock import Abandoned, Clock
from mintok.search.few_slots import ROUNDS_BEFORE_ENUMERATING, settle_by_enumeration
from mintok.search.heuristics import Heuristics
from mintok.search.options import Options
from mintok.search.record import Round, gap_percent
from mintok.search.separation import Separation
from mintok.search.stages import STAGES, needs_refining
from mintok.search.state import SearchState
from mintok.search.tree import Node

# Fixing adds a proof to the certificate, so it must settle this share of the working set.
LEAST_FIXED = 0.2
# An LP that is solved needs no more colours once the bound is this near its value.
SOLVED_TOKENS = 0.02
SOLVED_SHARE = 2e-7
# Before a branch it need only be this near, as a share of the gap.
GAP_SHARE = 0.1
# An exact LP that the bound trails by this share of the gap gets its missing colours before anything else is decided.
LACKING_SHARE = 0.5


class Search:
    def __init__(
        self, state: SearchState, options: Options, clock: Clock, special_count: int, observe: Callable[[Round], None]
    ) -> None:
        self.state, self.options, self.clock = state, options, clock
        self.special_count, self.observe = special_count, observe
        self.problem, self.tree, self.incumbent = state.problem, state.tree, state.incumbent
        self.heuristics = Heuristics(self.incumbent, options, clock.stop)
        self.separation = Separation(options.cuts)
        self.root_point: Point | None = None
        self._stalled = False

    @cached_property
    def engine(self) -> Engine:
        """Chosen once, by the first node's size."""
        relaxation = self.tree.select().relaxation
        assert relaxation is not None
        edges = np.diff(self.problem.graph.first_edge)[relaxation.colours].sum()
        return make_engine(self.options.lp, int(edges), self.options.threads)

    def run(self) -> str:
        """Search until the bounds meet or a limit is reached, and return the status."""
        self.clock.searching = True
        try:
            while not (status := self._status()):
                self._round(self.tree.select())
        except Abandoned:
            status = "interrupted"
        finally:
            self.clock.searching = False
        return status

    def _status(self) -> str | None:
        tokens, bound = self.incumbent.tokens, self.state.lower_bound
        self.tree.close(tokens)
        if not self.tree.open:
            return "optimal" if bound == tokens else "unverified"
        gap = gap_percent(tokens + self.special_count, bound + self.special_count)
        if self.options.gap is not None and gap <= self.options.gap:
            return "gap_reached"
        if self.clock.stop():
            return "interrupted" if self.clock.interrupted else "time_limit"
        return "stalled" if self._stalled else None

    def _round(self, node: Node) -> None:
        if self._settle_without_lp(node):
            return
        assert node.relaxation is not None
        model = node.relaxation.model(self.problem, node.fixings)
        stage = STAGES[node.stage]
        solution = self.engine.solve(model, node.relaxation.solution, stage.effort, self.clock.stop)
        point = Point(model, solution, Workers(self.options.threads, self.clock.stop))
        bound, checkable = self._prove(node, model, solution.multipliers)
        # While an exact LP still lacks colours its multipliers swing, and a colour that left would soon come back.
        lacks_colours = self.engine.is_exact and self._trailing(point, bound) > LACKING_SHARE * self._gap(bound)
        relaxation = node.relaxation = node.relaxation.after(point, bound, keep_colours=lacks_colours)
        node.history.append(max([bound.value, *node.history[-1:]]))
        random = np.random.default_rng([self.options.seed, len(self.state.rounds)])
        own_count = self.heuristics.run(point, bound, stage.effort * (len(model.gain) + len(model.cut_column)), random)
        if node is self.tree.root and (self.root_point is None or not self.clock.stop()):
            self.root_point, self.state.rounding_tokens = point, own_count
        if node is self.tree.root:
            self.state.lp_value = node.value

        if self.options.branch and node is self.tree.root and len(self.state.rounds) == ROUNDS_BEFORE_ENUMERATING:
            settle_by_enumeration(node, point, self.incumbent)
        if node.reached < self.incumbent.tokens and not self.clock.stop():
            entering = entrants(self.problem, bound, np.concatenate([model.colours, node.fixings.banned]))
            node.relaxation = relaxation.admitting(entering).adding(self.separation.run(point, stage))
            exhausted = node.relaxation.cuts.size == relaxation.cuts.size and self._is_solved(point, bound, entering)
            if not self.clock.stop() and not (lacks_colours and len(entering)):
                self._decide(node, point, bound if checkable else None, exhausted)
        self._record(point)

    def _is_solved(self, point: Point, bound: Bound, entering: Ints) -> bool:
        """Whether more work on this LP as it stands is of no use."""
        solution, trailing = point.solution, self._trailing(point, bound)
        if solution.settled and (not len(entering) or trailing <= SOLVED_TOKENS + SOLVED_SHARE * solution.saving):
            return True
        return self.options.branch and abs(trailing) < GAP_SHARE * self._gap(bound)

    def _trailing(self, point: Point, bound: Bound) -> float:
        """By how many tokens the bound lies below the LP's value."""
        return self.problem.graph.total_bytes - point.solution.saving - bound.value

    def _gap(self, bound: Bound) -> float:
        """What the bound must still gain to close the node."""
        return self.incumbent.tokens - 1 - bound.value

    def _settle_without_lp(self, node: Node) -> bool:
        """Where the fixings leave one vocabulary worth trying, count it and bound the node exactly."""
        chosen, banned = node.fixings
        candidates = self.problem.graph.candidates
        if len(chosen) < self.problem.budget < candidates - len(banned):
            return False
        only = chosen if len(chosen) == self.problem.budget else np.setdiff1d(np.arange(candidates), banned)
        self.incumbent.offer(only)
        node.offer(prove_by_paths(self.problem, only, node.fixings))
        return True

    def _prove(self, node: Node, model: Model, multipliers: Multipliers) -> tuple[Bound, bool]:
        """Offer the node its bound, and say whether the checker knows every cut behind it."""
        bound = prove(self.problem, model.cuts, multipliers, node.fixings, model.colours)
        checkable = not (bound.proof.witnesses.rule == Rule.UNKNOWN).any()
        node.offer(bound, checkable)
        if not checkable:
            known = multipliers._replace(cuts=multipliers.cuts * (model.cuts.witnesses.rule != Rule.UNKNOWN))
            node.offer(prove(self.problem, model.cuts, known, node.fixings, model.colours))
        return bound, checkable

    def _decide(self, node: Node, point: Point, bound: Bound | None, exhausted: bool) -> None:
        """Go on cutting, refine, branch, or give up. A `bound` that the checker would accept may fix colours."""
        if node.stage + 1 < len(STAGES):
            if exhausted or needs_refining(node.history, self.incumbent.tokens):
                node.stage, node.history = node.stage + 1, node.history[-1:]
            return
        if not self.options.branch:
            self._stalled = exhausted or branching.has_stalled(node)
            return
        if not exhausted and not branching.cutting_has_slowed(
            node, point.solution.multipliers.budget, self.incumbent.tokens
        ):
            return
        if node is self.tree.root:
            settle_by_enumeration(node, point, self.incumbent)
            if node.enumerated:
                return
        if self.tree.is_full():
            self._stalled = True
            return
        if bound is not None and bound.tokens >= node.proved:
            free = np.setdiff1d(point.colours, node.fixings.chosen)
            fixings = bound.implied_fixings(free, self.incumbent.tokens)
            if len(fixings.chosen) + len(fixings.banned) > LEAST_FIXED * len(point.colours):
                node = self.tree.fix(node, bound, fixings)
        if not self._settle_without_lp(node):
            self.tree.branch(node, branching.choose_colour(point, node.fixings))

    def _record(self, point: Point) -> None:
        self.tree.close(self.incumbent.tokens)
        tokens, bound = self.incumbent.tokens + self.special_count, self.state.lower_bound + self.special_count
        record = Round(
            round=len(self.state.rounds) + 1,
            nodes=self.tree.size,
            open_nodes=len(self.tree.open),
            lower_bound=bound,
            tokens=tokens,
            gap_percent=round(gap_percent(tokens, bound), 6),
            lp_value=round(self.problem.graph.total_bytes - point.solution.saving + self.special_count, 3),
            fractional_colours=len(point.fractional_colours),
            colours=len(point.colours),
            cuts=point.model.cuts.size,
            seconds=round(self.clock.seconds, 3),
        )
        self.state.rounds.append(record)
        self.observe(record)
