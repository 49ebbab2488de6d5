"""The parameters of the LP: its first-order engine and its working set."""

from dataclasses import dataclass

from mintok.tuning import ParameterGroup, parameter


@dataclass(frozen=True)
class EngineParameters(ParameterGroup):
    """The first-order engine. HiGHS has no parameters here.

    Attributes:
        restart_iterations: The most iterations between two restarts.
        min_primal_weight: The least primal weight, which multiplies the primal steps and divides the dual ones.
        max_primal_weight: The largest, and the first. A larger one lets the bound follow sooner, and leaves the
            point rougher.
        resting_weight: The squared step weight of a variable that does not move. Average movement adds 1.
    """

    name = "engine"
    restart_iterations: int = parameter(100, 1)
    min_primal_weight: float = parameter(0.02, 0.001, 100)
    max_primal_weight: float = parameter(2.0, 0.001, 100)
    resting_weight: float = parameter(0.2, 0.001, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("min_primal_weight", "max_primal_weight")


@dataclass(frozen=True)
class WorkingSetParameters(ParameterGroup):
    """Which colours and edges have a column in the LP. The bound prices all of them in any case.

    Attributes:
        enter_share: A colour enters when its profit at the multipliers is this share of the price of a token. That
            is a little early, since the multipliers move.
        leave_share: An unused colour is idle while its profit is below this share of the price.
        idle_rounds: A colour leaves after this many idle rounds in a row.
        sifting_margin: An edge gets no column if it loses more tokens than this for each copy of its word.
    """

    name = "working_set"
    enter_share: float = parameter(0.97, 0, 1)
    leave_share: float = parameter(0.85, 0, 1)
    idle_rounds: int = parameter(2, 1)
    sifting_margin: float = parameter(0.2, 0.01)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("leave_share", "enter_share")
