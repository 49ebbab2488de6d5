"""A scope's own regular expressions. They may come from anyone, so each is compiled and run against a clock."""

import functools
import json
import re
import subprocess
import sys
from collections.abc import Iterable, Sequence
from typing import Any

from mintok_check.errors import Refused, Rejected
from mintok_check.limits import watched

# In processor time.
COMPILING_SECONDS, SEARCH_SECONDS = 1.5, 3.0
# No pattern matches a string; one does; or one matches it and everything that begins with it.
CLEAN, MATCHED, ALWAYS_MATCHED = 0, 1, 2

# A *plain* pattern is a regular expression in the textbook sense, so a match stays one whatever stands around it.
_ESCAPE = r"\\(?:[dDsSwWnrt]|[pP]\{\w+(?:=\w+)?\}|x[0-9a-fA-F]{2}|u[0-9a-fA-F]{4}|[!-/:-@\[-`{-~])"
_CHARACTER = rf"{_ESCAPE}|\[\^?+(?:{_ESCAPE}|[^\[\]\\])++\]|[^\\^$*+?{{}}\[\]()|]"
_REPEAT = r"(?:[*+?]|\{\d+(?:,\d*)?\})\??"
_PLAIN = re.compile(rf"(?:\(\?[is]+\))?(?:(?:{_CHARACTER}|\))(?:{_REPEAT})?|\((?:\?:)?|\|)*+", re.ASCII)

# The timer's signal ends the process. A pattern that is merely invalid is reported by the caller.
_TRIAL = """
import json, signal, sys, regex
signal.setitimer(signal.ITIMER_PROF, float(sys.argv[1]))
try:
    regex.compile(json.load(sys.stdin))
except MemoryError:
    signal.raise_signal(signal.SIGPROF)
"""


def try_compiling(pattern: str) -> None:
    """In a process of its own: `regex` unrolls repeats, so ((a{999}){999}){999} fills the memory, with no timeout."""
    command = [sys.executable, "-P", "-c", _TRIAL, str(COMPILING_SECONDS)]
    if subprocess.run(command, input=json.dumps(pattern).encode(), capture_output=True).returncode < 0:
        raise Refused(f"the scope's pattern is too large to compile: {pattern[:200]!r}")


class Patterns:
    """The forbidden ones."""

    def __init__(self, patterns: Sequence[str]) -> None:
        self.compiled = [(_compiled(pattern), bool(_PLAIN.fullmatch(pattern))) for pattern in watched(patterns)]

    def search(self, strings: Iterable[bytes]) -> list[int]:
        """CLEAN, MATCHED or ALWAYS_MATCHED for each string."""
        found = []
        for string in strings:
            text, outcome = string.decode("utf-8", "surrogateescape"), CLEAN
            for pattern, is_plain in watched(self.compiled):
                try:
                    match = pattern.search(text, timeout=SEARCH_SECONDS)
                except (TimeoutError, MemoryError):
                    raise Refused(f"a forbidden pattern backtracks too much: {pattern.pattern[:200]!r}") from None
                if match:
                    # After a whole character, more bytes only add to the text.
                    outcome = ALWAYS_MATCHED if is_plain and not "\udc80" <= text[-1] <= "\udcff" else MATCHED
                    break
            found.append(outcome)
        return found


@functools.lru_cache(maxsize=32)
def _compiled(pattern: str) -> Any:
    import regex

    if "{" in pattern or len(pattern) > 10_000:  # any other compiles at once
        try_compiling(pattern)
    try:
        return regex.compile(pattern)
    except (regex.error, ValueError, KeyError, OverflowError):
        raise Rejected(f"the forbidden pattern {pattern[:200]!r} is not a regular expression") from None
