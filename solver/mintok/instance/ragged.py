"""Lists of unequal length, kept as one flat array and the offsets into it."""

import numpy as np

from mintok.kernel import Ints


def offsets(sizes: Ints) -> Ints:
    """Where each list starts, and where the last one ends."""
    result = np.zeros(len(sizes) + 1, np.int64)
    np.cumsum(sizes, out=result[1:])
    return result


def members(start: Ints, lists: Ints) -> Ints:
    """The flat indices of the named lists, one list after another."""
    sizes = start[lists + 1] - start[lists]
    packed = offsets(sizes)
    return np.arange(packed[-1]) + np.repeat(start[lists] - packed[:-1], sizes)


def owners(start: Ints) -> Ints:
    """For each flat index, the list that holds it."""
    return np.repeat(np.arange(len(start) - 1, dtype=np.int32), np.diff(start))
