"""A scope's constraints: the tokens that every vocabulary holds, and the filters on all others."""

import functools
import os
import re
import time
from collections.abc import Iterable
from typing import Any

import numpy as np

from mintok_check import budget as costs
from mintok_check.budget import Budget
from mintok_check.fields import Refused, Rejected, from_hex, listed, require
from mintok_check.integers import Array

CONSTRAINTS = ("required_hex", "forbidden_hex", "forbidden_patterns", "whole_characters", "allowed_hex")
# In processor time: one search by a pattern, and what a step of the budget stands for.
SEARCH_SECONDS, SECONDS_FOR_STEP = 3.0, 1e-8
SEARCHES_BETWEEN_CLOCKS = 8
# No pattern matches a string; one does; or one matches it and everything that begins with it.
CLEAN, MATCHED, ALWAYS_MATCHED = 0, 1, 2

# A *plain* pattern is a regular expression in the textbook sense, so a match stays one whatever stands around it.
_ESCAPE = r"\\(?:[dDsSwWnrt]|[pP]\{\w+(?:=\w+)?\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[!-/:-@\[-`{-~])"
_CHARACTER = rf"{_ESCAPE}|\[\^?+(?:{_ESCAPE}|[^\[\]\\])++\]|[^\\^$*+?{{}}\[\]()|]"
_REPEAT = r"(?:[*+?]|\{\d+(?:,\d*)?\})\??"
_PLAIN = re.compile(rf"(?:\(\?[is]+\))?(?:(?:{_CHARACTER}|\))(?:{_REPEAT})?|\((?:\?:)?|\|)*+", re.ASCII)


class Constraints:
    """`scope` has been through `read_scope`. With none of the keys of CONSTRAINTS, every string passes."""

    def __init__(self, scope: dict[str, Any], budget: Budget) -> None:
        self.required = frozenset(byte_strings(scope.get("required_hex", []), "required_hex", budget, distinct=True))
        self.forbidden = frozenset(byte_strings(scope.get("forbidden_hex", []), "forbidden_hex", budget, distinct=True))
        require(self.required.isdisjoint(self.forbidden), "a token is both required and forbidden")
        self.allowed = None
        if "allowed_hex" in scope:
            self.allowed = frozenset(byte_strings(scope["allowed_hex"], "allowed_hex", budget, distinct=True))
        self.whole_characters = scope.get("whole_characters", False)
        require(type(self.whole_characters) is bool, "whole_characters in the scope is of the wrong type")
        patterns = listed(scope.get("forbidden_patterns", []), "forbidden_patterns")
        require(all(type(pattern) is str for pattern in patterns), "a forbidden pattern is not a string")
        self._budget, self._seconds_left = budget, budget.most_steps * SECONDS_FOR_STEP
        budget.spend(sum(100 + len(pattern) for pattern in patterns) * costs.STEPS_FOR_ROW, "its forbidden patterns")
        self.patterns = []
        for pattern in patterns:
            before = sum(os.times()[:4])  # with the process that tries it first
            self.patterns.append((_compiled(pattern), bool(_PLAIN.fullmatch(pattern))))
            self._take_time(sum(os.times()[:4]) - before)
        self.is_empty = not any(scope.get(key) for key in CONSTRAINTS) and self.allowed is None

        # In bytes, whatever the words. A required token may be longer than any other.
        self.longest_candidate: int = scope["max_token_length"] or costs.MAX_POSITIONS
        if self.allowed is not None:
            self.longest_candidate = min(self.longest_candidate, max(map(len, self.allowed), default=1))
        self.longest_token = max([self.longest_candidate, *map(len, self.required)])

    def passing(self, strings: list[bytes]) -> Array:
        """Whether each string passes the filters. Its length and its count are not tested."""
        allowed = self.allowed
        passes = np.array([s not in self.forbidden and (allowed is None or s in allowed) for s in strings], bool)
        if self.whole_characters:
            ends = np.cumsum([0, *map(len, strings)])
            passes &= Characters(b"".join(strings)).are_whole(ends[:-1], ends[1:])
        if self.patterns:
            left = passes.nonzero()[0]
            passes[left] = self.search(strings[index] for index in left.tolist()) == CLEAN
        return passes

    def search(self, strings: Iterable[bytes]) -> Array:
        """CLEAN, MATCHED or ALWAYS_MATCHED for each string."""
        found, clock, searches = [], time.thread_time(), 0
        for string in strings:
            text, outcome = string.decode("utf-8", "surrogateescape"), CLEAN
            for pattern, is_plain in self.patterns:
                try:
                    match = pattern.search(text, timeout=SEARCH_SECONDS)
                except (TimeoutError, MemoryError):
                    raise Refused(f"a forbidden pattern backtracks too much: {pattern.pattern[:200]!r}") from None
                if (searches := searches + 1) % SEARCHES_BETWEEN_CLOCKS == 0:
                    before, clock = clock, time.thread_time()
                    self._take_time(clock - before)
                if match:
                    # After a whole character, more bytes only add to the text.
                    outcome = ALWAYS_MATCHED if is_plain and not 0xDC80 <= ord(text[-1]) <= 0xDCFF else MATCHED
                    break
            found.append(outcome)
        self._take_time(time.thread_time() - clock)
        return np.array(found, np.int8)

    def _take_time(self, seconds: float) -> None:
        self._seconds_left -= seconds
        if self._seconds_left < 0:
            allowance = self._budget.most_steps * SECONDS_FOR_STEP
            raise self._budget.refusal(f"its forbidden patterns would take more than {allowance:.0f} s")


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


def byte_strings(member: Any, key: str, budget: Budget, distinct: bool = False) -> list[bytes]:
    """A list of strings of two bytes or more, in hex."""
    entries = listed(member, key)
    budget.spend(len(entries) * 2 * costs.STEPS_FOR_ITEM, f"its {key}")
    budget.hold(len(entries) * 2 * costs.MEMORY_FOR_OBJECT, f"its {key}")
    what = f"an entry of {key}"
    strings = [from_hex(entry, what, 2) for entry in entries]
    require(not distinct or len(set(strings)) == len(strings), f"{key} has a token twice")
    return strings


@functools.lru_cache(maxsize=32)
def _compiled(pattern: str) -> Any:
    import regex

    from mintok_check.splitting import try_compiling

    if "{" in pattern:  # only counted repeats are unrolled
        try_compiling(pattern)
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError):
        raise Rejected(f"the forbidden pattern {pattern[:200]!r} is not a regular expression") from None
