"""Exact arithmetic on arrays. They hold int64 where no sum can overflow it, and Python's integers elsewhere."""

import operator
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mintok_check.limits import current_watch

Array = NDArray[Any]

INT64_LIMIT = 2**63
_BYTES_FOR_NUMBER = 64  # of `ranges`, with the arrays that its callers make beside it


def exact_type(largest: int) -> type:
    """The overflow guard: the type for a computation in which no value's magnitude exceeds `largest`."""
    return np.int64 if largest < INT64_LIMIT else object


def as_array(numbers: Sequence[int]) -> Array:
    try:
        return np.array(numbers, np.int64)
    except OverflowError:
        return np.array(numbers, object)


def exact_sum(numbers: Array) -> int:
    """The sum of fewer than 2**31 numbers. Their high and low halves are summed apart, so neither overflows."""
    return (int((numbers >> 32).sum()) << 32) + int((numbers & 0xFFFFFFFF).sum())


def exact_dot(left: Array, right: Array) -> int:
    """The sum of products, of numbers that are not negative."""
    if exact_type(len(left) * int(left.max(initial=0)) * int(right.max(initial=0))) is np.int64:
        return int((left * right).sum())
    return int(sum(map(operator.mul, left.tolist(), right.tolist())))


def run_starts(sizes: Array) -> Array:
    """Where each run begins, when runs of these sizes lie end to end."""
    starts: Array = sizes.cumsum(dtype=np.int64) - sizes
    return starts


def ranges(starts: Array, sizes: Array) -> Array:
    """The numbers of range(start, start + size) for each start and size, end to end."""
    current_watch().look(int(sizes.sum()) * _BYTES_FOR_NUMBER)
    numbers = (starts - run_starts(sizes)).repeat(sizes)
    numbers += np.arange(len(numbers))
    return numbers
