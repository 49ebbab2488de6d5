"""Greedy selection: take the token that saves the most under the fewest-tokens rule, again and again."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Ints, offsets
from mintok.kernel import kernel
from mintok.lp.pricing import colours_by_gain
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH, Index
from mintok.problem.task import Task


class _Text(NamedTuple):
    word_start: Ints
    word_of: Ints
    counts: Ints
    first_slot: Ints  # by position: the edge of n bytes has the slot first_slot[position] + n - 2
    usable: Flags  # by slot: whether its colour has been taken
    word_tokens: Ints  # by word: its fewest tokens with the colours taken
    fewest: Ints  # scratch, by offset in a word


@kernel
def _gain(text: _Text, starts: Ints, length: int, longest: int, take: bool) -> float:
    """The tokens saved by the colour whose edges begin at `starts`, which ascend. No usable edge exceeds `longest`."""
    for start in starts:
        text.usable[text.first_slot[start] + length - 2] = True
    gain = 0.0
    last_word = -1
    for start in starts:
        word = text.word_of[start]
        if word == last_word:
            continue
        last_word = word
        first, size = text.word_start[word], text.word_start[word + 1] - text.word_start[word]
        text.fewest[size] = 0
        for offset in range(size - 1, -1, -1):
            slot, rest = text.first_slot[first + offset], text.fewest[offset + 1]
            for step in range(min(text.first_slot[first + offset + 1] - slot, longest - 1)):
                if text.usable[slot + step]:
                    rest = min(rest, text.fewest[offset + step + 2])
            text.fewest[offset] = rest + 1
        gain += text.counts[word] * (text.word_tokens[word] - text.fewest[0])
        if take:
            text.word_tokens[word] = text.fewest[0]
    for start in starts:
        text.usable[text.first_slot[start] + length - 2] = take
    return gain


class _Selection:
    def __init__(self, index: Index) -> None:
        self._index, objective = index, index.objective
        self._taken: set[int] = set()
        self._longest = 1
        lengths = np.diff(objective.word_start)
        room = np.minimum(objective.word_start[1:][objective.word_of] - np.arange(objective.positions), index.longest)
        first_slot = offsets(room - 1)
        usable, scratch = np.zeros(first_slot[-1], np.bool_), np.zeros(lengths.max() + 1, np.int64)
        self._text = _Text(
            objective.word_start, objective.word_of, objective.counts, first_slot, usable, lengths, scratch
        )
        for colour in index.required.tolist():
            self._take(colour)

    def _by_falling_gain(self) -> Iterator[tuple[int, float]]:
        """Each colour with the tokens that all its edges would save. Few are ever needed, so they come in batches."""
        listed = 0
        while listed < self._index.priced_colours:
            colours, gains = colours_by_gain(self._index, 0, 4 * listed + 100_000, Workers())
            yield from zip(map(int, colours[listed:]), map(float, gains[listed:]), strict=True)
            listed = len(colours)

    def colours(self) -> Iterator[int]:
        """The colours in the order taken, until none saves anything."""
        # A colour that saved nothing can save something once its neighbours are in, hence the further passes.
        taken_before = -1
        while taken_before < len(self._taken) and (self._text.word_tokens > 1).any():
            taken_before = len(self._taken)
            yield from self._lazy_pass()

    def _lazy_pass(self) -> Iterator[int]:
        """A colour's last known gain stands for its gain now, and is worked out afresh when it comes to the top."""
        remaining = self._by_falling_gain()
        unseen, unseen_gain = next(remaining, (0, 0.0))
        queue: list[tuple[float, int]] = []
        while True:
            if queue and -queue[0][0] >= unseen_gain:
                colour = heapq.heappop(queue)[1]
            elif unseen_gain:
                colour, (unseen, unseen_gain) = unseen, next(remaining, (0, 0.0))
            else:
                return
            gain = 0.0 if colour in self._taken else self._gain(colour, take=False)
            if gain and gain >= max(unseen_gain, -queue[0][0] if queue else 0.0):
                self._take(colour)
                yield colour
            elif gain:
                heapq.heappush(queue, (-gain, colour))

    def _take(self, colour: int) -> None:
        self._gain(colour, take=True)
        self._taken.add(colour)
        self._longest = max(self._longest, colour & MAX_TOKEN_LENGTH)

    def _gain(self, colour: int, take: bool) -> float:
        rank, length = colour >> LENGTH_BITS, colour & MAX_TOKEN_LENGTH
        starts = np.sort(self._index.order[rank : rank + self._index.occurrences(np.array([colour])).item()])
        return _gain(self._text, starts, length, max(self._longest, length), take)


def select_greedily(task: Task) -> list[bytes]:
    """The required tokens, and then the others in the order taken. It goes by the plain count, whatever the goal.

    Gains are evaluated lazily. They nearly always fall as tokens are added; one that rose is noticed late.
    """
    index = task.build_index(dominance=False)
    taken = islice(_Selection(index).colours(), min(task.free_slots, index.priced_colours))
    return [*sorted(index.scope.required), *map(index.token, taken)]
