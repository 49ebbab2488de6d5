"""Where some colours stand in the text, in four bytes a position however many edges they have."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Int32s, Int64s, Ints, UInt16s, mapped_zeros
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, Index, edge_ids, length_of


class Edges(NamedTuple):
    """Some edges, in order of start and then of length. `colour` is an index into a sorted list of colours."""

    start: Int32s
    end: Int32s
    colour: Int32s

    @staticmethod
    def empty(size: int) -> "Edges":
        return Edges(*(mapped_zeros(size, np.int32) for _ in Edges._fields))

    @property
    def size(self) -> int:
        return len(self.start)

    def take(self, chosen: Ints) -> "Edges":
        return Edges(self.start[chosen], self.end[chosen], self.colour[chosen])

    def ids(self, chosen: Ints | slice = slice(None)) -> Int64s:
        return edge_ids(self.start[chosen], self.end[chosen] - self.start[chosen])


class Matches(NamedTuple):
    """The colours that start at a position are prefixes of one another: follow `shorter` from `longest_at` to -1."""

    colours: Int64s
    length: Int32s  # by colour
    shorter: Int32s  # by colour: its longest proper prefix among the colours
    occurrences: Int64s  # by colour: its edges
    longest_at: Int32s  # by position


def match(index: Index, colours: Ints, workers: Workers) -> Matches:
    """`colours` are sorted."""
    matches = Matches(
        colours,
        length_of(colours).astype(np.int32),
        np.empty(len(colours), np.int32),
        np.empty(len(colours), np.int64),
        mapped_zeros(len(index.order), np.int32),
    )

    def walk(part: tuple[int, int]) -> None:
        _walk(index.order, index.shared, matches, int(np.searchsorted(colours, part[0] << LENGTH_BITS)), *part)

    workers.map(walk, index.parts())
    return matches


def edges_of(index: Index, colours: Ints) -> Edges:
    """Every edge of the sorted `colours`."""
    colour, start = index.places(colours)
    # The colours at one start are prefixes of one another, so they are in order of length already.
    return Edges(start, start + length_of(colours).astype(np.int32)[colour], colour).take(start.argsort(kind="stable"))


def colour_among(matches: Matches, start: Ints, length: Ints) -> Int32s:
    """For each edge, the index of its colour among those matched, or -1."""
    colour, lengths = matches.longest_at[start], np.append(matches.length, 0)
    too_long = np.flatnonzero(lengths[colour] > length)
    while len(too_long):
        colour[too_long] = matches.shorter[colour[too_long]]
        too_long = too_long[lengths[colour[too_long]] > length[too_long]]
    return np.where(lengths[colour] == length, colour, -1)


def overlapping_runs(start: Ints, end: Ints) -> Int64s:
    """For edges in order of start: the first edge of each run of overlapping ones, and last the number of edges."""
    reach = np.append(0, np.maximum.accumulate(end))[:-1]
    return np.append(np.flatnonzero(start >= reach), len(start))


@kernel
def _walk(order: Int32s, shared: UInt16s, matches: Matches, next_colour: int, low: int, high: int) -> None:
    innermost = -1
    for rank in range(low, high + 1):
        while innermost >= 0 and matches.length[innermost] > shared[rank]:
            matches.occurrences[innermost] = rank - (matches.colours[innermost] >> LENGTH_BITS)
            innermost = matches.shorter[innermost]
        if rank < high:
            while next_colour < len(matches.colours) and matches.colours[next_colour] >> LENGTH_BITS == rank:
                matches.shorter[next_colour] = innermost
                innermost = next_colour
                next_colour += 1
            matches.longest_at[order[rank]] = innermost
