"""A result on the terminal."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from mintok.display import align, show_text
from mintok.errors import with_flags
from mintok.formats.lineage import EXTEND, MAP_NAMES
from mintok.run.result import Result
from mintok.run.summary import describe_objective, describe_scope, describe_slots, source_table

_LABEL_WIDTH = 17
_TO_SHARE = "mintok export writes the tokenizer alone; the certificate holds the text's words and their counts"
_STATUS = {
    "optimal": "no vocabulary in scope does better, and the checker accepted the proof",
    "unchecked": "the bounds met, but the proof has not been checked; --resume or mintok verify checks it",
    "gap_reached": "the gap is within the one asked for",
    "time_limit": "not proved optimal; --resume carries on",
    "interrupted": "not proved optimal; --resume carries on, and mintok verify checks the bound",
    "stalled": "the cuts gain no more, and branching is off or the tree is full",
    "unverified": "the bounds met, but on cuts that the checker does not know",
}


def summarise(result: Result, folder: Path, flags: Mapping[str, str] | None = None) -> str:
    """`flags` are the command's, by the name of the Python argument."""
    lines = (
        _figures(result)
        | _gap_cause(result, flags or {})
        | _remarks(result)
        | {"to share": _TO_SHARE, "saved in": show_text(str(folder))}
    )
    figures = "\n".join(f"{label:<{_LABEL_WIDTH}}{value}" for label, value in lines.items())
    return f"{_sources(result.sources)}\n\n{figures}" if result.sources else figures


def _figures(result: Result) -> dict[str, str]:
    tokens, bound, text = result.tokens, result.lower_bound, result.text
    plain_tokens = result.plain_tokens
    objective, unchecked = describe_objective(result.scope), "" if result.checked else ", not checked yet"
    lines = {
        "status": f"{result.status}: {_STATUS[result.status]}",
        "tokens": f"{tokens:,}" + (f", {objective}; the whole text has {plain_tokens:,}" if objective else ""),
        "lower bound": f"{bound:,} (gap {tokens - bound:,}, {result.gap_percent:.4f}%){unchecked}",
        "bytes per token": f"{text['bytes'] / (plain_tokens - text['special_count']):.4f}",
        "BPE": _baseline(result),
    }
    if held_out := result.held_out:
        lines["held out"] = (
            f"{held_out['tokens']:,} tokens on {held_out['name']}. {result.bpe_practice.removesuffix(' tokens')}: "
            f"{_beside(held_out['bpe_tokens'], held_out['tokens'])}; its vocabulary under our encoder: "
            f"{_beside(held_out['bpe_fewest_tokens'], held_out['tokens'])}"
        )
    return lines | (_base(result.base, plain_tokens) if result.base else {})


def _baseline(result: Result) -> str:
    if result.bpe_tokens is None:
        return "no BPE practice meets these constraints"
    line = _beside(result.bpe_tokens, result.tokens)
    if result.bpe_practice != "BPE":
        line += f", by {result.bpe_practice}"
    if result.bpe_tokens < result.tokens and (result.scope["max_token_length"] or result.scope["min_count"] > 1):
        line += "; BPE may use tokens that this run's candidate limits rule out, so the bound does not cover it"
    return line


def _beside(theirs: int, ours: int) -> str:
    return (
        f"{theirs:,} tokens, {abs(theirs - ours):,} {'more' if theirs >= ours else 'fewer'} ({theirs / ours - 1:+.2%})"
    )


def _base(base: Mapping[str, Any], tokens: int) -> dict[str, str]:
    name, size = show_text(base["name"]), base["vocab_size"]
    made = (
        f"{base['new_ids']:,} ids added to the {size:,}" if base["mode"] == EXTEND else f"pruned from the {size:,} ids"
    )
    return {
        "base": f"{made} of {name}, which needs {_beside(base['tokens'], tokens)}; see {MAP_NAMES[base['mode']]}",
        "changed": f"{base['changed_share']:.2%} of the pretokens are split otherwise than by the base; "
        f"{base['resplit_share']:.2%} with no new token, and none of the base's missing",
    }


def _gap_cause(result: Result, flags: Mapping[str, str]) -> dict[str, str]:
    if not (found := result.gap_cause):
        return {}
    return {"gap held by": show_text(found["cause"]), "what would help": with_flags(found["remedy"], flags)}


def _remarks(result: Result) -> dict[str, str]:
    lines = {}
    if result.unverified_bound is not None:
        lines["unverified bound"] = f"{result.unverified_bound:,}, which leans on cuts that the checker does not know"
    if not result.options["branch"] and result.rounding_tokens is not None:
        lines["LP value"] = f"{result.lp_value:,.2f}"
        lines["rounding alone"] = f"{result.rounding_tokens:,} tokens ({result.options['rounding']})"
    lines |= describe_slots(result)
    return lines | {"scope": describe_scope(result), "time": f"{result.seconds:.1f} s"}


def _sources(sources: Sequence[Mapping[str, Any]]) -> str:
    rows = [
        [show_text(name), f"{weight:,}", f"{tokens:,}", f"{characters_per_token:.3f}", f"{cost:.3f}", f"{floor:,}"]
        for name, weight, tokens, characters_per_token, cost, floor in source_table(sources)
    ]
    return (
        align([["source", "weight", "tokens", "characters/token", "cost", "floor"], *rows])
        + "\nThe cost is a source's tokens over the cheapest source's. The floor is one token for each pretoken."
    )
