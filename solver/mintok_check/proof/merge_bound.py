"""The bound on every list of merges, from a multiplier u for each listed span: a byte, or a stretch of a word.

A merge saves its word's count, which is at most the *charge* of the span that it makes, plus the u of its two parts,
less the u of that span. Every part is a byte or was made before, and is used once. So a word saves at most the u of
its bytes plus the charges of the spans that are made, and the colours of those are tokens.
"""

from collections.abc import Iterator
from typing import Any

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import field, integer, known_keys, whole_numbers
from mintok_check.integers import Array, as_array, exact_dot, exact_sum, exact_type, run_starts
from mintok_check.limits import current_watch, watched
from mintok_check.proof.objective import Objective
from mintok_check.proof.scope import Scope
from mintok_check.proof.words import Words

LONGEST_SPAN = 64
_BYTES_FOR_POSITION = 200


def bound_on_lists(proof: Any, words: Words, scope: Scope, objective: Objective, slots: int) -> int:
    require(scope.encoder != "fewest", "a bound on lists of merges does not hold for the fewest-tokens encoder")
    require(not objective.is_fair, "a fair claim can have no bound on lists of merges")
    known_keys(proof, "the merges", ("scale", "budget", "left_out", "reach", "prices"))
    scale, price = integer(field(proof, "scale"), "a scale", 1), integer(field(proof, "budget"), "a multiplier")
    weighted, left_out = objective.sum_of({}), whole_numbers(field(proof, "left_out"), "a word that is left out")
    require((np.diff([-1, *left_out.tolist(), len(words.lengths)]) > 0).all(), "the left-out words are out of order")
    counts = weighted.counts.copy()
    saving = scale * exact_dot(counts[left_out], words.lengths[left_out] - 1)
    counts[left_out] = 0

    current_watch().look(_BYTES_FOR_POSITION * len(words.text))
    spans = Spans(proof, words, counts, scale, price, looks_up=scope.encoder == "bpe")
    saving += exact_sum(spans.u[spans.first]) + price * (slots - len(scope.required))
    for profit, is_required in spans.profits(scope, price):
        saving += exact_sum(np.where(is_required, profit, profit - price))
    return weighted.unsaved - saving // scale


class Spans:
    """Its arrays are by position, but for `u`: the span of a position and a length has u[first + length - 1]."""

    def __init__(self, proof: Any, words: Words, counts: Array, scale: int, price: int, looks_up: bool) -> None:
        self.words, positions = words, len(words.text)
        self.room = words.starts[1:].repeat(words.lengths) - np.arange(positions)  # to the end of its word
        self.reach = reach = whole_numbers(field(proof, "reach"), "a span's length", positions)
        require(((reach >= 1) & (reach <= np.minimum(self.room, LONGEST_SPAN))).all(), "a span does not fit its word")
        require((reach[1:] >= reach[:-1] - 1).all(), "a part of a listed span is not listed")
        self.first, u = run_starts(reach), whole_numbers(field(proof, "prices"), "a multiplier", exact_sum(reach))
        # No colour's profit exceeds this, nor does a sum along the text.
        exact = exact_type(2 * (exact_sum(u) + scale * exact_dot(counts, words.lengths)) + scale + price)
        counts = counts.astype(exact) * scale
        self.u: Array = u.astype(exact)
        self.count: Array = counts.repeat(words.lengths)
        self.look_up: Array = np.zeros(positions, exact)  # at a word's start: the least charge of the whole word
        if looks_up:
            on_bytes = np.add.reduceat(self.u[self.first], words.starts[:-1])
            self.look_up[words.starts[:-1]] = np.maximum(counts * (words.lengths - 1) - on_bytes, 0)

    def charges(self, start: Array, length: int) -> Array:
        """A span that is not listed has u = 0, and is charged its whole count."""
        charge, listed = self.count[start], (self.reach[start] >= length).nonzero()[0]
        if len(listed):
            at, u, first = start[listed], self.u, self.first
            cheapest = u[first[at]] + u[first[at + 1] + length - 2]
            for split in watched(range(2, length)):
                cheapest = np.minimum(cheapest, u[first[at] + split - 1] + u[first[at + split] + length - split - 1])
            charge[listed] = np.maximum(charge[listed] + u[first[at] + length - 1] - cheapest, 0)
        return np.maximum(charge, np.where(self.room[start] == length, self.look_up[start], 0))

    def profits(self, scope: Scope, price: int) -> Iterator[tuple[Array, Array]]:
        """Of each required colour, and each other one in scope whose charges exceed the price; and which are required.

        As in `substrings`, the positions that begin the same string form a group, and the required tokens are laid
        after the words. A group ends where no longer string could be wanted.
        """
        words, positions = self.words, len(self.words.text)
        names = sorted(token for token in scope.required if len(token) <= words.longest)
        text, name_length = np.frombuffer(b"".join([words.text, *names]), np.uint8), as_array(list(map(len, names)))
        start = np.concatenate([np.arange(positions), positions + run_starts(name_length)])
        room, group = np.concatenate([self.room, name_length]), text[start].astype(np.int64)
        occurrences, most_charged = words.counts.repeat(words.lengths), np.maximum(self.count, self.look_up)
        for length in watched(range(2, words.longest + 1)):
            going = (room >= length).nonzero()[0]
            if not len(going):
                return
            keys = group[going] << 8 | text[start[going] + length - 1]
            order = keys.argsort(kind="stable")
            start, room, opens = start[going[order]], room[going[order]], np.diff(keys[order], prepend=-1) > 0
            first, group, is_edge = opens.nonzero()[0], opens.cumsum() - 1, start < positions
            at = start * is_edge  # the values of a name are masked

            profit = np.add.reduceat(self.charges(at, length) * is_edge, first)
            is_required = np.logical_or.reduceat(~is_edge & (room == length), first)
            pays = (profit > price) & ~is_required & (length <= scope.longest_candidate)
            pays &= np.add.reduceat(occurrences[at] * is_edge, first) >= scope.min_count
            if scope.is_constrained:
                pays[pays.copy()] = scope.passing(
                    [words.text[low : low + length] for low in start[first[pays]].tolist()]
                )
            yield profit[pays | is_required], is_required[pays | is_required]

            could_pay = np.add.reduceat(most_charged[at] * (is_edge & (room > length)), first) > price
            is_named = np.logical_or.reduceat(~is_edge | (self.reach[at] > length), first)
            goes_on = (could_pay | is_named)[group]
            start, room, group = start[goes_on], room[goes_on], group[goes_on]
