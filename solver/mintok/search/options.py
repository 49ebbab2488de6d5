"""How a search runs. No option changes what a result claims."""

import math
import numbers
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from mintok.cuts import DEFAULT_FAMILIES, FAMILIES
from mintok.cuts.family import CutFamily
from mintok.errors import InputError, require_whole
from mintok.lp import ENGINES
from mintok.primal import DEFAULT_ROUNDING, ROUNDINGS
from mintok.search.parameters import Parameters
from mintok.search.stages import STAGES

if TYPE_CHECKING:
    from mintok.lp.point import Point
    from mintok.lp.rows import Cut

OwnSeparator = CutFamily | Callable[["Point"], Iterable["Cut"]]
OwnRounding = Callable[["Point"], Iterable[bytes]]


@dataclass(frozen=True)
class Options:
    time_limit: float | None = None
    gap: float | None = None  # in percent
    seed: int = 0
    lp: str = "auto"
    cuts: Sequence[str | OwnSeparator] = DEFAULT_FAMILIES
    rounding: str | OwnRounding = DEFAULT_ROUNDING
    local_search: bool = True
    branch: bool = True
    threads: int = 1
    parameters: Parameters = field(default_factory=Parameters)

    def __post_init__(self) -> None:
        for name, limit in (("time_limit", self.time_limit), ("gap", self.gap)):
            if limit is not None and (not isinstance(limit, numbers.Real) or math.isnan(limit) or limit < 0):
                raise InputError(f"`{name}` must be a number of at least 0, not {limit!r}")
        require_whole("seed", self.seed, 0)
        require_whole("threads", self.threads, 1)
        _require_known("LP engine", self.lp, ENGINES)
        for family in self.cuts:
            if not callable(family):
                _require_known("cut family", family, FAMILIES)
            elif isinstance(family, CutFamily) and family.first_stage not in range(len(STAGES)):
                raise InputError(
                    f"the first_stage of {family.name!r} must be a whole number from 0 to {len(STAGES) - 1}"
                )
        if not callable(self.rounding):
            _require_known("rounding", self.rounding, ROUNDINGS)

    @property
    def is_plain_relaxation(self) -> bool:
        """Dominance can raise the LP's value, so it is off where that value is what is asked for."""
        return not self.cuts and not self.branch

    @property
    def is_open_ended(self) -> bool:
        return self.gap is None and self.time_limit in (None, math.inf)

    def describe(self) -> dict[str, Any]:
        """As JSON data."""

        def name(part: object) -> str:
            return part if isinstance(part, str) else f"own:{name_of(part)}"

        limits = {"time_limit": self.time_limit, "gap": self.gap}
        return vars(self) | {
            **{key: None if limit is None or math.isinf(limit) else float(limit) for key, limit in limits.items()},
            "seed": int(self.seed),
            "threads": int(self.threads),
            "cuts": [name(family) for family in self.cuts],
            "rounding": name(self.rounding),
            "parameters": self.parameters.changes(),
        }


def name_of(own: object) -> str:
    """Of a researcher's family, separator or rounding."""
    return own.name if isinstance(own, CutFamily) else getattr(own, "__name__", type(own).__name__)


def families_of(cuts: str | OwnSeparator | Iterable[str | OwnSeparator] | None) -> tuple[str | OwnSeparator, ...]:
    """Read the `cuts` argument: None for the default, "none", names joined by commas, or names and separators."""
    if cuts is None:
        return DEFAULT_FAMILIES
    given = [name.strip() for name in cuts.split(",")] if isinstance(cuts, str) else [cuts] if callable(cuts) else cuts
    families: list[str | OwnSeparator] = []
    for family in given:
        families += DEFAULT_FAMILIES if family == "default" else [family]
    return () if families == ["none"] else tuple(dict.fromkeys(families))


def _require_known(kind: str, name: object, known: Iterable[str]) -> None:
    if name not in list(known):
        raise InputError(f"unknown {kind} {name!r}: choose from {', '.join(known)}")
