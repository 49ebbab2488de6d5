"""Tying a run's tokenizer.json, which Hugging Face's libraries load, to its certificate."""

import hashlib
import itertools
import json
from typing import Any

from mintok_check.errors import require
from mintok_check.fields import field, listed
from mintok_check.proof.claim import Claim
from mintok_check.ties.lineage import TOKEN_COST, Lineage

# GPT-2's alphabet: a visible Latin-1 byte stands for itself, and the others take the characters from U+0100 on.
_HIDDEN = [byte for byte in range(256) if byte <= 0x20 or 0x7F <= byte <= 0xA0 or byte == 0xAD]
_STAND_INS = {byte: 0x100 + index for index, byte in enumerate(_HIDDEN)}
_VERBATIM = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}


def tie_export(
    export: dict[str, Any], record: dict[str, Any], claim: Claim, lineage: Lineage | None = None
) -> tuple[list[str], list[str]]:
    """What agrees, and what cannot be checked. `record` is the tokenizer's record, if there is one."""
    scope = claim.scope.stated

    def agree(condition: object, what: str) -> None:
        require(condition, f"tokenizer.json and the certificate disagree on {what}")

    model = field(export, "model")
    agree(field(model, "type") == "Unigram", "the model")
    agree(field(model, "vocab") == _pieces(claim, lineage), "the vocabulary")
    agree(model.get("unk_id") is None and not model.get("byte_fallback"), "the model")
    agree(field(export, "normalizer") == {"type": "ByteLevel"}, "the normalizer")
    agree(field(field(export, "decoder"), "type") == "ByteLevel", "the decoder")

    added = listed(field(export, "added_tokens"), "the added tokens")
    first = 256 + len(claim.vocabulary)
    ids = lineage.ids[first:] if lineage else itertools.count(first)
    specials = sorted(zip(ids, scope["special_tokens"], strict=False))
    expected = [{"id": token_id, "content": token, **_VERBATIM} for token_id, token in specials]
    stated = [{key: field(token, key) for key in ("id", "content", *_VERBATIM)} for token in added]
    agree(stated == expected, "the special tokens")

    checked = ["vocabulary", "special tokens"]
    not_checked = [key for key in ("post_processor", "padding", "truncation") if export.get(key) is not None]
    split = field(export, "pre_tokenizer")
    if "split_sha256" in record:
        digest = hashlib.sha256(json.dumps(split, sort_keys=True).encode()).hexdigest()
        require(digest == record["split_sha256"], "the pattern of tokenizer.json is not the one that was saved")
    if "pattern" in scope and "split_by" not in scope:
        agree((split is None) == (scope["pattern"] is None), "the pattern")
        if split is None:
            return [*checked, "pattern"], not_checked
        agree(
            [field(split, key) for key in ("type", "behavior", "invert")] == ["Split", "Isolated", False], "the pattern"
        )
    # Whether two regular expressions for two engines have the same matches is past this checker.
    return checked, ["pattern (it is rewritten over bytes)", *not_checked]


def _pieces(claim: Claim, lineage: Lineage | None) -> list[list[Any]]:
    """By id. A Unigram model whose pieces all have one negative score, or very nearly, finds the fewest tokens."""
    tokens = [*(bytes([byte]) for byte in range(256)), *sorted(claim.vocabulary)]
    spellings = [token.decode("latin-1").translate(_STAND_INS) for token in tokens]
    if lineage is None:
        return [[spelling, -1.0] for spelling in spellings]
    bonuses = [0] * 256 + lineage.bonuses
    pieces = [[spelling, bonus - TOKEN_COST] for spelling, bonus in zip(spellings, bonuses, strict=True)]
    # A special token only holds its id here: it scores less than its characters, so the model never writes it.
    pieces += [[token, -TOKEN_COST * (len(token) + 1)] for token in claim.scope.stated["special_tokens"]]
    return [piece for _, piece in sorted(zip(lineage.ids, pieces, strict=True))]
