"""Saying exactly what was proved, and what was taken on trust."""

import hashlib
import json
import re
from collections.abc import Iterator
from typing import Any

from mintok_check.integers import exact_sum
from mintok_check.proof.claim import Claim, Findings
from mintok_check.proof.scope import CONSTRAINTS, PROVED_KEYS
from mintok_check.text import BUILTIN_NAME, unicode_version
from mintok_check.ties import Ties

SPELLED_TOKENS = 8
_MERGING = "the two neighbours whose join ranks first are merged, again and again"
_ENCODERS = {
    "fewest": "each word is written in the fewest tokens",
    "bpe": f"a word that is a token stays whole, and in any other {_MERGING}",
    "plain-bpe": f"in each word {_MERGING}",
}
_FORMAT_NAMES = {"parquet": "Parquet", "arrow": "Arrow"}


class Proved:
    """An accepted claim, and how far the check went beyond its proof.

    `taken_as_given` are the inputs that were not recounted, and None if no text was given.
    """

    def __init__(self, claim: Claim, findings: Findings, taken_as_given: list[str] | None) -> None:
        self.claim, self.findings, self.taken_as_given = claim, findings, taken_as_given
        self.scope = claim.scope.stated
        self.is_hashed = taken_as_given == []
        self.is_recounted = self.is_hashed and "split_by" not in self.scope
        self.is_table = "reading" in self.scope and self.scope["reading"]["counts"]
        self.ties, self.by_reference = Ties({}, {}), False

    def as_json(self) -> dict[str, Any]:
        """`scope` holds only what was checked. The rest of the certificate's scope is in `scope_as_given`."""
        verdict, confirmed = self.claim.verdict, set(PROVED_KEYS)
        if self.is_hashed:
            confirmed |= {"input_sha256", "reading"}
        if self.is_recounted and not self.is_table:
            confirmed |= {"pretokenizer", "pattern"}
            if self.scope.get("unicode") == unicode_version():
                confirmed.add("unicode")
        return {
            "valid": True,
            "refused": False,
            "optimal": verdict.tokens == verdict.lower_bound,
            "text_checked": self.is_recounted,
            "reference": self.by_reference,
            "encoder": self.claim.scope.encoder,
            "tokens": verdict.tokens,
            "lower_bound": verdict.lower_bound,
            "bound_kind": self.findings.bound_kind,
            "vocab_size": verdict.vocab_size,
            "text_bytes": self.claim.words.total_bytes,
            "scope": {key: value for key, value in self.scope.items() if key in confirmed},
            "scope_as_given": {key: value for key, value in self.scope.items() if key not in confirmed},
            "inputs_as_given": self.taken_as_given or [],
            "files_checked": self.ties.checked,
            "files_not_checked": self.ties.not_checked,
            "statement": self.describe(),
        }

    def describe(self) -> str:
        lines = [*self._claim(), self._size_and_hash(), self._counts(), *self._origin()]
        if self.by_reference:
            lines.append("The reference checker has confirmed the token count and the bound too.")
        for heading, files in zip(("Agrees with the certificate", "Not checked"), self.ties, strict=True):
            lines += [f"{heading}, in {name}: {', '.join(map(_plain, parts))}." for name, parts in files.items()]
        return "\n".join(lines)

    def _claim(self) -> Iterator[str]:
        (tokens, bound, size, scope), slots = self.claim.verdict, self.claim.slots
        outcome = " is optimal" if tokens == bound else f", and no vocabulary has fewer than {bound:,}"
        encoder = self.claim.scope.encoder
        under = f" under the {encoder} encoder" * ("encoder" in scope)
        yield f"valid: at size {size:,}{under}, {tokens:,} tokens{outcome}."
        holds = "under any encoder"
        if (fewest := self.findings.fewest_bound) < bound:
            holds = f"for every list of merges under this encoder. Under any encoder, the bound is {fewest:,}"
        yield f"The encoder is {encoder}: {_ENCODERS[encoder]}. The bound holds {holds}."
        learned = f"{slots:,} learned token{'s' * (slots != 1)}"
        yield f"A vocabulary is the 256 bytes, up to {learned}, and {self._specials()}."
        length = f" of at most {scope['max_token_length']} bytes" * (scope["max_token_length"] is not None)
        narrowed = ", as far as these constraints allow" * any(key in scope for key in CONSTRAINTS)
        yield f"The candidates are every substring{length} within a word{narrowed}."
        if scope["min_count"] > 1:
            yield (
                f"Of those, only one that occurs at least {scope['min_count']} times in the whole text is a candidate. "
                "Overlapping occurrences count, and weights do not."
            )
        yield from describe_constraints(scope)
        if scope.get("forbidden_patterns"):  # Which strings they match depends on it, whatever split the text.
            recorded = scope.get("unicode", here := unicode_version())
            other = f" (the run was made under Unicode {_plain(recorded)})" * (recorded != here)
            yield f"The forbidden patterns were matched under Unicode {here}{other}."
        if weights := scope.get("weights"):
            combined = "the largest weight x tokens of any source" if "fair" in scope else "the sum of weight x tokens"
            sources = f"{len(weights):,} source{'s' * (len(weights) != 1)}"
            weighted = "each of weight 1" if set(weights) == {1} else f"with the weights {weights}"
            yield f"These counts are {combined}. The text has {sources}, {weighted}."

    def _specials(self) -> str:
        if not self.scope["special_tokens"]:
            return "no special token"
        objective = self.claim.objective
        whole = "the tokens" if objective.is_plain else "that weighted sum"
        if objective.is_fair:
            whole = "the costliest source's weighted count"
        return (
            f"the special tokens {json.dumps(self.scope['special_tokens'])}, which are cut out of the text first and "
            f"account for {objective.special_share(self.findings.word_tokens):,} of {whole}"
        )

    def _size_and_hash(self) -> str:
        words, specials = self.claim.words, self.claim.objective.special_count
        besides = f", besides {specials:,} special tokens" if specials else ""
        size = (
            f"The text has {words.total_bytes:,} bytes in {exact_sum(words.counts):,} words, "
            f"{len(words.counts):,} of them distinct{besides}."
        )
        if (digest := self.scope.get("input_sha256")) is None:
            return size
        said = "Its" if self.is_hashed else "By the certificate's own account, its"
        return f"{size} {said} hash is {digest if re.fullmatch('[0-9a-f]{64}', digest) else json.dumps(digest)}."

    def _counts(self) -> str:
        source, given = "count table" if self.is_table else "text", self.taken_as_given
        if self.is_recounted:
            return f"The word counts were rebuilt from the {source}."
        if given is None:
            how = "a text's hash" if "split_by" in self.scope else f"them against the {source}"
            return f"The word counts were taken as given; --text checks {how}."
        if not given:
            return "The text has the hash that the certificate names. Its words were NOT recounted."
        names = [f"the built-in counts of {name}" if name == BUILTIN_NAME else json.dumps(name) for name in given]
        return f"The word counts match the inputs, but were taken as given from {', '.join(names)}: no text was there."

    def _origin(self) -> Iterator[str]:
        scope, said = self.scope, "The" if self.is_hashed else "By the certificate's own account, the"
        if "reading" in scope:
            yield f"{said} input was read {_reading(scope['reading'])}."
        if splitter := scope.get("split_by"):
            yield (
                f"The words are as normalised and split by the tokenizer {json.dumps(splitter['tokenizer'])} (SHA-256 "
                f"{_plain(splitter['sha256'][:12])}...), in {_plain(splitter['library'])}. The checker does not run "
                "that library, and takes this as given."
            )
        elif "pattern" in scope and not self.is_table:
            yield f"{said} text was {self._splitting()}."

    def _splitting(self) -> str:
        pattern, recorded = self.scope["pattern"], self.scope.get("unicode")
        if pattern is None:
            return "not split: a word is a whole document, or its stretch between special tokens"
        made = "a Unicode version that was not recorded" if recorded is None else f"Unicode {_plain(recorded)}"
        if self.is_recounted and recorded != unicode_version():
            made = f"Unicode {unicode_version()} (the run was made under {made})"
        return f"split into words with the pattern {json.dumps(pattern)}, under {made}"


def describe_constraints(scope: dict[str, Any]) -> list[str]:
    """A sentence for each constraint of a scope."""
    lines, required = [], scope.get("required_hex")
    if required:
        held = _some(required, "required token")
        lines.append(f"Every vocabulary holds {held}. Such a token takes a slot, even if unused or no candidate.")
    learned = "other learned token" if required else "learned token"
    if "allowed_hex" in scope:
        lines.append(f"Every {learned} is among {_some(scope['allowed_hex'], 'allowed token')}.")
    if scope.get("forbidden_hex"):
        lines.append(f"No vocabulary holds {_some(scope['forbidden_hex'], 'forbidden token')}.")
    if patterns := scope.get("forbidden_patterns"):
        lines.append(f"No {learned} has a match of the pattern {' or '.join(map(_quoted, patterns))}.")
    if scope.get("whole_characters"):
        lines.append(f"Every {learned} is whole characters of UTF-8.")
    return lines


def _some(tokens_hex: list[str], kind: str) -> str:
    """The tokens themselves if they are few, and otherwise their number and a hash of them."""
    if 0 < len(tokens_hex) <= SPELLED_TOKENS:
        spelled = (_quoted(bytes.fromhex(token).decode("utf-8", "surrogateescape")) for token in tokens_hex)
        return f"the {kind}{'s' * (len(tokens_hex) > 1)} {', '.join(spelled)}"
    digest = hashlib.sha256(" ".join(sorted(bytes.fromhex(token).hex() for token in tokens_hex)).encode()).hexdigest()
    return f"the {len(tokens_hex):,} {kind}s of the scope (SHA-256 {digest[:12]}...)"


def _reading(reading: dict[str, Any]) -> str:
    if reading["counts"]:
        layout = "as a count table, in which each row is one word and its count"
    elif "format" not in reading:
        layout = "as plain text, one document to a file"
    else:
        records = f"one document to a record, from the field {json.dumps(reading['field'])}"
        layout = f"as {_FORMAT_NAMES.get(reading['format'], reading['format'].upper())}, {records}"
        if reading["format"] == "extension":
            layout = (
                f"with files that are named as records, such as JSONL and Parquet, as {records}, and others as text"
            )
    if reading["raw"]:
        return f"{layout}; as raw bytes, with no decoding and no change of line ends"
    encoding = _plain(reading["encoding"] or "UTF-8")
    return f"{layout}; decoded as {encoding} unless a byte order mark says otherwise, into UTF-8 with LF line ends"


def _quoted(text: str) -> str:
    """As JSON, in ASCII if there is anything that a terminal would act on or hide."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _plain(text: str) -> str:
    """A certificate's own text, in quotes unless it is too simple to pass for part of the verdict."""
    return text if re.fullmatch(r"[\w.()-]{1,40}( [\w.()-]{1,12}){0,5}", text, re.ASCII) else json.dumps(text)
