"""How much of a base's tokenizer.json the new tokenizer can keep: under the base's own merges, all of it."""

from mintok.formats.imported import ByteLevel, NoClaim
from mintok.formats.layout import NOT_IN_UTF8, pairs_of, settings_of
from mintok.formats.transformers_config import CLASS, GENERIC
from mintok.text.alphabet import spell, unspell
from mintok.text.decoding import bytes_text
from mintok.text.foreign import FOREIGN
from mintok.text.steps import flattened


def keeping_model(parts: ByteLevel) -> ByteLevel:
    """The base with its layout whole, if it is a BPE whose file says how to split text."""
    if "model" in parts.layout:
        return _holding_unusable(parts) if parts.ranked else without_model(parts)
    adds = parts.config.get("add_bos_token") or "Roberta" in parts.config.get(CLASS, "")
    if adds and "post_processor" not in parts.layout:
        parts = parts._replace(notes=(*parts.notes, "has no tokenizer.json, so the new one will add no BOS to a text"))
    return _generic(parts)


def _holding_unusable(parts: ByteLevel) -> ByteLevel:
    """An entry that spells no bytes keeps its id as a token that no merge makes and no UTF-8 holds."""
    entries = {b"\xff%d" % number: entry for entry, number in parts.unusable.items() if entry not in parts.added}
    model = parts.layout["model"]
    vocab = model["vocab"] | {spell(token): entry for token, entry in entries.items()}
    return parts._replace(
        ordinary=parts.ordinary | {token: parts.unusable[entry] for token, entry in entries.items()},
        layout={**parts.layout, "model": model | {"vocab": vocab}},
    )


def without_model(parts: ByteLevel) -> ByteLevel:
    """The base for a tokenizer.json of mintok's own, which takes a text as it is and splits it by one pattern."""
    layout, notes = parts.layout, []
    normalisers, added = [step["type"] for step in flattened(layout["normalizer"])], layout["added_tokens"]
    if any(step.get("add_prefix_space") for step in flattened(layout["pre_tokenizer"])):
        raise NoClaim("it puts a space before each text (add_prefix_space)")
    if others := [kind for kind in normalisers if kind not in ("NFC", "ByteLevel")]:
        raise NoClaim(f"it normalises text ({', '.join(others)})")
    if whole := [token["content"] for token in added if token["single_word"]]:
        raise NoClaim(f"it takes {whole[0]!r} only as a whole word (single_word)")
    if parts.pretokenizer == FOREIGN:
        steps = ", ".join(step["type"] for step in flattened(layout["pre_tokenizer"]))
        raise NoClaim(f"mintok has no one pattern that splits text as its steps do ({steps})")
    if "NFC" in normalisers:
        notes.append("puts text in Unicode's form NFC, and the new tokenizer will not: normalise other text first")
    if stripping := [token["content"] for token in added if token["lstrip"] or token["rstrip"]]:
        notes.append(
            f"drops white space beside {', '.join(stripping[:3])}{' and others' * (len(stripping) > 3)}, and the new "
            "tokenizer will not: leave that space out"
        )
    holders = set(map(unspell, layout["model"]["vocab"]))
    ordinary = {token: token_id for token, token_id in parts.ordinary.items() if token not in holders}
    return _generic(parts)._replace(ordinary=ordinary, layout=settings_of(layout), notes=tuple(notes))


def _generic(parts: ByteLevel) -> ByteLevel:
    """Any other class would put its own model and steps in place of the file's."""
    return parts._replace(config={**parts.config, CLASS: GENERIC} if CLASS in parts.config else parts.config)


def require_added_tokens_apart(parts: ByteLevel) -> None:
    """An added token is an entry of the model too. That is harmless only if the model never writes the entry."""
    layout, model = parts.layout, parts.layout["model"]
    made = set(map("".join, pairs_of(model["merges"])))
    is_rewritten = any(step["type"] != "NFC" for step in flattened(layout["normalizer"]))
    for token in layout["added_tokens"]:
        content, spelt = token["content"], unspell(token["content"])
        if spelt is None or spelt[0] in NOT_IN_UTF8:
            continue
        may_stay = token["single_word"] or (is_rewritten and not token["normalized"])
        is_cut_out = spelt == content.encode() and not may_stay
        text = spelt.decode("utf-8", "ignore")
        is_word = text.encode() == spelt and (parts.pretokenizer == FOREIGN or len(parts.pretokenizer.split(text)) == 1)
        if not is_cut_out and (len(spelt) == 1 or content in made or (model.get("ignore_merges") and is_word)):
            raise NoClaim(f"its added token {content!r} has an id that its model also gives to {bytes_text(spelt)!r}")
