"""Special tokens: strings that are cut out of a text before it is pretokenized."""

import functools
import re
from collections.abc import Iterable, Iterator

from mintok.errors import InputError


def checked_special_tokens(tokens: Iterable[str]) -> tuple[str, ...]:
    """The tokens in the order given, each once."""
    listed = [tokens] if isinstance(tokens, str) else list(tokens)
    for token in listed:
        if not isinstance(token, str) or not token:
            raise InputError(f"a special token must be a string of at least one character, not {token!r}")
        if re.search("[\ud800-\udfff]", token):
            raise InputError(f"the special token {token!r} is not valid UTF-8")
    return tuple(dict.fromkeys(listed))


@functools.lru_cache(maxsize=32)
def _finder(tokens: tuple[str, ...]) -> re.Pattern[str]:
    # Longest first: of two tokens that start at one place the longer wins, as in Hugging Face's libraries.
    return re.compile("(" + "|".join(map(re.escape, sorted(tokens, key=len, reverse=True))) + ")")


def split_at_specials(text: str, tokens: tuple[str, ...]) -> list[str]:
    """Ordinary text, perhaps empty, at the even indices, and special tokens at the odd ones."""
    return _finder(tokens).split(text) if tokens else [text]


def mark_specials(chunks: Iterable[str], tokens: tuple[str, ...]) -> Iterator[tuple[bool, str]]:
    """The joined chunks again, as (is special, text) pairs. A token may straddle any number of chunks."""
    if not tokens:
        yield from ((False, chunk) for chunk in chunks)
        return
    finder, reach = _finder(tokens), max(map(len, tokens))
    text = ""
    for chunk in chunks:
        text += chunk
        # From here on, the next chunk could still complete a token or lengthen one.
        undecided = len(text) - reach + 1
        done = 0
        for match in finder.finditer(text):
            if match.start() >= undecided:
                break
            yield False, text[done : match.start()]
            yield True, match.group()
            done = match.end()
        rest = max(done, undecided)
        yield False, text[done:rest]
        text = text[rest:]
    for index, part in enumerate(finder.split(text)):
        yield index % 2 == 1, part
