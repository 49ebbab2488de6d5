"""What the search asks of an LP engine. How an engine gets there is its own affair."""

import enum
from typing import NamedTuple, Protocol

from mintok.lp.model import Model, Problem, Solution
from mintok.parallel import Workers


class Aim(enum.Enum):
    """What a solve is for. An engine that stops short of the optimum must favour the point or the multipliers."""

    COLOURS = enum.auto()  # the multipliers must show which ones the LP lacks
    POINT = enum.auto()  # for cuts and roundings, while the multipliers have far to go
    FINE_POINT = enum.auto()
    FINEST_POINT = enum.auto()
    BOUND = enum.auto()  # the point no longer matters
    VALUE = enum.auto()  # a quick estimate of the objective after a small change


class Effort(NamedTuple):
    iterations: int  # that a first-order method should spend
    aim: Aim = Aim.POINT


class Engine(Protocol):
    def sifting(self, problem: Problem, gap: float) -> tuple[float, type]:
        """The margin and the type of numbers that `sift` should give its models, while the gap is so many tokens."""

    def solve(self, model: Model, start: Solution, effort: Effort, workers: Workers) -> Solution:
        """Improve on `start`, which has the model's columns and is used up, and return soon after `workers.stop()`."""
