"""Greedy selection: take the token that saves the most under the fewest-tokens rule, again and again."""

import heapq
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Floats, Ints
from mintok.kernel import kernel
from mintok.problem.graph import Graph, build_graph
from mintok.text.corpus import Corpus


class _Text(NamedTuple):
    word_start: Ints
    word_of: Ints
    weight: Floats
    first_slot: Ints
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
        gain += text.weight[start] * (text.word_tokens[word] - text.fewest[0])
        if take:
            text.word_tokens[word] = text.fewest[0]
    for start in starts:
        text.usable[text.first_slot[start] + length - 2] = take
    return gain


class _Selection:
    def __init__(self, graph: Graph) -> None:
        self._graph = graph
        self._taken: set[int] = set()
        self._longest = 1
        lengths = np.diff(graph.word_start)
        usable, scratch = np.zeros(len(graph.slot_edge), np.bool_), np.zeros(lengths.max() + 1, np.int64)
        self._text = _Text(graph.word_start, graph.word_of, graph.weight, graph.first_slot, usable, lengths, scratch)

    def colours(self) -> Iterator[int]:
        """The colours in the order taken, until none saves anything."""
        # A colour that saved nothing can save something once its neighbours are in, hence the further passes.
        taken_before = -1
        while taken_before < len(self._taken) and (self._text.word_tokens > 1).any():
            taken_before = len(self._taken)
            yield from self._lazy_pass()

    def _lazy_pass(self) -> Iterator[int]:
        """A colour's last known gain stands for its gain now, and is worked out afresh when it comes to the top."""
        graph = self._graph
        unseen = 0
        queue: list[tuple[float, int]] = []
        while True:
            # The colours come by falling colour_gain, which no gain of theirs can exceed.
            unseen_gain = graph.colour_gain[unseen] if unseen < graph.candidates else 0.0
            if queue and -queue[0][0] >= unseen_gain:
                colour = heapq.heappop(queue)[1]
            elif unseen_gain:
                colour, unseen = unseen, unseen + 1
            else:
                return
            gain = 0.0 if colour in self._taken else self._gain(colour, take=False)
            if gain and gain >= max(unseen_gain, -queue[0][0] if queue else 0.0):
                self._gain(colour, take=True)
                self._taken.add(colour)
                self._longest = max(self._longest, int(graph.colour_length[colour]))
                yield colour
            elif gain:
                heapq.heappush(queue, (-gain, colour))

    def _gain(self, colour: int, take: bool) -> float:
        graph = self._graph
        starts = graph.edge_start[graph.first_edge[colour] : graph.first_edge[colour + 1]]
        length = int(graph.colour_length[colour])
        return _gain(self._text, starts, length, max(self._longest, length), take)


def greedy_vocabulary(corpus: Corpus, size: int, max_token_length: int | None = None) -> list[bytes]:
    """At most `size` learned tokens, in the order taken.

    Gains are evaluated lazily. They nearly always fall as tokens are added; one that rose is noticed late.
    """
    graph = build_graph(corpus.words, corpus.counts, max_token_length)
    return [graph.token(colour) for colour in islice(_Selection(graph).colours(), size)]
