"""Splitting text into pretokens, whole or as it streams past."""

import functools
import itertools
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

import regex

from mintok.errors import InputError

DEFAULT_PRETOKENIZER = "nanochat"

_O200K_PREFIX = r"[^\r\n\p{L}\p{N}]?"
O200K_UPPER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]"
O200K_LOWER = r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
_O200K_SUFFIX = r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"

# The gpt2, gpt4 and o200k patterns are those of tiktoken's r50k_base, cl100k_base and o200k_base.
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

MAX_UNCUT_CHARACTERS = 2**28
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
        if pattern is not None:
            return cls._from_pattern(pattern)
        if isinstance(name, Pretokenizer):
            return name
        if name not in PRESETS:
            raise InputError(f"unknown pretokenizer {name!r}: choose from {', '.join(PRESETS)}, or give `pattern`")
        return cls(name, PRESETS[name])

    @classmethod
    def _from_pattern(cls, pattern: str) -> "Pretokenizer":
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
        return list(self._matches_and_gaps(text))

    def split_stream(self, chunks: Iterable[str]) -> Iterator[list[str]]:
        """The pretokens of the joined chunks, in batches. Only a preset can let go of text before the end."""
        pending: list[str] = []
        held = 0
        for chunk in chunks:
            if cut := self.last_safe_cut(chunk):
                yield self.split("".join([*pending, chunk[:cut]]))
                pending, held, chunk = [], 0, chunk[cut:]
            pending.append(chunk)
            held += len(chunk)
            self.check_uncut(held)
        text = "".join(pending)
        if self.is_preset_pattern and len(text) <= 20 * _BATCH_PRETOKENS:
            yield self.split(text)
        else:
            yield from self.split_in_batches(text)

    def split_in_batches(self, text: str) -> Iterator[list[str]]:
        rest = self._matches_and_gaps(text)
        while batch := list(itertools.islice(rest, _BATCH_PRETOKENS)):
            yield batch

    def last_safe_cut(self, text: str) -> int:
        """The last place where a pretoken is sure to end whatever surrounds `text`, or 0."""
        cut = _compiled(_LAST_SAFE_CUT).search(text) if self.is_preset_pattern else None
        return cut.start() + 1 if cut else 0

    def check_uncut(self, characters: int) -> None:
        if characters > MAX_UNCUT_CHARACTERS:
            raise InputError(
                f"the text runs for more than {MAX_UNCUT_CHARACTERS:,} characters with no place where the "
                f"{self.name} pretokenizer is sure to split it; divide it into smaller files"
            )

    def too_slow(self, text: str) -> InputError:
        return InputError(
            f"the pattern {self.pattern!r} backtracks too much: it was given up at {text[:30]!r}. "
            "Rewrite it so that its repeats can match a text in one way only"
        )

    def _matches_and_gaps(self, text: str) -> Iterator[str]:
        """Found in batches, each by a search of its own, since a time limit runs on while the caller works."""
        done = 0
        while self.pattern is not None and done < len(text):
            first, batch = done, list[str]()
            seconds = PATIENCE_SECONDS + _SECONDS_FOR_A_CHARACTER * (len(text) - done)
            try:
                for match in _compiled(self.pattern).finditer(text, done, timeout=seconds):
                    start, end = match.span()
                    if done <= start < end:
                        if start > done:
                            batch.append(text[done:start])
                        batch.append(text[start:end])
                        done = end
                        if len(batch) >= _BATCH_PRETOKENS:
                            break
                else:
                    batch += [text[done:]] if done < len(text) else []
                    done = len(text)
            except (TimeoutError, MemoryError) as error:
                if done - first <= PATIENCE_SECONDS * LEAST_SPEED:
                    raise self.too_slow(text[done : done + 30]) from error
            yield from batch
        if done < len(text):
            yield text[done:]
