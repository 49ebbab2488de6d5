"""What holds a wide gap open at the end of a run, and what would help. It goes by where the gap lies in the text."""

import bisect
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats
from mintok.display import show_token
from mintok.lp.point import NEGLIGIBLE
from mintok.lp.slackness import locate_gap
from mintok.parallel import Workers
from mintok.problem.objective import Objective
from mintok.search.record import Round
from mintok.search.state import SearchState
from mintok.text.corpus import Corpus

WIDE_TOKENS = 10
# One kind of text is blamed only if it holds this share of the gap.
LEAST_SHARE = 1 / 3
LONG_BYTES = 100
RUN_BYTES = 3
# An alphabet is tiny if this many bytes make up this share of the words that hold the gap.
TINY_BYTES, TINY_SHARE = 16, 0.99
# The search was still under way if the second half of its time closed this share of the gap.
BRISK_SHARE = 0.3
SHOWN_BYTES = 16

_GO_ON = "`resume` carries on"
_SETTLE = "`gap` settles for a near proof"
_NARROW = "a lower `max_token_length` makes the problem smaller, and the claim narrower"


class GapCause(NamedTuple):
    kind: str  # "long-pretoken", "runs", "alphabet", "size" or "time"
    cause: str  # may quote the user's text
    remedy: str  # names arguments as errors do, and never quotes the text


def find_gap_cause(state: SearchState, corpus: Corpus, workers: Workers) -> GapCause | None:
    """None unless the gap is wide."""
    if not state.tree.open or state.incumbent.tokens - state.lower_bound < WIDE_TOKENS:
        return None
    if not state.rounds:
        return GapCause("time", "too little time: the search stopped before its first round ended", _GO_ON)
    node = min(state.tree.open, key=lambda node: node.value)
    relaxation = node.relaxation
    assert relaxation is not None
    problem = state.problem.reweighted(node.balance.multipliers) if node.balance else state.problem
    by_position, gap = locate_gap(problem, state.incumbent.colours, relaxation, node.fixings, workers)
    share = by_position / max(gap, by_position.sum(), 1.0)
    objective, choice = problem.objective, relaxation.solution.choice
    by_word = np.add.reduceat(share, objective.word_start[:-1])
    fractional = int(np.count_nonzero((choice > NEGLIGIBLE) & (choice < 1 - NEGLIGIBLE)))
    found = [_long_pretokens(objective, by_word, corpus), _runs(objective, share, by_word)]
    held, cause = max(found, key=lambda found: found[0])
    return _tiny_alphabet(objective, by_word) or (cause if held >= LEAST_SHARE else _spread(state.rounds, fractional))


def _long_pretokens(objective: Objective, by_word: Float64s, corpus: Corpus) -> tuple[float, GapCause]:
    lengths = objective.lengths
    in_long = by_word * (lengths >= LONG_BYTES)
    held, worst = float(in_long.sum()), int(in_long.argmax())
    # The corpus knows the place of one longest pretoken.
    place = f" in {corpus.longest_place}" if np.count_nonzero(lengths >= lengths[worst]) == 1 else ""
    opening = show_token(objective.text[objective.word_start[worst] :][:SHOWN_BYTES].tobytes())
    one = f'one of {lengths[worst]:,} bytes{place}, which begins "{opening}"'
    if in_long[worst] >= 0.9 * held:
        cause = f"a long pretoken: {held:.0%} of the gap lies in {one}"
    else:
        cause = f"long pretokens: {held:.0%} of the gap lies in those of {LONG_BYTES} bytes or more, such as {one}"
    remedy = f"take such text out, or give a `pretokenizer` or `pattern` that splits it; {_NARROW}"
    return held, GapCause("long-pretoken", cause, remedy)


def _runs(objective: Objective, share: Float64s, by_word: Float64s) -> tuple[float, GapCause]:
    """Only those in shorter pretokens."""
    text = objective.text
    begins = np.append(True, text[1:] != text[:-1])
    begins[objective.word_start[:-1]] = True
    first = np.flatnonzero(begins)
    lengths = np.diff(first, append=len(text))
    first, lengths, in_run = (part[lengths >= RUN_BYTES] for part in (first, lengths, np.add.reduceat(share, first)))
    in_run *= objective.lengths[objective.word_of[first]] < LONG_BYTES
    byte = int(np.bincount(text[first], in_run, 256).argmax())
    name = {32: "spaces", 9: "tabs", 10: "line breaks"}.get(byte, f'"{show_token(bytes([byte]))}"')
    held, kinds = float(in_run.sum()), len(np.unique(lengths[text[first] == byte]))
    cause = f"runs of one byte: {held:.0%} of the gap lies in them, most in those of {name}, in {kinds:,} lengths"
    return held, GapCause("runs", cause, f"shorten the runs in the text, or give a `pattern` that cuts them; {_SETTLE}")


def _tiny_alphabet(objective: Objective, by_word: Float64s) -> GapCause | None:
    """Neighbouring bytes must mostly differ, or else the text is runs."""
    weight, text = (by_word / objective.lengths)[objective.word_of], objective.text
    held = by_word.sum()
    if held < LEAST_SHARE or weight[1:] @ (text[1:] == text[:-1]) > 0.6 * held:
        return None
    by_byte: Floats = np.bincount(text, weight, 256)
    order = np.argsort(-by_byte, kind="stable")
    size = int(np.searchsorted(np.cumsum(by_byte[order]), TINY_SHARE * held)) + 1
    if size > TINY_BYTES:
        return None
    letters = show_token(bytes(sorted(order[:size].tolist())))
    cause = (
        f'a tiny alphabet: the gap lies in text of only {size} bytes, "{letters}", where very many vocabularies '
        "nearly tie and the LP mixes them"
    )
    return GapCause("alphabet", cause, f"a proof is unlikely; {_SETTLE}, and {_NARROW}")


def has_slowed(rounds: Sequence[Round]) -> bool:
    before, now = _gaps_of_second_half(rounds)
    return len(rounds) > 1 and rounds[-2].seconds >= _half_time(rounds) and now > (1 - BRISK_SHARE) * before


def _half_time(rounds: Sequence[Round]) -> float:
    return (rounds[0].seconds + rounds[-1].seconds) / 2


def _gaps_of_second_half(rounds: Sequence[Round]) -> tuple[int, int]:
    middle = bisect.bisect_left(rounds, _half_time(rounds), key=lambda record: record.seconds)
    halfway, last = rounds[middle], rounds[-1]
    return halfway.tokens - halfway.lower_bound, last.tokens - last.lower_bound


def _spread(rounds: Sequence[Round], fractional: int) -> GapCause:
    """No one kind of text holds the gap."""
    if not has_slowed(rounds):
        return GapCause("time", "too little time: the gap is spread over ordinary text, and was still closing", _GO_ON)
    before, now = _gaps_of_second_half(rounds)
    cause = (
        f"the vocabulary size: the gap is spread over ordinary text, where {fractional:,} colours are fractional, and "
        f"the second half of the search took it only from {before:,} to {now:,}"
    )
    return GapCause("size", cause, f"{_GO_ON}, slowly; {_SETTLE}; a book is hardest to prove at middle sizes")
