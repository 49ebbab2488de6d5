"""The one way a function becomes a compiled kernel."""

import contextlib
import functools
import math
import pickle
import typing
from collections.abc import Callable
from concurrent import futures
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from numba.core import compiler_lock, event
from numba.extending import register_jitable, typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])

_ARITHMETIC = {"error_model": "numpy", "fastmath": {"contract", "nnan", "nsz", "reassoc"}}
_compile: Callable[..., Any] = functools.partial(numba.njit, nogil=True, no_cfunc_wrapper=True, **_ARITHMETIC)
# What Numba lets through from a cache that it cannot write, that is cut short, or that names types which an upgrade
# has moved or changed. No kernel raises these itself.
_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError, TypeError)
_cached: list["Kernel"] = []
_subroutine_files: set[Path] = set()
# By module: the job in which another process fills the cache with its kernels.
compiling_elsewhere: dict[str, futures.Future[None]] = {}


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk if that is possible.

    Numba's cache watches only the file that defines a kernel, so a kernel calls kernels of its own file alone,
    and after a change to the options here the __pycache__ folders must go. It may call any subroutine of its package.
    """
    return cast(Function, Kernel(function))


def subroutine(function: Function) -> Function:
    """For what only kernels call, and makes no array. It compiles in a fraction of a kernel's time."""
    _subroutine_files.add(Path(function.__code__.co_filename))
    return cast(Function, register_jitable(_nrt=False, no_cfunc_wrapper=True, **_ARITHMETIC)(function))


def can_cache() -> bool:
    return bool(_cached)


class Kernel:
    """Numba's dispatcher, but that a cache which fails costs a compilation and not the run."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function, self.source = function, Path(function.__code__.co_filename)
        try:
            self.compiled = _compile(function, cache=True)
            _cached.append(self)
            for other in _subroutine_files:
                if other.parent == self.source.parent and other != self.source:
                    self._forget(before=other.stat().st_mtime)
        except RuntimeError:  # no folder can hold a cache
            self.compiled = _compile(function)

    def __call__(self, *arguments: Any) -> Any:
        compiled, job = self.compiled, compiling_elsewhere.get(self.function.__module__)
        if job and not job.done() and not job.cancel() and not compiled.signatures:
            # To whoever listens, such as the search's clock, this wait is a compilation like any other.
            with compiler_lock.global_compiler_lock, event.trigger_event("numba:compile", {"dispatcher": compiled}):
                futures.wait([job])
        try:
            return compiled(*arguments)
        except _CACHE_ERRORS:
            if compiled.stats.cache_path is None:
                raise
            self._forget()
            # This process does without the file's cache, and the next one fills it afresh.
            for other in _cached:
                if other.source == self.source:
                    other.compiled = _compile(other.function)
            return self.compiled(*arguments)

    def annotated_types(self) -> tuple[Any, ...]:
        """Numba's types of the arguments, with single precision where an annotation leaves that open."""
        hints = typing.get_type_hints(self.function, include_extras=True)
        return tuple(numba.typeof(_example(hint)) for name, hint in hints.items() if name != "return")

    def _forget(self, before: float = math.inf) -> None:
        """Delete what was cached for this file until that time."""
        for path in Path(self.compiled.stats.cache_path).glob(f"{self.source.stem}.*.nb[ic]"):
            with contextlib.suppress(OSError):
                if path.stat().st_mtime < before:
                    path.unlink()


def _example(hint: Any, dimensions: int = 1) -> Any:
    origin, parts = typing.get_origin(hint), typing.get_args(hint)
    if origin is typing.Annotated:
        return _example(*parts)
    if origin is tuple:
        return tuple(map(_example, parts))
    if origin:  # NDArray, which NumPy spells in two ways
        (scalar,) = typing.get_args(parts[-1]) or parts[-1:]
        return np.empty((0,) * dimensions, np.float32 if scalar is Any else scalar)
    return hint(*map(_example, typing.get_type_hints(hint, include_extras=True).values()))


@typeof_impl.register(Kernel)
def _type_of(callee: Kernel, context: Any) -> Any:
    """Lets one kernel call another."""
    return numba.typeof(callee.compiled)
