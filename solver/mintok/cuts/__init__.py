"""Cut families, one to a file. Each has `separate(point, tolerance) -> Cuts`, and its rule in the checker."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mintok.lp.point import Point
    from mintok.lp.rows import Cuts

Separator = Callable[["Point", float], "Cuts"]

# By name, the module of each family. They load on demand, since some import slow libraries.
FAMILIES = {
    "same-colour": "same_colour",
    "pair": "parity.pairs",
    "stretch": "projection.stretches",
    "cluster": "projection.clusters",
    "cycle": "published.cycle",
    "hull": "published.hull",
}
DEFAULT_FAMILIES = ("same-colour", "pair", "stretch", "cluster")


def load_family(name: str) -> Separator:
    separate: Separator = importlib.import_module(f"{__name__}.{FAMILIES[name]}").separate
    return separate
