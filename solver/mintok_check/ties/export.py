"""Tying a run's tokenizer.json, which Hugging Face's libraries load, to its certificate."""

import hashlib
import json
from typing import Any

from mintok_check.errors import require
from mintok_check.fields import field, listed
from mintok_check.origin import PRESETS
from mintok_check.proof.claim import Claim
from mintok_check.proof.merging import last_merges
from mintok_check.ties.lineage import TOKEN_COST, Lineage, learned_tokens

# GPT-2's alphabet: a visible Latin-1 byte stands for itself, and the others take the characters from U+0100 on.
_HIDDEN = [byte for byte in range(256) if byte <= 0x20 or 0x7F <= byte <= 0xA0 or byte == 0xAD]
_STAND_INS = {byte: 0x100 + index for index, byte in enumerate(_HIDDEN)}
_VERBATIM = {"single_word": False, "lstrip": False, "rstrip": False, "normalized": False}
_BYTES = [bytes([byte]) for byte in range(256)]
_ALPHABET = {chr(_STAND_INS.get(byte, byte)) for byte in range(256)}
_BYTE_LEVEL = {"type": "ByteLevel", "add_prefix_space": False, "use_regex": False}

Found = tuple[list[str], list[str]]


def tie_export(export: dict[str, Any], record: dict[str, Any], claim: Claim, lineage: Lineage | None = None) -> Found:
    """What agrees, and what cannot be checked. `record` is the tokenizer's record, if there is one."""
    special_tokens, first = claim.scope.stated["special_tokens"], 256 + len(claim.vocabulary)
    ids = lineage.ids if lineage else list(range(first + len(special_tokens)))
    special_ids = dict(zip(special_tokens, ids[first:], strict=True))
    layout = lineage.layout if lineage and "model" in lineage.layout else None

    model, merges = field(export, "model"), claim.scope.encoder != "fewest"
    _agree(field(model, "type") == ("BPE" if merges else "Unigram"), "the model")
    if merges:
        _tie_vocab(field(model, "vocab"), claim, ids, special_ids, lineage)
        _tie_merges(model, claim)
    else:
        _agree(field(model, "vocab") == _pieces(claim, lineage), "the vocabulary")
        _agree(model.get("unk_id") is None and not model.get("byte_fallback"), "the model")

    of_base = listed(field(layout, "added_tokens"), "the base's added tokens") if layout else []
    options = {json.dumps(field(token, "content")): {key: field(token, key) for key in _VERBATIM} for token in of_base}
    expected = [
        {"id": token_id, "content": token, **options.get(json.dumps(token), _VERBATIM)}
        for token, token_id in sorted(special_ids.items(), key=lambda entry: entry[1])
    ]
    added = listed(field(export, "added_tokens"), "the added tokens")
    stated = [{key: field(token, key) for key in ("id", "content", *_VERBATIM)} for token in added]
    _agree(stated == expected, "the special tokens")

    checked, not_checked = _tie_base_steps(export, layout) if layout else _tie_own_steps(export, record, claim)
    not_checked += [key for key in ("post_processor", "padding", "truncation") if export.get(key) is not None]
    return ["vocabulary", *["merges"] * merges, "special tokens", *checked], not_checked


def _agree(condition: object, what: str) -> None:
    require(condition, f"tokenizer.json and the certificate disagree on {what}")


def _spelt(token: bytes) -> str:
    return token.decode("latin-1").translate(_STAND_INS)


def _pieces(claim: Claim, lineage: Lineage | None) -> list[list[Any]]:
    """By id. A Unigram model whose pieces all have one negative score, or very nearly, finds the fewest tokens."""
    spellings = list(map(_spelt, [*_BYTES, *learned_tokens(claim)]))
    if lineage is None:
        return [[spelling, -1.0] for spelling in spellings]
    bonuses = [0] * 256 + lineage.bonuses
    pieces = [[spelling, bonus - TOKEN_COST] for spelling, bonus in zip(spellings, bonuses, strict=True)]
    # A special token only holds its id here: it scores less than its characters, so the model never writes it.
    pieces += [[token, -TOKEN_COST * (len(token) + 1)] for token in claim.scope.stated["special_tokens"]]
    return [piece for _, piece in sorted(zip(lineage.ids, pieces, strict=True))]


def _tie_vocab(vocab: Any, claim: Claim, ids: list[int], special_ids: dict[str, int], lineage: Lineage | None) -> None:
    """The library numbers the special tokens after the model's entries, unless they are among them."""
    expected = dict(special_ids) if lineage else {}
    renamed = field(lineage.layout["model"], "vocab") if lineage and "model" in lineage.layout else {}
    require(type(renamed) is dict, "the vocab of the lineage's layout is no object")
    for token, token_id in zip([*_BYTES, *claim.vocabulary], ids, strict=False):
        if (entry := _spelt(token)) in special_ids:
            # A byte may give up its spelling if the model never meets it: it is cut out first, or is in no UTF-8.
            is_never_met = len(token) == 1 and (entry.encode() == token or token[0] in (0xC0, 0xC1) or token[0] >= 0xF5)
            _agree(is_never_met, "the special tokens")
            entry = f"<0x{token.hex().upper()}>"
        elif entry in renamed:
            # A token that no UTF-8 holds may stand in for a base's entry that spells no bytes.
            entry = renamed[entry]
            is_unusable = type(entry) is str and not (entry and _ALPHABET.issuperset(entry))
            _agree(is_unusable and token in claim.unmerged and 0xFF in token, "the vocabulary")
        expected[entry] = token_id
    _agree(vocab == expected, "the vocabulary")


def _tie_merges(model: dict[str, Any], claim: Claim) -> None:
    """The file must have each token's last merge, in order. It may have others that can never apply.

    Two tokens are neighbours only if their bytes alone come to that pair. If their join is a token that merging
    reaches, that pair is its last merge. So no other pair for such a token applies, and none for a special token.
    """
    _agree(model.get("ignore_merges", False) is (claim.scope.encoder == "bpe"), "ignore_merges")
    _agree(not any(map(model.get, ("dropout", "continuing_subword_prefix", "end_of_word_suffix"))), "the model")
    rows = [row.split(" ") if type(row) is str else row for row in listed(field(model, "merges"), "the merges")]
    _agree(all(type(row) is list and [*map(type, row)] == [str, str] for row in rows), "the merges")
    ranks = {(left, right): rank for rank, (left, right) in enumerate(rows)}  # of a repeated merge, the last counts
    last = [(_spelt(left), _spelt(right)) for left, right in last_merges(claim.vocabulary, claim.unmerged)]
    _agree(all(pair in ranks for pair in last) and sorted(last, key=ranks.__getitem__) == last, "the merges")

    others, entries, unmerged = ranks.keys() - last, model["vocab"], set(map(_spelt, claim.unmerged))
    _agree(
        all(left in entries and right in entries and left + right in entries for left, right in others), "the merges"
    )
    if any(left + right in unmerged for left, right in others):
        # Ranked after all the rest, an unmerged token has as its last merge the pair that its bytes come to.
        reopened = last_merges(sorted(claim.vocabulary, key=claim.unmerged.__contains__), ())
        live = {(_spelt(left), _spelt(right)) for left, right in reopened if claim.unmerged.isdisjoint((left, right))}
        _agree(others.isdisjoint(live), "the merges")


def _steps(component: Any) -> list[Any]:
    """Those of a normalizer or a pre-tokenizer, with a ByteLevel step's default spelt out and its offsets left out."""
    if component is None:
        return []
    if field(component, "type") == "Sequence":
        members = listed(component.get("normalizers", component.get("pretokenizers")), "a sequence of steps")
        return [step for member in members for step in _steps(member)]
    default = {"use_regex": True} if "add_prefix_space" in component else {}
    return [default | {key: value for key, value in component.items() if key != "trim_offsets"}]


def _tie_base_steps(export: dict[str, Any], layout: dict[str, Any]) -> Found:
    for part in ("normalizer", "pre_tokenizer"):
        is_same = _steps(field(export, part)) == _steps(field(layout, part))
        require(is_same, f"the {part} of tokenizer.json is not the one that was saved")
    return [], ["that the base's normalizer, pre_tokenizer and added tokens give the certificate's words"]


def _tie_own_steps(export: dict[str, Any], record: dict[str, Any], claim: Claim) -> Found:
    scope, merges = claim.scope.stated, claim.scope.encoder != "fewest"
    _agree(field(export, "normalizer") == (None if merges else {"type": "ByteLevel"}), "the normalizer")
    _agree(field(field(export, "decoder"), "type") == "ByteLevel", "the decoder")
    if "split_sha256" in record:
        digest = hashlib.sha256(json.dumps(field(export, "pre_tokenizer"), sort_keys=True).encode()).hexdigest()
        require(digest == record["split_sha256"], "the pattern of tokenizer.json is not the one that was saved")
    if "pattern" in scope and "split_by" not in scope:
        steps, pattern = _steps(field(export, "pre_tokenizer")), scope["pattern"]
        if merges and pattern == PRESETS["gpt2"]:  # ByteLevel has that pattern built in
            _agree(steps == [_BYTE_LEVEL | {"use_regex": True}], "the pattern")
            return ["pattern"], []
        if pattern is None:
            _agree(steps == [_BYTE_LEVEL] * merges, "the pattern")
            return ["pattern"], []
        _agree(steps and steps[1:] == [_BYTE_LEVEL] * merges, "the pattern")
        how = [field(steps[0], key) for key in ("type", "behavior", "invert")]
        _agree(how == ["Split", "Isolated", False], "the pattern")
        if merges and pattern in PRESETS.values():
            # Oniguruma reads {1,3}+ as a repeated repeat. Nothing follows it there, so it need not be possessive.
            _agree(field(steps[0], "pattern") == {"Regex": pattern.replace("{1,3}+", "{1,3}")}, "the pattern")
            return ["pattern"], []
    # Whether two regular expressions for two engines have the same matches is past this checker.
    return [], ["pattern (it is written for another engine)" if merges else "pattern (it is rewritten over bytes)"]
