"""The interface of an LP engine, and the choice between the two."""

from collections.abc import Callable
from typing import Protocol

from mintok.lp.model import Model, Solution

# Up to this many edges in the first working set HiGHS is the faster engine, as `experiments.engines` measures.
HIGHS_MAX_EDGES = 100


class Engine(Protocol):
    is_exact: bool  # it solves each model to optimality, so a bound that trails the LP's value lacks only colours

    def solve(self, model: Model, start: Solution, effort: int, stop: Callable[[], bool]) -> Solution:
        """Improve on `start`, whose cut multipliers are in the model's order, and return soon after `stop()` holds.

        `effort` is the number of iterations that a first-order method should spend.
        """


def make_engine(name: str, edges: int, threads: int) -> Engine:
    # Each engine is slow to import, and a run needs only one.
    if name == "highs" or (name == "auto" and edges <= HIGHS_MAX_EDGES):
        from mintok.lp.highs.engine import HighsEngine

        return HighsEngine()
    from mintok.lp.pdhg.engine import FirstOrderEngine

    return FirstOrderEngine(threads)
