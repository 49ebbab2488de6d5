"""The words as a network, which is how the first-order engine sees the cover rows.

The bytes of a word are arcs from one *node* to the next, and an edge is an arc that skips some. One unit of flow goes
through each word. A node's row is the difference of the cover rows on its two sides, and a byte's multiplier is the
difference of its nodes' *potentials*. These rows overlap far less than the cover rows, so the method takes fewer steps.

A change of potential would have to travel the whole length of a long word. So that is cut into *stretches*, each with
nodes and a unit of flow of its own. An edge that crosses from one to the next leaves at its last node, and comes back
at the next one's first.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats, Int32s, Int64s, Ints, Table, UInt32s, mapped_zeros, ranges
from mintok.intrinsics import prefetch
from mintok.kernel import subroutine
from mintok.lp.model import Model

# Short stretches settle the multipliers sooner, which a proof needs. In long ones an iteration is cheaper, since fewer
# edges cross, and that counts for more in a corpus.
STRETCH_POSITIONS, CORPUS_STRETCH_POSITIONS = 8, 32
CORPUS_POSITIONS = 1_000_000
TILE_POSITIONS = 2048
# The columns of `Tiles.first`.
EDGE, STRETCH, NODE, NAMED, CROSSING = range(5)
LINE = 16  # items in a cache line

Soon = tuple[Floats | UInt32s, ...]


class Tiles(NamedTuple):
    """The network, in runs of whole words that fit the processor's cache."""

    first: Table[Int64s]  # by tile: its first of each kind
    stretch_start: Int64s  # a position. The stretch's first node is that plus the stretch's number
    stretch_count: Int64s  # that of its word, which is 0 in a source of no weight
    start: Int32s  # by edge: its positions
    end: Int32s
    tail: UInt32s  # by edge: its nodes, counted from the tile's first
    head: UInt32s
    colour: UInt32s
    gain: Floats
    named: UInt32s  # the edges that cuts name. With the shared columns after them, they are the cut matrix's columns
    crossing: Int64s  # the edges that lie in several stretches


def make_tiles(model: Model, named: Ints) -> Tiles:
    """`tail` and `head` are yet to be filled."""
    objective, edges = model.problem.objective, model.edges
    stride = STRETCH_POSITIONS if objective.positions < CORPUS_POSITIONS else CORPUS_STRETCH_POSITIONS
    word_start, long = objective.word_start, np.flatnonzero(objective.lengths > stride)
    origin, end = word_start[long], word_start[long + 1]
    seams = (end - origin - 1) // stride
    inside = origin.repeat(seams) + stride * ranges(np.ones_like(seams), seams)
    stretch_start = np.insert(word_start, long.repeat(seams) + 1, inside)
    stretch_count = np.insert(objective.counts, long.repeat(seams), objective.counts[long].repeat(seams))

    low, high = (np.searchsorted(edges.start, position.astype(np.int32)) for position in (origin, end))
    in_long, origin = ranges(low, high - low), origin.repeat(high - low)
    before_seam = stride - (edges.start[in_long] - origin) % stride
    crossing = in_long[edges.end[in_long] - edges.start[in_long] > before_seam]

    position = word_start[objective.first_words(TILE_POSITIONS)]
    edge, stretch = np.searchsorted(edges.start, position.astype(np.int32)), np.searchsorted(stretch_start, position)
    first = np.column_stack([edge, stretch, position + stretch, named.searchsorted(edge), crossing.searchsorted(edge)])
    tail, head = mapped_zeros(edges.size, np.uint32), mapped_zeros(edges.size, np.uint32)
    colour, named = edges.colour.view(np.uint32), named[named < edges.size].astype(np.uint32)
    return Tiles(first, stretch_start, stretch_count, *edges[:2], tail, head, colour, model.gain, named, crossing)


@subroutine
def fetch(soon: Soon, item: int, every: int) -> None:
    """A loop that looks things up leaves the memory idle, so once in `every` turns it asks for what later ones read."""
    if not item & (every - 1):
        for array in soon:
            prefetch(array, item * (LINE // every))


@subroutine
def sum_by_edge(
    tiles: Tiles, tile: int, by_node: Floats, sign: np.float32, by_edge: Floats, by_stretch: Float64s, soon: Soon
) -> None:
    """by_edge = the value at each node where the edge arrives + sign * that at each where it leaves"""
    first, after = tiles.first[tile], tiles.first[tile + 1]
    tail, head = tiles.tail[first[EDGE] : after[EDGE]], tiles.head[first[EDGE] : after[EDGE]]
    for edge in range(len(tail)):
        fetch(soon, edge, LINE)
        by_edge[edge] = by_node[head[edge]] + sign * by_node[tail[edge]]
    if first[CROSSING] < after[CROSSING]:
        total = by_stretch[0] = 0.0
        for stretch in range(first[STRETCH] + 1, after[STRETCH]):
            node = tiles.stretch_start[stretch] + stretch - first[NODE]
            total += by_node[node - 1] + sign * by_node[node]
            by_stretch[stretch - first[STRETCH]] = total
        for item in range(first[CROSSING], after[CROSSING]):
            across, leaves, arrives = _crossing(tiles, first, item)
            by_edge[across] += by_stretch[arrives] - by_stretch[leaves]


@subroutine
def add_by_node(
    tiles: Tiles, tile: int, by_edge: Floats, sign: np.float32, by_node: Floats, by_stretch: Float64s, soon: Soon
) -> None:
    """by_node += the values of the edges that arrive there + sign * those of the edges that leave"""
    first, after = tiles.first[tile], tiles.first[tile + 1]
    tail, head = tiles.tail[first[EDGE] : after[EDGE]], tiles.head[first[EDGE] : after[EDGE]]
    # Neighbouring edges write to the same nodes and would wait for each other, so two distant ones go abreast.
    half = (len(tail) + 1) >> 1
    for near in range(len(tail) >> 1):
        fetch(soon, near, LINE // 2)
        far = np.uint64(near + half)
        near_value, far_value = by_edge[near], by_edge[far]
        by_node[head[near]] += near_value
        by_node[head[far]] += far_value
        by_node[tail[near]] += sign * near_value
        by_node[tail[far]] += sign * far_value
    if len(tail) & 1:
        by_node[head[half - 1]] += by_edge[half - 1]
        by_node[tail[half - 1]] += sign * by_edge[half - 1]
    if first[CROSSING] < after[CROSSING]:
        for stretch in range(after[STRETCH] - first[STRETCH]):
            by_stretch[stretch] = 0.0
        for item in range(first[CROSSING], after[CROSSING]):
            edge, leaves, arrives = _crossing(tiles, first, item)
            by_stretch[leaves] += by_edge[edge]
            by_stretch[arrives] -= by_edge[edge]
        total = 0.0
        for stretch in range(first[STRETCH] + 1, after[STRETCH]):
            node = tiles.stretch_start[stretch] + stretch - first[NODE]
            total += by_stretch[stretch - 1 - first[STRETCH]]
            by_node[node - 1] += total
            by_node[node] += sign * total


@subroutine
def _crossing(tiles: Tiles, first: Int64s, item: int) -> tuple[np.uint64, np.uint64, np.uint64]:
    """Within its tile: a crossing edge's number, and those of its first and last stretch."""
    edge, origin = np.uint64(tiles.crossing[item]), first[NODE] - first[STRETCH]
    leaves, arrives = tiles.tail[edge] + origin - tiles.start[edge], tiles.head[edge] + origin - tiles.end[edge]
    return edge - np.uint64(first[EDGE]), np.uint64(leaves), np.uint64(arrives)
