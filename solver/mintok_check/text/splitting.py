"""Counting the words of texts by a scope's pattern and special tokens, with none of the solver's code."""

import functools
import re
import time
from collections import Counter
from collections.abc import Iterable, Iterator

import numpy as np
import regex

from mintok_check.errors import Refused
from mintok_check.origin import PRESETS
from mintok_check.patterns import try_compiling

# No match of a preset holds both characters of such a pair. A preset never looks behind, and looks ahead only from
# white space, which the first is not. So the text on either side of the pair's middle can be split apart.
CUT = r"\p{L}[^\p{L}\p{M}']|\p{N}\P{N}|\S "
# A byte that UTF-8 never holds.
MARKER = b"\xff"
HELD_BYTES, HELD_PIECES, UNSPLIT_BYTES = 1 << 20, 1 << 20, 1 << 27
# Any other pattern runs over each document whole, and gets processor time: so much at first, and for each character.
FIRST_SECONDS, SECONDS_FOR_A_CHARACTER = 6.0, 2e-4
MATCHES_AT_ONCE = 50_000


class WordCounter:
    def __init__(self, pattern: str | None, special_tokens: list[str]) -> None:
        self.is_preset = pattern is not None and pattern in PRESETS.values()
        if pattern is not None and not self.is_preset:
            try_compiling(pattern)
        self.pattern = None if pattern is None else regex.compile(pattern)
        # Of two special tokens that start at one place, the longer wins.
        longest_first = sorted(special_tokens, key=len, reverse=True)
        self.specials = re.compile("|".join(map(re.escape, longest_first))) if special_tokens else None
        self.reach = len(longest_first[0]) if special_tokens else 1
        self.special_count = 0
        self.words: Counter[str] = Counter()
        # Under a preset, stretches wait to be cut into pieces, and each distinct piece waits to be split once.
        self.stretches: list[bytes] = []
        self.held = self.unsplit = 0
        self.pieces: Counter[bytes] = Counter()
        self.seconds_left = FIRST_SECONDS

    def add_row(self, word: str, count: int) -> None:
        """A table's row is one word already, so only special tokens split it."""
        parts = self.specials.split(word) if self.specials else [word]
        self.special_count += count * (len(parts) - 1)
        for part in parts:
            self.words[part] += count

    def add_document(self, chunks: Iterable[str]) -> None:
        pending: list[str] = []
        for text in self.between_specials(chunks):
            if text is None:
                self.add_stretch("".join(pending))
                pending = []
            elif self.is_preset and len(text) > HELD_BYTES // 8 and (cut := regex.search("(?r)" + CUT, text)):
                self.add_stretch("".join([*pending, text[: cut.start() + 1]]))
                pending = [text[cut.start() + 1 :]]
            else:
                pending.append(text)

    def between_specials(self, chunks: Iterable[str]) -> Iterator[str | None]:
        """Ordinary text, with None for each special token and for the end."""
        text, chunks = "", iter(chunks)
        chunk: str | None = ""
        while chunk is not None:
            chunk = next(chunks, None)
            text += chunk or ""
            # A token that starts from here on could still be completed or lengthened by the next chunk.
            open_from, done = len(text) - (0 if chunk is None else self.reach - 1), 0
            for match in self.specials.finditer(text) if self.specials else ():
                if match.start() >= open_from:
                    break
                yield from (text[done : match.start()], None)
                self.special_count, done = self.special_count + 1, match.end()
            open_from = max(open_from, done)
            yield text[done:open_from]
            text = text[open_from:]
        yield None

    def add_stretch(self, text: str) -> None:
        if not self.is_preset:
            self.words.update(self.matches_and_gaps(text))
            return
        self.stretches.append(text.encode("utf-8", "surrogateescape"))
        self.held += len(self.stretches[-1]) + 16
        if self.held > HELD_BYTES:
            self.cut_stretches()

    def cut_stretches(self) -> None:
        # Raw text may hold the marker, and then stays whole.
        self.pieces.update(stretch for stretch in self.stretches if MARKER in stretch)
        data = np.frombuffer(MARKER.join(stretch for stretch in self.stretches if MARKER not in stretch), np.uint8)
        places = np.flatnonzero(ascii_cuts()[data[:-1].astype(np.uint16) << 8 | data[1:]]) + 1
        self.pieces.update(np.insert(data, places, MARKER[0]).tobytes().split(MARKER))
        self.stretches, self.held, self.unsplit = [], 0, self.unsplit + self.held
        if len(self.pieces) > HELD_PIECES or self.unsplit > UNSPLIT_BYTES:
            self.split_pieces()

    def split_pieces(self) -> None:
        for piece, count in self.pieces.items():
            assert self.pattern is not None
            # A preset matches every character.
            for word in self.pattern.findall(piece.decode("utf-8", "surrogateescape"), concurrent=False):
                self.words[word] += count
        self.pieces, self.unsplit = Counter(), 0

    def matches_and_gaps(self, text: str) -> Iterator[str]:
        """The pattern's matches that are not empty, and the stretches between them."""
        done = 0
        while self.pattern and done < len(text):
            first, started, ends = done, time.process_time(), list[int]()
            try:
                # One honest search may pass over all the text that is left.
                for match in self.pattern.finditer(text, done, timeout=FIRST_SECONDS + 2e-7 * (len(text) - done)):
                    if done <= match.start() < match.end():
                        ends += match.span()
                        done = match.end()
                        if len(ends) > 2 * MATCHES_AT_ONCE:
                            break
                else:
                    ends.append(done := len(text))
            except (TimeoutError, MemoryError):
                pass
            self.seconds_left += SECONDS_FOR_A_CHARACTER * (done - first) - (time.process_time() - started)
            self.seconds_left = min(self.seconds_left, FIRST_SECONDS)
            if self.seconds_left < 0 or done == first:
                raise Refused(f"the scope's pattern backtracks too much to be checked: {self.pattern.pattern[:200]!r}")
            yield from (text[start:end] for start, end in zip([first, *ends], ends, strict=False))
        yield text[done:]

    def counts(self) -> Counter[bytes]:
        if self.stretches:
            self.cut_stretches()
        self.split_pieces()
        rows = self.words.items()
        return Counter({word.encode("utf-8", "surrogateescape"): count for word, count in rows if word and count})


@functools.cache
def ascii_cuts() -> np.ndarray:
    """Whether two bytes, as the digits of a number to base 256, are ASCII characters that CUT matches."""
    cuts, pattern = np.zeros((256, 256), bool), regex.compile(CUT)
    cuts[:128, :128] = [[bool(pattern.match(chr(a) + chr(b))) for b in range(128)] for a in range(128)]
    return cuts.ravel()
