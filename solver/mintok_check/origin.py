"""What a scope says of how its words came from a text. Only a recount can confirm that, but it must make sense."""

from typing import Any

from mintok_check.errors import require
from mintok_check.fields import field, known_keys
from mintok_check.listing import RECORD_FORMATS

_PREFIX, _SUFFIX = r"[^\r\n\p{L}\p{N}]?", r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
_UPPER, _LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
PRESETS = {
    "nanochat": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}+|\p{N}{1,2}| ?[^\s\p{L}\p{N}]++[\r\n]*"
    r"|\s*[\r\n]|\s+(?!\S)|\s+",
    "gpt2": r"'(?:[sdmt]|ll|ve|re)| ?\p{L}++| ?\p{N}++| ?[^\s\p{L}\p{N}]++|\s++$|\s+(?!\S)|\s",
    "gpt4": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+| ?[^\s\p{L}\p{N}]++[\r\n]*+"
    r"|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "llama3": r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*"
    r"|\s*[\r\n]+|\s+(?!\S)|\s+",
    "o200k": f"{_PREFIX}{_UPPER}*{_LOWER}+{_SUFFIX}|{_PREFIX}{_UPPER}+{_LOWER}*{_SUFFIX}"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+",
    "none": None,
}


def check_origin(scope: dict[str, Any]) -> None:
    _require_types(scope, "the scope", input_sha256=str, pretokenizer=str, unicode=str, pattern=str | None)
    if "reading" in scope:
        _check_reading(scope["reading"])
    if "pretokenizer" in scope and "pattern" in scope:
        name, pattern = scope["pretokenizer"], scope["pattern"]
        require(PRESETS.get(name, pattern) == pattern, f"the scope's pattern is not that of its pretokenizer, {name}")
    is_foreign = scope.get("pretokenizer") == "foreign"
    require(is_foreign == ("split_by" in scope), "the scope must have split_by just if its pretokenizer is foreign")
    if is_foreign:
        splitter = known_keys(scope["split_by"], "split_by", ("tokenizer", "sha256", "library"))
        require(len(splitter) == 3, "split_by must name a tokenizer, its hash and its library")
        _require_types(splitter, "split_by", tokenizer=str, sha256=str, library=str)
        require(scope.get("pattern") is None, "the scope has both a pattern and a foreign pretokenizer")


def _check_reading(member: Any) -> None:
    reading = known_keys(member, "the reading", ("encoding", "raw", "counts", "format", "field"))
    encoding, raw, is_table = (field(reading, key) for key in ("encoding", "raw", "counts"))
    _require_types(reading, "the reading", encoding=str | None, raw=bool, counts=bool, format=str, field=str)
    require(not (raw and encoding), "the reading is both raw and in an encoding")
    require(("format" in reading) == ("field" in reading), "the reading must have both format and field, or neither")
    if "format" in reading:
        require(reading["format"] in ("extension", *RECORD_FORMATS), "the reading has an unknown format")
        require(not is_table, "the reading is both of a count table and of documents")


def _require_types(record: dict[str, Any], what: str, **types: Any) -> None:
    for key, expected in types.items():
        require(key not in record or isinstance(record[key], expected), f"{key} in {what} is of the wrong type")
