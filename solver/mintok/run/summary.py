"""What the terminal and the report both say of a result: what its claim covers, and how its sources fare."""

import json
from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

from mintok.display import show_text
from mintok.run.result import Result
from mintok_check.statement import describe_constraints


class SourceRow(NamedTuple):
    name: str
    weight: int
    tokens: int
    characters_per_token: float
    cost: float  # its tokens over those of the cheapest source
    floor: int  # its tokens if every pretoken were one, which no vocabulary can beat


def source_table(sources: Sequence[Mapping[str, Any]]) -> list[SourceRow]:
    """From `Result.sources`."""
    cheapest = min(source["tokens"] for source in sources)
    return [
        SourceRow(
            source["name"],
            source["weight"],
            source["tokens"],
            source["characters"] / (source["tokens"] - source["special_count"]),
            source["tokens"] / cheapest,
            source["pretokens"] + source["special_count"],
        )
        for source in sources
    ]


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


def describe_scope(result: Result) -> str:
    """What the lower bound covers, in a sentence and one more for each constraint."""
    scope, specials = result.scope, len(result.scope["special_tokens"])
    held = "the 256 bytes" + (f", {specials} special token{'s' * (specials > 1)}" if specials else "")
    limits, constraints = describe_limits(scope), describe_constraints(scope)
    candidates = f"only a substring of a pretoken that {limits}" if limits else "every substring of a pretoken"
    sentences = [
        f"Vocabularies of {held} and up to {result.vocab_size - 256 - specials:,} learned tokens, on "
        f"{show_text(result.text['name'])}, {_splitting(scope)}; "
        f"{candidates} is a candidate{', within the constraints' if constraints else ''}."
    ]
    if "min_count" in result.options:
        sentences.append(f"The minimum count of {scope['min_count']} was chosen automatically.")
    return " ".join([*sentences, *constraints])


def describe_slots(result: Result) -> dict[str, str]:
    """By label, where they apply."""
    size, lines = result.vocab_size, {}
    if result.spare_slots:
        lines["spare slots"] = (
            f"{result.spare_slots:,} of {size:,} save nothing on this text, and hold tokens likely to serve other text"
        )
    if result.unused_slots:
        lines["unused slots"] = f"{result.unused_slots:,} of {size:,} are empty"
    return lines


def _splitting(scope: Mapping[str, Any]) -> str:
    if scope["reading"]["counts"]:
        return "each word of the table being one pretoken"
    if scope["pretokenizer"] == "foreign":
        return f"as normalised and split by the tokenizer {show_text(scope['split_by']['tokenizer'])}"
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
