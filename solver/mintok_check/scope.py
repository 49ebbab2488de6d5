"""The scope of a claim: which vocabularies it covers, and how its words came from a text."""

from typing import Any

from mintok_check.constraints import CONSTRAINTS
from mintok_check.fields import field, integer, known_keys, listed, require
from mintok_check.listing import RECORD_FORMATS

# Only the limits enter the proof. The origin says how the words were made, and a recount tests it.
LIMITS = ("special_tokens", "max_token_length", "min_count", *CONSTRAINTS, "weights", "fair")
ORIGIN = ("input_sha256", "pretokenizer", "pattern", "unicode", "reading", "split_by")
FORMATS = ("extension", *RECORD_FORMATS)


def read_scope(member: Any) -> dict[str, Any]:
    scope = known_keys(member, "the scope", LIMITS + ORIGIN)
    specials = listed(field(scope, "special_tokens"), "the special tokens")
    distinct = {token for token in specials if type(token) is str and token}
    require(len(distinct) == len(specials), "the special tokens must be distinct strings")
    if field(scope, "max_token_length") is not None:
        integer(scope["max_token_length"], "the maximum token length", 1)
    integer(field(scope, "min_count"), "the minimum count", 1)

    _require_types(scope, "the scope", input_sha256=str, pretokenizer=str, unicode=str, pattern=str | None)
    if "reading" in scope:
        _read_reading(scope["reading"])
    if "pretokenizer" in scope and "pattern" in scope:
        _require_named_pattern(scope["pretokenizer"], scope["pattern"])
    is_foreign = scope.get("pretokenizer") == "foreign"
    require(is_foreign == ("split_by" in scope), "the scope must have split_by just if its pretokenizer is foreign")
    if is_foreign:
        splitter = known_keys(scope["split_by"], "split_by", ("tokenizer", "sha256", "library"))
        require(len(splitter) == 3, "split_by must name a tokenizer, its hash and its library")
        _require_types(splitter, "split_by", tokenizer=str, sha256=str, library=str)
        require(scope.get("pattern") is None, "the scope has both a pattern and a foreign pretokenizer")
    return scope


def _require_named_pattern(name: str, pattern: str | None) -> None:
    from mintok_check.splitting import PRESETS

    named = dict(zip(("nanochat", "gpt2", "gpt4", "o200k"), PRESETS, strict=True)) | {"none": None}
    require(named.get(name, pattern) == pattern, f"the scope's pattern is not that of its pretokenizer, {name}")


def _read_reading(member: Any) -> None:
    reading = known_keys(member, "the reading", ("encoding", "raw", "counts", "format", "field"))
    encoding, raw, is_table = (field(reading, key) for key in ("encoding", "raw", "counts"))
    _require_types(reading, "the reading", encoding=str | None, raw=bool, counts=bool, format=str, field=str)
    require(not (raw and encoding), "the reading is both raw and in an encoding")
    require(("format" in reading) == ("field" in reading), "the reading must have both format and field, or neither")
    if "format" in reading:
        require(reading["format"] in FORMATS, "the reading has an unknown format")
        require(not is_table, "the reading is both of a count table and of documents")


def _require_types(record: dict[str, Any], what: str, **types: Any) -> None:
    for key, expected in types.items():
        require(key not in record or isinstance(record[key], expected), f"{key} in {what} is of the wrong type")
