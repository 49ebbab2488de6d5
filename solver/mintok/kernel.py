"""The one way a function becomes a compiled kernel. Only Numba's documented interface is used."""

import contextlib
import functools
import pickle
import threading
import time
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, Protocol, TypeVar, cast

import numba
from numba.extending import typeof_impl

Function = TypeVar("Function", bound=Callable[..., Any])

_compile: Callable[..., Any] = functools.partial(
    numba.njit, nogil=True, error_model="numpy", fastmath={"contract", "nnan", "nsz", "reassoc"}
)
# What Numba lets through from a cache that it cannot write, or that names types which are gone or do not match.
# No kernel raises these itself.
_CACHE_ERRORS = (OSError, EOFError, pickle.UnpicklingError, AttributeError, ImportError, TypeError)


def kernel(function: Function) -> Function:
    """Compile on first use, and cache on disk if that is possible.

    Numba's cache watches only the file that defines a kernel, so a kernel calls kernels of its own file alone,
    and after a change to the options here the __pycache__ folders must go.
    """
    return cast(Function, Kernel(function))


class Watcher(Protocol):
    def compilation_starts(self) -> None:
        """Called on the compiling thread, where the compilation is foreseen: the kernel has never been cached."""

    def compilation_ended(self, started: float) -> None:
        """Called after every compilation, with the `time.monotonic()` of its start."""


_watchers: list[Watcher] = []


@contextlib.contextmanager
def watching(watcher: Watcher) -> Iterator[None]:
    _watchers.append(watcher)
    try:
        yield
    finally:
        _watchers.remove(watcher)


class Kernel:
    """Calls Numba's dispatcher. Whatever is wrong with the cache costs a compilation and no more."""

    def __init__(self, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, function)
        self.function, self.cache, self.has_run = function, None, False
        try:
            self.compiled = _compile(function, cache=True)
        except RuntimeError:  # no folder can hold a cache
            self.compiled = _compile(function)
        else:
            self.cache = _file_cache(Path(self.compiled.stats.cache_path), Path(function.__code__.co_filename).stem)
            self.cache.kernels.append(self)

    def __call__(self, *arguments: Any) -> Any:
        cache = self.cache
        try:
            return self._call(arguments)
        except _CACHE_ERRORS:
            if cache is None:
                raise
            cache.give_up()
            return self._call(arguments)

    def _call(self, arguments: tuple[Any, ...]) -> Any:
        compiled, cache, started = self.compiled, self.cache, time.monotonic()
        compilations = len(compiled.stats.cache_misses)
        is_foreseen = not self.has_run and not (cache and cache.holds(self.function))
        try:
            for watcher in _watchers if is_foreseen else ():
                watcher.compilation_starts()
            outcome = compiled(*arguments)
            self.has_run = True
            return outcome
        finally:
            if is_foreseen or len(compiled.stats.cache_misses) > compilations:
                if cache:
                    cache.seal()
                for watcher in _watchers:
                    watcher.compilation_ended(started)


@typeof_impl.register(Kernel)
def _type_of(callee: Kernel, context: Any) -> Any:
    """Lets one kernel call another."""
    return numba.typeof(callee.compiled)


class _FileCache:
    """Numba's cache files for one source file, under a checksum. Numba itself would run damaged machine code."""

    def __init__(self, folder: Path, stem: str) -> None:
        self.folder, self.stem, self.seal_path = folder, stem, folder / f"{stem}.crc"
        self.kernels: list[Kernel] = []
        self._is_checked, self._lock = False, threading.Lock()

    def holds(self, function: Callable[..., Any]) -> bool:
        """The first question removes the files, unless they are as `seal` left them."""
        with self._lock:
            if not self._is_checked and not self._is_sound():
                self._remove()
            self._is_checked = True
        return any(self.folder.glob(f"{self.stem}.{function.__name__}-*.nbi"))

    def seal(self) -> None:
        with contextlib.suppress(OSError):
            self.seal_path.write_bytes(self._checksum())

    def give_up(self) -> None:
        """This process does without the cache, and the next one fills it afresh."""
        self._remove()
        for member in self.kernels:
            member.compiled, member.cache, member.has_run = _compile(member.function), None, False

    def _is_sound(self) -> bool:
        try:
            return self.seal_path.read_bytes() == self._checksum()
        except OSError:
            return False

    def _files(self) -> list[Path]:
        return sorted(self.folder.glob(f"{self.stem}.*.nb[ic]"))

    def _checksum(self) -> bytes:
        return b" ".join(b"%08x" % zlib.crc32(path.read_bytes()) for path in self._files())

    def _remove(self) -> None:
        for path in self._files():
            with contextlib.suppress(OSError):
                path.unlink()


_file_cache = functools.cache(_FileCache)
