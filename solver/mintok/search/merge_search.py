"""The search under an encoder that merges: a few rounds for the fewest tokens, the LP of merges, and annealing."""

import contextlib
import math
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

import numpy as np

from mintok.merging.annealing import Annealing
from mintok.merging.lists import Lists, MergeList
from mintok.progress import Progress
from mintok.search.assembly import assemble, stopping_criteria
from mintok.search.clock import Abandoned, Clock
from mintok.search.merge_bounding import bound_lists
from mintok.search.options import SearchOptions
from mintok.search.record import Round
from mintok.search.state import ListState, SearchState
from mintok.search.stopping import RoundsPastPricing

ANNEALED = "annealed"
# Each bound gets this share of the time that is left. Past pricing, that on the fewest tokens gets rounds over this
# many positions in all, within limits: a list lies a percent or more above it, so its last tenth of a percent can wait.
BOUND_SHARE = 1 / 2
BOUND_POSITIONS, MOST_BOUND_ROUNDS = 200_000, 4
# With no time limit, the work is so much for each position, or on a large text for the cube root of their number.
WORK_FOR_A_POSITION, WORK_FOR_A_ROOT = 1200, 1.2e6
# With fewer slots than this, it is less in proportion, but never less than this.
MANY_SLOTS, LEAST_WORK = 200, 60_000
# It is done in this many steps, unless they would be outside these limits.
STEPS, LEAST_STEP, MOST_STEP = 300, 500, 1e6
# A round is this share of the search, or this many steps.
ROUND_SHARE, ROUND_STEPS = 0.05, 100
# With less work than this for each slot, the search starts cooler. A second does about so much work.
AMPLE_WORK, WORK_IN_A_SECOND = 3e5, 4e6
# Under look-ups a token has fewer steps to bring along, and more than this share of the temperature only does harm.
LOOK_UP_HEAT = 0.2
# The temperature reaches 0 at this share of the search. A search that has ended is taken up again from this one.
COLD, REHEATED = 0.97, 0.3


class MergeSearch:
    """`best` is the best list that has been counted. `state.merge_list` may hold a better one, by the chain's count."""

    def __init__(
        self,
        state: SearchState,
        lists: Lists,
        starts: Iterable[Iterable[bytes]],
        greedy_tokens: int,
        options: SearchOptions,
        clock: Clock,
        progress: Progress,
    ) -> None:
        """Among `starts` that do equally well, the first is kept."""
        self.state, self.lists, self.options, self.clock, self.progress = state, lists, options, clock, progress
        stored, self.greedy_tokens = state.merge_list, greedy_tokens - state.constant
        self.best = min(map(lists.make, [*starts, *([lists.index.tokens(stored.best)] if stored else [])]), key=_tokens)
        colours = lists.colours(self.best.chosen)
        self.known = stored or ListState(colours, self.best.tokens, colours, lists.first_price(self.best), 0.0)
        self.known = self.known._replace(best=colours, tokens=self.best.tokens)

    @property
    def known(self) -> ListState:
        assert self.state.merge_list is not None
        return self.state.merge_list

    @known.setter
    def known(self, known: ListState) -> None:
        self.state.merge_list = known

    def run(self, observe: Callable[[Round], None]) -> str:
        self._bound_fewest(observe)
        random = np.random.default_rng([self.options.seed, len(self.state.rounds)])
        if not self.known.is_bounded and not self._status():
            with self._phase("Bounding every list of merges"), self.clock.keeping_to(BOUND_SHARE):
                self._bound_lists(observe)
        if self.known.done >= 1 and self.clock.is_to_be_used:
            self.known = self.known._replace(done=REHEATED)
        if (
            self.options.local_search
            and self.known.done < 1
            and not self._status()
            and self.lists.has_choice(self.best)
        ):
            with self._phase("Annealing the list of merges"):
                self._anneal(random, observe)
        if self.known.tokens < self.best.tokens:
            with self.progress.phase("Counting the text under the best list"):
                self.best = min(self.best, self.lists.make(self.lists.index.tokens(self.known.best)), key=_tokens)
            self.known = self.known._replace(best=self.lists.colours(self.best.chosen), tokens=self.best.tokens)
        return self._status() or ANNEALED

    @contextlib.contextmanager
    def _phase(self, name: str) -> Iterator[None]:
        with contextlib.suppress(Abandoned), self.clock.abandoning_compilation(), self.progress.phase(name):
            yield

    def _status(self) -> str | None:
        if self.state.tokens == self.state.lower_bound:
            return "optimal"
        statuses = (criterion.status(self.state) for criterion in stopping_criteria(self.options, self.clock))
        return next(filter(None, statuses), None)

    def _bound_fewest(self, observe: Callable[[Round], None]) -> None:
        state = self.state
        if not state.tree.open or self._status():
            return
        rounds = min(1 + BOUND_POSITIONS // state.problem.objective.positions, MOST_BOUND_ROUNDS)
        options = replace(self.options, branch=False, cuts=self.options.cuts if rounds > 1 else ())
        with self.clock.keeping_to(BOUND_SHARE):
            status = assemble(state, options, self.clock, self.progress, [RoundsPastPricing(rounds)]).run(observe)
        if status not in ("time_limit", "interrupted", "gap_reached"):
            state.tree.close(0)  # which frees the LP

    def _bound_lists(self, observe: Callable[[Round], None]) -> None:
        proof = None
        for proof in bound_lists(self.lists, self.lists.first_price(self.best), self.clock):
            if proof.tokens > self.state.lower_bound:
                self.known = self.known._replace(proof=proof)
                observe(self.state.record_round(None, self.clock.seconds))
            if self._status():
                return
        self.known = self.known._replace(is_bounded=proof is not None and not self.clock.stop())

    def _anneal(self, random: np.random.Generator, observe: Callable[[Round], None]) -> None:
        lists, clock, parameters = self.lists, self.clock, self.options.parameters.annealing
        positions = lists.index.objective.positions
        work = min(WORK_FOR_A_POSITION * positions, WORK_FOR_A_ROOT * positions ** (1 / 3))
        work = parameters.effort * max(work * min(lists.free_slots / MANY_SLOTS, 1), LEAST_WORK)
        step = min(max(work / STEPS, LEAST_STEP), MOST_STEP)
        is_greedy = not self.known.done and self.best.tokens >= self.greedy_tokens
        first = lists.imitating(self.state.incumbent.colours) if is_greedy else None
        annealing = lists.annealing(first or lists.index.tokens(self.known.current), self.known.price, random)
        done, steps, left = self.known.done, 0, clock.seconds_left
        work = math.inf if clock.is_to_be_used else work
        for_a_slot = min(WORK_IN_A_SECOND * left, work) / max(lists.free_slots, 1)
        heat = min(math.sqrt(for_a_slot / AMPLE_WORK), LOOK_UP_HEAT if lists.base.looks_up else 1)
        while done < 1 and not self._status():
            annealing.step(step, heat * parameters.temperature * max(1 - done / COLD, 0))
            if annealing.tokens is not None and annealing.tokens < self.known.tokens:
                self.known = self.known._replace(best=annealing.colours(), tokens=annealing.tokens)
            before, left, steps = left, clock.seconds_left, steps + 1
            done = max(done + step / work, 1 - (1 - done) * left / max(before, 1e-9) if math.isfinite(left) else 0)
            if done >= min(self.known.done + ROUND_SHARE, 1) or steps % ROUND_STEPS == 0 or self._status():
                self._end_round(annealing, done, observe)

    def _end_round(self, annealing: Annealing, done: float, observe: Callable[[Round], None]) -> None:
        is_out_of_time = self.clock.seconds_left == 0
        current, done = annealing.colours(), REHEATED if is_out_of_time else done
        self.known = self.known._replace(current=current, price=annealing.price, done=done)
        observe(self.state.record_round(None, self.clock.seconds))


def _tokens(found: MergeList) -> int:
    return found.tokens
