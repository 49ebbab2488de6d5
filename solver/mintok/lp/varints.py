"""Whole numbers as LEB128 varints: seven bits to a byte, low bits first, the top bit set on all but the last byte."""

import numpy as np

from mintok.arrays import Bytes, Int64s
from mintok.kernel import kernel


def pack(numbers: Int64s) -> Bytes:
    """None of them is negative."""
    numbers = np.ascontiguousarray(numbers, np.int64)
    packed = np.empty(_write(numbers, np.empty(0, np.uint8)), np.uint8)
    _write(numbers, packed)
    return packed


@kernel
def _write(numbers: Int64s, packed: Bytes) -> int:
    """Write while there is room, and return the size."""
    size = 0
    for number in numbers:
        while True:
            if size < len(packed):
                packed[size] = number & 127 | (128 if number > 127 else 0)
            size += 1
            number >>= 7
            if number <= 0:
                break
    return size
