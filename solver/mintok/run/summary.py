"""A result in words, for the terminal and the report alike."""

import json
from collections.abc import Mapping
from typing import Any

from mintok.display import show_text
from mintok.errors import with_flags
from mintok.formats.lineage import EXTEND, MAP_NAMES
from mintok.problem.scope import FEWEST
from mintok.run.result import MERGE_LISTS, Result
from mintok.tables import Column, Table, table_of
from mintok_check.statement import describe_constraints

_STATUS = {
    "optimal": "no vocabulary in scope does better, and the checker accepted the proof",
    "unchecked": "the bounds met, but the proof has not been checked; `resume=True` or mintok verify checks it",
    "gap_reached": "the gap is within the one asked for",
    "time_limit": "not proved optimal; `resume=True` carries on",
    "interrupted": "not proved optimal; `resume=True` carries on, and mintok verify checks the bound",
    "stalled": "the cuts gain no more, and branching is off or the tree is full",
    "annealed": "the search has ended, with no proof that its list of merges is the best; `time_limit` sets its length",
    "unverified": "the bounds met, but on cuts that the checker does not know",
}
_ENCODERS = {
    "bpe": "bpe: merges by rank, and takes a pretoken that is a token whole",
    "plain-bpe": "plain-bpe: merges by rank",
}


def facts(result: Result, flags: Mapping[str, str]) -> dict[str, str]:
    """By label, less those that do not apply. `flags` are a command's, by the name of the Python argument."""

    def advice(words: str) -> str:
        return with_flags(words, flags).replace("`", "")

    tokens, bound, size, cause = result.tokens, result.lower_bound, result.vocab_size, result.gap_cause
    objective, unchecked = describe_objective(result.scope), "" if result.checked else ", not checked yet"
    is_rounded = not result.options["branch"] and result.rounding_tokens is not None
    lines = {
        "status": f"{result.status}: {advice(_STATUS[result.status])}",
        "encoder": _ENCODERS.get(result.encoder),
        "tokens": f"{tokens:,}" + (f", {objective}; the whole text has {result.plain_tokens:,}" if objective else ""),
        "lower bound": f"{bound:,} (gap {tokens - bound:,}, {result.gap_percent:.4f}%){unchecked}",
        "it holds for": result.encoder != FEWEST and _bound_holds_for(result),
        "bytes per token": f"{result.text['bytes'] / (result.plain_tokens - result.text['special_count']):.4f}",
        "BPE": _baseline(result),
        "held out": result.held_out and _held_out(result.held_out, result.bpe_practice),
        **(_base(result.base, result.plain_tokens, result.encoder) if result.base else {}),
        "gap held by": cause and cause["cause"],
        "what would help": cause and advice(cause["remedy"]),
        "unverified bound": result.unverified_bound
        and f"{result.unverified_bound:,}, which leans on cuts that the checker does not know",
        "LP value": is_rounded and f"{result.lp_value:,.2f}",
        "rounding alone": is_rounded and f"{result.rounding_tokens:,} tokens ({result.options['rounding']})",
        "spare slots": result.spare_slots
        and f"{result.spare_slots:,} of {size:,} save nothing on this text, and hold tokens likely to serve other text",
        "unused slots": result.unused_slots and f"{result.unused_slots:,} of {size:,} are empty",
        "scope": _scope(result),
        "time": f"{result.seconds:.1f} s",
    }
    return {label: show_text(str(line)) for label, line in lines.items() if line}


def _bound_holds_for(result: Result) -> str:
    if result.bound_kind == MERGE_LISTS and result.fewest:
        return f"every list of merges under this encoder; under any encoder, it is {result.fewest['lower_bound']:,}"
    if result.tokens == result.lower_bound:
        return "any encoder"
    why = "The LP of merges was too large, had no time, or proved no more"
    return f"any encoder, so even the best list may lie well above it. {why}"


def _baseline(result: Result) -> str:
    if result.bpe_tokens is None:
        return "no BPE practice meets these constraints"
    line = _beside(result.bpe_tokens, result.tokens)
    if result.bpe_practice != "BPE":
        line += f", by {result.bpe_practice}"
    if result.bpe_tokens < result.tokens and (result.scope["max_token_length"] or result.scope["min_count"] > 1):
        line += "; BPE may use tokens that this run's candidate limits rule out, so the bound does not cover it"
    return line


def _held_out(held_out: Mapping[str, Any], practice: str) -> str:
    ours = held_out["tokens"]
    line = f"{ours:,} tokens on {held_out['name']}."
    if held_out["bpe_tokens"] is None:
        return line
    own, fewest = (_beside(held_out[key], ours) for key in ("bpe_tokens", "bpe_fewest_tokens"))
    return f"{line} {practice.removesuffix(' tokens')}: {own}; its vocabulary in the fewest tokens: {fewest}"


def _beside(theirs: int, ours: int) -> str:
    return (
        f"{theirs:,} tokens, {abs(theirs - ours):,} {'more' if theirs >= ours else 'fewer'} ({theirs / ours - 1:+.2%})"
    )


def _base(base: Mapping[str, Any], tokens: int, encoder: str) -> dict[str, str]:
    name, size = base["name"], base["vocab_size"]
    made = (
        f"{base['new_ids']:,} ids added to the {size:,}" if base["mode"] == EXTEND else f"pruned from the {size:,} ids"
    )
    if encoder == FEWEST:
        where = f"; {base['resplit_share']:.2%} with no new token, and none of the base's missing"
    elif base["mode"] == EXTEND:
        ascii_tokens = base["new_ascii_tokens"]
        where = ". In any text, ids change only in a pretoken that holds a new token. "
        where += f"{ascii_tokens:,} of those can stand" if ascii_tokens else "No new learned token can stand"
        where += " in ASCII text"
    else:
        where = (
            f". In any text, that happens only where the base writes one of the {base['dropped_tokens']:,} dropped "
            "tokens. All ids are renumbered"
        )
    return {
        "base": f"{made} of {name}, which needs {_beside(base['tokens'], tokens)}; see {MAP_NAMES[base['mode']]}",
        "changed": f"{base['changed_share']:.2%} of the pretokens are split otherwise than by the base{where}",
    }


def source_table(result: Result) -> Table:
    sources = result.sources or []
    cheapest = min(source["tokens"] for source in sources)
    records = [
        {
            **source,
            "characters_per_token": source["characters"] / (source["tokens"] - source["special_count"]),
            "cost": source["tokens"] / cheapest,
            "floor": source["pretokens"] + source["special_count"],
        }
        for source in sources
    ]
    weight = Column("weight", "weight" if "weights" in result.scope else None)
    caption = "The cost is a source's tokens over the cheapest source's. The floor is one token for each pretoken."
    keys = (Column("name", "source"), weight, "tokens", "characters_per_token", "cost", "floor")
    return table_of("sources", "By source", caption, keys, records)


def describe_objective(scope: Mapping[str, Any]) -> str | None:
    """What `tokens` and `lower_bound` count, unless that is simply the text's tokens."""
    if "weights" not in scope:
        return None
    if not scope.get("fair"):
        return "the sum of weight × tokens over the sources"
    return f"the largest {'count' if set(scope['weights']) == {1} else 'weight × tokens'} of any source"


def describe_request(scope: Mapping[str, Any]) -> list[str]:
    """A sentence for the objective, the limits and each constraint, where there are any."""
    objective, limits = describe_objective(scope), describe_limits(scope)
    return [
        *([f"The objective is {objective}."] if objective else []),
        *([f"A learned token {limits}."] if limits else []),
        *describe_constraints(dict(scope)),
    ]


def _scope(result: Result) -> str:
    """What the lower bound covers, in a sentence and one more for each constraint."""
    scope, specials = result.scope, len(result.scope["special_tokens"])
    held = "the 256 bytes" + (f", {specials} special token{'s' * (specials > 1)}" if specials else "")
    limits, constraints = describe_limits(scope), describe_constraints(scope)
    candidates = f"only a substring of a pretoken that {limits}" if limits else "every substring of a pretoken"
    sentences = [
        f"Vocabularies of {held} and up to {result.vocab_size - 256 - specials:,} learned tokens, on "
        f"{result.text['name']}, {_splitting(scope)}; "
        f"{candidates} is a candidate{', within the constraints' if constraints else ''}."
    ]
    if "min_count" in result.options:
        sentences.append(f"The minimum count of {scope['min_count']} was chosen automatically.")
    return " ".join([*sentences, *constraints])


def _splitting(scope: Mapping[str, Any]) -> str:
    if scope["reading"]["counts"]:
        return "each word of the table being one pretoken"
    if scope["pretokenizer"] == "foreign":
        return f"as normalised and split by the tokenizer {scope['split_by']['tokenizer']}"
    if scope["pretokenizer"] == "custom":
        return f"split by the pattern {json.dumps(scope['pattern'])}"
    return "not split" if scope["pattern"] is None else f"split by the {scope['pretokenizer']} pattern"


def describe_limits(scope: Mapping[str, Any]) -> str:
    limits = []
    if scope.get("max_token_length") is not None:
        limits.append(f"has at most {scope['max_token_length']} bytes")
    if scope.get("min_count", 1) > 1:
        limits.append(f"occurs at least {scope['min_count']} times")
    return " and ".join(limits)
