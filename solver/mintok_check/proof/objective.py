"""What a claim counts: the text's tokens, a weighted sum of its sources' tokens, or the largest weighted count.

For any multipliers m, none negative, the largest of some numbers c is at least sum(m * c) / sum(m). So a bound on the
sum of m * weight * tokens, divided by sum(m), bounds the largest count. Each proof has multipliers of its own.
"""

from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import field, whole_numbers
from mintok_check.integers import Array, as_array, exact_dot, exact_sum, exact_type
from mintok_check.proof.words import Words


class WeightedSum(NamedTuple):
    """A sum of count * tokens over the words, plus special tokens. The objective is at least that / `divisor`."""

    counts: Array  # by word
    unsaved: int  # its value with no learned token
    heaviest: int = 1  # no count is more than this many times the word's occurrences
    divisor: int = 1


class Objective:
    """All its counts include the special tokens."""

    def __init__(self, words: Words, scope: dict[str, Any], special_count: int) -> None:
        self.words, self.sources, self.special_count = words, words.sources, special_count
        self.is_plain, self.is_fair = "weights" not in scope, "fair" in scope
        require(scope.get("fair", True) is True, "fair in the scope must be true, or absent")
        require(not (self.is_fair and self.is_plain), "a fair claim must state its weights")
        self._sum = WeightedSum(words.counts, words.total_bytes + special_count)
        if self.sources is None:
            require(self.is_plain, "the claim has weights, and its words have no sources")
            return
        number = len(self.sources.special_counts)
        require(exact_sum(self.sources.special_counts) == special_count, "the sources' special tokens do not add up")
        self.weights = [1] * number
        if not self.is_plain:
            require(type(scope["weights"]) is list, "the weights are not a list")
            self.weights = whole_numbers(scope["weights"], "a weight", number).tolist()
            require(any(self.weights), "every weight is 0")
            self._sum = self._weighted(self.weights)

    def sum_of(self, proof: dict[str, Any]) -> WeightedSum:
        """The sum that a proof bounds."""
        if not self.is_fair:
            require("sources" not in proof, "a proof has multipliers for the sources, and the claim is not a fair one")
            return self._sum
        multipliers = whole_numbers(field(proof, "sources"), "a source's multiplier", len(self.weights)).tolist()
        require(any(multipliers), "every source's multiplier is 0")
        factors = [multiplier * weight for multiplier, weight in zip(multipliers, self.weights, strict=True)]
        return self._weighted(factors)._replace(divisor=sum(multipliers))

    def value(self, word_tokens: Array) -> int:
        """The objective, if each word takes so many tokens."""
        if self.is_plain:
            return exact_dot(self.words.counts, word_tokens) + self.special_count
        weighted = [w * tokens for w, tokens in zip(self.weights, self.source_tokens(word_tokens), strict=True)]
        return max(weighted) if self.is_fair else sum(weighted)

    def least_tokens(self) -> int:
        """A bound that needs no proof: no token is longer than `longest`."""
        return self.value(-(-self.words.lengths // self.words.longest))

    def source_tokens(self, word_tokens: Array) -> list[int]:
        """Each source's own count, with no weight."""
        assert self.sources is not None
        specials = self.sources.special_counts.tolist()
        return [tokens + special for tokens, special in zip(self.sources.sums(word_tokens), specials, strict=True)]

    def special_share(self, word_tokens: Array) -> int:
        """How much of `value` is special tokens."""
        if self.sources is None:
            return self.special_count
        rows = zip(self.weights, self.source_tokens(word_tokens), self.sources.special_counts.tolist(), strict=True)
        weighted = [(weight * tokens, weight * specials) for weight, tokens, specials in rows]
        return int(max(weighted)[1] if self.is_fair else sum(share for _, share in weighted))

    def _weighted(self, factors: list[int]) -> WeightedSum:
        sources, heaviest = self.sources, max(*factors, 1)
        assert sources is not None
        exact = exact_type(heaviest * self.words.total_bytes)
        counts: Array = np.zeros(len(self.words.counts), exact)
        np.add.at(counts, sources.word, np.array(factors, exact).repeat(sources.sizes) * sources.counts.astype(exact))
        unsaved = exact_sum(counts * self.words.lengths) + exact_dot(as_array(factors), sources.special_counts)
        return WeightedSum(counts, unsaved, heaviest)
