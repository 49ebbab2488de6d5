"""`mintok.Parameters`: the numbers that a researcher may vary, in a group for each part of the search.

docs/api.md lists them from here. The *price* of a token is the LP's multiplier on the size of the vocabulary.
"""

import dataclasses
import math
import numbers
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

from mintok.errors import InputError


def parameter(default: float, least: float, most: float, meaning: str, at_most: str | None = None) -> Any:
    """Its values are whole numbers if the default is an int. `at_most` names another of its group."""
    return field(default=default, metadata={"range": (least, most), "meaning": meaning, "at_most": at_most})


MANY = 1e12


@dataclass(frozen=True)
class ParameterGroup:
    name: ClassVar[str]  # the group's field in `Parameters`

    def __post_init__(self) -> None:
        for each in dataclasses.fields(self):
            value, (least, most) = getattr(self, each.name), each.metadata["range"]
            is_whole = isinstance(each.default, int)
            is_number = isinstance(value, numbers.Integral if is_whole else numbers.Real) and type(value) is not bool
            if not least <= (value if is_number else math.nan) <= most:
                kind = "a whole number" if is_whole else "a number"
                raise InputError(
                    f"the parameter {self.name}.{each.name} must be {kind} from {least:g} to {most:g}, not {value!r}"
                )
            object.__setattr__(self, each.name, int(value) if is_whole else float(value))
        for each in dataclasses.fields(self):
            if (other := each.metadata["at_most"]) and getattr(self, each.name) > getattr(self, other):
                raise InputError(
                    f"the parameter {self.name}.{each.name} ({getattr(self, each.name)}) "
                    f"must not exceed {self.name}.{other} ({getattr(self, other)})"
                )


@dataclass(frozen=True)
class EngineParameters(ParameterGroup):
    name = "engine"
    restart_iterations: int = parameter(50, 1, MANY, "the most first-order iterations between two restarts")
    min_primal_weight: float = parameter(
        0.02, 0.001, 100, "the least factor on the primal steps, which divides the dual ones", "max_primal_weight"
    )
    max_primal_weight: float = parameter(
        2.0, 0.001, 100, "the largest and first such factor; more lets the bound follow sooner, and roughens the point"
    )
    resting_weight: float = parameter(
        0.1, 0.001, 100, "the squared step weight of a variable that does not move; average movement adds 1"
    )


@dataclass(frozen=True)
class WorkingSetParameters(ParameterGroup):
    name = "working_set"
    enter_share: float = parameter(0.97, 0, 1, "a token gets a column when its profit is this share of the price")
    leave_share: float = parameter(0.85, 0, 1, "an unused one is idle below this share", "enter_share")
    idle_rounds: int = parameter(2, 1, MANY, "it leaves after this many idle rounds")
    sifting_margin: float = parameter(
        0.2, 0.01, MANY, "an edge gets no column if it loses more tokens than this for each copy of its word"
    )


@dataclass(frozen=True)
class CutParameters(ParameterGroup):
    name = "cuts"
    idle_rounds: int = parameter(
        2, 1, MANY, "a cut leaves after this many rounds with no multiplier, unless its rule says otherwise"
    )
    max_fractional_edges: int = parameter(
        300_000,
        1,
        MANY,
        "built-in families see the most frequent words, up to this many fractional edges, or more in a huge LP",
    )
    max_terms: int = parameter(
        4_000_000, 0, MANY, "they rest while the LP's cuts have more terms than this, plus half a term for each edge"
    )
    cycles_per_colour: int = parameter(6, 0, 1e6, "the most new `pair` cycles in a round, for each fractional token")
    arc_penalty: float = parameter(2.0, 0, 100, "what each arc adds to such a cycle's length, in tolerances")
    max_windows: int = parameter(20_000, 1, MANY, "the windows from which `cluster` draws its groups")
    max_clusters: int = parameter(2000, 1, MANY, "the groups of windows that `cluster` tries in a round")
    max_cliques: int = parameter(3000, 1, MANY, "the groups of tokens that `clique` tries in a round")


@dataclass(frozen=True)
class StageParameters(ParameterGroup):
    name = "stages"
    iteration_scale: float = parameter(1.0, 0.1, 1000, "multiplies the iterations of every stage")
    tolerance_scale: float = parameter(1.0, 0.01, 4, "multiplies the tolerance of every stage")
    window: int = parameter(2, 1, 20, "progress is measured over this many rounds")
    min_progress: float = parameter(0.2, 0.001, 1, "a stage ends when a window closes less than this share of the gap")


@dataclass(frozen=True)
class AscentParameters(ParameterGroup):
    name = "ascent"
    sweeps: int = parameter(16, 2, 10_000, "the passes over the words in the first ascent; later ones are longer")
    pause: float = parameter(3.0, 0, MANY, "before an ascent, the LP gets about this many times its work")


@dataclass(frozen=True)
class DiveParameters(ParameterGroup):
    name = "dive"
    min_fractional: int = parameter(
        4000, 1, MANY, "with this many fractional tokens, ascents run however narrow the gap is"
    )
    iterations: int = parameter(40, 1, 1e6, "the iterations of each step of a dive")
    first_penalty: float = parameter(
        0.04, 0.0001, 100, "the largest first weight on t (1 − t), as a share of the price", "last_penalty"
    )
    last_penalty: float = parameter(1.2, 0.0001, 100, "the dive ends when the weight has grown to this")
    pause: float = parameter(3.0, 0, MANY, "between dives, the LP gets this many times a dive's iterations")
    slow_min_fractional: int = parameter(300, 1, MANY, "from stage 2 on, a dive needs this many fractional tokens")
    slow_max_load: int = parameter(3_000_000, 0, MANY, "an LP with more edges and cut terms gets no dive")
    slow_growth: float = parameter(1.2, 1.01, 10, "each step of a dive multiplies the weight by this")


@dataclass(frozen=True)
class LocalSearchParameters(ParameterGroup):
    name = "local_search"
    work_share: float = parameter(0.2, 0, 1000, "its work, as a share of the LP's; less after attempts that fail")
    min_free: int = parameter(150, 1, MANY, "it may flip at least this many tokens")
    first_temperature: float = parameter(0.1, 1e-6, 100, "where annealing starts, as a share of the price")
    last_temperature: float = parameter(0.006, 1e-6, 100, "where it ends", "first_temperature")


@dataclass(frozen=True)
class BranchingParameters(ParameterGroup):
    name = "branching"
    candidates: int = parameter(4, 1, 1000, "the fractional tokens that are probed before a branch")
    probe_iterations: int = parameter(60, 1, 1e6, "the iterations for each child of a candidate")
    eagerness: float = parameter(1.0, 0, 1e6, "multiplies the gain of a round of cuts below which a node branches")
    nodes_at_once: int = parameter(4, 1, 64, "the open nodes that advance together; threads share them")


@dataclass(frozen=True)
class FairnessParameters(ParameterGroup):
    name = "fairness"
    max_spread: float = parameter(
        0.003, 0, 1, "a fair search stays in stage 0 while its sources' costs lie over this share from their mean"
    )
    balancing_rounds: int = parameter(40, 1, 1000, "it leaves after this many rounds all the same")
    free_share: float = parameter(0.5, 0, 1, "levelling may flip this share of the working set")
    min_free: int = parameter(2000, 1, MANY, "or this many tokens, if that is more")


@dataclass(frozen=True)
class AnnealingParameters(ParameterGroup):
    name = "annealing"
    effort: float = parameter(1.0, 0.001, 1000, "multiplies the work on a list of merges, where there is no time limit")
    temperature: float = parameter(0.3, 0, 10, "where a long such search starts, as a share of the price")


@dataclass(frozen=True)
class Parameters:
    """The numbers that steer the search, in a group for each part. None of them changes what a result claims.

    `Parameters()` holds the defaults, and `Parameters.of({"cuts.idle_rounds": 4})` changes some.
    """

    engine: EngineParameters = field(default_factory=EngineParameters)
    working_set: WorkingSetParameters = field(default_factory=WorkingSetParameters)
    cuts: CutParameters = field(default_factory=CutParameters)
    stages: StageParameters = field(default_factory=StageParameters)
    dive: DiveParameters = field(default_factory=DiveParameters)
    local_search: LocalSearchParameters = field(default_factory=LocalSearchParameters)
    branching: BranchingParameters = field(default_factory=BranchingParameters)
    fairness: FairnessParameters = field(default_factory=FairnessParameters)
    annealing: AnnealingParameters = field(default_factory=AnnealingParameters)
    ascent: AscentParameters = field(default_factory=AscentParameters)

    def __post_init__(self) -> None:
        """A group may be given as a mapping of the fields to change."""
        for group in dataclasses.fields(self):
            given, kind = getattr(self, group.name), group.type
            assert isinstance(kind, type)
            if isinstance(given, Mapping):
                _require_names(given, [field.name for field in dataclasses.fields(kind)], f"{group.name}.")
                object.__setattr__(self, group.name, kind(**given))
            elif not isinstance(given, kind):
                raise InputError(f"the parameters of {group.name} must be a mapping of names to numbers, not {given!r}")

    @staticmethod
    def of(parameters: "Parameters | Mapping[str, Any] | None") -> "Parameters":
        """The defaults, changed by a mapping such as `{"dive.pause": 1}` or `{"dive": {"pause": 1}}`."""
        if isinstance(parameters, Parameters):
            return parameters
        if not isinstance(parameters, Mapping | None):
            raise InputError(f"parameters must be a mintok.Parameters or a mapping, not {type(parameters).__name__}")
        groups: dict[str, Any] = {}
        for dotted, value in _flattened(parameters or {}):
            group, _, name = dotted.partition(".")
            groups.setdefault(group, {})[name] = value
        _require_names(groups, [group.name for group in dataclasses.fields(Parameters)], "")
        return Parameters(**groups)

    def changes(self) -> dict[str, float]:
        """The values that are not the defaults, by dotted name. `Parameters.of` is the inverse."""
        defaults = dict(_flattened(dataclasses.asdict(Parameters())))
        return {name: value for name, value in _flattened(dataclasses.asdict(self)) if value != defaults[name]}


def _flattened(nested: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in nested.items():
        if isinstance(value, Mapping):
            yield from _flattened(value, f"{prefix}{name}.")
        else:
            yield f"{prefix}{name}", value


def _require_names(given: Mapping[str, Any], known: list[str], prefix: str) -> None:
    for name in given:
        if name not in known:
            kind = "parameter" if prefix else "group of parameters"
            raise InputError(f"unknown {kind} '{prefix}{name}': choose from {', '.join(prefix + key for key in known)}")
