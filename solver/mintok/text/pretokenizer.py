"""Splitting text into pretokens."""

import functools
import itertools
import time
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from mintok.errors import InputError

DEFAULT_PRETOKENIZER = "nanochat"

_O200K_PREFIX = r"[^\r\n\p{L}\p{N}]?"
O200K_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
O200K_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_O200K_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"

# The gpt2, gpt4 and o200k patterns are those of tiktoken's r50k_base, cl100k_base and o200k_base. llama3 is
# Llama 3's, which llama.cpp calls llama-bpe.
PRESETS: dict[str, str | None] = {
    "nanochat": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++[\r\n]*"
        r"|\s*[\r\n]|\s+(?!\S)|\s+"
    ),
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "gpt4": (
        r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
        r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s"
    ),
    "llama3": (
        r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
        r"|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "o200k": (
        f"{_O200K_PREFIX}{O200K_UPPER}*{O200K_LOWER}+{_O200K_SUFFIX}"
        f"|{_O200K_PREFIX}{O200K_UPPER}+{O200K_LOWER}*{_O200K_SUFFIX}"
        r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
    ),
    "none": None,
}

# Every preset ends a pretoken after the first character of each of these pairs, whatever surrounds it, and looks
# ahead only from white space. So a text may be cut there and its halves split apart.
SAFE_CUTS = ((r"\p{L}", r"[^\p{L}\p{M}']"), (r"\p{N}", r"\P{N}"), (r"\S", " "))
_LAST_SAFE_CUT = "(?r)" + "|".join(map("".join, SAFE_CUTS))

# A long text is split a part at a time, since its pretokens take many times its memory.
PART_CHARACTERS = 1 << 18
_BATCH_PRETOKENS = 50_000
# A pattern is given up after this much processor time at fewer characters a second than this.
PATIENCE_SECONDS = 3.0
LEAST_SPEED = 10_000
# One honest search may pass over all of the text that is left.
_SECONDS_FOR_A_CHARACTER = 1e-7


@functools.cache
def unicode_version() -> str:
    """The version of Unicode from which the installed `regex` knows its letters, digits and spaces."""
    from importlib import metadata

    # The package states it in its description alone.
    try:
        description = metadata.distribution("regex").read_text("METADATA") or ""
    except metadata.PackageNotFoundError:
        description = ""
    stated = regex.search(r"supports Unicode (\d+(?:\.\d+)+)", description)
    return stated[1] if stated else f"of regex {regex.__version__}"


@functools.lru_cache(maxsize=32)
def _compiled(pattern: str) -> regex.Pattern[str]:
    return regex.compile(pattern)


@dataclass(frozen=True)
class Pretokenizer:
    """A preset, or a pattern under the name "custom". The pretokens of a text always join up to the text."""

    name: str
    pattern: str | None

    @classmethod
    def choose(cls, name: "str | Pretokenizer" = DEFAULT_PRETOKENIZER, pattern: str | None = None) -> "Pretokenizer":
        """The preset called `name`, unless a pattern is given."""
        if pattern is None:
            if isinstance(name, Pretokenizer):
                return name
            if name not in PRESETS:
                raise InputError(f"unknown pretokenizer {name!r}: choose from {', '.join(PRESETS)}, or give `pattern`")
            return cls(name, PRESETS[name])
        for name, preset in PRESETS.items():
            if pattern == preset:
                return cls(name, preset)
        if not pattern:
            raise InputError('the pattern is empty; to leave the text unsplit, use `pretokenizer="none"`')
        try:
            flags = _compiled(pattern).flags
        except (regex.error, ValueError, KeyError, OverflowError, RecursionError) as error:
            raise InputError(f"the pattern {pattern!r} is not a valid regular expression: {error}") from error
        if flags & regex.REVERSE:
            raise InputError("a pattern must match from left to right: remove its (?r) flag")
        return cls("custom", pattern)

    @property
    def is_preset_pattern(self) -> bool:
        return self.pattern is not None and self.pattern == PRESETS.get(self.name)

    def split(self, text: str) -> list[str]:
        if self.pattern is not None and self.is_preset_pattern:
            # The presets match every character and have no groups, so findall loses nothing.
            # Letting go of the interpreter's lock around each match would make it up to 40% slower.
            return _compiled(self.pattern).findall(text, concurrent=False)
        return list(itertools.chain.from_iterable(self.split_in_batches(text)))

    def split_in_batches(self, text: str) -> Iterator[list[str]]:
        """The pretokens of a text of any length, some at a time."""
        done = 0
        while done < len(text):
            part = text[done : done + PART_CHARACTERS] if self.is_preset_pattern else ""
            cut = len(part) if done + len(part) == len(text) else self.last_safe_cut(part)
            if cut:  # the quick way
                batch, done = self.split(part[:cut]), done + cut
            else:
                batch, done = self._search(text, done)
            yield batch

    def split_each(self, texts: Iterable[str]) -> Iterator[list[str]]:
        """As `split_in_batches`. A search has a time limit of its own; here is one for many short and slow texts."""
        deadline = time.thread_time() + PATIENCE_SECONDS
        for text in texts:
            yield from self.split_in_batches(text)
            deadline += (len(text) + 1) / LEAST_SPEED
            if self.name == "custom" and time.thread_time() > deadline:
                raise self._too_slow(text)

    def last_safe_cut(self, text: str) -> int:
        """The last place where a pretoken is sure to end whatever surrounds `text`, or 0."""
        cut = _compiled(_LAST_SAFE_CUT).search(text) if self.is_preset_pattern else None
        return cut.start() + 1 if cut else 0

    def _search(self, text: str, first: int) -> tuple[list[str], int]:
        """A batch of the matches from `first` on and the gaps between them, and where it ends.

        Each batch has a search of its own, since a time limit would run on while the caller works.
        """
        batch, done = list[str](), first
        seconds = PATIENCE_SECONDS + _SECONDS_FOR_A_CHARACTER * (len(text) - first)
        try:
            for match in _compiled(self.pattern).finditer(text, first, timeout=seconds) if self.pattern else ():
                start, end = match.span()
                if done <= start < end:
                    if start > done:
                        batch.append(text[done:start])
                    batch.append(text[start:end])
                    done = end
                    if len(batch) >= _BATCH_PRETOKENS:
                        return batch, done
        except (TimeoutError, MemoryError) as error:
            if done - first <= PATIENCE_SECONDS * LEAST_SPEED:
                raise self._too_slow(text[done : done + 30]) from error
            return batch, done
        return [*batch, text[done:]] if done < len(text) else batch, len(text)

    def _too_slow(self, text: str) -> InputError:
        return InputError(
            f"the pattern {self.pattern!r} backtracks too much: it was given up at {text[:30]!r}. "
            "Rewrite it so that its repeats can match a text in one way only"
        )
