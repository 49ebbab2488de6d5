"""The annotations of the search's kernels name the dtypes that they are compiled for.

This reaches all those kernels, so `.ci/run` runs it first to fill the cache.
"""

import sys
import typing
from types import SimpleNamespace

import numba
import numpy as np
import pytest

import mintok
from brute_force import tiny_corpus
from mintok.cuts import FAMILIES, load_family
from mintok.cuts.projection import cliques
from mintok.kernel import Kernel
from mintok.run.compiling import JOBS, kernels_of
from mintok.search.options import DEFAULT_CUTS

PACKAGES = ("mintok.cuts", "mintok.lp.pdhg", "mintok.lp.highs", "mintok.primal.local_search")


def mismatches(name, annotation, compiled):
    if isinstance(compiled, numba.types.BaseNamedTuple):
        if annotation.__module__.startswith(PACKAGES):
            for (field, inner), part in zip(typing.get_type_hints(annotation).items(), compiled.types, strict=True):
                yield from mismatches(f"{annotation.__name__}.{field}", inner, part)
    elif isinstance(compiled, numba.types.Array):
        scalar = typing.get_args(annotation)[-1]
        (scalar,) = typing.get_args(scalar) or (scalar,)  # NumPy spells NDArray in two ways
        # Only floats may leave their width open, since the engine has two precisions.
        if not np.issubdtype(str(compiled.dtype), np.floating if scalar is typing.Any else scalar):
            yield f"{name} is {compiled.dtype}"


def every_family(point):
    for name in sorted(FAMILIES.keys() & DEFAULT_CUTS):
        load_family(name)(point, 0.01)
    return []


@pytest.mark.slow
def test_every_array_has_the_dtype_of_its_annotation():
    corpus, random = tiny_corpus(31, words=(6, 10)), np.random.default_rng(0)
    for lp in ("first-order", "highs"):
        mintok.solve(corpus, 259, lp=lp, cuts=["default", every_family])
    cliques._dense_groups(SimpleNamespace(choice=np.full(3, 0.5), colours=range(3)), np.array([[0, 1]]), 1, random)
    # The last tokens of a large count need double precision.
    mintok.solve(mintok.Corpus.from_counts({"abc": 10**9, "bca": 10**9, "cab": 10**9 + 1}), 258, lp="first-order")

    modules = [module for name, module in list(sys.modules.items()) if name.startswith(PACKAGES)]
    kernels = {value for module in modules for value in vars(module).values() if isinstance(value, Kernel)}
    wrong = [
        mismatch
        for kernel in kernels
        for signature in kernel.compiled.signatures
        for (name, annotation), compiled in zip(typing.get_type_hints(kernel.function).items(), signature, strict=False)
        for mismatch in mismatches(f"{kernel.__name__}({name})", annotation, compiled)
    ]
    assert wrong == [] and sum(bool(kernel.compiled.signatures) for kernel in kernels) >= 12

    # A helper that compiled other types than the search needs would work in vain.
    ahead = [kernel for modules in JOBS for module in modules for kernel in kernels_of(module)]
    assert [kernel.__name__ for kernel in ahead if kernel.annotated_types() not in kernel.compiled.signatures] == []
