"""The options of a search. None of them changes what a result claims."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from mintok.cuts import FAMILIES
from mintok.cuts.family import LAST_STAGE, CutFamily
from mintok.errors import InputError
from mintok.options import AUTO, Kind, check_options, option
from mintok.parallel import thread_count
from mintok.parameters import Parameters
from mintok.primal import ROUNDINGS

if TYPE_CHECKING:
    from mintok.lp.point import Point
    from mintok.lp.rows import Cut

OwnSeparator = CutFamily | Callable[["Point"], Iterable["Cut"]]
OwnRounding = Callable[["Point"], Iterable[bytes]]

ENGINES = ("auto", "highs", "first-order")
# Among the `cuts`, this name turns on the decomposition into blocks.
BLOCKS = "block"
DEFAULT_CUTS = ("same-colour", BLOCKS, "pair", "cluster", "clique")


@dataclass(frozen=True)
class SearchOptions:
    """`threads`, `cuts` and `parameters` take each form that the manual shows, and hold it as their type says."""

    time_limit: float | None = option(None, Kind.NUMBER, "stop the search after this many seconds", "SECONDS")
    gap: float | None = option(None, Kind.NUMBER, "stop once (tokens - bound) / bound is this many percent", "PERCENT")
    threads: int = option(
        AUTO, Kind.WHOLE_OR_AUTO, "the cores to use; auto is all, and no result depends on it", "N|auto", least=1
    )
    lp: str = option("auto", Kind.TEXT, "the LP engine; auto is first-order", choices=ENGINES)
    cuts: tuple[str | OwnSeparator, ...] = option(
        DEFAULT_CUTS, Kind.TEXT, f"from {', '.join(FAMILIES)}, {BLOCKS} and default; or none", "FAMILY,..."
    )
    rounding: str | OwnRounding = option(
        "det", Kind.TEXT, "how the LP's point becomes a vocabulary", choices=tuple(ROUNDINGS)
    )
    local_search: bool = option(True, Kind.SWITCH, "improve each rounding by ascents, dives and local search")
    branch: bool = option(True, Kind.SWITCH, "branch once the cuts gain no more")
    seed: int = option(0, Kind.WHOLE, "for the local search, and for the text that an automatic count sets aside", "N")
    parameters: Parameters = option(
        Parameters(), Kind.SETTINGS, "change a constant of the search, such as cuts.idle_rounds=4", "NAME=VALUE"
    )

    def __post_init__(self) -> None:
        check_options(self)
        object.__setattr__(self, "threads", thread_count(self.threads))
        object.__setattr__(self, "cuts", _read_cuts(self.cuts))
        object.__setattr__(self, "rounding", self.rounding or SearchOptions.rounding)
        object.__setattr__(self, "parameters", Parameters.of(self.parameters))
        _require_known("LP engine", self.lp, ENGINES)
        for family in self.cuts:
            if not callable(family):
                _require_known("cut family", family, [*FAMILIES, BLOCKS])
            elif isinstance(family, CutFamily) and family.first_stage not in range(LAST_STAGE + 1):
                raise InputError(f"the first_stage of {family.name!r} must be a whole number from 0 to {LAST_STAGE}")
        if not callable(self.rounding):
            _require_known("rounding", self.rounding, ROUNDINGS)

    @property
    def is_plain_relaxation(self) -> bool:
        """Dominance can raise the LP's value, so it is off where that value is what is asked for."""
        return not self.cuts and not self.branch

    @property
    def is_open_ended(self) -> bool:
        return self.gap is None and self.time_limit in (None, math.inf)

    def as_json(self) -> dict[str, Any]:
        def name(part: object) -> str:
            return part if isinstance(part, str) else f"own:{name_of(part)}"

        limits = {"time_limit": self.time_limit, "gap": self.gap}
        return vars(self) | {
            **{key: None if limit is None or math.isinf(limit) else float(limit) for key, limit in limits.items()},
            "seed": int(self.seed),
            "cuts": [name(family) for family in self.cuts],
            "rounding": name(self.rounding),
            "parameters": self.parameters.changes(),
        }


def name_of(own: object) -> str:
    """Of a researcher's family, separator or rounding."""
    return own.name if isinstance(own, CutFamily) else getattr(own, "__name__", type(own).__name__)


def _read_cuts(cuts: str | OwnSeparator | Iterable[str | OwnSeparator] | None) -> tuple[str | OwnSeparator, ...]:
    """None is the default. Otherwise "none", names joined by commas, or names and separators."""
    if cuts is None:
        return DEFAULT_CUTS
    given = [name.strip() for name in cuts.split(",")] if isinstance(cuts, str) else [cuts] if callable(cuts) else cuts
    families: list[str | OwnSeparator] = []
    for family in given:
        families += DEFAULT_CUTS if family == "default" else [family]
    return () if families == ["none"] else tuple(dict.fromkeys(families))


def _require_known(kind: str, name: object, known: Iterable[str]) -> None:
    if name not in list(known):
        raise InputError(f"unknown {kind} {name!r}: choose from {', '.join(known)}")
