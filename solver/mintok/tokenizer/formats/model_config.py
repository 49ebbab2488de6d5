"""What `transformers` takes from the files beside a tokenizer: roles, a chat template and further added tokens."""

import os
from pathlib import Path
from typing import Any

from mintok.files import read_json_object
from mintok.tokenizer.formats.imported import ADDS_SPACE, ByteLevel, NoClaim
from mintok.tokenizer.roles import ROLES, Roles
from mintok.tokenizer.saved import CONFIG, MODEL_CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE, read_config, token_content

ADDED_TOKENS = "added_tokens.json"
CONFIG_NAMES = (CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE, MODEL_CONFIG, ADDED_TOKENS)
# Roles that mintok only passes on. RoBERTa's and BART's files leave them to the class, which has these spellings.
_OTHER_ROLES = ("unk", "mask", "cls", "sep")
_ROBERTA_ROLES = {"unk": "<unk>", "mask": "<mask>", "cls": "<s>", "sep": "</s>"}


def with_config(parts: ByteLevel, folder: Path) -> ByteLevel:
    config = read_config(folder)
    if config.get("add_prefix_space"):
        raise NoClaim(ADDS_SPACE)
    model, listed = (
        read_json_object(folder / name) if os.path.isfile(folder / name) else {}
        for name in (MODEL_CONFIG, ADDED_TOKENS)
    )
    for token_id, entry in config.get("added_tokens_decoder", {}).items():
        if entry["content"] not in parts.added and not entry.get("special", True):
            parts = parts._replace(plain_tokens=(*parts.plain_tokens, entry["content"]))
        listed[entry["content"]] = int(token_id)
    parts = parts.with_added(listed)

    named = _named_roles(config, model, parts)
    parts = parts.with_added({token: parts.ordinary[token.encode()] for token in _ordinary(named, parts)})
    named = {role: token for role, token in named.items() if token in parts.added}
    passed_on: dict[str, Any] = {f"{role}_token": named[role] for role in _OTHER_ROLES if role in named}
    if "model_max_length" in config:
        passed_on["model_max_length"] = config["model_max_length"]
    template = config.get("chat_template")
    notes = parts.notes
    if not isinstance(template, str | None):
        notes, template = (*notes, "has several chat templates, and none is kept: give one as `chat_template`"), None
    roles = Roles(**{role: named.get(role) for role in ROLES}, chat_template=template)
    return parts._replace(roles=roles, config=passed_on, notes=notes)


def _named_roles(config: dict[str, Any], model: dict[str, Any], parts: ByteLevel) -> dict[str, str]:
    """GPT-2's and RoBERTa's files name BOS and EOS only by their ids, in the model's config."""
    by_id = {token_id: token for token, token_id in parts.added.items()}
    if not parts.lists_added:
        by_id |= {token_id: token.decode("utf-8", "replace") for token, token_id in parts.ordinary.items()}
    named = dict(_ROBERTA_ROLES) if model.get("model_type") in ("roberta", "bart") else {}
    for role in (*ROLES, *_OTHER_ROLES):
        token_id = model.get(f"{role}_token_id")
        if isinstance(token := token_content(config.get(f"{role}_token")), str):
            named[role] = token
        elif f"{role}_token" not in config and isinstance(token_id, int) and token_id in by_id:
            named[role] = by_id[token_id]
    return named


def _ordinary(named: dict[str, str], parts: ByteLevel) -> list[str]:
    """`transformers` makes a token with a role special."""
    return [token for token in named.values() if len(token) > 1 and token.encode() in parts.ordinary]
