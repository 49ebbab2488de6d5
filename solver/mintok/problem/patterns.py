"""Searching tokens for a user's forbidden patterns, without hanging on a slow one."""

import functools
import re
from collections.abc import Sequence

import regex

from mintok.errors import InputError
from mintok_check.errors import Refused
from mintok_check.patterns import try_compiling

# One search may take this much processor time. Setting that limit costs five times a typical search, so it is set
# only on tokens long enough for backtracking to run away.
SEARCH_SECONDS = 1.0
SHORT_TOKEN = 16
# What can make a match depend on its surroundings: anchors, special groups, and repeats that never give back.
_CONTEXT = re.compile(r"\\[AbBGKmMRXzZ]|\$|(?<!\[)\^|\\\[\^|\(\*|\(\?(?!:|[is]+\))|[*+?}]\+")
_PROPERTY = re.compile(r"(?<!\\)\\[pP]\{\w+\}")


@functools.lru_cache(maxsize=256)
def compile_pattern(pattern: str) -> regex.Pattern[str]:
    try:
        if "{" in pattern:  # counted repeats are unrolled, and can fill the memory
            try_compiling(pattern)
        return regex.compile(pattern)
    except Refused:
        raise InputError(f"`forbid_pattern` {pattern!r} is too large to compile") from None
    except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
        raise InputError(f"`forbid_pattern` {pattern!r} is not a valid regular expression: {error}") from error


def find_matches(pattern: str, tokens: Sequence[bytes]) -> list[bool]:
    """Whether the pattern finds a match in each token. A byte of no whole character is one of U+DC80 to U+DCFF.

    Most patterns also match whatever begins with a token that they match, so sorted tokens need few searches.
    """
    search, is_inherited = compile_pattern(pattern).search, not _CONTEXT.search(_PROPERTY.sub("x", pattern))
    found: list[bool] = []
    matched_start: bytes | tuple[()] = ()
    try:
        for token in tokens:
            if token.startswith(matched_start):
                found.append(True)
                continue
            text = token.decode("utf-8", "surrogateescape")
            match = search(text) if len(text) <= SHORT_TOKEN else search(text, timeout=SEARCH_SECONDS)
            found.append(match is not None)
            # More bytes could make a character of a stray one at the end.
            if match and is_inherited and not "\udc80" <= text[-1] <= "\udcff":
                matched_start = token
    except (TimeoutError, MemoryError) as error:
        raise InputError(
            f"`forbid_pattern` {pattern!r} backtracks too much. "
            "Rewrite it so that its repeats can match a token in one way only"
        ) from error
    return found
