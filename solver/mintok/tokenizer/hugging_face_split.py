"""A Hugging Face pre-tokenizer as one of ours."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import regex

from mintok.errors import InputError
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.tokenizer.byte_pattern import rewrite_over_bytes

_PUNCTUATION = r"[\p{P}!-/:-@\[-`{-~]"
_ESCAPE = r"\\[pPx]\{[^}]*\}|\\x[0-9a-fA-F]{2}|\\u[0-9a-fA-F]{4}|\\."
# One item of a pattern, with the quantifier after it if that is one which the two dialects read differently.
_ITEM = re.compile(
    rf"(?P<item>\[\^?\]?(?:\\.|[^\]\\])*\]|{_ESCAPE}|\(\?[a-z-]+[:)]|.)"
    r"(?:(?P<count>\{[0-9,]+\})(?P<again>[+?]))?",
    re.DOTALL,
)
_ONIGURUMA_ITEMS = {
    "^": r"(?m:^)",
    "$": r"(?m:$)",
    r"\z": r"\Z",
    r"\Z": r"(?=\n?\Z)",
    r"\h": "[0-9a-fA-F]",
    r"\H": "[^0-9a-fA-F]",
}


class UnknownSplit(Exception):
    """The message says what the pre-tokenizer does that mintok cannot follow."""


@dataclass(frozen=True)
class StagedPretokenizer(Pretokenizer):
    """Several patterns, each of which splits the pieces of the one before. `pattern` is the last of them."""

    stages: tuple[Pretokenizer, ...] = ()

    def _matches_and_gaps(self, text: str) -> Iterator[str]:
        pieces = [text]
        for stage in self.stages:
            pieces = [part for piece in pieces for part in stage.split(piece)]
        return iter(pieces)


def read_split(steps: list[dict[str, Any]]) -> Pretokenizer | None:
    """None if the steps leave the text whole. Raises UnknownSplit."""
    patterns = []
    for index, step in enumerate(steps):
        if step["type"] != "ByteLevel":
            patterns.append(step_pattern(step))
        elif index < len(steps) - 1:
            raise UnknownSplit("it splits the text again after mapping it to bytes, which mintok cannot follow")
        elif step.get("add_prefix_space"):
            raise UnknownSplit("it changes the text by putting a space in front (add_prefix_space is true)")
        elif step.get("use_regex", True):
            patterns.append(str(PRESETS["gpt2"]))
    try:
        stages = tuple(Pretokenizer.choose(pattern=pattern) for pattern in patterns)
    except InputError as error:
        raise UnknownSplit(f"mintok cannot follow its pre-tokenizer, since {error}") from error
    if len(stages) > 1:
        return StagedPretokenizer("staged", patterns[-1], stages)
    return stages[0] if stages else None


def read_exported_split(steps: list[dict[str, Any]]) -> Pretokenizer:
    """The preset behind a file that mintok exported, whose pattern matches text that is mapped to bytes already."""
    if not steps:
        return Pretokenizer.choose("none")
    if len(steps) == 1 and steps[0]["type"] == "Split" and steps[0]["behavior"] == "Isolated":
        for name, pattern in PRESETS.items():
            if pattern and steps[0]["pattern"].get("Regex") == rewrite_over_bytes(pattern, is_preset=True):
                return Pretokenizer.choose(name)
    raise UnknownSplit("its pattern matches text that is mapped to bytes; if mintok wrote it, give the run's folder")


def keeps_only_matches(step: dict[str, Any]) -> bool:
    return step["type"] == "Split" and step["behavior"] == "Removed" and bool(step.get("invert"))


def step_pattern(step: dict[str, Any]) -> str:
    """A pattern whose matches, and the stretches between them, are the step's pieces."""
    if step["type"] == "Digits":
        return r"\p{N}" if step["individual_digits"] else r"\p{N}+"
    if step["type"] == "Punctuation":
        pattern = _PUNCTUATION
    elif step["type"] == "Split":
        given = step["pattern"]
        pattern = _from_oniguruma(given["Regex"]) if "Regex" in given else regex.escape(given["String"])
    else:
        raise UnknownSplit(f"its {step['type']} pre-tokenizer drops or rewrites text, or splits it in an unknown way")
    behaviour = step.get("behavior", "Isolated")
    if behaviour == "Isolated" or keeps_only_matches(step):
        return pattern
    if behaviour == "Contiguous":
        return f"(?:{pattern})+"
    if behaviour == "Removed":
        raise UnknownSplit("its pre-tokenizer drops the text that it splits at")
    raise UnknownSplit(f"mintok cannot follow a pre-tokenizer whose behaviour is {behaviour}")


def _from_oniguruma(pattern: str) -> str:
    """The pattern that means to `regex` what this one means to the library's engine."""

    def translate(match: re.Match[str]) -> str:
        item, count, again = match["item"], match["count"] or "", match["again"] or ""
        plain = re.sub(_ESCAPE, "", item)
        is_nested_set = item[0] == "[" and ("[" in plain[1:] or "&&" in plain or r"\h" in item)
        # There, {1,3}+ and {2}? are a repetition of a repetition, and the flag m lets a dot match a line feed.
        is_twice_repeated = again == "+" or (again == "?" and "," not in count)
        if is_nested_set or (is_twice_repeated and item == ")") or (item.startswith("(?") and "m" in item):
            raise UnknownSplit(f"regular expression engines disagree on {match[0][:40]!r} in its pattern")
        item = _ONIGURUMA_ITEMS.get(item, item)
        return f"(?:{item}{count}){again}" if is_twice_repeated else item + count + again

    # After a possessive run of white space the two kinds of "$" agree, so this preset is itself in both dialects.
    return pattern if pattern == PRESETS["gpt2"] else _ITEM.sub(translate, pattern)
