"""Find the tokenizer vocabulary that writes a text in the fewest tokens, and prove it."""

import importlib
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError, RunWarning, SolverError

if TYPE_CHECKING:
    from mintok.cuts.family import CutFamily
    from mintok.formats.base import Base
    from mintok.formats.saved import Tokenizer
    from mintok.lp.rows import Cut
    from mintok.parameters import Parameters
    from mintok.run.result import Result
    from mintok.run.solving import solve
    from mintok.study.compare import compare
    from mintok.study.gap import gap
    from mintok.text.corpus import Corpus

__version__ = "0.2.0"
__all__ = [
    "Base",
    "Corpus",
    "Cut",
    "CutFamily",
    "InputError",
    "Parameters",
    "Result",
    "RunWarning",
    "SolverError",
    "Tokenizer",
    "compare",
    "gap",
    "solve",
]

# Loaded on first use, so that encoding a text does not wait for NumPy and Numba.
_MODULES = {
    "Base": "formats.base",
    "Corpus": "text.corpus",
    "Cut": "lp.rows",
    "CutFamily": "cuts.family",
    "Parameters": "parameters",
    "Result": "run.result",
    "Tokenizer": "formats.saved",
    "compare": "study.compare",
    "gap": "study.gap",
    "solve": "run.solving",
}


def __getattr__(name: str) -> Any:
    if name not in _MODULES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_MODULES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
