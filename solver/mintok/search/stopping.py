"""When a search stops short of a proof."""

import math

from mintok.search.clock import Clock
from mintok.search.stages import PRICING
from mintok.search.state import SearchState


class StoppingCriterion:
    # Whether it is also asked within a round, often and from any thread. The work in hand is then given up.
    is_urgent = True

    def status(self, state: SearchState) -> str | None:
        """The result's status, if the search is to stop."""
        raise NotImplementedError

    def enough(self, incumbent: int) -> float:
        """A bound at which it would stop. The search does no more for a node than reach that."""
        return math.inf


class Deadline(StoppingCriterion):
    """The time limit, or a signal."""

    def __init__(self, clock: Clock) -> None:
        self.clock = clock

    def status(self, state: SearchState) -> str | None:
        if not self.clock.stop():
            return None
        return "interrupted" if self.clock.interrupted else "time_limit"


class GapReached(StoppingCriterion):
    def __init__(self, percent: float) -> None:
        self.percent = percent

    def status(self, state: SearchState) -> str | None:
        return "gap_reached" if state.gap_percent <= self.percent else None

    def enough(self, incumbent: int) -> float:
        return incumbent / (1 + self.percent / 100)


class RoundsPastPricing(StoppingCriterion):
    """So many rounds have ended with the root's colours found. Rounds, unlike seconds, are the same everywhere."""

    is_urgent = False

    def __init__(self, rounds: int) -> None:
        self.rounds = rounds
        self._first: int | None = None

    def status(self, state: SearchState) -> str | None:
        if state.tree.root.stage == PRICING:
            return None
        self._first = self._first or len(state.rounds)
        return "round_limit" if len(state.rounds) - self._first + 1 >= self.rounds else None
