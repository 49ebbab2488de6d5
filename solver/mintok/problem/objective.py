"""What is minimised: the sum over the words of count * tokens."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Bytes, Float64s, Int32s, Int64s, Ints, offsets, owners

# Work is handed to threads, and the clock is read, in parts of about this many positions.
PART_POSITIONS = 1 << 17


class Objective(NamedTuple):
    """The distinct words lie end to end in `text`; a *position* is an index into it."""

    text: Bytes
    word_start: Int64s  # by word, and last the number of positions
    word_of: Int32s  # by position
    counts: Int64s  # by word. Weights multiply them, and may leave some at 0
    total_bytes: int  # the objective with no learned token

    @staticmethod
    def of(words: Sequence[bytes], counts: Sequence[int]) -> "Objective":
        text = np.frombuffer(b"".join(words), np.uint8).copy()
        lengths, count = np.fromiter(map(len, words), np.int64, len(words)), np.array(counts, np.int64)
        word_start = offsets(lengths)
        return Objective(text, word_start, owners(word_start), count, int(lengths @ count))

    def with_counts(self, counts: Int64s) -> "Objective":
        return self._replace(counts=counts, total_bytes=int(self.lengths @ counts))

    @property
    def lengths(self) -> Int64s:
        """By word."""
        return np.diff(self.word_start)

    @property
    def positions(self) -> int:
        return len(self.text)

    def count_at(self, positions: Ints) -> Float64s:
        """Exact, since no count exceeds 2**48."""
        return self.counts[self.word_of[positions]].astype(np.float64)

    def word_at(self, positions: Ints) -> tuple[Int64s, Int64s]:
        """Where the words of these positions start and end."""
        word = self.word_of[positions]
        return self.word_start[word], self.word_start[word + 1]

    def first_words(self, stride: int) -> Int64s:
        """The first word of each run of words of about `stride` positions, and last the number of words."""
        return np.union1d(np.searchsorted(self.word_start, np.arange(0, self.positions, stride)), [len(self.counts)])

    def parts(self) -> list[tuple[int, int]]:
        """Ranges of words."""
        if self.positions <= PART_POSITIONS:
            return [(0, len(self.counts))]
        return list(itertools.pairwise(self.first_words(PART_POSITIONS).tolist()))
