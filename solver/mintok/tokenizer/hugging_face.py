"""Reading a Hugging Face tokenizer.json, without the library."""

import functools
import unicodedata
from collections.abc import Callable
from typing import Any

import regex

from mintok.text.specials import checked_special_tokens
from mintok.tokenizer import hugging_face_split as splits
from mintok.tokenizer.alphabet import unspell
from mintok.tokenizer.encoders import WordEncoder, by_merges, by_scores, single_bytes
from mintok.tokenizer.imported import Imported, read_merges, read_spellings

_LEAVES_UNCHANGED: dict[str, Callable[[str], bool]] = {
    "NFC": functools.partial(unicodedata.is_normalized, "NFC"),
    "NFD": functools.partial(unicodedata.is_normalized, "NFD"),
    "NFKC": functools.partial(unicodedata.is_normalized, "NFKC"),
    "NFKD": functools.partial(unicodedata.is_normalized, "NFKD"),
    "Lowercase": lambda text: text == text.lower(),
}


def read_tokenizer_json(data: dict[str, Any]) -> Imported:
    """A malformed file raises whichever built-in error its shape provokes; the caller words the message."""
    model, added = data["model"], data.get("added_tokens") or []
    normalisers = _steps(data.get("normalizer"), "normalizers")
    steps = _steps(data.get("pre_tokenizer"), "pretokenizers")
    maps_before_splitting = bool(normalisers) and normalisers[-1]["type"] == "ByteLevel"
    is_byte_level = maps_before_splitting or any(step["type"] == "ByteLevel" for step in steps)

    obstacles = []
    text_checks = {}
    for normaliser in normalisers[:-1] if maps_before_splitting else normalisers:
        if (name := normaliser["type"]) in _LEAVES_UNCHANGED:
            text_checks[f"its {name} normaliser changes this text"] = _LEAVES_UNCHANGED[name]
        else:
            obstacles.append(f"its {name} normaliser rewrites text")
    pretokenizer = None
    try:
        pretokenizer = splits.read_exported_split(steps) if maps_before_splitting else splits.read_split(steps)
    except splits.UnknownSplit as reason:
        obstacles.append(str(reason))
    else:
        for step in filter(splits.keeps_only_matches, steps):
            text_checks["its pre-tokenizer drops the parts of this text that its pattern does not match"] = (
                functools.partial(_is_all_matched, splits.step_pattern(step))
            )

    kind = _model_kind(model)
    special_tokens = checked_special_tokens(token["content"] for token in added)
    entries = [entry[0] for entry in model["vocab"]] if kind == "Unigram" else list(model["vocab"])
    if fault := _model_fault(model, kind, is_byte_level):
        obstacles.append(fault)
    elif model.get("dropout"):
        obstacles.append("it drops merges at random (dropout), so it has no one count")
    # Where the entries are not plain strings of bytes, no tokens can be read from them.
    tokens, dead_entries = read_spellings([] if fault else entries)
    return Imported(
        kind=f"Hugging Face {kind}",
        tokens=tokens,
        encode_word=single_bytes if fault else _encoder(model, kind, tokens),
        pretokenizer=pretokenizer,
        special_tokens=special_tokens,
        lists_special_tokens=True,
        dead_entries=dead_entries,
        obstacles=tuple(obstacles),
        text_checks=text_checks,
        loose_special_tokens=frozenset(
            token["content"] for token in added if any(map(token.get, ("lstrip", "rstrip", "single_word")))
        ),
    )


def _steps(component: dict[str, Any] | None, members: str) -> list[dict[str, Any]]:
    if component is None:
        return []
    if component["type"] == "Sequence":
        return [step for member in component[members] for step in _steps(member, members)]
    return [component]


def _is_all_matched(pattern: str, text: str) -> bool:
    return not regex.sub(pattern, "", text)


def _model_kind(model: dict[str, Any]) -> str:
    """Early files name no type."""
    if "type" in model:
        return str(model["type"])
    if "merges" in model:
        return "BPE"
    return "Unigram" if isinstance(model["vocab"], list) else "WordPiece"


def _model_fault(model: dict[str, Any], kind: str, is_byte_level: bool) -> str | None:
    if kind not in ("BPE", "Unigram"):
        return f"its {kind} model writes a word that it cannot spell as one unknown token"
    if not is_byte_level and model.get("byte_fallback"):
        return "its tokens are made of characters, not bytes (it has no ByteLevel step)"
    if not is_byte_level:
        return "it is not byte-level, so it drops a character that it lacks or writes an unknown token for it"
    if model.get("continuing_subword_prefix") or model.get("end_of_word_suffix"):
        return "it marks tokens by their place in a word, so they are not plain strings of bytes"
    return None


def _encoder(model: dict[str, Any], kind: str, tokens: frozenset[bytes]) -> WordEncoder:
    if kind == "Unigram":
        return by_scores({token: float(score) for entry, score in model["vocab"] if (token := unspell(entry))})
    pairs = [merge.split(" ") if isinstance(merge, str) else merge for merge in model["merges"]]
    return by_merges(read_merges(pairs, set(model["vocab"])), tokens if model.get("ignore_merges") else ())
