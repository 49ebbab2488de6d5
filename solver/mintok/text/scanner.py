"""The preset patterns as compiled code over UTF-8. Which character is of which class is asked of `regex`."""

import functools
from typing import Any

import numpy as np
import regex

from mintok.arrays import Bytes, Int64s, Ints, UInt16s
from mintok.kernel import kernel, subroutine
from mintok.text.pretokenizer import O200K_LOWER, O200K_UPPER, Pretokenizer

# NumPy's integers, since Numba would compile `_skip` anew for each of Python's that it is called with.
_BITS: list[Any] = [np.uint16(1 << bit) for bit in range(16)]
# Every byte has the class of its character, a set of these bits. Past the end of the text the class is 0.
LETTER, NUMBER, SPACE, OTHER, UPPER, LOWER, NEWLINE = _BITS[:7]
CONTINUES = _BITS[7]  # not the first byte of its character
# The letters of the contractions, in any case.
S, D, M, T, L, V, E, R = _BITS[8:]

NANOCHAT, GPT2, GPT4, LLAMA3, O200K = range(5)
_PRESETS = {"nanochat": NANOCHAT, "gpt2": GPT2, "gpt4": GPT4, "llama3": LLAMA3, "o200k": O200K}
_APOSTROPHE, _BLANK, _SLASH = b"' /"


def word_ends(data: Bytes, stretch_ends: Int64s, pretokenizer: Pretokenizer) -> Int64s:
    """Where each pretoken of `data` ends, when each stretch is split on its own by a preset."""
    classes, ends = np.empty(len(data) + 1, np.uint16), np.empty(len(data), np.int64)
    return ends[: _scan(data, stretch_ends, _PRESETS[pretokenizer.name], class_table(), classes, ends)]


def longest_word(data: Bytes, ends: Int64s) -> bytes:
    """The first of the longest."""
    if not len(ends):
        return b""
    word = np.diff(ends, prepend=0).argmax()
    return data[ends[word - 1] if word else 0 : ends[word]].tobytes()


@functools.cache
def class_table() -> UInt16s:
    """The class of each code point."""
    codes = np.arange(0x110000, dtype="<u4")
    table = np.full(len(codes), OTHER, np.uint16)
    # Most code points are unassigned or private, and of no class.
    runs = regex.finditer(r"[^\p{Cn}\p{Co}]+", _as_text(codes))
    codes = np.concatenate([codes[run.start() : run.end()] for run in runs])
    characters, classes = _as_text(codes), np.zeros(len(codes), np.uint16)
    members = {LETTER: r"\p{L}", NUMBER: r"\p{N}", SPACE: r"\s", UPPER: O200K_UPPER, LOWER: O200K_LOWER}
    for bit, pattern in (members | {NEWLINE: r"[\r\n]"}).items():
        for run in regex.finditer(pattern + "+", characters):
            classes[run.start() : run.end()] |= bit
    classes[classes & (LETTER | NUMBER | SPACE) == 0] |= OTHER
    for match in regex.finditer("(?i:[sdmtlver])", characters):
        for bit, letter in zip((S, D, M, T, L, V, E, R), "sdmtlver", strict=True):
            classes[match.start()] |= bit if regex.match(f"(?i:{letter})", match[0]) else 0
    table[codes] = classes
    return table


def _as_text(codes: Ints) -> str:
    return codes.tobytes().decode("utf-32-le", "surrogatepass")


@subroutine
def _classify(data: Bytes, at: int, end: int, table: UInt16s, classes: UInt16s) -> None:
    while at < end:
        lead = np.int64(data[at])
        if lead < 0x80:
            classes[at] = table[lead]
            at += 1
            continue
        size = 2 if lead < 0xE0 else 3 if lead < 0xF0 else 4
        code, valid = lead & (0x7F >> size), 0xC2 <= lead <= 0xF4 and at + size <= end
        if valid:
            for place in range(at + 1, at + size):
                valid &= data[place] & 0xC0 == 0x80
                code = code << 6 | data[place] & 0x3F
            least = 0x80 if size == 2 else 0x800 if size == 3 else 0x10000
            valid &= least <= code <= 0x10FFFF and not 0xD800 <= code <= 0xDFFF
        if valid:
            classes[at] = table[code]
            for place in range(at + 1, at + size):
                classes[place] = table[code] | CONTINUES
            at += size
        else:
            classes[at] = OTHER
            at += 1
    classes[end] = 0


@subroutine
def _skip(classes: UInt16s, at: int, bits: int) -> int:
    while classes[at] & bits:
        at += 1
    return at


@subroutine
def _skip_contraction(data: Bytes, classes: UInt16s, at: int, any_case: bool) -> int:
    """'s, 'd, 'm, 't, 'll, 've or 're, if one starts here."""
    if not classes[at] or data[at] != _APOSTROPHE or not classes[at + 1]:
        return at
    first, end = classes[at + 1], _skip(classes, at + 2, CONTINUES)
    if not first & (S | D | M | T):
        if not ((first & L and classes[end] & L) or (first & (V | R) and classes[end] & E)):
            return at
        end = _skip(classes, end + 1, CONTINUES)
    if not any_case:
        for place in range(at + 1, end):
            if not 0x61 <= data[place] <= 0x7A:
                return at
    return end


@subroutine
def _skip_cased(classes: UInt16s, at: int) -> int:
    """UPPER* LOWER+, if that starts here. A letter without case, or a mark, is of both classes."""
    end = _skip(classes, at, UPPER)
    if classes[end] & LOWER:
        return _skip(classes, end, LOWER)
    while end > at and not classes[end - 1] & LOWER:
        end -= 1
    return end


@kernel
def _scan(data: Bytes, stretch_ends: Int64s, preset: int, table: UInt16s, classes: UInt16s, ends: Int64s) -> int:
    """Fill `ends`, and return their number. The steps are the pattern's alternatives, in its order."""
    count = 0
    at: Any = np.int64(0)
    for stretch_end in stretch_ends:
        _classify(data, at, stretch_end, table, classes)
        while at < stretch_end:
            here, second = classes[at], _skip(classes, at + 1, CONTINUES)
            after_blank = second if data[at] == _BLANK else at
            after_prefix = at if here & (LETTER | NUMBER | NEWLINE) else second
            end = at

            if preset == O200K:
                end = _skip_cased(classes, after_prefix)
                if end == after_prefix:
                    end = _skip_cased(classes, at)  # a mark may be the prefix or the word
                if end == at and classes[after_prefix] & UPPER:
                    end = _skip(classes, after_prefix, UPPER)
                if end > at:
                    end = _skip_contraction(data, classes, end, preset != GPT2)
            else:
                if data[at] == _APOSTROPHE:
                    end = _skip_contraction(data, classes, at, preset != GPT2)
                start = after_blank if preset == GPT2 else after_prefix
                if end == at and classes[start] & LETTER:
                    end = _skip(classes, start, LETTER)

            if end > at:
                pass
            elif preset == GPT2 and classes[after_blank] & NUMBER:
                end = _skip(classes, after_blank, NUMBER)
            elif here & NUMBER:
                for _ in range(2 if preset == NANOCHAT else 3):
                    if classes[end] & NUMBER:
                        end = _skip(classes, end + 1, CONTINUES)
            elif classes[after_blank] & OTHER:
                end = _skip(classes, after_blank, OTHER)
                if preset != GPT2:
                    while classes[end] & NEWLINE or (preset == O200K and classes[end] and data[end] == _SLASH):
                        end += 1
            else:
                end = line_end = _skip(classes, at, SPACE)
                while line_end > at and not classes[line_end - 1] & NEWLINE:
                    line_end -= 1
                if end == stretch_end and preset in (GPT2, GPT4):
                    pass
                elif line_end > at and preset != GPT2:
                    end = line_end
                elif second < end < stretch_end:
                    # The last space is left for the word that follows.
                    end -= 1
                    while classes[end] & CONTINUES:
                        end -= 1

            ends[count] = at = end
            count += 1
    return count
