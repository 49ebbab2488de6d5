"""The normalizer and the pre-tokenizer of a tokenizer.json, in mintok's terms."""

import contextlib
import random
from typing import Any

from mintok.errors import InputError
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.tokenizer.export import exported_pattern

Step = dict[str, Any]

# A Digits step before GPT-2's pattern, as in SmolLM2 and StarCoder. To that pattern, a digit then ends the text.
_GPT2_BETWEEN_DIGITS = r"|'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?[^\s\p{L}\p{N}]+|\s+(?![^\s\p{N}])|\s"
# Letters of each case, digits, marks, white space and signs, none of them new to Unicode or changed by NFC.
_PROBE_PARTS = (
    *"aZéЖж好のカ한عक'.,-_/<$😀 \t\n\r\u00a0\u3000\u093f10٣²",
    *("the", "The", "THE", "'s", "'LL", "2024", "12345", "  ", "    ", "\n\n", "\r\n", "...", " a", " 1"),
)


def flattened(component: Step | None, members: str) -> list[Step]:
    if component is None:
        return []
    if component["type"] == "Sequence":
        return [step for member in component[members] for step in flattened(member, members)]
    return [component]


def likely_pattern(splitters: list[Step], is_exported: bool) -> Pretokenizer | None:
    """The pattern of ours that a lone splitting step seems to be."""
    if not splitters:
        return Pretokenizer.choose("none")
    if len(splitters) > 1:
        return None
    if splitters[0]["type"] == "ByteLevel":
        return Pretokenizer.choose("gpt2")
    pattern = splitters[0].get("pattern", {}).get("Regex")
    if is_exported:
        presets = (Pretokenizer.choose(name) for name, preset in PRESETS.items() if preset)
        return next((preset for preset in presets if exported_pattern(preset) == pattern), None)
    with contextlib.suppress(InputError):
        return Pretokenizer.choose(pattern=pattern) if pattern else None
    return None


def joined_pattern(splitters: list[Step]) -> Pretokenizer | None:
    """One pattern for several splitting steps, where one is known."""
    if [step["type"] for step in splitters] != ["Digits", "ByteLevel"]:
        return None
    digits = r"\p{N}" if splitters[0]["individual_digits"] else r"\p{N}+"
    return Pretokenizer.choose(pattern=digits + _GPT2_BETWEEN_DIGITS)


def probes() -> list[str]:
    """Texts on which to compare two ways of splitting."""
    choices = random.Random(0).choices
    return ["".join(choices(_PROBE_PARTS, k=12)) for _ in range(300)]


def text_changes(data: dict[str, Any]) -> list[str]:
    """What a tokenizer.json does to a text that a mintok tokenizer, which gives every byte back, will not."""
    notes = []
    if any(step["type"] == "NFC" for step in flattened(data["normalizer"], "normalizers")):
        notes.append(
            "puts text in Unicode's form NFC, and the new tokenizer will not: normalise text that is not in it"
        )
    if stripping := [token["content"] for token in data["added_tokens"] if token["lstrip"] or token["rstrip"]]:
        notes.append(
            f"drops white space beside {', '.join(stripping[:3])}{' and others' * (len(stripping) > 3)}, and the new "
            "tokenizer will not: leave that space out"
        )
    if any(map(_adds_tokens, flattened(data["post_processor"], "processors"))):
        notes.append(
            "adds BOS or EOS to each text, and the new tokenizer will not: load it in transformers with "
            "add_bos_token=True or add_eos_token=True"
        )
    return notes


def _adds_tokens(processor: Step) -> bool:
    if processor["type"] == "TemplateProcessing":
        return len(processor["single"]) > 1
    return bool(processor["type"] != "ByteLevel")
