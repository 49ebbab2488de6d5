"""A run's claim in words: the opening of its page."""

from mintok.display import show_text
from mintok.run.result import Result
from mintok.run.summary import describe_objective, describe_scope, describe_slots

_STATUS = {
    "optimal": "Optimal: no vocabulary in scope does better, and the checker accepted the proof.",
    "unchecked": "The bounds met, but the proof has not been checked; mintok verify checks it.",
    "gap_reached": "Within the gap that was asked for, and not proved optimal.",
    "time_limit": "Out of time, and not proved optimal.",
    "interrupted": "Interrupted, and not proved optimal.",
    "stalled": "Stalled, and not proved optimal: the cuts gain no more, and branching is off or the tree is full.",
    "unverified": "The bounds met, but on cuts that the checker does not know.",
}


def lead(result: Result) -> str:
    is_optimal, objective = result.status == "optimal", describe_objective(result.scope)
    vocabulary = "The optimal vocabulary" if is_optimal else "The best vocabulary found"
    does = f"brings {objective} to {result.tokens:,}" if objective else f"writes this text in {result.tokens:,} tokens"
    claim = f"{vocabulary} {does}" + ("." if is_optimal else f", and the lower bound is {result.lower_bound:,}.")
    return claim + _rival(result, result.bpe_tokens, result.tokens)


def facts(result: Result) -> dict[str, str]:
    """By label. Those that do not apply to the run are left out."""
    objective, gap = describe_objective(result.scope), result.tokens - result.lower_bound
    unchecked = "" if result.checked else ", not checked yet"
    is_rounded = not result.options["branch"] and result.rounding_tokens is not None
    lines = {
        "status": _STATUS[result.status],
        "warning": ". ".join(result.warnings).replace("`", ""),
        "objective": objective and f"{result.tokens:,}, {objective}",
        "tokens": f"{result.plain_tokens:,}",
        "lower bound": f"{result.lower_bound:,} (gap {gap:,}, {result.gap_percent:.4f}%){unchecked}",
        "gap held by": result.gap_cause and result.gap_cause["cause"],
        "what would help": result.gap_cause and result.gap_cause["remedy"].replace("`", ""),
        "unverified bound": result.unverified_bound
        and f"{result.unverified_bound:,}, which leans on cuts that the checker does not know",
        "bytes per token": f"{result.text['bytes'] / (result.plain_tokens - result.text['special_count']):.4f}",
        "BPE": _bpe(result),
        "held out": _held_out(result),
        "base": _base(result),
        "LP value": is_rounded and f"{result.lp_value:,.2f}",
        "rounding alone": is_rounded and f"{result.rounding_tokens:,} ({result.options['rounding']})",
        **describe_slots(result),
        "scope": describe_scope(result),
        "time": f"{result.seconds:.1f} s",
        "SHA-256": result.scope["input_sha256"],
    }
    return {label: show_text(str(line)) for label, line in lines.items() if line}


def _bpe(result: Result) -> str:
    if result.bpe_tokens is None:
        return "No BPE practice meets these constraints."
    line = _rival(result, result.bpe_tokens, result.tokens).strip()
    has_limits = result.scope["max_token_length"] is not None or result.scope["min_count"] > 1
    if has_limits and result.bpe_tokens < result.tokens:
        line += " It may use tokens that this run's limits rule out, so the bound does not cover it."
    return line


def _held_out(result: Result) -> str | None:
    if not (held_out := result.held_out):
        return None
    ours = held_out["tokens"]
    return f"{ours:,} tokens on {held_out['name']}.{_rival(result, held_out['bpe_tokens'], ours)}"


def _base(result: Result) -> str | None:
    if not (base := result.base):
        return None
    return (
        f"The run {base['mode']}s {base['name']}, which has {base['vocab_size']:,} ids and writes this text in "
        f"{base['tokens']:,} tokens. {base['changed_share']:.2%} of the pretokens are now written otherwise."
    )


def _rival(result: Result, theirs: int | None, ours: int) -> str:
    """A sentence on the nearest practice, if there is one, with a space before it."""
    if theirs is None:
        return ""
    name = show_text(result.bpe_practice)
    name = name[0].upper() + name[1:] if "BPE" in name else f"Keeping the {name}"
    needs = f"{theirs:,}, which is {abs(theirs / ours - 1):.2%} {'more' if theirs > ours else 'fewer'}"
    return f" {name} needs {'as many' if theirs == ours else needs}."
