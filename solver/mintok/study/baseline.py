"""BPE at every size on one text, from as few trainings as will do."""

import bisect
import itertools
from collections import Counter
from collections.abc import Sequence

from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.encoders import WordEncoder, by_merges


class BpeCurve:
    """A smaller BPE is the first merges of a larger one. Counts here leave out the special tokens."""

    def __init__(self, words: Sequence[bytes], counts: Sequence[int]) -> None:
        self._words, self._counts = words, counts
        self._train(0)

    def encoder(self, slots: int) -> WordEncoder:
        if slots > self._trained_slots:
            self._train(2 * slots)
        return by_merges(self._merges[:slots])

    def slots_to_reach(self, tokens: int) -> int:
        """The fewest learned tokens with which BPE writes the text in at most `tokens`, if any number will do."""
        while self._tokens_after[-1] > tokens and len(self._merges) == self._trained_slots:
            self._train(max(4 * self._trained_slots, 1024))
        return min(bisect.bisect_left(self._tokens_after, -tokens, key=lambda count: -count), len(self._merges))

    def _train(self, slots: int) -> None:
        bpe = train_bpe(self._words, self._counts, slots)
        encode = by_merges(bpe.merges)
        uses: Counter[bytes] = Counter()
        for word, count in zip(self._words, self._counts, strict=True):
            for token in encode(word):
                uses[token] += count
        # Undoing the last merge turns each use of its token into two tokens, which gives the count one size down.
        savings = []
        for left, right in reversed(bpe.merges):
            savings.append(uses.pop(left + right, 0))
            uses[left] += savings[-1]
            uses[right] += savings[-1]
        self._trained_slots, self._merges = slots, bpe.merges
        self._tokens_after = list(itertools.accumulate(savings, initial=bpe.tokens))[::-1]
