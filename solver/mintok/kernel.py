"""The one way a function becomes a compiled kernel, and the array types that kernels share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

from numpy.typing import NDArray

Ints = NDArray[Any]
Floats = NDArray[Any]
Flags = NDArray[Any]

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use and cache on disk.

    Numba's cache watches only the file that defines a kernel, so a kernel calls kernels of its own file alone,
    and after a change to the options here the __pycache__ folders must go.
    """
    # Here, so that the encoder can use the types and the array helpers without waiting for Numba.
    import numba

    compiled = numba.njit(cache=True, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz", "reassoc"})
    return cast(Function, compiled(function))
