"""Which vocabularies a claim covers: the tokens that each holds, and the limits and filters on all others."""

from typing import Any

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import byte_strings, field, integer, known_keys, listed
from mintok_check.integers import Array, as_array
from mintok_check.limits import MAX_POSITIONS
from mintok_check.patterns import CLEAN, Patterns

CONSTRAINTS = ("required_hex", "forbidden_hex", "forbidden_patterns", "whole_characters", "allowed_hex")
PROVED_KEYS = ("special_tokens", "max_token_length", "min_count", *CONSTRAINTS, "weights", "fair", "encoder")
# These say how the words were made, and have no part in the proof.
ORIGIN_KEYS = ("input_sha256", "pretokenizer", "pattern", "unicode", "reading", "split_by")


class Scope:
    """`stated` is the certificate's member. With none of the keys of CONSTRAINTS, every string passes."""

    def __init__(self, member: Any) -> None:
        self.stated = stated = known_keys(member, "the scope", PROVED_KEYS + ORIGIN_KEYS)
        self.special_tokens = listed(field(stated, "special_tokens"), "the special tokens")
        distinct = {token for token in self.special_tokens if type(token) is str and token}
        require(len(distinct) == len(self.special_tokens), "the special tokens must be distinct strings")
        self.min_count = integer(field(stated, "min_count"), "the minimum count", 1)
        self.encoder = stated.get("encoder", "fewest")
        require("encoder" not in stated or self.encoder in ("bpe", "plain-bpe"), "the encoder is not known")

        self.required, self.forbidden = self._tokens("required_hex"), self._tokens("forbidden_hex")
        require(self.required.isdisjoint(self.forbidden), "a token is both required and forbidden")
        self.allowed = self._tokens("allowed_hex") if "allowed_hex" in stated else None
        self.whole_characters = stated.get("whole_characters", False)
        require(type(self.whole_characters) is bool, "whole_characters in the scope is of the wrong type")
        patterns = listed(stated.get("forbidden_patterns", []), "forbidden_patterns")
        require(all(type(pattern) is str for pattern in patterns), "a forbidden pattern is not a string")
        self.patterns = Patterns(patterns) if patterns else None
        self.is_constrained = any(stated.get(key) for key in CONSTRAINTS) or self.allowed is not None

        # In bytes, whatever the words. A required token may be longer than any other.
        self.longest_candidate = MAX_POSITIONS
        if field(stated, "max_token_length") is not None:
            self.longest_candidate = integer(stated["max_token_length"], "the maximum token length", 1)
        if self.allowed is not None:
            self.longest_candidate = min(self.longest_candidate, max(map(len, self.allowed), default=1))
        self.longest_token = max([self.longest_candidate, *map(len, self.required)])

    def _tokens(self, key: str) -> frozenset[bytes]:
        tokens = byte_strings(self.stated.get(key, []), key)
        require(len(set(tokens)) == len(tokens), f"{key} has a token twice")
        return frozenset(tokens)

    def passing(self, strings: list[bytes]) -> Array:
        """Whether each string passes the filters. Its length and its count are not tested."""
        allowed = self.allowed
        passes = np.array([s not in self.forbidden and (allowed is None or s in allowed) for s in strings], bool)
        if self.whole_characters:
            ends = np.cumsum([0, *map(len, strings)])
            passes &= Characters(b"".join(strings)).are_whole(ends[:-1], ends[1:])
        if self.patterns:
            left = passes.nonzero()[0]
            passes[left] = as_array(self.patterns.search(strings[index] for index in left.tolist())) == CLEAN
        return passes


class Characters:
    """Which stretches of a text are valid UTF-8. A character's first byte shows where it begins, whatever is before."""

    def __init__(self, text: bytes) -> None:
        codes = np.frombuffer(text.decode("utf-8", "surrogateescape").encode("utf-32-le", "surrogatepass"), "<u4")
        is_stray = (codes >= 0xDC80) & (codes <= 0xDCFF)
        sizes = np.where(is_stray, 1, 1 + np.digitize(codes, [0x80, 0x800, 0x10000]))
        # Between two characters: the stray bytes before that place. Within a character: -1.
        self._strays_before = np.full(len(text) + 1, -1, np.int32)
        self._strays_before[0] = 0
        self._strays_before[sizes.cumsum()] = is_stray.cumsum()

    def are_whole(self, start: Array, end: Array) -> Array:
        return (self._strays_before[start] >= 0) & (self._strays_before[start] == self._strays_before[end])
