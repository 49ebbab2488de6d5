"""The built-in cut families. Each is one module or package that defines `FAMILY`, a `cuts.family.CutFamily`."""

import functools
import importlib
from collections.abc import Iterator
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from mintok.cuts.family import CutFamily, Rule

# By name, the module of each family. They load on demand, since some import slow libraries.
FAMILIES = {
    "same-colour": "same_colour",
    "pair": "parity.pairs",
    "cluster": "projection.clusters",
    "clique": "projection.cliques",
    "cycle": "published.cycle",
    "hull": "published.hull",
}


def load_family(name: str) -> "CutFamily":
    family: CutFamily = importlib.import_module(f"{__name__}.{FAMILIES[name]}").FAMILY
    return family


def all_rules() -> Iterator["Rule"]:
    """Lazily, so that a look-up loads no family after the one that answers it. A shared rule comes more than once."""
    from mintok.cuts.names import BLOCK

    yield BLOCK
    for name in FAMILIES:
        yield from load_family(name).rules


@functools.cache
def find_rule(code_or_name: int | str) -> "Rule":
    """By its code in the solver's rows, or its name in a certificate. A resumed run may hold any family's rows."""
    for rule in all_rules():
        if code_or_name in (rule.code, rule.name):
            return rule
    raise KeyError(f"no family in mintok.cuts.FAMILIES lists the rule {code_or_name!r}")
