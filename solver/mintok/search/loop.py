"""The one loop: solve a node's LP, find vocabularies, tighten the LP, and branch when that slows."""

import contextlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from mintok.lp.model import Problem
from mintok.lp.point import Point
from mintok.lp.relaxation import Relaxation
from mintok.parallel import Stopped, Workers
from mintok.progress import Progress
from mintok.search.branching import Branching, Split, has_stalled
from mintok.search.clock import Abandoned, Clock
from mintok.search.few_slots import FewSlots
from mintok.search.objectives import SearchObjective
from mintok.search.probing import any_free_colour
from mintok.search.record import Round
from mintok.search.stages import LAST, PRICING, Schedule
from mintok.search.state import SearchState
from mintok.search.stopping import StoppingCriterion
from mintok.search.tree import Node
from mintok.search.visit import NodeSolver, Visit

# Before a branch, an LP counts as solved once its bound is this near its value, as a share of the gap.
GAP_SHARE = 0.1

# Given a node's LP, its point and its stage.
Tightener = Callable[[Relaxation, Point, int], Relaxation]


@dataclass
class Search:
    """`assembly.assemble` chooses the parts. Without `branching`, the search ends where it would branch."""

    state: SearchState
    objective: SearchObjective
    criteria: Sequence[StoppingCriterion]
    schedule: Schedule
    solver: NodeSolver
    tighteners: Sequence[Tightener]
    branching: Branching | None
    few_slots: FewSlots | None
    nodes_at_once: int  # the same whatever the number of threads, so that the result is too
    seed: int
    workers: Workers
    clock: Clock
    progress: Progress
    _has_stalled: bool = False

    def run(self, observe: Callable[[Round], None] = lambda _: None) -> str:
        """Search until the bounds meet or a criterion stops it, and return the status."""
        try:
            with self.clock.abandoning_compilation(), self.progress.phase("Searching"):
                while not (status := self.status()):
                    with contextlib.suppress(Stopped):
                        self._round(observe)
        except Abandoned:
            return "interrupted"
        return status

    def status(self) -> str | None:
        """Why the search is over, if it is."""
        state = self.state
        state.tree.close(state.incumbent.tokens)
        if not state.tree.open:
            return "optimal" if state.fewest_bound == state.incumbent.tokens else "unverified"
        statuses = (criterion.status(state) for criterion in self.criteria)
        return next(filter(None, statuses), "stalled" if self._has_stalled else None)

    def _round(self, observe: Callable[[Round], None]) -> None:
        """Give the best few nodes a round each. What nodes share changes only between the threads' turns."""
        state, workers = self.state, self.workers
        selected = state.tree.select(self.nodes_at_once)
        problem = self.objective.problem_for(selected[0])
        nodes = [node for node in selected if not self.solver.settle(node, problem, workers)]
        within = Workers(max(workers.threads // max(len(nodes), 1), 1), workers.stop)
        visits = workers.map(lambda node: self._solve(node, problem, within), nodes)
        with contextlib.suppress(Stopped):
            for visit in visits:
                if visit.node is state.tree.root:
                    state.lp_value = visit.node.value
                self.objective.find_vocabularies(visit, np.random.default_rng([self.seed, len(state.rounds)]))
                if self.few_slots:
                    self.few_slots.closes(visit, would_branch=False)
                if len(visits) > 1:
                    visit.point.prepare_for_threads()
            still_open = [visit for visit in visits if visit.node.reached < state.incumbent.tokens]
            for visit, split in zip(still_open, workers.map(self._tighten_and_decide, still_open), strict=True):
                if split:
                    self._split(visit, split)
        for visit in visits:
            if self.branching:
                self.branching.measure(visit.node, state.incumbent.tokens)
            state.tree.close(state.incumbent.tokens)
            observe(state.record_round(visit.point, self.clock.seconds))

    def _solve(self, node: Node, problem: Problem, workers: Workers) -> Visit:
        visit = self.solver.visit(node, problem, workers)
        if node.stage == PRICING and self.objective.has_priced(node):
            self.schedule.end_pricing_if_done(node, self.state.incumbent.tokens)
        return visit

    def _tighten_and_decide(self, visit: Visit) -> Split | None:
        """Go on, refine, give up, or say how to branch."""
        node, incumbent = visit.node, self.state.incumbent.tokens
        if self.schedule.is_closing(node, incumbent):
            return None
        is_exhausted = not self._tighten(visit) and self._is_solved(visit)
        if self.workers.stop() or visit.lacks_colours or node.stage == PRICING:
            return None
        if node.stage < LAST:
            self.schedule.refine_if_slow(node, incumbent, int(visit.point.is_fractional.sum()), is_exhausted)
        elif self.branching:
            return self.branching.choose(visit, incumbent, is_exhausted)
        else:
            self._has_stalled = is_exhausted or has_stalled(node)
        return None

    def _tighten(self, visit: Visit) -> bool:
        """Say whether the node's LP has changed."""
        node, before = visit.node, visit.node.relaxation
        assert before is not None
        relaxation = before
        with self.progress.phase("Looking for cuts"):
            for tighten in self.tighteners:
                relaxation = tighten(relaxation, visit.point, node.stage)
        node.relaxation = relaxation
        return relaxation.cuts.size != before.cuts.size or len(relaxation.blocks) != len(before.blocks)

    def _is_solved(self, visit: Visit) -> bool:
        """Whether more work on this LP as it stands is of no use."""
        shortfall = visit.shortfall(self.state.incumbent.tokens)
        if self.objective.excess(visit) > GAP_SHARE * max(shortfall, 1):
            return False
        return visit.is_optimal or (self.branching is not None and abs(visit.lag) < GAP_SHARE * shortfall)

    def _split(self, visit: Visit, split: Split) -> None:
        node, tree = visit.node, self.state.tree
        if self.few_slots and self.few_slots.closes(visit, would_branch=True):
            return
        if tree.is_full():
            self._has_stalled = True
            return
        if len(split.implied.chosen) or len(split.implied.banned):
            node = tree.fix(node, visit.bound, split.implied)
        if not self.solver.settle(node, visit.point.problem, self.workers):
            tree.branch(node, any_free_colour(visit.point, node.fixings) if split.colour is None else split.colour)
