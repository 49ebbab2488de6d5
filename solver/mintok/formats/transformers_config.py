"""What `transformers` takes from the files beside a tokenizer: roles, a chat template and further added tokens."""

import contextlib
import os
from collections.abc import Collection
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.files import read_json_object
from mintok.formats.imported import ADDS_SPACE, ByteLevel, NoClaim
from mintok.formats.roles import ROLES, Roles, read_template

CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE = "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja"
MODEL_CONFIG, ADDED_TOKENS = "config.json", "added_tokens.json"
CONFIG_NAMES = (CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE, MODEL_CONFIG, ADDED_TOKENS)
# Roles that mintok only passes on. RoBERTa's and BART's files leave them to the class, which has these spellings.
_OTHER_ROLES = ("unk", "mask", "cls", "sep")
_ROBERTA_ROLES = {"unk": "<unk>", "mask": "<mask>", "cls": "<s>", "sep": "</s>"}
# For these types of model, AutoTokenizer of transformers 5 builds the model's own BPE, whatever the files say.
_OVERRULING_MODELS = (
    "qwen2", "qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text", "qwen4_exp", "siglip2", "hyperclovax_vision_v2",
)  # fmt: skip


def read_if_there(path: Path) -> dict[str, Any]:
    return read_json_object(path) if os.path.isfile(path) else {}


def read_config(folder: Path) -> dict[str, Any]:
    """The settings as `transformers` gathers them, also from the files that its older releases write."""
    config = read_if_there(folder / CONFIG) | read_if_there(folder / SPECIAL_TOKENS_MAP)
    if os.path.isfile(folder / TEMPLATE):
        config["chat_template"] = read_template(folder / TEMPLATE)
    return config


def token_content(token: Any) -> Any:
    return token.get("content") if isinstance(token, dict) else token


def setting_that_changes_ids(config: dict[str, Any], special_tokens: Collection[str]) -> str | None:
    """What the config does to a tokenizer with these special tokens. Padding and truncation are set at each call."""
    for key, value in config.items():
        if key in ("split_special_tokens", "add_bos_token", "add_eos_token"):
            if value:
                return f"{CONFIG} sets {key}"
        elif key.endswith(("_token", "_special_tokens")) or key == "added_tokens_decoder":
            if isinstance(value, dict) and "content" not in value:
                value = list(value.values())
            for token in map(token_content, value if isinstance(value, list) else [value]):
                if isinstance(token, str) and token not in special_tokens:
                    return f"{CONFIG} adds the token {token!r}"
    return None


def require_no_model(folder: Path, force: bool) -> None:
    """A model's config.json is never mintok's to remove, and may make `transformers` give other ids."""
    model_type = None
    with contextlib.suppress(InputError):
        model_type = read_json_object(folder / MODEL_CONFIG).get("model_type")
    if model_type in _OVERRULING_MODELS:
        raise InputError(
            f"{folder} holds the {MODEL_CONFIG} of a {model_type} model, beside which AutoTokenizer ignores this "
            "tokenizer and gives single bytes: write to a folder of its own"
        )
    if model_type and not force and not os.path.exists(folder / CONFIG):
        raise InputError(
            f"{folder} holds a model's {MODEL_CONFIG}, which can overrule a tokenizer in AutoTokenizer: write to a "
            "folder of its own, or `force=True` writes beside it"
        )


def with_config(parts: ByteLevel, folder: Path) -> ByteLevel:
    """A base as `transformers` would load it from this folder."""
    config = read_config(folder)
    if config.get("add_prefix_space"):
        raise NoClaim(ADDS_SPACE)
    model, listed = read_if_there(folder / MODEL_CONFIG), read_if_there(folder / ADDED_TOKENS)
    plain = list(parts.plain_tokens)
    for token_id, entry in config.get("added_tokens_decoder", {}).items():
        if entry["content"] not in parts.added and not entry.get("special", True):
            plain.append(entry["content"])
        listed[entry["content"]] = int(token_id)
    parts = parts.with_added(listed)

    # A token with a role becomes special.
    named = _named_roles(config, model, parts)
    promoted = [token for token in named.values() if len(token) > 1 and token.encode() in parts.ordinary]
    parts = parts.with_added({token: parts.ordinary[token.encode()] for token in promoted})
    named = {role: token for role, token in named.items() if token in parts.added}
    passed_on: dict[str, Any] = {f"{role}_token": named[role] for role in _OTHER_ROLES if role in named}
    if "model_max_length" in config:
        passed_on["model_max_length"] = config["model_max_length"]
    template, notes = config.get("chat_template"), parts.notes
    if not isinstance(template, str | None):
        notes, template = (*notes, "has several chat templates, and none is kept: give one as `chat_template`"), None
    roles = Roles(**{role: named.get(role) for role in ROLES}, chat_template=template)
    return parts._replace(plain_tokens=tuple(plain), roles=roles, config=passed_on, notes=notes)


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
