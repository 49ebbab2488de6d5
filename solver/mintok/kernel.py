"""The one way a function becomes a compiled kernel."""

import contextlib
import pickle
import zlib
from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core import caching, serialize, sigutils

Function = TypeVar("Function", bound=Callable[..., Any])


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk if that is possible.

    Numba's cache watches only the file that defines a kernel, so a kernel calls kernels of its own file alone,
    and after a change to the options here the __pycache__ folders must go.
    """
    options = numba.njit(nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz", "reassoc"})
    compiled: Any = options(function)
    with contextlib.suppress(RuntimeError, OSError):  # no folder can hold a cache
        compiled._cache = _ForgivingCache(function)  # what cache=True does with Numba's own class
    return cast(Function, compiled)


class _ChecksummedCode(caching.CompileResultCacheImpl):
    """Numba would run damaged machine code, and crash or compute something else."""

    def reduce(self, compiled: Any) -> tuple[int, bytes]:
        content = serialize.dumps(super().reduce(compiled))
        return zlib.crc32(content), content

    def rebuild(self, target_context: Any, payload: tuple[int, bytes]) -> Any:
        checksum, content = payload
        if zlib.crc32(content) != checksum:
            raise ValueError("the cached code is damaged")
        return super().rebuild(target_context, pickle.loads(content))


class _ForgivingCache(caching.FunctionCache):
    """Whatever is wrong with the cache costs a compilation. A damaged pickle can raise any exception."""

    _impl_class = _ChecksummedCode

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        try:
            compiled = super().load_overload(sig, target_context)
        except Exception:
            with contextlib.suppress(OSError):
                self.flush()  # or saving would trip over a damaged index too
            return None
        # Two processes that save at once can leave the index pointing at the code for other argument types.
        is_right = compiled is not None and compiled.signature.args == tuple(sigutils.normalize_signature(sig)[0])
        return compiled if is_right else None

    def save_overload(self, sig: Any, data: Any) -> None:
        with contextlib.suppress(Exception):
            super().save_overload(sig, data)
