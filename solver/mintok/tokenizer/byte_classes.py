"""A class of characters as a regular expression over their UTF-8 bytes, spelt in GPT-2's byte alphabet.

The members are listed by asking the `regex` module about every code point. The exported file therefore does not
depend on which version of Unicode the other library's engine knows.
"""

import functools
from collections import defaultdict
from collections.abc import Iterable

import regex

from mintok.tokenizer.alphabet import BYTE_ALPHABET

Ranges = tuple[tuple[int, int], ...]

_PLANE = 0x10000
# These planes hold no letter, mark, digit or space, so a class of a preset has all of one or none of it.
_UNIFORM_PLANES = frozenset((*range(4, 14), 15, 16))
# For each length of UTF-8: its code points (less the surrogates), its first lead byte, and the bytes that follow.
_UTF8_SPANS = (
    (((0, 0x7F),), 0x00, 0),
    (((0x80, 0x7FF),), 0xC0, 1),
    (((0x800, 0xD7FF), (0xE000, 0xFFFF)), 0xE0, 2),
    (((0x10000, 0x10FFFF),), 0xF0, 3),
)


@functools.cache
def _plane_text(plane: int) -> str:
    units = bytearray(4 * _PLANE)
    units[0::4] = bytes(range(256)) * 256
    units[1::4] = b"".join(bytes([high]) * 256 for high in range(256))
    units[2::4] = bytes([plane]) * _PLANE
    return units.decode("utf-32-le", "surrogatepass")


def _members(atom: str, is_preset: bool) -> Ranges:
    runs = regex.compile(f"(?:{atom})+")
    ranges = []
    for plane in range(17):
        first = plane * _PLANE
        if not (is_preset and plane in _UNIFORM_PLANES):
            ranges += [(first + run.start(), first + run.end() - 1) for run in runs.finditer(_plane_text(plane))]
        elif runs.match(chr(first)):
            ranges.append((first, first + _PLANE - 1))
    return tuple(ranges)


def _escaped(code: int) -> str:
    character = chr(code)
    return f"\\x{code:02x}" if character.isascii() and not character.isalnum() else character


def _one_byte_of(values: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for code in sorted(ord(BYTE_ALPHABET[value]) for value in values):
        if runs and runs[-1][1] == code - 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    if len(runs) == 1 and runs[0][0] == runs[0][1]:
        return _escaped(runs[0][0])
    return "[" + "".join(_escaped(low) + (f"-{_escaped(high)}" if high > low else "") for low, high in runs) + "]"


def _branches(ranges: Iterable[tuple[int, int]], first_byte: int, following: int) -> list[str]:
    """One alternative for each group of leading bytes that the same endings can follow."""
    width = 64**following
    endings: defaultdict[int, list[tuple[int, int]]] = defaultdict(list)
    for low, high in ranges:
        for digit in range(low // width, high // width + 1):
            endings[first_byte + digit].append((max(low - digit * width, 0), min(high - digit * width, width - 1)))
    leaders: defaultdict[Ranges, list[int]] = defaultdict(list)
    for byte, rest in endings.items():
        leaders[tuple(rest)].append(byte)
    return [_one_byte_of(values) + _continuation(rest, following) for rest, values in leaders.items()]


@functools.lru_cache(maxsize=4096)
def _continuation(ranges: Ranges, length: int) -> str:
    if length == 0:
        return ""
    branches = _branches(ranges, 0x80, length - 1)
    return branches[0] if len(branches) == 1 else f"(?:{'|'.join(branches)})"


@functools.lru_cache(maxsize=256)
def class_over_bytes(atom: str, is_preset: bool) -> str | None:
    """An expression that a quantifier can follow, for `atom`, which matches one character. None if it matches none."""
    members = ((ord(atom), ord(atom)),) if len(atom) == 1 and atom != "." else _members(atom, is_preset)
    by_length = []
    for spans, first_byte, following in _UTF8_SPANS:
        inside = [(max(low, start), min(high, end)) for start, end in spans for low, high in members]
        by_length.append(_branches([(low, high) for low, high in inside if low <= high], first_byte, following))
    branches = [branch for group in by_length for branch in group]
    if not branches:
        return None
    return branches[0] if branches == by_length[0] else f"(?:{'|'.join(branches)})"
