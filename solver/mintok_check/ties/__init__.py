"""Tying the other files of a run's folder to its certificate."""

import json
import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import Rejected, require
from mintok_check.fields import field
from mintok_check.integers import Array, as_array, exact_dot, exact_sum
from mintok_check.proof.claim import Claim, Findings
from mintok_check.reading import read_json
from mintok_check.ties.export import tie_export
from mintok_check.ties.lineage import learned_tokens, read_lineage, tie_map

RESULT, RECORD, EXPORT = "result.json", "tokenizer_config.json", "tokenizer.json"
NEVER_CHECKED = ("gap.json", "rounds.csv")


class Ties(NamedTuple):
    """By file: what in it agrees with the certificate, and what the certificate cannot confirm."""

    checked: dict[str, list[str]]
    not_checked: dict[str, list[str]]


def tie_folder(folder: Path, claim: Claim, findings: Findings) -> Ties:
    """The claim is proved."""
    found: dict[str, tuple[list[str], list[str]]] = {}
    result = record = None
    if (folder / RESULT).exists():
        result = read_json(folder / RESULT)
        found[RESULT] = _tie_result(result, claim, findings)
    if (folder / RECORD).exists():
        config = read_json(folder / RECORD)
        record = config.get("mintok")
        found[RECORD] = _tie_record(config, claim) if "mintok" in config else ([], ["all"])
    lineage = read_lineage([each for each in (result, record) if each is not None], claim)
    if (folder / EXPORT).exists():
        found[EXPORT] = tie_export(read_json(folder / EXPORT), record or {}, claim, lineage)
    found |= tie_map(folder, lineage)
    found |= {name: ([], ["all"]) for name in NEVER_CHECKED if (folder / name).exists()}
    return Ties(*({name: parts[side] for name, parts in found.items() if parts[side]} for side in (0, 1)))


def _tie_result(result: dict[str, Any], claim: Claim, findings: Findings) -> tuple[list[str], list[str]]:
    scope, words = claim.scope.stated, claim.words
    require(field(result, "format_version") in (1, 2, 3), f"{RESULT} has an unknown format version")
    derived = claim.verdict._asdict() | {"vocabulary_hex": _hex(learned_tokens(claim))}
    for key in derived:
        require(key in result, f"{RESULT} has no {key}")
    # The text's measures are figures of their own.
    stated = {key: value for key, value in result.items() if key not in ("format_version", "lineage")}
    _require_same(stated.get("encoder", "fewest"), claim.scope.encoder, RESULT, "the encoder")
    _require_same(stated.get("unmerged_hex", []), _hex(sorted(claim.unmerged)), RESULT, "the unmerged tokens")
    for name in ("text", "fewest"):
        if type(stated.get(name)) is dict:
            stated |= {f"{name}.{key}": value for key, value in stated.pop(name).items()}
    derived |= {
        "bound_kind": findings.bound_kind,
        "fewest.lower_bound": findings.fewest_bound,
        "unused_slots": claim.slots - len(claim.vocabulary),
        "text.bytes": words.total_bytes,
        "text.pretokens": exact_sum(words.counts),
        "text.words": len(words.counts),
        "text.special_count": claim.objective.special_count,
    }
    # A foreign tokenizer's words may be normalised, or end within a character.
    if "text.characters" in stated and "split_by" not in scope:
        derived["text.characters"] = exact_dot(words.counts, _characters(claim))
    checked = [key for key in derived if key in stated]
    for key in checked:
        _require_same(stated[key], derived[key], RESULT, key)
    checked += [key for key in ("encoder", "unmerged_hex") if key in stated]

    if words.sources or stated.get("sources") is not None:
        for key, is_tied in _tie_sources(stated.pop("sources", None), claim, findings.word_tokens).items():
            stated[f"sources.{key}"] = True
            checked += [f"sources.{key}"] * is_tied
    if "gap_percent" in stated:
        gap, exact = stated["gap_percent"], 100 * (claim.tokens - claim.lower_bound) / claim.lower_bound
        is_right = (type(gap) is float and math.isclose(gap, exact)) or (type(gap) is int and gap == exact)
        require(is_right, f"{RESULT} and the certificate disagree on gap_percent")
        checked.append("gap_percent")
    if (status := field(result, "status")) in ("optimal", "unchecked"):
        require(claim.tokens == claim.lower_bound, f"{RESULT} says {status}, but the bounds do not meet")
        checked.append("status")
    # BPE ignores the limits on candidates. Where there are none, its vocabulary is in scope.
    if type(bpe := stated.get("bpe_tokens")) is int and scope["max_token_length"] is None:
        is_possible = bpe >= claim.lower_bound or scope["min_count"] > 1
        require(is_possible, f"{RESULT} gives BPE fewer tokens than the certificate's lower bound")
    return checked, [key for key, value in stated.items() if key not in checked and value is not None]


def _tie_sources(stated: Any, claim: Claim, word_tokens: Array) -> dict[str, bool]:
    """By key of a source, whether it was tied. A name is the user's label, and no part of the claim."""
    sources, objective = claim.words.sources, claim.objective
    if sources is None or type(stated) is not list or len(stated) != len(sources.sizes):
        raise Rejected(f"{RESULT} and the certificate disagree on the sources")
    columns = {
        "weight": objective.weights,
        "bytes": sources.sums(claim.words.lengths),
        "pretokens": sources.sums(np.ones_like(word_tokens)),
        "special_count": sources.special_counts.tolist(),
        "tokens": objective.source_tokens(word_tokens),
    }
    if "split_by" not in claim.scope.stated:
        columns["characters"] = sources.sums(_characters(claim))
    for key, column in columns.items():
        for number, (source, derived) in enumerate(zip(stated, column, strict=True), 1):
            _require_same(field(source, key), derived, RESULT, f"the {key} of source {number}")
    return {key: key in columns for source in stated for key in source}


def _characters(claim: Claim) -> Array:
    return as_array([len(word.decode("utf-8", "surrogateescape")) for word in claim.words.list.spellings()])


def _tie_record(config: dict[str, Any], claim: Claim) -> tuple[list[str], list[str]]:
    """The record is what `mintok.Tokenizer.load` and `mintok encode` go by."""
    record, scope = config["mintok"], claim.scope.stated
    require(field(record, "format_version") in (1, 2, 3), f"{RECORD} has an unknown format version")
    _require_same(field(record, "vocabulary_hex"), _hex(learned_tokens(claim)), RECORD, "the vocabulary")
    _require_same(record.get("unmerged_hex", []), _hex(sorted(claim.unmerged)), RECORD, "the unmerged tokens")
    own = field(record, "scope")
    require(type(own) is dict, f"the scope of {RECORD} is no object")
    _require_same(own.get("encoder", "fewest"), claim.scope.encoder, RECORD, "the encoder")
    _require_same(field(own, "special_tokens"), scope["special_tokens"], RECORD, "the special tokens")
    checked, not_checked = ["vocabulary", "special tokens", *["encoder"] * ("encoder" in own)], []
    for key in ("pretokenizer", "pattern", "unicode"):
        # Where a base's steps changed the text, the record's pattern splits what they give.
        if key in own and key in scope and not ("split_by" in scope and "lineage" in record):
            _require_same(own[key], scope[key], RECORD, f"the {key}" if key != "unicode" else "the Unicode version")
            checked.append(key)
        elif key in own:
            not_checked.append(key)
    of_base = field(record["lineage"], "config") if "lineage" in record else {}
    require(type(of_base) is dict, "the lineage's config is no object")
    for role in ("bos_token", "eos_token", "pad_token"):
        if type(config.get(role)) is str and config[role] != of_base.get(role):
            require(config[role] in scope["special_tokens"], f"the {role} of {RECORD} is no special token of the claim")
    not_checked += ["the base's settings"] * ("layout" in record.get("lineage", ()))
    return checked, not_checked + ["reading"] * ("reading" in record) + ["chat_template"] * ("chat_template" in config)


def _hex(tokens: Iterable[bytes]) -> list[str]:
    return [token.hex() for token in tokens]


def _require_same(stated: Any, derived: Any, name: str, what: str) -> None:
    """As JSON, in which true is not 1."""
    is_same = stated == derived and json.dumps(stated, sort_keys=True) == json.dumps(derived, sort_keys=True)
    require(is_same, f"{name} and the certificate disagree on {what}")
