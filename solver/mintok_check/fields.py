"""Reading untrusted values: each is tested for its type and range before use."""

import base64
from collections.abc import Collection
from typing import Any

import numpy as np

from mintok_check.errors import Rejected, require
from mintok_check.integers import Array, as_array
from mintok_check.limits import in_parallel

MAX_NUMBER = 2**128
MAX_PACKED = 2**20  # numbers in one string


def field(record: Any, key: str) -> Any:
    require(type(record) is dict and key in record, f"the field {key} is missing")
    return record[key]


def known_keys(record: Any, what: str, keys: Collection[str]) -> dict[str, Any]:
    """An unknown key might narrow the claim, so it cannot be passed over."""
    if type(record) is not dict:
        raise Rejected(f"{what} is not an object")
    for key in record:
        if key not in keys:
            raise Rejected(f"{what} has the unknown field {key!a:.60}")
    return record


def integer(value: Any, what: str, least: int = 0, most: int = MAX_NUMBER) -> int:
    if type(value) is not int:
        raise Rejected(f"{what} is not an integer")
    if not least <= value <= most:
        raise Rejected(f"{what} is negative" if value < 0 <= least else f"{what} is out of range")
    return value


def listed(value: Any, what: str, size: int | None = None) -> list[Any]:
    if type(value) is not list:
        raise Rejected(f"{what} is not a list")
    if size is not None and len(value) != size:
        raise Rejected(f"{what} has {len(value)} entries, not {size}")
    return value


def from_hex(value: Any, what: str, least_length: int) -> bytes:
    try:
        string = bytes.fromhex(value)
    except (TypeError, ValueError):
        raise Rejected(f"{what} is not a hex string") from None
    require(len(string) >= least_length, f"{what} is too short")
    return string


def byte_strings(value: Any, key: str) -> list[bytes]:
    """A list of strings of two bytes or more, in hex."""
    what = f"an entry of {key}"
    return [from_hex(entry, what, 2) for entry in listed(value, key)]


def from_base64(value: Any, what: str) -> bytes:
    try:
        return base64.b64decode(value, validate=True)
    except (TypeError, ValueError):
        raise Rejected(f"{what} is not in base64") from None


def whole_numbers(value: Any, what: str, size: int | None = None) -> Array:
    """A list of numbers, plain or packed, of which none is negative."""
    if type(value) is dict:
        strings = listed(field(known_keys(value, "a packed list", ["packed"]), "packed"), "a packed list")
        numbers = np.concatenate([as_array([]), *in_parallel(_unpack, [string for string in strings if string != ""])])
    else:
        entries = listed(value, f"the list that holds {what}")
        require(set(map(type, entries)) <= {int}, f"{what} is not an integer")
        integer(min(entries, default=0), what)
        integer(max(entries, default=0), what)
        numbers = as_array(entries)
    require(size in (None, len(numbers)), f"the list that holds {what} has {len(numbers)} entries, not {size}")
    return numbers


def _unpack(string: Any) -> Array:
    """LEB128: seven bits to a byte, the lowest first, and the top bit set in all but a number's last byte."""
    packed = from_base64(string, "a packed list")
    require(packed and packed[-1] < 128, "a packed list ends within a number")
    data = np.frombuffer(packed, np.uint8)
    is_last = data < 128
    require(np.count_nonzero(is_last) <= MAX_PACKED, "a string of a packed list holds too many numbers")
    at = is_last.nonzero()[0]
    numbers = data[at].astype(np.int64)
    # Read each number backwards, until the last byte of the one before. Index -1 is such a byte too.
    unfinished = np.arange(len(at))
    for _ in range(9):
        goes_on = ~is_last[at - 1]
        at, unfinished = at[goes_on] - 1, unfinished[goes_on]
        if not len(at):
            return numbers
        numbers[unfinished] = numbers[unfinished] << 7 | data[at] & 127
    raise Rejected("a packed number has more than 63 bits")
