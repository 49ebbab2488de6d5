"""What `transformers` takes from the files beside a tokenizer: its class, roles, templates and further added tokens.

The rules and the tables are those of its release 5.27.
"""

import contextlib
import os
from collections.abc import Collection, Iterator, Mapping
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.files import read_json_object
from mintok.formats.imported import ByteLevel, NoClaim
from mintok.formats.layout import VERBATIM
from mintok.formats.roles import ROLES, Roles, read_template
from mintok.text.alphabet import spell, unspell
from mintok_check.listing import named_templates

CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE = "tokenizer_config.json", "special_tokens_map.json", "chat_template.jinja"
MODEL_CONFIG, ADDED_TOKENS, SPELLINGS = "config.json", "added_tokens.json", "normalizer.json"  # the last is Whisper's
CONFIG_NAMES = (CONFIG, SPECIAL_TOKENS_MAP, TEMPLATE, MODEL_CONFIG, ADDED_TOKENS)
CLASS, DECODER = "tokenizer_class", "added_tokens_decoder"
# This class takes tokenizer.json as it is. The others build their own steps around its vocabulary and merges.
GENERIC = "PreTrainedTokenizerFast"
_GENERIC_NAMES = ("PreTrainedTokenizer", "TokenizersBackend")
# In the order in which those that the vocabulary lacks get their ids.
_ROLE_KEYS = tuple(f"{role}_token" for role in ("bos", "eos", "unk", "sep", "pad", "cls", "mask"))
_END = "<|endoftext|>"
# The byte-level classes: the roles that each has by default, and the types of model that have it by default.
_CLASSES = {
    "GPT2Tokenizer": ((_END,) * 3, "gpt2 gpt_neo gptj codegen opt phi starcoder2 dbrx blip-2 instructblip"),
    "GPTNeoXTokenizer": ((_END, _END, _END, None, "<|padding|>"), "gpt_neox mamba mamba2 mpt olmo olmoe rwkv"),
    "Qwen2Tokenizer": ((None, _END, _END, None, _END), "qwen2 qwen2_moe qwen2_vl qwen3 qwen3_moe"),
    "RobertaTokenizer": (
        ("<s>", "</s>", "<unk>", "</s>", "<pad>", "<s>", "<mask>"),
        "roberta roberta-prelayernorm bart longformer data2vec-text ibert clap lilt",
    ),
    "WhisperTokenizer": ((_END,) * 3, "whisper"),
}
# Beside such a model's config.json, the class is the generic one, whichever the tokenizer's own config names.
_GENERIC_MODELS = (
    "phi3", "phimoe", "granite", "granitemoe", "granitemoehybrid", "granitemoeshared", "olmo2", "olmo3", "flex_olmo",
    "gpt_bigcode", "stablelm", "minimax_m2", "modernbert", "smolvlm", "molmo", "molmo2",
)  # fmt: skip
# For these types of model, AutoTokenizer builds the model's own BPE, whatever the files say.
_OVERRULING_MODELS = (
    "qwen2", "qwen3_5", "qwen3_5_moe", "qwen3_5_moe_text", "qwen4_exp", "siglip2", "hyperclovax_vision_v2",
)  # fmt: skip


def read_if_there(path: Path) -> dict[str, Any]:
    return read_json_object(path) if os.path.isfile(path) else {}


def read_config(folder: Path) -> dict[str, Any]:
    """The settings as `transformers` gathers them, also from the files that its older releases write."""
    config = read_if_there(folder / CONFIG)
    for key, value in ({} if DECODER in config else read_if_there(folder / SPECIAL_TOKENS_MAP)).items():
        if not isinstance(value, list):
            config[key] = token_content(value)
        elif not config.get(key):
            config[key] = list(map(token_content, value))
    if os.path.isfile(folder / TEMPLATE):
        config["chat_template"] = read_template(folder / TEMPLATE)
    return config


def token_content(token: Any) -> Any:
    return token.get("content", token) if isinstance(token, dict) else token


def templates_of(config: Mapping[str, Any]) -> dict[str, str]:
    """By name. A config holds one chat template, or a list of named ones."""
    given = config.get("chat_template")
    if isinstance(given, list):
        return {entry["name"]: entry["template"] for entry in given}
    return {"default": given} if isinstance(given, str) else dict(given or {})


def put_template(template: str, config: dict[str, Any], files: dict[str, str]) -> None:
    """As the default one. Where there are files of templates, `transformers` passes over the config's."""
    if any(name.endswith(".jinja") for name in files):
        files[TEMPLATE] = template
        config.pop("chat_template", None)
    elif len(named := templates_of(config) | {"default": template}) > 1:
        config["chat_template"] = [{"name": name, "template": text} for name, text in named.items()]
    else:
        config["chat_template"] = template


def _named_tokens(config: Mapping[str, Any]) -> Iterator[str]:
    """The tokens that the config gives a role or lists as special, in the order in which they are added."""
    others = [key for key in config if key.endswith("_token") and key not in _ROLE_KEYS]
    for value in map(config.get, (*_ROLE_KEYS, *others, "extra_special_tokens", "additional_special_tokens")):
        if isinstance(value, dict) and "content" not in value:
            value = list(value.values())
        tokens = map(token_content, value if isinstance(value, list) else [value])
        yield from (token for token in tokens if isinstance(token, str) and token)


def setting_that_changes_ids(
    config: Mapping[str, Any], special_tokens: Collection[str], of_base: Mapping[str, Any]
) -> str | None:
    """What the config does to a tokenizer with these special tokens, and its base's config did not."""
    for key in ("split_special_tokens", "add_bos_token", "add_eos_token"):
        if config.get(key) and not of_base.get(key):
            return f"{CONFIG} sets {key}"
    known = {*special_tokens, *_named_tokens(of_base)}
    for token in (*_named_tokens(config), *map(token_content, config.get(DECODER, {}).values())):
        if token not in known:
            return f"{CONFIG} adds the token {token!r}"
    return None


def require_no_model(folder: Path, force: bool) -> None:
    """A model's config.json is never mintok's to remove, and may make `transformers` give other ids."""
    model_type = None
    with contextlib.suppress(InputError):
        model_type = read_json_object(folder / MODEL_CONFIG).get("model_type")
    if model_type in _OVERRULING_MODELS:
        raise InputError(
            f"{folder} holds the {MODEL_CONFIG} of a {model_type} model, beside which AutoTokenizer builds that "
            "model's own tokenizer, which gives other ids or single bytes: write to a folder of its own"
        )
    if model_type and not force and not os.path.exists(folder / CONFIG):
        raise InputError(
            f"{folder} holds a model's {MODEL_CONFIG}, which can overrule a tokenizer in AutoTokenizer: write to a "
            "folder of its own, or `force=True` writes beside it"
        )


def with_config(parts: ByteLevel, folder: Path) -> ByteLevel:
    """A base as `transformers` would load it from this folder, with a config that needs no other file of it."""
    config, model = read_config(folder), read_if_there(folder / MODEL_CONFIG)
    files = {name: read_template(folder / name) for name in (TEMPLATE, SPELLINGS) if os.path.isfile(folder / name)}
    files |= {name: read_template(folder / name) for name in named_templates(folder)}
    # Paths, and a class whose code is not copied, would point to nothing.
    gone = [key for key in config if key in ("mintok", "auto_map", "name_or_path") or key.endswith(("_file", "_files"))]
    config = _with_class(config, model, parts)
    parts = _with_added_tokens(parts, config, {} if DECODER in config else read_if_there(folder / ADDED_TOKENS))
    if config.get("add_prefix_space") and config[CLASS].removesuffix("Fast") not in _GENERIC_NAMES:
        parts = _with_prefix_space(parts)
    roles = {role: token_content(config.get(f"{role}_token")) for role in ROLES}
    roles = {role: token for role, token in roles.items() if token in parts.added}
    return parts._replace(
        roles=Roles(**roles, chat_template=templates_of(config).get("default")),
        config={key: {} if key == DECODER else value for key, value in config.items() if key not in gone},
        files=files,
    )


def _with_class(config: dict[str, Any], model: Mapping[str, Any], parts: ByteLevel) -> dict[str, Any]:
    """The config with its class and its roles spelt out, which GPT-2's and RoBERTa's leave to the model's type."""
    model_type = model.get("model_type")
    of_type = next((name for name, (_, types) in _CLASSES.items() if model_type in types.split()), GENERIC)
    named = config.get(CLASS) or model.get(CLASS)
    name = GENERIC if model_type in _GENERIC_MODELS or "auto_map" in config else named or of_type
    family = name.removesuffix("Fast").replace("Bart", "Roberta").replace("Longformer", "Roberta")
    defaults = dict(zip(_ROLE_KEYS, _CLASSES[family][0] if family in _CLASSES else (), strict=False))
    if not named and not defaults:  # the class of some other type of model has roles, which its config gives by id
        by_id = {token_id: token for token, token_id in parts.added.items()}
        if not parts.lists_added:
            by_id |= {token_id: spell(token) for token, token_id in parts.ordinary.items()}
        defaults = {key: by_id.get(number) for key in _ROLE_KEYS if isinstance(number := model.get(f"{key}_id"), int)}
    return config | {key: token for key, token in defaults.items() if token and key not in config} | {CLASS: name}


def _with_added_tokens(parts: ByteLevel, config: Mapping[str, Any], legacy: Mapping[str, int]) -> ByteLevel:
    """Each token that these files name becomes an added one. It has its id in the vocabulary, or else the next."""
    entries = {token["content"]: token for token in parts.layout.get("added_tokens", ())}
    named = list(_named_tokens(config))
    listed = {int(token_id): entry for token_id, entry in config.get(DECODER, {}).items()}
    for token, token_id in legacy.items():
        if token not in parts.added:
            listed[token_id] = {"content": token, "normalized": token not in named, "special": token in named}
    stated = {entry["content"]: token_id for token_id, entry in sorted(listed.items())}
    ids, size, plain, implied = dict(parts.added), parts.size, set(parts.plain_tokens), dict[str, bool]()
    for token in dict.fromkeys([*stated, *named]):
        own_id = parts.ordinary.get(unspell(token) or b"", parts.unusable.get(token))
        if token not in ids:
            if token not in stated and own_id is not None and len(token) == 1:
                continue  # a byte cannot be a special token too
            # A file of ranks leaves gaps for its added tokens.
            ids[token] = own_id if own_id is not None else size if parts.lists_added else stated.get(token, size)
            size = max(size, ids[token] + 1)
            implied |= {} if token in stated else {token: token.encode() in parts.ordinary}
        elif token not in stated:
            continue
        entry = {"id": ids[token], "content": token, **VERBATIM, "special": True}
        given = listed[stated[token]] if token in stated else {}
        entries[token] = entry | {key: given[key] for key in (*VERBATIM, "special") if key in given}
        plain = plain - {token} if entries[token]["special"] else plain | {token}
    return parts.with_added(ids)._replace(
        plain_tokens=tuple(sorted(plain, key=ids.__getitem__)),
        layout={**parts.layout, "added_tokens": list(entries.values())} if "model" in parts.layout else parts.layout,
        implied=implied,
    )


def _with_prefix_space(parts: ByteLevel) -> ByteLevel:
    """Such a class sets this in its ByteLevel step, whatever tokenizer.json says."""
    step = parts.layout.get("pre_tokenizer") or {}
    if step.get("type") != "ByteLevel":
        raise NoClaim(f"its {CONFIG} sets add_prefix_space, and it has no tokenizer.json with one step to take that")
    return parts._replace(layout={**parts.layout, "pre_tokenizer": step | {"add_prefix_space": True}})
