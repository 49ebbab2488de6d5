"""The interface of an LP engine, and the choice between the two."""

from typing import Protocol

from mintok.lp.model import Model, Solution
from mintok.lp.parameters import EngineParameters
from mintok.parallel import Workers

# Up to this many edges in the first working set the engines take about as long, as `experiments.engines` measures.
HIGHS_MAX_EDGES = 100


class Engine(Protocol):
    is_exact: bool  # it solves each model to optimality, so a bound that trails the LP's value lacks only colours
    primal_weight: float  # as a first-order method left it

    def at_weight(self, primal_weight: float, headroom: float) -> "Engine":
        """An engine for one solve, whose primal weight starts there and may reach `headroom` times its usual limit."""

    def solve(self, model: Model, start: Solution, iterations: int, workers: Workers) -> Solution:
        """Improve on `start`, which has the model's columns and is used up, and return soon after `workers.stop()`.

        `iterations` is how many a first-order method should spend.
        """


def make_engine(name: str, edges: int, parameters: EngineParameters) -> Engine:
    # Each engine is slow to import, and a run needs only one.
    if name == "highs" or (name == "auto" and edges <= HIGHS_MAX_EDGES):
        from mintok.lp.highs.engine import HighsEngine

        return HighsEngine()
    from mintok.lp.pdhg.engine import FirstOrderEngine

    return FirstOrderEngine(parameters)
