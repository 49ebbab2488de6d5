"""Rewriting a pattern so that Hugging Face's engines split byte-mapped text as `regex` splits the text itself.

Only constructs that mean the same in every engine are written out. Anything else is refused, never approximated.
A class of characters becomes an expression over their UTF-8. Its members are listed by asking `regex` about every code
point, so the export does not depend on which version of Unicode the other engine knows.
"""

import functools
import re
from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

import regex

from mintok.text.alphabet import BYTE_ALPHABET
from mintok.text.pretokenizer import O200K_LOWER, PRESETS, Pretokenizer

# Oniguruma gives up after ten million failed alternatives in one match, and a class over bytes has dozens. o200k's two
# branches for words would go back through a run of capitals and try them all at each step. This pattern has the same
# matches and passes over the run once. After the first capitals, a word goes on to its last letter without case or
# mark, and then through any capitals that small letters follow. A mark before a word is matched as part of it.
_CAPITALS, _CASELESS, _SMALL = r"[\p{Lu}\p{Lt}]*+", r"[\p{Lm}\p{Lo}\p{M}]++", O200K_LOWER + "++"
_O200K = PRESETS["o200k"] or ""
O200K_IN_ONE_PASS = (
    r"[^\r\n\p{L}\p{N}\p{M}]?(?=[\p{L}\p{M}])"
    f"{_CAPITALS}(?:{_CASELESS}(?:{_CAPITALS}{_CASELESS})*+(?:{_CAPITALS}{_SMALL})?|{_SMALL})?"
    + _O200K[_O200K.rindex("(?i:") :]
)

_ONE_CHARACTER = re.compile(
    r"""\[\^?\]?(?:\[:\^?\w+:\]|\\.|[^\]\\])*\]
      | \\[pP](?:\{[^}]*\}|[A-Z]) | \\N\{[^}]*\} | \\x[0-9a-fA-F]{2} | \\u[0-9a-fA-F]{4} | \\U[0-9a-fA-F]{8}
      | \\0[0-7]{0,2} | \\[dDsSwWhafnrtv] | \\[^0-9A-Za-z] | [^\\\[()|^$*+?{]""",
    re.VERBOSE | re.DOTALL,
)
_GROUP = re.compile(r"\((?:\?(?:(?P<flags>[is]*):|(?P<kind>[=!>])|P?<\w+>)|(?![?*]))")
_LEADING_FLAGS = re.compile(r"\(\?([isu]+)\)")
_QUANTIFIER = re.compile(r"(?:(?P<sign>[*+?])|\{(?P<least>[0-9]+|(?=,))(?P<most>,[0-9]*)?\})(?P<mode>[?+]?)")
_SIGNS = {"*": (0, None), "+": (1, None), "?": (0, 1)}
_MOST_REPEATS = 1000
_ANCHORS = {"^": r"\A", r"\A": r"\A", r"\Z": r"\z", r"\z": r"\z"}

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


class NotExportable(Exception):
    """The message says what another library's format cannot express."""


class Part(NamedTuple):
    text: str
    can_be_empty: bool


def exported_pattern(pretokenizer: Pretokenizer) -> str | None:
    """Raises NotExportable."""
    if pretokenizer.pattern is None:
        return None
    pattern = O200K_IN_ONE_PASS if pretokenizer.pattern == _O200K else pretokenizer.pattern
    return Rewriter(pattern, pretokenizer.is_preset_pattern).whole()


class Rewriter:
    """Recursive descent over a pattern that `regex` has already accepted."""

    # As the byte alphabet spells it.
    line_feed = "Ċ"

    def __init__(self, pattern: str, is_preset: bool = False) -> None:
        self._pattern, self._is_preset, self._position = pattern, is_preset, 0

    def whole(self) -> str:
        if regex.compile(self._pattern).flags & (regex.V1 | regex.FULLCASE):
            raise NotExportable("the pattern uses nested sets or full case folding")
        leading = self._take(_LEADING_FLAGS)
        part = self._alternatives(leading[1].replace("u", "") if leading else "")
        if self._position < len(self._pattern):
            raise self._unsupported()
        # No preset matches an empty string, though in one it is only a look-ahead that prevents it.
        if part.can_be_empty and not self._is_preset:
            raise NotExportable("the pattern can match an empty string, where engines differ")
        return part.text

    def _take(self, syntax: re.Pattern[str]) -> re.Match[str] | None:
        match = syntax.match(self._pattern, self._position)
        if match:
            self._position = match.end()
        return match

    def _take_text(self, text: str) -> bool:
        found = self._pattern.startswith(text, self._position)
        self._position += len(text) if found else 0
        return found

    def _unsupported(self) -> NotExportable:
        rest = self._pattern[self._position : self._position + 8]
        return NotExportable(f"the pattern's construct at position {self._position} ({rest!r}) has no exact equivalent")

    def _alternatives(self, flags: str) -> Part:
        options = [self._sequence(flags)]
        while self._take_text("|"):
            options.append(self._sequence(flags))
        return Part("|".join(option.text for option in options), any(option.can_be_empty for option in options))

    def _sequence(self, flags: str) -> Part:
        parts = []
        while self._position < len(self._pattern) and self._pattern[self._position] not in "|)":
            parts.append(self._repeated(self._item(flags)))
        return Part("".join(part.text for part in parts), all(part.can_be_empty for part in parts))

    def _item(self, flags: str) -> Part:
        if group := self._take(_GROUP):
            inner = self._alternatives(flags + (group["flags"] or ""))
            if not self._take_text(")"):
                raise self._unsupported()
            kind = group["kind"] or ":"
            return Part(f"(?{kind}{inner.text})", inner.can_be_empty or kind in "=!")
        # "$" also matches before a final line feed.
        for anchor, equivalent in (_ANCHORS | {"$": rf"(?={self.line_feed}?\z)"}).items():
            if self._take_text(anchor):
                return Part(equivalent, True)
        atom = self._take(_ONE_CHARACTER)
        if atom is None:
            raise self._unsupported()
        try:
            expression = self._one_character(f"(?{flags}:{atom[0]})" if flags else atom[0])
        except regex.error:
            expression = None
        if expression is None:
            self._position = atom.start()
            raise self._unsupported()
        return Part(expression, False)

    def _one_character(self, atom: str) -> str | None:
        return _class_over_bytes(atom, self._is_preset)

    def _repeated(self, item: Part) -> Part:
        quantifier = self._take(_QUANTIFIER)
        if quantifier is None:
            return item
        least, most = _SIGNS[quantifier["sign"]] if quantifier["sign"] else _counted_range(quantifier)
        # Engines disagree on when a loop over an empty match stops.
        if item.can_be_empty or max(least, most or 0) > _MOST_REPEATS:
            self._position = quantifier.start()
            raise self._unsupported()
        text = item.text + (quantifier["sign"] or f"{{{least},{'' if most is None else most}}}")
        if quantifier["mode"] == "+":
            # Oniguruma reads {1,3}+ as a repetition of a repetition; an atomic group is possessive everywhere.
            text = f"(?>{text})"
        elif quantifier["mode"] == "?" and least != most:
            text += "?"
        return Part(text, least == 0)


def _counted_range(quantifier: re.Match[str]) -> tuple[int, int | None]:
    least = int(quantifier["least"] or 0)
    if quantifier["most"] is None:
        return least, least
    return least, None if quantifier["most"] == "," else int(quantifier["most"][1:])


@functools.lru_cache(maxsize=256)
def _class_over_bytes(atom: str, is_preset: bool) -> str | None:
    """An expression that a quantifier can follow, for `atom`, which matches one character. None if it matches none."""
    members = ((ord(atom), ord(atom)),) if len(atom) == 1 and atom != "." else members_of(atom, is_preset)
    by_length = []
    for spans, first_byte, following in _UTF8_SPANS:
        inside = [(max(low, start), min(high, end)) for start, end in spans for low, high in members]
        by_length.append(_branches([(low, high) for low, high in inside if low <= high], first_byte, following))
    branches = [branch for group in by_length for branch in group]
    if not branches:
        return None
    return branches[0] if branches == by_length[0] else f"(?:{'|'.join(branches)})"


@functools.cache
def _plane_text(plane: int) -> str:
    units = bytearray(4 * _PLANE)
    units[0::4] = bytes(range(256)) * 256
    units[1::4] = b"".join(bytes([high]) * 256 for high in range(256))
    units[2::4] = bytes([plane]) * _PLANE
    return units.decode("utf-32-le", "surrogatepass")


def members_of(atom: str, is_preset: bool) -> Ranges:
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


def class_range(low: int, high: int) -> str:
    return _escaped(low) + (f"-{_escaped(high)}" if high > low else "")


def _one_byte_of(values: Iterable[int]) -> str:
    runs: list[list[int]] = []
    for code in sorted(ord(BYTE_ALPHABET[value]) for value in values):
        if runs and runs[-1][1] == code - 1:
            runs[-1][1] = code
        else:
            runs.append([code, code])
    if len(runs) == 1 and runs[0][0] == runs[0][1]:
        return _escaped(runs[0][0])
    return "[" + "".join(class_range(low, high) for low, high in runs) + "]"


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
