"""Tying the other files of a run's folder to its certificate."""

import json
import math
from pathlib import Path
from typing import Any, NamedTuple

from mintok_check.claim import Proved
from mintok_check.export import tie_export
from mintok_check.fields import field, require
from mintok_check.integers import as_array, exact_dot, exact_sum
from mintok_check.lineage import read_lineage, tie_map
from mintok_check.reading import read_json

RESULT, RECORD, EXPORT = "result.json", "tokenizer_config.json", "tokenizer.json"
NEVER_CHECKED = ("gap.json", "rounds.csv")


class Ties(NamedTuple):
    """By file: what in it agrees with the certificate, and what the certificate cannot confirm."""

    checked: dict[str, list[str]]
    not_checked: dict[str, list[str]]


def tie_folder(folder: Path, proved: Proved) -> Ties:
    found: dict[str, tuple[list[str], list[str]]] = {}
    result = record = None
    if (folder / RESULT).exists():
        result = read_json(folder / RESULT)
        found[RESULT] = _tie_result(result, proved)
    if (folder / RECORD).exists():
        config = read_json(folder / RECORD)
        record = config.get("mintok")
        found[RECORD] = _tie_record(config, proved) if "mintok" in config else ([], ["all"])
    lineage = read_lineage([each for each in (result, record) if each is not None], proved)
    if (folder / EXPORT).exists():
        found[EXPORT] = tie_export(read_json(folder / EXPORT), record or {}, proved, lineage)
    found |= tie_map(folder, lineage)
    found |= {name: ([], ["all"]) for name in NEVER_CHECKED if (folder / name).exists()}
    return Ties(*({name: parts[side] for name, parts in found.items() if parts[side]} for side in (0, 1)))


def _tie_result(result: dict[str, Any], proved: Proved) -> tuple[list[str], list[str]]:
    verdict, words = proved.verdict, proved.words
    require(field(result, "format_version") in (1, 2), f"{RESULT} has an unknown format version")
    claim = verdict._asdict() | {"vocabulary_hex": sorted(token.hex() for token in proved.vocabulary)}
    for key in claim:
        require(key in result, f"{RESULT} has no {key}")
    # The text's measures are figures of their own.
    stated = {key: value for key, value in result.items() if key not in ("format_version", "lineage")}
    if type(stated.get("text")) is dict:
        stated |= {f"text.{key}": value for key, value in stated.pop("text").items()}
    derived = claim | {
        "unused_slots": verdict.vocab_size - 256 - len(verdict.scope["special_tokens"]) - len(proved.vocabulary),
        "text.bytes": words.total_bytes,
        "text.pretokens": exact_sum(words.counts),
        "text.words": len(words.counts),
        "text.special_count": proved.special_count,
    }
    # A foreign tokenizer's words may be normalised, or end within a character.
    if "text.characters" in stated and "split_by" not in verdict.scope:
        characters = [len(word.decode("utf-8", "surrogateescape")) for word in words.list.spellings()]
        derived["text.characters"] = exact_dot(words.counts, as_array(characters))
    checked = [key for key in derived if key in stated]
    for key in checked:
        _require_same(stated[key], derived[key], RESULT, key)

    if proved.sources or stated.get("sources") is not None:
        for key, is_tied in _tie_sources(stated.pop("sources", None), proved).items():
            stated[f"sources.{key}"] = True
            checked += [f"sources.{key}"] * is_tied
    if "gap_percent" in stated:
        gap, exact = stated["gap_percent"], 100 * (verdict.tokens - verdict.lower_bound) / verdict.lower_bound
        is_right = (type(gap) is float and math.isclose(gap, exact)) or (type(gap) is int and gap == exact)
        require(is_right, f"{RESULT} and the certificate disagree on gap_percent")
        checked.append("gap_percent")
    if (status := field(result, "status")) in ("optimal", "unchecked"):
        require(verdict.tokens == verdict.lower_bound, f"{RESULT} says {status}, but the bounds do not meet")
        checked.append("status")
    # BPE ignores the limits on candidates. Where there are none, its vocabulary is in scope.
    if type(bpe := stated.get("bpe_tokens")) is int and verdict.scope["max_token_length"] is None:
        is_possible = bpe >= verdict.lower_bound or verdict.scope["min_count"] > 1
        require(is_possible, f"{RESULT} gives BPE fewer tokens than the certificate's lower bound")
    return checked, [key for key, value in stated.items() if key not in checked and value is not None]


def _tie_sources(stated: Any, proved: Proved) -> dict[str, bool]:
    """By key of a source, whether it was tied. A name is the user's label, and no part of the claim."""
    require(
        type(stated) is list and len(stated) == len(proved.sources),
        f"{RESULT} and the certificate disagree on the sources",
    )
    tied: dict[str, bool] = {}
    for number, (source, derived) in enumerate(zip(stated, proved.sources, strict=True), 1):
        keys = [key for key in derived if key != "characters" or "split_by" not in proved.verdict.scope]
        for key in keys:
            _require_same(field(source, key), derived[key], RESULT, f"the {key} of source {number}")
        tied |= {key: key in keys for key in source}
    return tied


def _tie_record(config: dict[str, Any], proved: Proved) -> tuple[list[str], list[str]]:
    """The record is what `mintok.Tokenizer.load` and `mintok encode` go by."""
    record, scope = config["mintok"], proved.verdict.scope
    require(field(record, "format_version") in (1, 2), f"{RECORD} has an unknown format version")
    vocabulary = sorted(token.hex() for token in proved.vocabulary)
    _require_same(field(record, "vocabulary_hex"), vocabulary, RECORD, "the vocabulary")
    own = field(record, "scope")
    _require_same(field(own, "special_tokens"), scope["special_tokens"], RECORD, "the special tokens")
    checked, not_checked = ["vocabulary", "special tokens"], []
    for key in ("pretokenizer", "pattern", "unicode"):
        if key in own and key in scope:
            _require_same(own[key], scope[key], RECORD, f"the {key}" if key != "unicode" else "the Unicode version")
            checked.append(key)
        elif key in own:
            not_checked.append(key)
    for role in ("bos_token", "eos_token", "pad_token"):
        if type(config.get(role)) is str:
            require(config[role] in scope["special_tokens"], f"the {role} of {RECORD} is no special token of the claim")
    return checked, not_checked + ["reading"] * ("reading" in record) + ["chat_template"] * ("chat_template" in config)


def _require_same(stated: Any, derived: Any, name: str, what: str) -> None:
    """As JSON, in which true is not 1."""
    is_same = stated == derived and json.dumps(stated, sort_keys=True) == json.dumps(derived, sort_keys=True)
    require(is_same, f"{name} and the certificate disagree on {what}")
