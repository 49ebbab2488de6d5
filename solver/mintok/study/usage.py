"""How often an encoder uses each token on a text, and the measures that follow from that."""

import math
from collections import Counter
from dataclasses import dataclass

from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import WordEncoder

# The order in the examples of tokenization-scorer, which goes with "Tokenization and the Noiseless Channel" (2023).
RENYI_ORDER = 2.5


@dataclass(frozen=True)
class Usage:
    """Ordinary tokens are keyed by their bytes, and special tokens by their string."""

    counts: Counter[bytes | str]

    @classmethod
    def of(cls, encode_word: WordEncoder, corpus: Corpus) -> "Usage":
        counts: Counter[bytes | str] = Counter()
        for word, count in zip(corpus.words, corpus.counts, strict=True):
            for token in encode_word(word):
                counts[token] += count
        for special, count in zip(corpus.special_tokens, corpus.count_by_special, strict=True):
            if count:
                counts[special] = count
        return cls(counts)

    @property
    def tokens(self) -> int:
        return self.counts.total()

    def renyi_efficiency(self, vocab_size: int) -> float:
        """The Rényi entropy of the tokens, as a share of the most that `vocab_size` tokens can have."""
        total = self.tokens
        power_sum = math.fsum((count / total) ** RENYI_ORDER for count in self.counts.values())
        return math.log(1 / power_sum) / (RENYI_ORDER - 1) / math.log(vocab_size)


def small_text_warnings(corpus: Corpus, slots: int) -> list[str]:
    if sum(len(word) > 1 for word in corpus.words) > slots:
        return []
    return [
        f"the gap means little: all {len(corpus.words):,} distinct words of this text fit in the vocabulary, "
        "so the optimum just lists them. Use a larger text"
    ]
