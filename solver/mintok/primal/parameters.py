"""The parameters of the heuristics that look for vocabularies."""

from dataclasses import dataclass

from mintok.tuning import ParameterGroup, parameter


@dataclass(frozen=True)
class DiveParameters(ParameterGroup):
    """When the root dives, and how fast.

    Attributes:
        min_fractional: A dive needs this many fractional colours, unless local search has left a wide gap. With
            fewer, local search finds better vocabularies, and sooner.
        iterations: The first-order iterations of each step.
        first_penalty: The weight of the penalty on t (1 - t) in the first step, as a share of the price of a token.
        last_penalty: The dive ends when the weight has grown to this.
        pause: After a dive, the LP gets this many times the dive's iterations before the next.
        slow_min_fractional: In the later stages, a dive is slow and needs only this many fractional colours.
        slow_max_load: An LP with more edges and cut terms than this gets no slow dive.
        slow_growth: Each step of a slow dive multiplies the penalty by this.
    """

    name = "dive"
    min_fractional: int = parameter(4000, 1)
    iterations: int = parameter(30, 1, 1e6)
    first_penalty: float = parameter(0.04, 0.0001, 100)
    last_penalty: float = parameter(1.2, 0.0001, 100)
    pause: float = parameter(3.0, 0)
    slow_min_fractional: int = parameter(300, 1)
    slow_max_load: int = parameter(3_000_000, 0)
    slow_growth: float = parameter(1.2, 1.01, 10)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("first_penalty", "last_penalty")


@dataclass(frozen=True)
class LocalSearchParameters(ParameterGroup):
    """Annealing over the colours that the LP leaves in doubt.

    Attributes:
        work_share: Local search gets this share of the LP's work, and less after each attempt that fails.
        min_free: If fewer colours are fractional, those with the smallest reduced gains make up this number.
        first_temperature: Where annealing starts, as a share of the price of a token.
        last_temperature: Where it ends.
    """

    name = "local_search"
    work_share: float = parameter(0.2, 0, 1000)
    min_free: int = parameter(150, 1)
    first_temperature: float = parameter(0.1, 1e-6, 100)
    last_temperature: float = parameter(0.006, 1e-6, 100)

    def __post_init__(self) -> None:
        super().__post_init__()
        self._require_order("last_temperature", "first_temperature")


@dataclass(frozen=True)
class FairnessParameters(ParameterGroup):
    """How a fair search evens out its sources.

    Attributes:
        max_spread: The short rounds of the pricing stage go on while the sources' costs lie further than this share
            from their mean.
        balancing_rounds: They end after this many all the same.
        free_share: Levelling may flip this share of the working set.
        min_free: It may flip this many colours, if that is more.
    """

    name = "fairness"
    max_spread: float = parameter(0.003, 0, 1)
    balancing_rounds: int = parameter(40, 1, 1000)
    free_share: float = parameter(0.5, 0, 1)
    min_free: int = parameter(2000, 1)
