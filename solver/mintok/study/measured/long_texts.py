"""Splitting a long text in overlapping windows, since a library holds hundreds of bytes for each character.

Near a window's ends the words can be wrong: one is cut in two, a space is put in front, a pattern cannot look ahead.
So the overlap is also split on its own. If its later words are those that end the first window, and its earlier words
those that begin the second, then neither end reaches its middle, and the windows are joined there.
"""

from collections.abc import Callable, Iterable, Iterator

from mintok.errors import InputError
from mintok.tokenizer.formats.imported import Span

_WINDOW_PER_OVERLAP = 64
_MOST_WINDOWS_JOINED = 8
# A pattern that takes k characters at a time agrees with itself at only one start in k.
_STARTS_TRIED = 8
_LEAST_OVERLAP_WORDS = 4


def in_windows(
    chunks: Iterable[str], split: Callable[[str], list[Span]], word_of: Callable[[Span], object], window: int
) -> Iterator[list[Span]]:
    """`split` of the joined chunks, in batches. A text of up to `window` characters is split whole."""

    def agree(these: list[Span], those: list[Span]) -> bool:
        return list(map(word_of, these)) == list(map(word_of, those))

    text = _Text(chunks)
    size, done = window, 0  # `done` of the window's words came with the window before
    while text.reaches(size + 1):
        spans, overlap = split(text.held[:size]), size // _WINDOW_PER_OVERLAP
        for start in range(size - overlap, min(size - overlap + _STARTS_TRIED, size)):
            shared = split(text.held[start:size])
            most, half = len(shared) * 3 // 4, len(shared) // 2
            if _LEAST_OVERLAP_WORDS <= len(shared) <= len(spans) - done and agree(spans[-most:], shared[-most:]):
                text.reaches(size + overlap)
                if agree(split(text.held[start : size + overlap])[:most], shared[:most]):
                    yield spans[done:-half]
                    text.held, size, done = text.held[start:], window, len(shared) - half
                    break
        else:
            if size >= window * _MOST_WINDOWS_JOINED:
                raise InputError(
                    f"the text runs for more than {size:,} characters with no place where the tokenizer is sure to "
                    "split it; divide it into smaller files"
                )
            size *= 2
    yield split(text.held)[done:]


class _Text:
    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks = iter(chunks)
        self.held = ""

    def reaches(self, length: int) -> bool:
        """Read on until `length` characters are held, if there are that many."""
        while len(self.held) < length and (chunk := next(self._chunks, None)) is not None:
            self.held += chunk
        return len(self.held) >= length
