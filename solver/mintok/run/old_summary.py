"""A result in words: the figures, and exactly what the claim covers."""

import json
from typing import Any

from mintok.display import show_text

_STATUS = {
    "optimal": "optimal: no vocabulary in scope does better, and the checker accepted the proof",
    "unchecked": "unchecked: the bounds met, but the proof has not been checked; --resume or mintok verify checks it",
    "gap_reached": "gap_reached: the gap is within the one asked for",
    "time_limit": "time_limit: not proved optimal; --resume carries on",
    "interrupted": "interrupted: not proved optimal; --resume carries on, and mintok verify checks the bound",
    "stalled": "stalled: the cuts gain no more, and branching is off or the tree is full",
    "unverified": "unverified: the bounds met, but on cuts that the checker does not know",
}


def describe_scope(result: dict[str, Any]) -> str:
    """One sentence on what the lower bound of a result.json covers."""
    scope = result["scope"]
    limits = []
    if scope["max_token_length"] is not None:
        limits.append(f"has at most {scope['max_token_length']} bytes")
    if scope["min_count"] > 1:
        limits.append(f"occurs at least {scope['min_count']} times")
    candidates = (
        f"only a substring of a pretoken that {' and '.join(limits)}" if limits else "every substring of a pretoken"
    )
    if scope["pretokenizer"] == "foreign":
        splitting = f"as normalised and split by the tokenizer {show_text(scope['split_by']['tokenizer'])}"
    elif scope["pretokenizer"] == "custom":
        splitting = f"split by the pattern {json.dumps(scope['pattern'])}"
    else:
        splitting = "not split" if scope["pattern"] is None else f"split by the {scope['pretokenizer']} pattern"
    if scope["reading"]["counts"]:
        splitting = "each word of the table being one pretoken"
    specials = len(scope["special_tokens"])
    held = "the 256 bytes" + (f", {specials} special token{'s' * (specials > 1)}" if specials else "")
    return (
        f"Vocabularies of {held} and up to {result['vocab_size'] - 256 - specials:,} learned tokens, on "
        f"{show_text(result['text']['name'])}, {splitting}; {candidates} is a candidate."
    )


def summarise(result: dict[str, Any]) -> str:
    """The closing summary of a result.json."""
    return "\n".join(f"{label:<17}{value}" for label, value in summary_lines(result).items())


def summary_lines(result: dict[str, Any]) -> dict[str, str]:
    """Each line of the summary, by its label."""
    tokens, bound, bpe, text = result["tokens"], result["lower_bound"], result["bpe_tokens"], result["text"]
    narrowed = result["scope"]["max_token_length"] is not None or result["scope"]["min_count"] > 1
    versus = f"{abs(bpe - tokens):,} {'more' if bpe >= tokens else 'fewer'} ({100 * (bpe - tokens) / tokens:+.2f}%)"
    if narrowed and bpe < tokens:
        versus += "; BPE may use tokens that this run's candidate limits rule out, so the bound does not cover it"
    unchecked = "" if result["checked"] else ", not checked yet"
    lines = {
        "status": _STATUS[result["status"]],
        "tokens": f"{tokens:,}",
        "lower bound": f"{bound:,} (gap {tokens - bound:,}, {result['gap_percent']:.4f}%){unchecked}",
        "bytes per token": f"{text['bytes'] / (tokens - text['special_count']):.4f}",
        "BPE": f"{bpe:,} tokens, {versus}",
    }
    if result["unverified_bound"] is not None:
        lines["unverified bound"] = (
            f"{result['unverified_bound']:,}, which leans on cuts that the checker does not know"
        )
    if not result["options"]["branch"] and result["rounding_tokens"] is not None:
        lines["LP value"] = f"{result['lp_value']:,.2f}"
        lines["rounding alone"] = f"{result['rounding_tokens']:,} tokens ({result['options']['rounding']})"
    if result["unused_slots"]:
        lines["unused slots"] = f"{result['unused_slots']:,} of {result['vocab_size']:,}; no filler was added"
    lines["scope"] = describe_scope(result)
    lines["time"] = f"{result['seconds']:.1f} s"
    return lines
