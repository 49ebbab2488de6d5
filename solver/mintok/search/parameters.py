"""`mintok.Parameters`: every group of parameters in one value."""

import dataclasses
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from mintok.cuts.parameters import CutParameters
from mintok.errors import InputError
from mintok.lp.parameters import EngineParameters, WorkingSetParameters
from mintok.primal.parameters import DiveParameters, FairnessParameters, LocalSearchParameters
from mintok.search.branching_parameters import BranchingParameters
from mintok.search.stages import StageParameters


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
