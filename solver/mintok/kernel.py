"""The one way a function becomes a compiled kernel."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk.

    Numba's cache watches only the file that defines a kernel, so a kernel calls kernels of its own file alone,
    and after a change to the options here the __pycache__ folders must go.
    """
    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz", "reassoc"})
    return cast(Function, compiled(function))
