"""How often each word occurs in each source, as a sparse matrix."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Int32s, Int64s, Ints, offsets
from mintok.problem.goal import Goal
from mintok.text.corpus import MAX_TOTAL_BYTES, Corpus

# A source's multiplier is about this large on average, which sets how finely it can be tuned.
MEAN_MULTIPLIER = 4096


class SourceCounts(NamedTuple):
    """An *entry* is a word of a source. They lie source by source, and each source's words ascend."""

    goal: Goal
    first_entry: Int64s  # by source, and last the number of entries
    word: Int32s  # by entry: its index in the corpus
    occurrences: Int64s  # by entry
    special_count: Int64s  # by source
    weights: Int64s  # by source
    divisor: int  # what the sources' multipliers add up to

    @staticmethod
    def of(corpus: Corpus, goal: Goal) -> "SourceCounts":
        """`corpus` is one that `goal` has prepared."""
        number, sources = {word: index for index, word in enumerate(corpus.words)}, corpus.sources
        weights = goal.weights_of(corpus)
        largest = max(w * (s.total_bytes + s.special_count) for w, s in zip(weights, sources, strict=True))
        return SourceCounts(
            goal,
            offsets(np.array([len(source.words) for source in sources])),
            np.concatenate([np.fromiter(map(number.__getitem__, source.words), np.int32) for source in sources]),
            np.concatenate([np.array(source.counts, np.int64) for source in sources]),
            np.array([source.special_count for source in sources], np.int64),
            np.array(weights, np.int64),
            min(MEAN_MULTIPLIER * len(sources), MAX_TOTAL_BYTES // largest),
        )

    def whole_multipliers(self, shares: Floats) -> Int64s:
        """Whole numbers in about these ratios, that add up to `divisor`. The weighted counts then stay within 2**48."""
        running = np.cumsum(shares, dtype=np.float64)
        return np.diff(np.rint(running / running[-1] * self.divisor).astype(np.int64), prepend=0)

    def word_counts(self, multipliers: Ints | int = 1) -> Int64s:
        """By word: the sum over the sources of multiplier * weight * occurrences. Exact below 2**53."""
        factor = np.repeat(multipliers * self.weights, np.diff(self.first_entry))
        return np.bincount(self.word, factor * self.occurrences).astype(np.int64)

    def tokens(self, word_tokens: Ints | Floats) -> Ints:
        """By source: its plain count, special tokens included, if each word takes so many tokens."""
        return np.add.reduceat(self.occurrences * word_tokens[self.word], self.first_entry[:-1]) + self.special_count

    def costs(self, word_tokens: Ints | Floats) -> Ints:
        """By source: weight * tokens."""
        return self.weights * self.tokens(word_tokens)
