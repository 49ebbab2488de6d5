"""A tokenizer's folder: Hugging Face's two files, and mintok's own record of the vocabulary and the pattern.

The record is in result.json, and under the key "mintok" of tokenizer_config.json. It exists because tokenizer.json
has the pattern only in a rewritten form. Roles and the chat template are kept only where `transformers` keeps them.
"""

import contextlib
import dataclasses
import hashlib
import json
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError
from mintok.files import read_json_object
from mintok.ownership import Contents, replace_files, run_files, tokenizer_files
from mintok.text.decoding import Reading
from mintok.text.foreign import FOREIGN
from mintok.text.pretokenizer import Pretokenizer, unicode_version
from mintok.tokenizer import export
from mintok.tokenizer.lineage import MAP_NAMES, Lineage
from mintok.tokenizer.roles import ROLES, read_template
from mintok_check.listing import RUN_MARKS, report_files

if TYPE_CHECKING:
    from mintok.tokenizer.tokenizer import Tokenizer

RESULT, EXPORT, CONFIG, TEMPLATE = "result.json", "tokenizer.json", "tokenizer_config.json", "chat_template.jinja"
SPECIAL_TOKENS_MAP, MODEL_CONFIG = "special_tokens_map.json", "config.json"
# Only a record with a lineage has version 2, so a mintok that would give it other ids refuses it, and reads the rest.
PLAIN_VERSION, LINEAGE_VERSION = 1, 2

# For these types of model, AutoTokenizer of transformers 5 builds the model's own BPE, whatever the files say.
_OVERRULING_MODELS = (
    "qwen2",
    "qwen3_5",
    "qwen3_5_moe",
    "qwen3_5_moe_text",
    "qwen4_exp",
    "siglip2",
    "hyperclovax_vision_v2",
)
# The members of tokenizer.json that may be set in `transformers`, since they change no token's id.
_SETTINGS = ("truncation", "padding", "post_processor", "decoder")


class ChangedExport(InputError):
    """Hugging Face's files in a folder no longer hold the tokenizer of mintok's record."""

    change = ""


def save_folder(tokenizer: "Tokenizer", folder: Path, force: bool) -> list[str]:
    contents, warnings = tokenizer_contents(tokenizer)
    _replace_tokenizer(tokenizer, folder, contents, force)
    return warnings


def export_folder(tokenizer: "Tokenizer", source: Path, folder: Path, force: bool) -> None:
    """Copy the files that `tokenizer` was loaded from, so that what was set in `transformers` goes along."""
    if any(os.path.exists(folder / name) for name in RUN_MARKS):
        raise InputError(f"{folder} holds a run, whose certificate has the words of its text: choose another `out`")
    contents, warnings = tokenizer_contents(tokenizer)
    if warnings:
        raise InputError(warnings[0])
    copies = {name: source / name for name in tokenizer_files(source, of_others=False)}
    _replace_tokenizer(tokenizer, folder, copies if {EXPORT, CONFIG} <= copies.keys() else contents, force)


def _replace_tokenizer(tokenizer: "Tokenizer", folder: Path, contents: Contents, force: bool) -> None:
    """A run of another tokenizer goes too, since its result.json is what `load` would open."""
    require_no_model(folder, force)
    stale = tokenizer_files(folder)
    if any(os.path.exists(folder / name) for name in (RESULT, *RUN_MARKS)) and not _is_solved_in(tokenizer, folder):
        stale += [*run_files(folder), *report_files(folder)]
    replace_files(folder, contents, stale, force=force)


def _is_solved_in(tokenizer: "Tokenizer", folder: Path) -> bool:
    try:
        solved = tokenizer.load(folder / RESULT)
    except InputError:
        return False
    parts = ("vocabulary", "pretokenizer", "special_tokens", "lineage")
    return all(getattr(solved, part) == getattr(tokenizer, part) for part in parts)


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


def tokenizer_contents(tokenizer: "Tokenizer", over: Path | None = None) -> tuple[dict[str, bytes], list[str]]:
    """Its files by name, and any warnings. They keep what was set in `transformers` in the folder `over`."""
    pretokenizer, lineage = tokenizer.pretokenizer, tokenizer.lineage
    scope: dict[str, Any] = {
        "pretokenizer": pretokenizer.name,
        "pattern": pretokenizer.pattern,
        "special_tokens": list(tokenizer.special_tokens),
    }
    if pretokenizer.pattern is not None:
        scope["unicode"] = tokenizer.unicode or unicode_version()
    record: dict[str, Any] = {
        "format_version": LINEAGE_VERSION if lineage else PLAIN_VERSION,
        "scope": scope,
        "vocabulary_hex": [token.hex() for token in tokenizer.vocabulary],
    }
    if tokenizer.reading != Reading():
        record["reading"] = dataclasses.asdict(tokenizer.reading)
    roles = {f"{role}_token": getattr(tokenizer, role) for role in ROLES} | {"chat_template": tokenizer.chat_template}
    # The list of added tokens repeats ids, which may have moved.
    config = {key: value for key, value in (read_config(over) if over else {}).items() if key != "added_tokens_decoder"}
    config |= {key: value for key, value in roles.items() if value is not None}
    texts, warnings = {}, []
    if lineage:
        record["lineage"], config = lineage.as_json(), lineage.config | config
        tokens = [tokenizer.decode_bytes([token_id]) for token_id in range(tokenizer.vocab_size)]
        entries = ",\n".join(json.dumps(entry, ensure_ascii=False) for entry in lineage.map_json(tokens))
        texts[MAP_NAMES[lineage.mode]] = f"[\n{entries}\n]"
    try:
        exported = export.tokenizer_json(tokenizer)
    except export.NotExportable as reason:
        still = "" if pretokenizer == FOREIGN else ". mintok encode and mintok.Tokenizer.load still read the folder"
        warnings.append(
            f"tokenizer.json was not written, since Hugging Face's libraries would not reproduce this tokenizer: "
            f"{reason}{still}"
        )
    else:
        if over and os.path.isfile(over / EXPORT):
            exported |= {key: value for key, value in read_json_object(over / EXPORT).items() if key in _SETTINGS}
            if (padding := exported["padding"]) and padding.get("pad_token") in tokenizer.special_ids:
                padding["pad_id"] = tokenizer.special_ids[padding["pad_token"]]
        texts[EXPORT] = json.dumps(exported, ensure_ascii=False)
        config = export.TRANSFORMERS_CONFIG | config
        record["split_sha256"] = _digest(exported["pre_tokenizer"])
    texts[CONFIG] = json.dumps(config | {"mintok": record}, indent=1)
    return {name: f"{text}\n".encode() for name, text in texts.items()}, warnings


def find_record(path: Path) -> tuple[Path, dict[str, Any] | None]:
    """The file and the record that describe a mintok tokenizer at `path`, a folder or one of a run's files."""
    if not os.path.exists(path):
        raise InputError(f"cannot read {path}: no such file or folder")
    folder = path.parent if path.name in (RESULT, EXPORT, CONFIG) else path
    if os.path.isfile(result := folder / RESULT):
        return result, read_json_object(result)
    if os.path.isfile(config := folder / CONFIG):
        record = read_json_object(config).get("mintok")
        return config, record if isinstance(record, dict) else None
    return path, None


def load_folder(kind: "type[Tokenizer]", given: Path) -> "Tokenizer":
    path, record = find_record(given)
    if record is None:
        raise InputError(f"{given} is not the folder of a mintok run or tokenizer: it has no result.json")
    if (version := record.get("format_version")) not in (PLAIN_VERSION, LINEAGE_VERSION):
        raise InputError(f"{path} has format_version {version!r}, and this mintok reads 1 and 2")
    folder, is_as_solved = path.parent, given.name == RESULT
    config: dict[str, Any] = {}
    with contextlib.suppress(InputError) if is_as_solved else contextlib.nullcontext():
        config = read_config(folder)
    try:
        scope = record["scope"]
        is_foreign = scope["pattern"] is None and scope.get("pretokenizer") == FOREIGN.name
        pretokenizer = FOREIGN if is_foreign else Pretokenizer.choose("none", scope["pattern"])
        specials, template = scope["special_tokens"], config.get("chat_template")
        named = {role: token_content(config.get(f"{role}_token")) for role in ROLES}
        tokenizer = kind(
            map(bytes.fromhex, record["vocabulary_hex"]),
            pretokenizer,
            specials,
            **{role: token for role, token in named.items() if token in specials},
            chat_template=template if isinstance(template, str) else None,
            unicode=scope.get("unicode"),
            lineage=Lineage.from_json(record["lineage"]) if version == LINEAGE_VERSION else None,
            reading=_reading(config.get("mintok", {}).get("reading"), scope.get("reading")),
        )
    except KeyError as error:
        raise InputError(f"{path} is damaged: it has no {error}") from error
    except (TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged: {error}") from error
    if not is_as_solved and (change := _first_change(tokenizer, folder, config)):
        as_solved = f", or name {path} for the tokenizer as it was solved" if path.name == RESULT else ""
        refusal = ChangedExport(
            f"{folder} was changed after mintok wrote it, as by add_tokens and save_pretrained: {change}. "
            f"mintok would give other ids than transformers, so encode with that library{as_solved}"
        )
        refusal.change = change
        raise refusal
    return tokenizer


def _reading(recorded: dict[str, Any] | None, in_scope: dict[str, Any] | None) -> Reading:
    """A run of release 0.1 has only its scope, which does not tell `format="text"` from no format."""
    stated = recorded or in_scope
    if not stated:
        return Reading()
    format = None if stated.get("format") == "extension" else stated.get("format")
    return Reading.choose(stated["encoding"], stated["raw"], stated["counts"], stated.get("field"), format)


def read_config(folder: Path) -> dict[str, Any]:
    """The settings as `transformers` gathers them, also from the files that its older releases write."""
    config: dict[str, Any] = {}
    for name in (CONFIG, SPECIAL_TOKENS_MAP):
        if os.path.isfile(folder / name):
            config |= read_json_object(folder / name)
    if os.path.isfile(folder / TEMPLATE):
        config["chat_template"] = read_template(folder / TEMPLATE)
    return config


def token_content(token: Any) -> Any:
    return token.get("content") if isinstance(token, dict) else token


def _digest(pre_tokenizer: Any) -> str:
    return hashlib.sha256(json.dumps(pre_tokenizer, sort_keys=True).encode()).hexdigest()


def _first_change(tokenizer: "Tokenizer", folder: Path, config: dict[str, Any]) -> str | None:
    """What would make `transformers` give other ids than `tokenizer`. It sets padding and truncation at each call."""
    if os.path.isfile(folder / EXPORT):
        exported = read_json_object(folder / EXPORT)
        try:
            if change := export.first_difference(exported, tokenizer):
                return f"{EXPORT} {change}"
            digest = config.get("mintok", {}).get("split_sha256")
        except (KeyError, TypeError, AttributeError):
            return f"{EXPORT} is no longer in the form that mintok writes"
        if digest not in (None, _digest(exported["pre_tokenizer"])):
            return f"{EXPORT} has another pattern"
    for key, value in config.items():
        if key in ("split_special_tokens", "add_bos_token", "add_eos_token"):
            if value:
                return f"{CONFIG} sets {key}"
        elif key.endswith(("_token", "_special_tokens")) or key == "added_tokens_decoder":
            if isinstance(value, dict) and "content" not in value:
                value = list(value.values())
            for token in map(token_content, value if isinstance(value, list) else [value]):
                if isinstance(token, str) and token not in tokenizer.special_tokens:
                    return f"{CONFIG} adds the token {token!r}"
    return None
