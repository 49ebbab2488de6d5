"""How a text uses a vocabulary."""

import math
from collections.abc import Collection

from mintok.text.corpus import Corpus

# The order in the examples of tokenization-scorer, which goes with "Tokenization and the Noiseless Channel" (2023).
RENYI_ORDER = 2.5


def renyi_efficiency(uses: Collection[int], vocab_size: int) -> float:
    """The Rényi entropy of tokens that are used this often, as a share of the most that this size can have."""
    total = sum(uses)
    power_sum = math.fsum((count / total) ** RENYI_ORDER for count in uses)
    return math.log(1 / power_sum) / (RENYI_ORDER - 1) / math.log(vocab_size)


def small_text_warnings(corpus: Corpus, slots: int) -> list[str]:
    if sum(len(word) > 1 for word in corpus.words) > slots:
        return []
    return [
        f"the gap means little: all {len(corpus.words):,} distinct words of this text fit in the vocabulary, "
        "so the optimum just lists them. Use a larger text"
    ]
