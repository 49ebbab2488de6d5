"""Rewriting a pattern so that Hugging Face's engines split byte-mapped text as `regex` splits the text itself.

Only constructs that mean the same in every engine are written out. Anything else is refused, never approximated.
"""

import re
from typing import NamedTuple

import regex

from mintok.tokenizer.byte_classes import class_over_bytes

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
# "$" also matches before a final line feed, which the byte alphabet spells Ċ.
_ANCHORS = {"^": r"\A", r"\A": r"\A", r"\Z": r"\z", r"\z": r"\z", "$": r"(?=Ċ?\z)"}


class NotExportable(Exception):
    """The message says what Hugging Face's format cannot express."""


class _Part(NamedTuple):
    text: str
    can_be_empty: bool


def rewrite_over_bytes(pattern: str, *, is_preset: bool = False) -> str:
    rewritten = _Rewriter(pattern, is_preset).whole()
    # No preset matches an empty string, though in one it is only a look-ahead that prevents it.
    if rewritten.can_be_empty and not is_preset:
        raise NotExportable("the pattern can match an empty string, where engines differ")
    return rewritten.text


class _Rewriter:
    """Recursive descent over a pattern that `regex` has already accepted."""

    def __init__(self, pattern: str, is_preset: bool) -> None:
        self._pattern, self._is_preset, self._position = pattern, is_preset, 0

    def whole(self) -> _Part:
        if regex.compile(self._pattern).flags & (regex.V1 | regex.FULLCASE):
            raise NotExportable("the pattern uses nested sets or full case folding")
        leading = self._take(_LEADING_FLAGS)
        part = self._alternatives(leading[1].replace("u", "") if leading else "")
        if self._position < len(self._pattern):
            raise self._unsupported()
        return part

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

    def _alternatives(self, flags: str) -> _Part:
        options = [self._sequence(flags)]
        while self._take_text("|"):
            options.append(self._sequence(flags))
        return _Part("|".join(option.text for option in options), any(option.can_be_empty for option in options))

    def _sequence(self, flags: str) -> _Part:
        parts = []
        while self._position < len(self._pattern) and self._pattern[self._position] not in "|)":
            parts.append(self._repeated(self._item(flags)))
        return _Part("".join(part.text for part in parts), all(part.can_be_empty for part in parts))

    def _item(self, flags: str) -> _Part:
        if group := self._take(_GROUP):
            inner = self._alternatives(flags + (group["flags"] or ""))
            if not self._take_text(")"):
                raise self._unsupported()
            kind = group["kind"] or ":"
            return _Part(f"(?{kind}{inner.text})", inner.can_be_empty or kind in "=!")
        for anchor, equivalent in _ANCHORS.items():
            if self._take_text(anchor):
                return _Part(equivalent, True)
        atom = self._take(_ONE_CHARACTER)
        if atom is None:
            raise self._unsupported()
        try:
            expression = class_over_bytes(f"(?{flags}:{atom[0]})" if flags else atom[0], self._is_preset)
        except regex.error:
            expression = None
        if expression is None:
            self._position = atom.start()
            raise self._unsupported()
        return _Part(expression, False)

    def _repeated(self, item: _Part) -> _Part:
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
        return _Part(text, least == 0)


def _counted_range(quantifier: re.Match[str]) -> tuple[int, int | None]:
    least = int(quantifier["least"] or 0)
    if quantifier["most"] is None:
        return least, least
    return least, None if quantifier["most"] == "," else int(quantifier["most"][1:])
