"""Checking a certificate's claim, and that a run's result.json makes the same one."""

import gzip
import json
import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from mintok_check.bound import price_of
from mintok_check.fields import byte_string, field, integer, listed, read_json, require, without_collection
from mintok_check.rules import Rules
from mintok_check.tree import Tree
from mintok_check.words import Words

FORMAT_VERSION = 1
CERTIFICATE_NAME = "certificate.json.gz"


class Verdict(NamedTuple):
    """What the checker derived. Both counts include the special tokens."""

    tokens: int
    lower_bound: int
    vocab_size: int
    scope: dict[str, Any]


@without_collection()
def check_run(path: str | os.PathLike[str], text: Sequence[str] = ()) -> Verdict:
    """Check a run's folder or a lone certificate. Raises Rejected, or OSError where a file cannot be read."""
    path = Path(path)
    certificate = read_json(path / CERTIFICATE_NAME if path.is_dir() else path)
    verdict = check_certificate(certificate, text)
    if path.is_dir() and (path / "result.json").exists():
        result = read_json(path / "result.json")
        require(field(result, "format_version") == FORMAT_VERSION, "result.json has an unknown format version")
        for key, derived in (verdict._asdict() | {"vocabulary_hex": certificate["vocabulary_hex"]}).items():
            require(field(result, key) == derived, f"result.json and the certificate disagree on {key}")
        closed = verdict.tokens == verdict.lower_bound
        require(closed or field(result, "status") != "optimal", "result.json says optimal, but the bounds do not meet")
    return verdict


@without_collection()
def check_bytes(content: bytes, *, threads: int = 1, pause: Callable[[], None] | None = None) -> Verdict:
    """Check a gzipped certificate in memory. `pause` may raise to abandon the check."""
    if pause:
        pause()
    return check_certificate(json.loads(gzip.decompress(content)))


def read_claim(path: str | os.PathLike[str]) -> dict[str, Any]:
    """What a run's certificate claims, unchecked."""
    path = Path(path)
    certificate = read_json(path / CERTIFICATE_NAME if path.is_dir() else path)
    keys = ("format_version", "vocab_size", "tokens", "lower_bound", "scope", "special_count", "vocabulary_hex")
    return {key: field(certificate, key) for key in keys}


def read_word_counts(path: str | os.PathLike[str]) -> dict[bytes, int]:
    """The words of a run's certificate, unchecked."""
    path = Path(path)
    certificate = read_json(path / CERTIFICATE_NAME if path.is_dir() else path)
    return _read_words(certificate, field(certificate, "scope")).counts


def check_certificate(certificate: Any, text: Sequence[str] = ()) -> Verdict:
    """With `text`, the word counts are rebuilt from those inputs; without it they are taken as given."""
    version = integer(field(certificate, "format_version"), "the format version")
    require(version == FORMAT_VERSION, f"unknown format version {version}: this checker reads {FORMAT_VERSION}")
    scope = field(certificate, "scope")
    words = _read_words(certificate, scope)
    specials = integer(field(certificate, "special_count"), "the count of special tokens")
    vocab_size = integer(field(certificate, "vocab_size"), "the vocabulary size")
    special_tokens = listed(field(scope, "special_tokens"), "the special tokens")
    distinct = {token for token in special_tokens if type(token) is str and token}
    require(len(distinct) == len(special_tokens), "the special tokens must be distinct strings")
    budget = vocab_size - 256 - len(special_tokens)
    vocabulary = _byte_strings(certificate, "vocabulary_hex")
    require(len(vocabulary) <= budget, f"the vocabulary has {len(vocabulary)} learned tokens, and room for {budget}")
    if text:
        _compare_with_text(text, scope, words, specials)

    nodes = listed(field(certificate, "tree"), "the tree")
    require(all(type(node) is dict for node in nodes), "a node is not an object")
    rules = Rules(words, _byte_strings(certificate, "colours"))
    cuts = listed(field(certificate, "cuts"), "the cuts")
    price = min((price_of(node["proof"]) for node in nodes if "proof" in node), default=words.total_bytes**2)
    candidates = words.candidates(price, {*vocabulary, *rules.colours})

    require(all(token in candidates for token in vocabulary), "the vocabulary has a token that is out of scope")
    tokens = words.fewest_tokens({token: candidates[token] for token in vocabulary}) + specials
    claimed = integer(field(certificate, "tokens"), "the token count")
    require(claimed == tokens, f"the vocabulary gives {tokens:,} tokens, not the {claimed:,} claimed")

    bound = Tree(rules, cuts, candidates, budget, tokens - specials).lower_bound(nodes) + specials
    claimed = integer(field(certificate, "lower_bound"), "the lower bound")
    require(claimed == bound, f"the multipliers prove a lower bound of {bound:,}, not the {claimed:,} claimed")
    return Verdict(tokens, bound, vocab_size, scope)


def _read_words(certificate: Any, scope: Any) -> Words:
    rows = [listed(row, "a word and its count", 2) for row in listed(field(certificate, "words"), "the words")]
    counts = {byte_string(word, "a word", 1): integer(count, "a word's count", 1) for word, count in rows}
    require(rows and len(counts) == len(rows), "the words must be distinct, and there must be one")
    longest = field(scope, "max_token_length")
    if longest is not None:
        integer(longest, "the maximum token length", 1)
    return Words(counts, longest, integer(field(scope, "min_count"), "the minimum count", 1))


def _byte_strings(certificate: Any, key: str) -> list[bytes]:
    return [byte_string(entry, f"an entry of {key}", 2) for entry in listed(field(certificate, key), key)]


def _compare_with_text(text: Sequence[str], scope: Any, words: Words, specials: int) -> None:
    from mintok_check.text import recount

    counts, special_count, digest = recount(text, scope)
    require(digest == field(scope, "input_sha256"), "this is another text: its hash is not the certificate's")
    require((counts, special_count) == (words.counts, specials), "the text's word counts are not the certificate's")
