"""Splitting a long text in overlapping windows, since a library holds hundreds of bytes for each character.

Near a window's ends the words can be wrong: one is cut in two, a space is put in front, a pattern cannot look ahead.
So the overlap is also split on its own. If its later words are those that end the first window, and its earlier words
those that begin the second, then neither end reaches its middle, and the windows are joined there.
"""

from collections.abc import Callable, Iterable, Iterator
from typing import TypeVar

from mintok.errors import InputError

Span = TypeVar("Span")
_WINDOW_PER_OVERLAP = 64
_MOST_WINDOWS_JOINED = 8
# A pattern that takes k characters at a time agrees with itself at only one start in k.
_STARTS_TRIED = 8
_LEAST_OVERLAP_WORDS = 4


def in_windows(
    chunks: Iterable[str], split: Callable[[str], list[Span]], word_of: Callable[[Span], object], window: int
) -> Iterator[list[Span]]:
    """`split` of the joined chunks, in batches. A text of up to `window` characters is split whole."""

    held, unread = "", iter(chunks)

    def agree(these: list[Span], those: list[Span]) -> bool:
        return list(map(word_of, these)) == list(map(word_of, those))

    def reaches(length: int) -> bool:
        """Read on until `length` characters are held, if there are that many."""
        nonlocal held
        while len(held) < length and (chunk := next(unread, None)) is not None:
            held += chunk
        return len(held) >= length

    size, done = window, 0  # `done` of the window's words came with the window before
    while reaches(size + 1):
        spans, overlap = split(held[:size]), size // _WINDOW_PER_OVERLAP
        for start in range(size - overlap, min(size - overlap + _STARTS_TRIED, size)):
            shared = split(held[start:size])
            most, half = len(shared) * 3 // 4, len(shared) // 2
            if _LEAST_OVERLAP_WORDS <= len(shared) <= len(spans) - done and agree(spans[-most:], shared[-most:]):
                reaches(size + overlap)
                if agree(split(held[start : size + overlap])[:most], shared[:most]):
                    yield spans[done:-half]
                    held, size, done = held[start:], window, len(shared) - half
                    break
        else:
            if size >= window * _MOST_WINDOWS_JOINED:
                raise InputError(
                    f"the text runs for more than {size:,} characters with no place where the tokenizer is sure to "
                    "split it; divide it into smaller files"
                )
            size *= 2
    yield split(held)[done:]
