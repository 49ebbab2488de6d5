"""Rounding heuristics, which turn an LP point into at most K colours, and the local search that follows them."""

import importlib
from collections.abc import Callable
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mintok.arrays import Ints
    from mintok.lp.point import Point

Rounding = Callable[["Point"], "Ints"]

# By name, the function in roundings.py. That loads on demand, so that listing the names loads no compiler.
ROUNDINGS = {"det": "largest", "bias": "largest_by_length", "int": "integral", "bpe": "fill_by_merges"}


def load_rounding(name: str) -> Rounding:
    rounding: Rounding = getattr(importlib.import_module(f"{__name__}.roundings"), ROUNDINGS[name])
    return rounding
