"""Which substrings may be tokens."""

import numbers
from dataclasses import dataclass
from typing import Any

from mintok.errors import InputError


def require_whole(name: str, value: object, least: int) -> None:
    if isinstance(value, bool) or not isinstance(value, numbers.Integral) or int(value) < least:
        raise InputError(f"{name} must be a whole number of at least {least}, not {value!r}")


@dataclass(frozen=True)
class Scope:
    """A *candidate* is a substring of a word, of two bytes or more, that passes these limits."""

    max_token_length: int | None = None
    min_count: int = 1

    def __post_init__(self) -> None:
        require_whole("--min-count", self.min_count, 1)
        if self.max_token_length is not None:
            require_whole("--max-token-length", self.max_token_length, 1)

    def longest_token(self, longest_word: int) -> int:
        return int(min(self.max_token_length or longest_word, longest_word))

    def as_json(self) -> dict[str, Any]:
        longest = None if self.max_token_length is None else int(self.max_token_length)
        return {"max_token_length": longest, "min_count": int(self.min_count)}
