"""Tokens as a reader should see them: spaces visible, and escapes apart from the text around them."""

import itertools
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mintok.display import show_token

_PARTS = re.compile(r"(?P<space> )|(?P<escape>\\(?:x\w{2}|u\w{4}|U\w{8}|[nrt]))|(?P<text>\\\\|[^ \\]+)")
_FOR_A_READER = {" ": "␣", "\\\\": "\\"}

# A report is handed on, and a word can be a sentence or a whole file. So it has no more than this of any word or token,
# and a table has no more than a few words that are cut short, or are phrases or documents.
BYTES_SHOWN = 48
MOST_EXCERPTS = 30


@dataclass(frozen=True)
class Tokens:
    """A word's segmentation, or one token."""

    tokens: Sequence[bytes]

    @property
    def direction(self) -> str:
        """That of the first letter, so that the first token of a Persian word stands on the right."""
        for character in b"".join(self.tokens).decode("utf-8", "ignore"):
            if (kind := unicodedata.bidirectional(character)) in ("L", "R", "AL"):
                return "ltr" if kind == "L" else "rtl"
        return "ltr"

    @property
    def parts(self) -> list[list[tuple[str, str]]]:
        """By token, each part's kind and text. An escape is a part, or right-to-left text would reorder it."""
        return [
            [(str(part.lastgroup), _FOR_A_READER.get(part[0], part[0])) for part in _PARTS.finditer(show_token(token))]
            for token in self._shown
        ]

    @property
    def _shown(self) -> list[bytes]:
        shown, room = [], BYTES_SHOWN
        for token in self.tokens:
            if room <= 0:
                break
            shown.append(token[:room])
            room -= len(token)
        return shown

    @property
    def hex(self) -> str:
        return b"".join(self._shown).hex() + "…" * self.is_cut_short

    @property
    def is_cut_short(self) -> bool:
        return sum(map(len, self.tokens)) > BYTES_SHOWN

    def __format__(self, _: str) -> str:
        """As on the page, with a bar between tokens in place of their boxes."""
        return self._with_bars("".join(shown for _, shown in token) for token in self.parts)

    def __str__(self) -> str:
        """As in a CSV, where the escapes give the bytes back."""
        return self._with_bars(map(show_token, self._shown))

    def _with_bars(self, tokens: Iterable[str]) -> str:
        return "|".join(token.replace("|", r"\x7c") for token in tokens) + "…" * self.is_cut_short


def with_hex(word: bytes) -> tuple[Tokens, str]:
    """The first two cells of a row about a word or a token."""
    return Tokens([word]), Tokens([word]).hex


def few_excerpts(words: Iterable[bytes], are_documents: bool) -> list[bytes]:
    """The words in their order, less the excerpts past `MOST_EXCERPTS`. Unsplit text has documents for words."""
    excerpts = itertools.count()

    def is_excerpt(word: bytes) -> bool:
        return are_documents or len(word) > BYTES_SHOWN or len(word.split()) > 1

    return [word for word in words if not is_excerpt(word) or next(excerpts) < MOST_EXCERPTS]
