"""Rounding heuristics, which turn an LP point into at most K colours, and the local search that follows them."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mintok.arrays import Ints
    from mintok.lp.point import Point

Rounding = Callable[["Point"], "Ints"]

# By name, the module and function of each heuristic.
ROUNDINGS = {
    "det": ("schemes", "largest"),
    "bias": ("schemes", "largest_by_length"),
    "int": ("schemes", "integral"),
    "bpe": ("merges", "fill_by_merges"),
}


def load_rounding(name: str) -> Rounding:
    module, function = ROUNDINGS[name]
    rounding: Rounding = getattr(importlib.import_module(f"{__name__}.{module}"), function)
    return rounding
