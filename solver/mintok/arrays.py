"""The array types that kernels share, and lists of unequal length as one flat array and the offsets into it."""

import contextlib
import mmap
from typing import Annotated, Any, TypeVar

import numpy as np
from numpy.typing import DTypeLike, NDArray

Bytes = NDArray[np.uint8]
UInt16s = NDArray[np.uint16]
UInt32s = NDArray[np.uint32]
UInt64s = NDArray[np.uint64]
Int16s = NDArray[np.int16]
Int32s = NDArray[np.int32]
Int64s = NDArray[np.int64]
Float32s = NDArray[np.float32]
Float64s = NDArray[np.float64]
Flags = NDArray[np.bool_]
# Integers of any width, in NumPy code. A kernel names its widths, since each one is compiled anew.
Ints = NDArray[Any]
# Single or double precision: an LP is solved in the first until its gap is too small for that.
Floats = NDArray[Any]
# An array of two dimensions. Kernels say so, since they can be compiled from their annotations.
_Array = TypeVar("_Array")
Table = Annotated[_Array, 2]


def mapped_zeros(size: int, dtype: DTypeLike) -> NDArray[Any]:
    """Zeros that take memory only where they are written, and give it back to the system when they are dropped.

    The C library keeps freed arrays of some megabytes in its heap, which on a large text adds a third to the peak.
    """
    length = size * np.dtype(dtype).itemsize
    if length < 1 << 21:
        return np.zeros(size, dtype)
    try:
        pages = mmap.mmap(-1, length, flags=mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS)
    except OSError as error:
        raise MemoryError(f"cannot map {length:,} bytes") from error
    with contextlib.suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)  # only some Linux systems have these
    return np.frombuffer(pages, dtype)


def mapped_copy(array: NDArray[Any], dtype: DTypeLike | None = None) -> NDArray[Any]:
    copy = mapped_zeros(len(array), dtype or array.dtype)
    copy[:] = array
    return copy


def offsets(sizes: Ints) -> Ints:
    """Where each list starts, and where the last one ends."""
    result = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=result[1:])
    return result


def ranges(first: Ints, sizes: Ints) -> Ints:
    """The numbers of several ranges, one range after another."""
    packed = offsets(sizes)
    return np.arange(packed[-1]) + np.repeat(first - packed[:-1], sizes)


def members(start: Ints, lists: Ints) -> Ints:
    """The flat indices of the named lists, one list after another."""
    return ranges(start[lists], start[lists + 1] - start[lists])


def owners(start: Ints) -> Ints:
    """For each flat index, the list that holds it."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))


def fingerprints(start: Ints, items: Ints, times: Ints | int = 1) -> Ints:
    """A hash of each list, whatever the order of its items. `times` says how often each item counts."""
    mixed = (items.astype(np.uint64) + np.uint64(1)) * np.uint64(0x9E3779B97F4A7C15)
    mixed = (mixed ^ mixed >> np.uint64(29)) * np.uint64(0xBF58476D1CE4E5B9)
    mixed = (mixed ^ mixed >> np.uint64(32)) * np.asarray(times).astype(np.uint64)
    return np.diff(np.append(np.uint64(0), np.cumsum(mixed))[start])


def ranks(lists: Ints) -> Ints:
    """Given the sorted list number of each item, the item's place in its list."""
    return np.arange(len(lists)) - offsets(np.bincount(lists))[lists]


def look_up(keys: Ints, values: NDArray[Any], wanted: Ints, default: int = 0) -> NDArray[Any]:
    """The value of each wanted key, or else `default`. The keys ascend."""
    place = np.searchsorted(keys, wanted)
    return np.where(np.append(keys, -1)[place] == wanted, np.append(values, default)[place], default)
