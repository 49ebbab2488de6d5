"""Where a colour overlaps itself, as in a run of spaces, its edges over one byte sum to at most t.

A row's witness is that byte's position, and the colour.
"""

from typing import Any

import numpy as np

from mintok.arrays import Bytes, Int64s, Ints, offsets, owners, ranges
from mintok.cuts.family import CutFamily, Rule
from mintok.cuts.names import Names
from mintok.kernel import kernel
from mintok.lp.point import Point
from mintok.lp.rows import Cuts, Witnesses
from mintok.lp.variables import FIRST_COLOUR
from mintok.parameters import CutParameters
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH, edge_ids, length_of, start_of
from mintok.problem.objective import Objective

# A run of n bytes has rows with n**3 terms in all.
MAX_TERMS = 2_000_000
# A word of up to this many bytes gets the rows of all its runs once one is violated.
MAX_WHOLE_WORD = 64


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    """A row is known by its last edge, and is that of the byte at which this edge starts."""
    objective, violated = point.objective, _violated(point, tolerance)
    violated = violated[np.cumsum(length_of(violated)) <= MAX_TERMS]
    # Given only the violated rows, the LP moves to another length or place in the run, round after round.
    last = np.concatenate([violated, np.setdiff1d(_edges_of_short_words(objective, start_of(violated)), violated)])
    sizes = np.empty(len(last), np.int64)
    _overlapping(objective.text, objective.word_at(start_of(last))[0], last, sizes, np.empty(0, np.int64))
    last, sizes = last[sizes > 1], sizes[sizes > 1]
    colour = point.index.colours_at(last)
    kept = np.flatnonzero(point.index.is_priced(colour))
    kept = kept[np.cumsum(sizes[kept]) <= MAX_TERMS]
    last, sizes, colour = last[kept], sizes[kept], colour[kept]

    edges = np.empty(sizes.sum(), np.int64)
    _overlapping(objective.text, objective.word_at(start_of(last))[0], last, sizes, edges)
    row_ends = offsets(sizes)[1:]
    variable = np.insert(edges, row_ends, FIRST_COLOUR + colour)
    coefficient = np.insert(np.ones_like(edges), row_ends, -1)
    numbers = np.column_stack([start_of(last), colour]).ravel()
    witnesses = Witnesses(np.full(len(last), SAME_COLOUR.code), 2 * np.arange(len(last) + 1), numbers)
    return Cuts(offsets(sizes + 1), variable, coefficient, np.zeros(len(last), np.int64), witnesses)


def _violated(point: Point, tolerance: float) -> Int64s:
    """The last edges of the violated rows, those that matter most first."""
    used = np.flatnonzero(point.flow > 0)
    used = used[np.argsort(point.edges.colour[used], kind="stable")]
    start, end, colour = (column.astype(np.int64) for column in point.edges.take(used))
    # Edges are now sorted by colour and start, so those of an edge's colour over its first byte end with that edge.
    first_over = np.searchsorted(colour << 32 | end, colour << 32 | start, side="right")
    running = np.append(0.0, np.cumsum(point.flow[used], dtype=np.float64))
    excess = running[1:] - running[first_over] - point.choice[colour]
    violated = np.flatnonzero((excess > tolerance) & (first_over < np.arange(len(used))))
    order = np.argsort(-excess[violated] * point.objective.count_at(start[violated]), kind="stable")
    return point.edges.ids(used[violated[order]])


def _edges_of_short_words(objective: Objective, positions: Ints) -> Int64s:
    """Every edge, in the working set or not, of the words at the first of these positions."""
    first, end = objective.word_at(positions[np.sort(np.unique(objective.word_of[positions], return_index=True)[1])])
    size = np.where(end - first <= MAX_WHOLE_WORD, end - first, 0)
    size[np.cumsum(size**2 // 2) > MAX_TERMS] = 0
    start = ranges(first, size)
    lengths = end[owners(offsets(size))] - start - 1
    return edge_ids(np.repeat(start, lengths), ranges(np.full(len(start), 2), lengths))


@kernel
def _overlapping(text: Bytes, word_start: Int64s, last: Int64s, sizes: Int64s, edges: Int64s) -> None:
    """For each `last` edge, count the edges of its colour over its first byte, and list them while there is room.

    This is Knuth, Morris and Pratt's search, so a long run costs no more than its length.
    """
    border, count = np.zeros(MAX_TOKEN_LENGTH + 2, np.int32), 0
    for row in range(len(last)):
        start, length = last[row] >> LENGTH_BITS, last[row] & MAX_TOKEN_LENGTH
        matched = 0
        for offset in range(1, length):
            while matched and text[start + offset] != text[start + matched]:
                matched = border[matched]
            matched += text[start + offset] == text[start + matched]
            border[offset + 1] = matched
        matched = sizes[row] = 0
        for position in range(max(word_start[row], start - length + 1), start + length):
            while matched == length or (matched and text[position] != text[start + matched]):
                matched = border[matched]
            matched += text[position] == text[start + matched]
            if matched == length:
                if count < len(edges):
                    edges[count] = (position + 1 - length) << LENGTH_BITS | length
                sizes[row] += 1
                count += 1


def _write(witness: list[int], names: Names) -> list[Any]:
    position, colour = witness
    return [*names.position(position), names.colour(colour)]


SAME_COLOUR = Rule(
    1,
    "same-colour",
    _write,
    idle_rounds=12,  # the LP keeps coming back to a run
    colours=lambda witnesses: witnesses.numbers[1::2],  # a run's lengths would otherwise be priced in one to a round
)
FAMILY = CutFamily("same-colour", separate, first_stage=0, rules=(SAME_COLOUR,))
