"""The one loop: solve a node's LP, bound, round, price, cut, and branch when cutting slows."""

import contextlib
from collections.abc import Callable
from functools import cached_property

import numpy as np

from mintok.arrays import Ints
from mintok.lp.bound import Bound, prove_by_paths
from mintok.lp.engine import Engine, make_engine
from mintok.lp.point import Point
from mintok.parallel import Stopped, Workers
from mintok.progress import Progress
from mintok.search import branching, probing
from mintok.search.clock import Abandoned, Clock
from mintok.search.diving import Diving
from mintok.search.few_slots import ROUNDS_BEFORE_ENUMERATING, settle_by_enumeration
from mintok.search.heuristics import Heuristics
from mintok.search.options import Options
from mintok.search.record import Round, gap_percent
from mintok.search.separation import Separation
from mintok.search.splitting import Split, Splitting
from mintok.search.stages import (
    MIN_PRICING_POSITIONS,
    PRICING,
    STAGES,
    has_priced,
    has_reached,
    has_small_core,
    is_closing,
    needs_refining,
    next_stage,
)
from mintok.search.state import SearchState
from mintok.search.tree import Node
from mintok.search.visit import NodeSolver, Visit, lag, shortfall

# An LP that is solved needs no more colours once the bound is this near its value.
SOLVED_TOKENS = 0.02
SOLVED_SHARE = 2e-7
# Before a branch it need only be this near, as a share of the gap.
GAP_SHARE = 0.1
# The nodes that advance together have at most about this many positions in all, which bounds their memory.
MAX_POSITIONS_AT_ONCE = 4_000_000


class Search:
    def __init__(
        self,
        state: SearchState,
        options: Options,
        clock: Clock,
        special_count: int,
        observe: Callable[[Round], None],
        progress: Progress | None = None,
    ) -> None:
        self.state, self.options, self.clock = state, options, clock
        self.special_count, self.observe, self.progress = special_count, observe, progress or Progress()
        self.problem, self.tree, self.incumbent = state.problem, state.tree, state.incumbent
        self.parameters, self._positions = options.parameters, state.problem.objective.positions

        # No method, which would tie the search into a cycle and keep its arrays in memory during the check.
        def is_near_enough() -> bool:
            gap = gap_percent(state.incumbent.tokens + special_count, state.lower_bound + special_count)
            return options.gap is not None and gap <= options.gap

        self._is_near_enough = is_near_enough
        self.workers = Workers(options.threads, lambda: clock.stop() or is_near_enough())
        self.heuristics = Heuristics(self.incumbent, options, self.workers)
        self.diving = Diving(self.incumbent, self.parameters, self.workers)
        self.separation = Separation(options.cuts, self.parameters)
        self.branching = branching.Branching(state, self.parameters.branching)
        self.keeps_root_point = False
        self.root_point: Point | None = None
        self._stalled = False
        self._moved_to: int | None = None  # the count of the incumbent to which the root's point was moved

    @cached_property
    def engine(self) -> Engine:
        """Chosen once, by the first node's size."""
        relaxation = self.tree.select().relaxation
        assert relaxation is not None
        edges = int(self.problem.index.occurrences(relaxation.colours).sum())
        return make_engine(self.options.lp, edges, self.parameters.engine)

    @cached_property
    def node_solver(self) -> NodeSolver:
        return NodeSolver(self.engine, self.incumbent, self.separation, self.parameters, self.progress)

    @property
    def _follows_estimates(self) -> bool:
        """Whether the LP's value shows where a lagging bound is heading. An exact engine's bound is there already."""
        return not self.engine.is_exact

    @cached_property
    def splitting(self) -> Splitting:
        return Splitting(self.branching, self.engine)

    def run(self) -> str:
        """Search until the bounds meet or a limit is reached, and return the status."""
        self.clock.searching = True
        try:
            with self.progress.phase("Searching"):
                while not (status := self.status()):
                    with contextlib.suppress(Stopped):
                        self._round(self.tree.select())
        except Abandoned:
            status = "interrupted"
        finally:
            self.clock.searching = False
        return status

    def status(self) -> str | None:
        """Why the search is over, if it is."""
        tokens, bound = self.incumbent.tokens, self.state.lower_bound
        self.tree.close(tokens)
        if not self.tree.open:
            return "optimal" if bound == tokens else "unverified"
        if self._is_near_enough():
            return "gap_reached"
        if self.clock.stop():
            return "interrupted" if self.clock.interrupted else "time_limit"
        return "stalled" if self._stalled else None

    def _round(self, first: Node) -> None:
        """Give this node a round, and the next few too. What nodes share changes only between the threads' turns."""
        nodes = [node for node in [first, *self._companions(first)] if not self._settle_without_lp(node)]
        within = Workers(max(self.workers.threads // max(len(nodes), 1), 1), self.workers.stop)
        visits = self.workers.map(lambda node: self._solve(node, within), nodes)
        with contextlib.suppress(Stopped):
            for visit in visits:
                self._find_vocabularies(visit.node, visit.point, visit.bound, visit.iterations)
                if self._may_enumerate(visit.node) and len(self.state.rounds) == ROUNDS_BEFORE_ENUMERATING:
                    settle_by_enumeration(visit.node, visit.point, self.incumbent)
                if len(visits) > 1:
                    visit.point.prepare_for_threads()
            still_open = [visit for visit in visits if visit.node.reached < self.incumbent.tokens]
            for visit, split in zip(still_open, self.workers.map(self._cut_and_decide, still_open), strict=True):
                if split:
                    self._split(visit, split)
        for node, point, *_ in visits:
            self.branching.measure(node, self.incumbent.tokens)
            self._record(point)

    def _companions(self, first: Node) -> list[Node]:
        """The same whatever the number of threads, so the result is too. A researcher's separator is never threaded."""
        if self.engine.is_exact or not all(isinstance(name, str) for name in self.options.cuts):
            return []
        at_once = min(self.parameters.branching.nodes_at_once, 1 + MAX_POSITIONS_AT_ONCE // self._positions)
        return self.tree.next_after(first, at_once - 1)

    def _solve(self, node: Node, workers: Workers) -> Visit:
        if node.stage == PRICING and (self.engine.is_exact or self._positions < MIN_PRICING_POSITIONS):
            node.stage += 1
        visit = self.node_solver.visit(
            node, self.problem, workers, self._is_closing(node), from_incumbent=self._moves_to_incumbent(node)
        )
        if node.stage == PRICING and self._has_priced(node):
            next_stage(node)
        return visit

    def _moves_to_incumbent(self, node: Node) -> bool:
        """Once for each incumbent, at the root."""
        tokens = self.incumbent.tokens
        if not self._follows_estimates or node is not self.tree.root or self._moved_to == tokens:
            return False
        if has_reached(node, tokens):
            self._moved_to = tokens
        return self._moved_to == tokens

    def _find_vocabularies(self, node: Node, point: Point, bound: Bound, iterations: int) -> None:
        rounded, own_count = self._round_point(node, point)
        if node is self.tree.root:
            self.state.lp_value, self.state.rounding_tokens = node.value, own_count
            self.root_point = point if self.keeps_root_point else None
        if node.stage == PRICING or not self.options.local_search:
            return
        random = np.random.default_rng([self.options.seed, len(self.state.rounds)])
        if not self.engine.is_exact and self.diving.is_due(point, node, iterations):
            with self.progress.phase("Diving for a vocabulary"):
                before, found = self.heuristics.incumbent.colours, self.diving.run(point, node)
                if found is not None:
                    self.heuristics.polish(point, bound, found, before, random)
        with self.progress.phase("Searching near the best vocabulary"):
            self.heuristics.search_near(point, bound, rounded, iterations * point.model.load, random)

    def _round_point(self, node: Node, point: Point) -> tuple[Ints, int]:
        return self.heuristics.round(point)

    def _has_priced(self, node: Node) -> bool:
        return has_priced(node.history, self.incumbent.tokens)

    def _is_solved(self, point: Point, bound: Bound, entering: Ints) -> bool:
        """Whether more work on this LP as it stands is of no use."""
        solution, bound_lag = point.solution, lag(point, bound)
        if solution.settled and (not len(entering) or bound_lag <= SOLVED_TOKENS + SOLVED_SHARE * solution.saving):
            return True
        return self.options.branch and abs(bound_lag) < GAP_SHARE * shortfall(bound, self.incumbent.tokens)

    def _may_enumerate(self, node: Node) -> bool:
        """Enumeration knows only plain counts."""
        return self.options.branch and node is self.tree.root and not self.problem.is_weighted

    def _settle_without_lp(self, node: Node) -> bool:
        """Where the fixings leave one vocabulary worth trying, count it and bound the node exactly."""
        chosen, banned = node.fixings
        index, budget = self.problem.index, self.problem.budget
        if len(chosen) < budget < index.priced_colours - len(banned):
            return False
        only = chosen
        if len(chosen) < budget:
            only = np.setdiff1d(self.problem.best_colours(index.priced_colours, self.workers), banned)
        self.incumbent.offer(only)
        node.offer(prove_by_paths(self.problem, only, node.fixings, self.workers))
        return True

    def _is_closing(self, node: Node) -> bool:
        target = self.incumbent.tokens - 1.0
        if self.options.gap and node.stage > 1:
            target = min(target, self.incumbent.tokens / (1 + self.options.gap / 100))
        return self._follows_estimates and is_closing(node, target)

    def _cut_and_decide(self, visit: Visit) -> Split | None:
        """Add cuts, and then go on, refine, give up, or say how to branch."""
        node, point, bound = visit.node, visit.point, visit.bound
        if self._is_closing(node):
            return None
        assert node.relaxation is not None
        cuts_before = node.relaxation.cuts.size
        with self.progress.phase("Looking for cuts"):
            node.relaxation = self.separation.add_cuts(node.relaxation, point, node.stage)
        exhausted = node.relaxation.cuts.size == cuts_before and self._is_solved(point, bound, visit.entering)
        if self.workers.stop() or visit.lacks_colours or node.stage == PRICING:
            return None
        if node.stage + 1 < len(STAGES):
            if exhausted or needs_refining(node, self.incumbent.tokens, self.parameters.stages):
                next_stage(node, skip=has_small_core(node, int(point.is_fractional.sum())))
        elif not self.options.branch:
            self._stalled = exhausted or branching.has_stalled(node)
        elif exhausted or self.branching.cutting_has_slowed(node, self.incumbent.tokens):
            if self._may_enumerate(node):
                settle_by_enumeration(node, point, self.incumbent)
            if not node.enumerated:
                must, checkable = exhausted or branching.has_stalled(node), bound if visit.checkable else None
                with self.progress.phase("Probing colours to branch on"):
                    return self.splitting.choose(node, point, checkable, self.incumbent.tokens, must)
        return None

    def _split(self, visit: Visit, split: Split) -> None:
        node = visit.node
        if self.tree.is_full():
            self._stalled = True
            return
        if len(split.implied.chosen) or len(split.implied.banned):
            node = self.tree.fix(node, visit.bound, split.implied)
        if not self._settle_without_lp(node):
            colour = probing.any_free_colour(visit.point, node.fixings) if split.colour is None else split.colour
            self.tree.branch(node, colour)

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
            lp_value=round(self.problem.tokens_after(point.solution.saving) + self.special_count, 3),
            fractional_colours=int(point.is_fractional.sum()),
            colours=len(point.colours),
            cuts=point.model.cuts.size,
            seconds=round(self.clock.seconds, 3),
        )
        self.state.rounds.append(record)
        self.observe(record)
