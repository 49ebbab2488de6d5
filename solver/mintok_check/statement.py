"""Saying exactly what was proved, and what was taken on trust."""

import hashlib
import json
import re
from typing import Any, NamedTuple

from mintok_check.integers import Array, exact_sum
from mintok_check.proof.claim import Claim
from mintok_check.proof.scope import CONSTRAINTS, PROVED_KEYS
from mintok_check.ties import Ties

SPELLED_TOKENS = 8
_FORMAT_NAMES = {"parquet": "Parquet", "arrow": "Arrow"}


class Proved(NamedTuple):
    """An accepted claim, and how far the check went beyond its proof."""

    claim: Claim
    word_tokens: Array  # under the claim's vocabulary
    taken_as_given: list[str] | None  # the inputs that were not recounted; None if no text was given
    ties: Ties
    by_reference: bool


def as_json(proved: Proved) -> dict[str, Any]:
    """`scope` holds only what was checked. The rest of the certificate's scope is in `scope_as_given`."""
    verdict, confirmed = proved.claim.verdict, _confirmed_keys(proved)
    return {
        "valid": True,
        "refused": False,
        "optimal": verdict.tokens == verdict.lower_bound,
        "text_checked": _is_recounted(proved),
        "reference": proved.by_reference,
        "tokens": verdict.tokens,
        "lower_bound": verdict.lower_bound,
        "vocab_size": verdict.vocab_size,
        "text_bytes": proved.claim.words.total_bytes,
        "scope": {key: value for key, value in verdict.scope.items() if key in confirmed},
        "scope_as_given": {key: value for key, value in verdict.scope.items() if key not in confirmed},
        "inputs_as_given": proved.taken_as_given or [],
        "files_checked": proved.ties.checked,
        "files_not_checked": proved.ties.not_checked,
        "statement": describe(proved),
    }


def describe(proved: Proved) -> str:
    verdict = proved.claim.verdict
    scope = verdict.scope
    if verdict.tokens == verdict.lower_bound:
        claim = f"{verdict.tokens:,} tokens is optimal"
    else:
        claim = f"{verdict.tokens:,} tokens, and no vocabulary has fewer than {verdict.lower_bound:,}"
    length = f" of at most {scope['max_token_length']} bytes" * (scope["max_token_length"] is not None)
    counting = (
        f"Of those, only one that occurs at least {scope['min_count']} times in the whole text is a candidate. "
        "Overlapping occurrences count, and weights do not."
    )
    narrowed = ", as far as these constraints allow" * any(key in scope for key in CONSTRAINTS)
    slots = proved.claim.slots
    specials = "no special token"
    if scope["special_tokens"]:
        whose = "the costliest source's weighted count" if "fair" in scope else "that weighted sum"
        specials = (
            f"the special tokens {json.dumps(scope['special_tokens'])}, "
            f"which are cut out of the text first and account for {_special_share(proved):,} of "
            f"{whose if 'weights' in scope else 'the tokens'}"
        )
    lines = [
        f"valid: at size {verdict.vocab_size:,}, {claim}.",
        f"A vocabulary is the 256 bytes, up to {slots:,} learned token{'s' * (slots != 1)}, and {specials}.",
        f"The candidates are every substring{length} within a word{narrowed}.",
        *[counting] * (scope["min_count"] > 1),
        *describe_constraints(scope),
        *_patterns_unicode(scope),
        *_objective(proved),
        _size_and_hash(proved),
        *_origin(proved),
        *["The reference checker has confirmed the token count and the bound too."] * proved.by_reference,
    ]
    checked, not_checked = proved.ties
    for heading, files in (("Agrees with the certificate", checked), ("Not checked", not_checked)):
        lines += [f"{heading}, in {name}: {', '.join(map(_plain, parts))}." for name, parts in files.items()]
    return "\n".join(lines)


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


def _special_share(proved: Proved) -> int:
    """How much of the claim's count is special tokens."""
    objective = proved.claim.objective
    if objective.sources is None:
        return objective.special_count
    tokens, specials = objective.source_tokens(proved.word_tokens), objective.sources.special_counts.tolist()
    weighted = [(weight * tokens[at], weight * specials[at]) for at, weight in enumerate(objective.weights)]
    return int(max(weighted)[1] if objective.is_fair else sum(share for _, share in weighted))


def _patterns_unicode(scope: dict[str, Any]) -> list[str]:
    """Which strings a forbidden pattern matches depends on it, whatever split the text."""
    if not scope.get("forbidden_patterns"):
        return []
    here, recorded = _unicode_here(), scope.get("unicode")
    other = "" if recorded in (None, here) else f" (the run was made under Unicode {_plain(recorded)})"
    return [f"The forbidden patterns were matched under Unicode {here}{other}."]


def _size_and_hash(proved: Proved) -> str:
    words, scope = proved.claim.words, proved.claim.scope.stated
    specials = proved.claim.objective.special_count
    besides = f", besides {specials:,} special tokens" if specials else ""
    size = (
        f"The text has {words.total_bytes:,} bytes in {exact_sum(words.counts):,} words, "
        f"{len(words.counts):,} of them distinct{besides}."
    )
    if (digest := scope.get("input_sha256")) is None:
        return size
    said = "Its" if proved.taken_as_given == [] else "By the certificate's own account, its"
    return f"{size} {said} hash is {digest if re.fullmatch('[0-9a-f]{64}', digest) else json.dumps(digest)}."


def _some(tokens_hex: list[str], kind: str) -> str:
    """The tokens themselves if they are few, and otherwise their number and a hash of them."""
    if 0 < len(tokens_hex) <= SPELLED_TOKENS:
        spelled = (_quoted(bytes.fromhex(token).decode("utf-8", "surrogateescape")) for token in tokens_hex)
        return f"the {kind}{'s' * (len(tokens_hex) > 1)} {', '.join(spelled)}"
    digest = hashlib.sha256(" ".join(sorted(bytes.fromhex(token).hex() for token in tokens_hex)).encode()).hexdigest()
    return f"the {len(tokens_hex):,} {kind}s of the scope (SHA-256 {digest[:12]}...)"


def _objective(proved: Proved) -> list[str]:
    scope = proved.claim.scope.stated
    if "weights" not in scope:
        return []
    sources = len(scope["weights"])
    combined = "the largest weight x tokens of any source" if "fair" in scope else "the sum of weight x tokens"
    weights = "each of weight 1" if set(scope["weights"]) == {1} else f"with the weights {scope['weights']}"
    return [f"These counts are {combined}. The text has {sources:,} source{'s' * (sources != 1)}, {weights}."]


def _quoted(text: str) -> str:
    """As JSON, in ASCII if there is anything that a terminal would act on or hide."""
    return json.dumps(text, ensure_ascii=not text.isprintable())


def _is_recounted(proved: Proved) -> bool:
    return proved.taken_as_given == [] and "split_by" not in proved.claim.scope.stated


def _confirmed_keys(proved: Proved) -> set[str]:
    scope, confirmed = proved.claim.scope.stated, set(PROVED_KEYS)
    if proved.taken_as_given == []:
        confirmed |= {"input_sha256", "reading"}
    if _is_recounted(proved) and not scope["reading"]["counts"]:
        confirmed |= {"pretokenizer", "pattern"}
        if scope.get("unicode") == _unicode_here():
            confirmed.add("unicode")
    return confirmed


def _origin(proved: Proved) -> list[str]:
    """Where the words came from."""
    scope, given = proved.claim.scope.stated, proved.taken_as_given
    reading = scope.get("reading")
    is_table = bool(reading and reading["counts"])
    source = "count table" if is_table else "text"
    if given is None:
        how = "a text's hash" if "split_by" in scope else f"them against the {source}"
        counts = f"The word counts were taken as given; --text checks {how}."
    elif given:
        from mintok_check.text import BUILTIN_NAME

        names = [f"the built-in counts of {name}" if name == BUILTIN_NAME else json.dumps(name) for name in given]
        counts = (
            f"The word counts match the inputs, but were taken as given from {', '.join(names)}: no text was there."
        )
    elif "split_by" in scope:
        counts = "The text has the hash that the certificate names. Its words were NOT recounted; mintok gap does that."
    else:
        counts = f"The word counts were rebuilt from the {source}."

    said = "The" if given == [] else "By the certificate's own account, the"
    lines = [counts]
    if reading:
        lines.append(f"{said} input was read {_reading(reading)}.")
    if "split_by" in scope:
        splitter = scope["split_by"]
        lines.append(
            f"The words are as normalised and split by the tokenizer {json.dumps(splitter['tokenizer'])} (SHA-256 "
            f"{_plain(splitter['sha256'][:12])}...), in {_plain(splitter['library'])}. The checker does not run that "
            "library, and takes this as given."
        )
    elif "pattern" in scope and not is_table:
        lines.append(f"{said} text was {_splitting(scope, _is_recounted(proved))}.")
    return lines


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


def _splitting(scope: dict[str, Any], is_recounted: bool) -> str:
    if scope["pattern"] is None:
        return "not split: a word is a whole document, or its stretch between special tokens"
    recorded = scope.get("unicode")
    made = "a Unicode version that was not recorded" if recorded is None else f"Unicode {_plain(recorded)}"
    if is_recounted and recorded != _unicode_here():
        made = f"Unicode {_unicode_here()} (the run was made under {made})"
    return f"split into words with the pattern {json.dumps(scope['pattern'])}, under {made}"


def _unicode_here() -> str:
    from mintok_check.text import unicode_version

    return unicode_version()


def _plain(text: str) -> str:
    """A certificate's own text, in quotes unless it is too simple to pass for part of the verdict."""
    return text if re.fullmatch(r"[\w.()-]{1,40}( [\w.()-]{1,12}){0,5}", text, re.ASCII) else json.dumps(text)
