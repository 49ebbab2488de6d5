"""A base's own tokenizer.json, with only its vocabulary and its merges changed.

A *layout* is that file, less all that follows from the list of tokens. Its merges are those to come first. Its vocab
maps a few tokens to the entries that they stand in for. Where the model cannot be kept, a layout has only `SETTINGS`.
"""

import copy
import hashlib
import json
from collections.abc import Collection, Iterator, Mapping
from typing import Any

from mintok.formats.byte_pattern import NotExportable
from mintok.text.alphabet import spell
from mintok.text.steps import HABITS, Step, flattened
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import PlainBpe

Layout = Mapping[str, Any]
# The members of tokenizer.json that change no token's id.
SETTINGS = ("truncation", "padding", "post_processor")
NOT_IN_UTF8 = {0xC0, 0xC1, *range(0xF5, 0x100)}
VERBATIM = dict.fromkeys((*HABITS, "normalized"), False)


def settings_of(layout: Layout) -> dict[str, Any]:
    return {key: layout[key] for key in SETTINGS if layout.get(key) is not None}


def pairs_of(merges: list[Any]) -> list[tuple[str, ...]]:
    """The library has written a merge as one string, and since 0.20 as two."""
    return [tuple(merge.split(" ") if isinstance(merge, str) else merge) for merge in merges]


def with_merges_for(layout: Layout, encoder: PlainBpe, old: Collection[bytes], is_pruned: bool) -> dict[str, Any]:
    """The base's merges for the tokens that stay. If they are just their last merges, the first stands for all."""
    merges = layout["model"]["merges"]
    added = () if is_pruned else (token["content"] for token in layout["added_tokens"])
    parts = {*map(spell, encoder.tokens), *added}
    # Without the tokens that are gone, a merge that never applied might.
    made = parts.difference(map(spell, encoder.unmerged)) if is_pruned else parts
    rows = zip(merges, pairs_of(merges), strict=True)
    kept = [merge for merge, (a, b) in rows if a in parts and b in parts and a + b in made]
    last = [(spell(left), spell(right)) for left, right in encoder.merges if left + right in old]
    return {**layout, "model": layout["model"] | {"merges": kept[:1] if pairs_of(kept) == last else kept}}


def filled(layout: Layout, tokenizer: CoreTokenizer) -> dict[str, Any]:
    """The whole file."""
    assert isinstance(tokenizer.encoder, PlainBpe)
    first, vocab = layout["model"]["merges"], _vocab(layout, tokenizer)
    made, as_text = set(map("".join, pairs_of(first))), bool(first) and isinstance(first[0], str)
    pairs = ([spell(left), spell(right)] for left, right in tokenizer.encoder.merges)
    merges = [*first, *(" ".join(pair) if as_text else pair for pair in pairs if "".join(pair) not in made)]
    model = layout["model"] | {"vocab": vocab, "merges": merges}
    if model.get("unk_token") not in vocab:
        model["unk_token"] = None  # it was pruned, and no byte is unknown
    return {**layout, "added_tokens": _added_tokens(layout, tokenizer), "model": model}


def _vocab(layout: Layout, tokenizer: CoreTokenizer) -> dict[str, int]:
    """The library numbers an added token that the model lacks after the model's own, so the model has them all."""
    vocab = dict(tokenizer.special_ids)
    for token, token_id in tokenizer.ordinary_ids.items():
        if (entry := spell(token)) in vocab:
            # The model never meets such a byte: it is cut out first, or UTF-8 does not have it.
            if len(token) > 1 or (entry.encode() != token and token[0] not in NOT_IN_UTF8):
                raise NotExportable(f"the special token {entry!r} would get the id of an ordinary token")
            entry = f"<0x{token.hex().upper()}>"
        vocab[layout["model"]["vocab"].get(entry, entry)] = token_id
    return dict(sorted(vocab.items(), key=lambda item: item[1]))


def _added_tokens(layout: Layout, tokenizer: CoreTokenizer) -> list[Step]:
    known = {token["content"]: token for token in layout["added_tokens"]}
    return [
        known.get(token, {"id": token_id, "content": token, **VERBATIM, "special": True}) | {"id": token_id}
        for token, token_id in sorted(tokenizer.special_ids.items(), key=lambda item: item[1])
    ]


def named_tokens(layout: Layout) -> Iterator[tuple[str, Any, Any]]:
    """Each token that the settings name, with the list or object that holds its id, and the key there."""
    if padding := layout.get("padding"):
        yield padding["pad_token"], padding, "pad_id"
    for step in flattened(layout.get("post_processor")):
        yield from ((step[role][0], step[role], 1) for role in ("cls", "sep") if role in step)
        for entry in step.get("special_tokens", {}).values():
            yield from ((token, entry["ids"], place) for place, token in enumerate(entry["tokens"]))


def renumbered(settings: Layout, tokenizer: CoreTokenizer) -> dict[str, Any]:
    settings = copy.deepcopy(dict(settings))
    if named := list(named_tokens(settings)):
        ids = {spell(token): token_id for token, token_id in tokenizer.ordinary_ids.items()} | tokenizer.special_ids
        for token, holder, key in named:
            holder[key] = ids.get(token, holder[key])
    return settings


def merges_digest(exported: Layout) -> str:
    return hashlib.sha256(json.dumps(pairs_of(exported["model"]["merges"])).encode()).hexdigest()


def departure(exported: Layout, layout: Layout, tokenizer: CoreTokenizer) -> str | None:
    """How a tokenizer.json departs from the filled layout in what decides the ids, its merges aside."""
    expected = _added_tokens(layout, tokenizer)
    for token in exported["added_tokens"]:
        if token not in expected:
            verb = "changes" if token["content"] in tokenizer.special_ids else "adds"
            return f"{verb} the token {token['content']!r}"
    if len(exported["added_tokens"]) != len(expected):
        return "differs in its added_tokens"
    for part in ("normalizer", "pre_tokenizer"):
        if _acting(exported[part]) != _acting(layout[part]):
            return f"differs in its {part}"
    model, options = exported["model"], ("ignore_merges", "dropout", "continuing_subword_prefix", "end_of_word_suffix")
    is_set = [bool(model.get(key)) for key in options]
    if model["vocab"] != _vocab(layout, tokenizer) or is_set != [bool(layout["model"].get(key)) for key in options]:
        return "differs in its model"
    return None


def _acting(component: Step | None) -> list[Step]:
    """The library writes out `use_regex` where an older file leaves it to the default. Offsets change no id."""
    return [{"use_regex": True} | step | {"trim_offsets": None} for step in flattened(component)]
