"""A text as arrays of words, colours and edges."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, members, offsets, owners
from mintok.problem.substrings import enumerate_colours, number_edges


class Edges(NamedTuple):
    """Some of the edges, in order of their start."""

    ids: Ints
    start: Ints
    end: Ints
    colour: Ints


class Graph(NamedTuple):
    """The distinct words lie end to end in `text`; a *position* is an index into it.

    Colours are numbered by falling `colour_gain`, and edges colour by colour. So the colours that can matter at a
    given price, and their edges, are a prefix of each array. Colours from `candidates` on are out of scope.
    """

    text: Ints
    word_start: Ints
    word_of: Ints  # by position
    weight: Floats  # by position: the count of its word
    first_slot: Ints  # by position: the edge of n bytes is slot_edge[first_slot[position] + n - 2]
    slot_edge: Ints
    edge_start: Ints
    edge_colour: Ints
    first_edge: Ints  # by colour
    colour_length: Ints
    colour_gain: Floats  # the tokens that a colour would save if every edge of it were used
    candidates: int
    longest: int  # the most bytes that a token may have
    min_count: int

    @property
    def total_bytes(self) -> int:
        return int(self.weight.sum())

    def token(self, colour: int) -> bytes:
        start = self.edge_start[self.first_edge[colour]]
        return self.text[start : start + self.colour_length[colour]].tobytes()

    def colours_above(self, gain: float) -> int:
        """How many colours have a gain above `gain`; they are the first ones."""
        low, high = 0, self.candidates
        while low < high:
            middle = (low + high) // 2
            low, high = (middle + 1, high) if self.colour_gain[middle] > gain else (low, middle)
        return low

    def colours_of(self, tokens: Iterable[bytes]) -> Ints:
        """The colours of those tokens that are candidates, sorted."""
        wanted: dict[int, set[bytes]] = {}
        for token in tokens:
            wanted.setdefault(len(token), set()).add(token)
        found = [np.empty(0, np.int64)]
        for length, group in wanted.items():
            colours = np.flatnonzero(self.colour_length[: self.candidates] == length)
            if len(colours):
                windows = np.lib.stride_tricks.sliding_window_view(self.text, length)
                spelled = windows[self.edge_start[self.first_edge[colours]]].view(f"V{length}").ravel()
                sought = np.sort(np.frombuffer(b"".join(group), f"V{length}"))
                nearest = np.minimum(np.searchsorted(sought, spelled), len(sought) - 1)
                found.append(colours[sought[nearest] == spelled])
        return np.sort(np.concatenate(found))

    def edges_of(self, colours: Ints) -> Edges:
        # Slots are in order of start, so marking them sorts the edges.
        ids = members(self.first_edge, colours)
        is_wanted = np.zeros(len(self.slot_edge), bool)
        is_wanted[self.first_slot[self.edge_start[ids]] + self.colour_length[self.edge_colour[ids]] - 2] = True
        ids = self.slot_edge[is_wanted].astype(np.int64)
        start, colour = self.edge_start[ids].astype(np.int64), self.edge_colour[ids].astype(np.int64)
        return Edges(ids, start, start + self.colour_length[colour], colour)

    def place(self, edge: int) -> tuple[int, int, int]:
        """An edge as its word, its start in that word, and its length."""
        start = self.edge_start.item(edge)
        word = self.word_of.item(start)
        return word, start - self.word_start.item(word), self.colour_length.item(self.edge_colour.item(edge))


def overlapping_runs(start: Ints, end: Ints) -> Ints:
    """For edges in order of start: the first edge of each run of overlapping ones, and last the number of edges."""
    reach = np.append(0, np.maximum.accumulate(end))[:-1]
    return np.append(np.flatnonzero(start >= reach), len(start))


def count_edges(words: Iterable[bytes], max_token_length: int | None) -> int:
    """The number of edges that `build_graph` would make, by arithmetic alone."""
    total = 0
    for word in words:
        longest = min(len(word), max_token_length or len(word))
        total += (longest - 1) * (2 * len(word) - longest) // 2
    return total


def build_graph(
    words: Sequence[bytes], counts: Sequence[int], max_token_length: int | None = None, min_count: int = 1
) -> Graph:
    text = np.frombuffer(b"".join(words), np.uint8).copy()
    word_start = offsets(np.fromiter(map(len, words), np.int64, len(words)))
    word_of = owners(word_start)
    weight = np.array(counts, np.float64)[word_of]
    longest = np.minimum(word_start[word_of + 1] - np.arange(len(text)), min(max_token_length or len(text), len(text)))
    first_slot = offsets(longest - 1)
    slot_colour, length, occurrences = enumerate_colours(text, longest, weight, first_slot)

    gain = np.where(occurrences >= min(min_count, 2**53), occurrences * (length - 1), 0.0)
    order = np.argsort(-gain, kind="stable")
    rank = np.empty(len(order), np.int32)
    rank[order] = np.arange(len(order), dtype=np.int32)
    slot_colour = rank[slot_colour]
    first_edge = offsets(np.bincount(slot_colour, minlength=len(order)))
    slot_edge, edge_start = number_edges(slot_colour, first_slot, first_edge.copy())
    return Graph(
        text=text,
        word_start=word_start,
        word_of=word_of,
        weight=weight,
        first_slot=first_slot,
        slot_edge=slot_edge,
        edge_start=edge_start,
        edge_colour=owners(first_edge),
        first_edge=first_edge,
        colour_length=length[order],
        colour_gain=gain[order],
        candidates=int(np.count_nonzero(gain)),
        longest=int(longest.max()),
        min_count=int(min(min_count, 2**53)),
    )
