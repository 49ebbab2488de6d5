"""From a solution of the LP to a point of its network, and back."""

import numpy as np

from mintok.arrays import Float64s, Floats, Table
from mintok.kernel import kernel
from mintok.lp.pdhg.graph import EDGE, NODE, STRETCH, Tiles
from mintok.lp.pdhg.halpern import Vector


@kernel
def enter(tiles: Tiles, cover: Floats, point: Vector, scratch: Table[Float64s], low: int, high: int) -> None:
    """Fill in these tiles' `tail` and `head`, the potentials, and the bytes' flows, which take what the edges leave.

    `scratch` has two rows of zeros, each with room for a tile's boundaries.
    """
    node_at, change = scratch[0], scratch[1]
    for tile in range(low, high):
        first, after = tiles.first[tile], tiles.first[tile + 1]
        origin, left = first[NODE] - first[STRETCH], 1.0
        for edge in range(np.uint64(first[EDGE]), np.uint64(after[EDGE])):
            change[np.uint64(tiles.start[edge] - origin)] -= point.flow[edge]
            change[np.uint64(tiles.end[edge] - origin)] += point.flow[edge]
        for stretch in range(first[STRETCH], after[STRETCH]):
            potential, end = 0.0, tiles.stretch_start[stretch + 1]
            for position in range(tiles.stretch_start[stretch], end):
                node, offset = np.uint64(position + stretch), np.uint64(position - origin)
                left += change[offset]
                point.potential[node], point.byte[node] = potential, max(left, 0.0)
                node_at[offset], change[offset] = position + stretch - first[NODE], 0.0
                potential += cover[np.uint64(position)]
            point.potential[end + stretch], point.byte[end + stretch] = potential, 1.0
        change[after[NODE] - after[STRETCH] - origin] = 0.0
        for edge in range(np.uint64(first[EDGE]), np.uint64(after[EDGE])):
            tiles.tail[edge] = np.int64(node_at[np.uint64(tiles.start[edge] - origin)])
            tiles.head[edge] = np.int64(node_at[np.uint64(tiles.end[edge] - origin - 1)]) + 1


@kernel
def leave(
    tiles: Tiles, cover: Floats, point: Vector, scratch: Table[Float64s], value: Float64s, low: int, high: int
) -> None:
    """Write the cover multipliers, and as each tile's `value` what its edges, bytes and links add to the Lagrangian."""
    before = scratch[0]
    for tile in range(low, high):
        first, after = tiles.first[tile], tiles.first[tile + 1]
        origin, total = first[NODE] - first[STRETCH], 0.0
        rise = before[0] = 0.0
        for stretch in range(first[STRETCH], after[STRETCH]):
            for position in range(tiles.stretch_start[stretch], tiles.stretch_start[stretch + 1]):
                node = np.uint64(position + stretch)
                multiplier = np.float64(point.potential[node + np.uint64(1)]) - point.potential[node]
                rise += multiplier
                total += multiplier * (1.0 - point.byte[node])
                cover[np.uint64(position)], before[np.uint64(position - origin + 1)] = max(multiplier, 0.0), rise
        for edge in range(np.uint64(first[EDGE]), np.uint64(after[EDGE])):
            flow = np.float64(point.flow[edge])
            charge = before[np.uint64(tiles.end[edge] - origin)] - before[np.uint64(tiles.start[edge] - origin)]
            total += flow * (tiles.gain[edge] - charge) - point.link[edge] * (flow - point.shared[tiles.colour[edge]])
            point.flow[edge] = min(flow, 1.0)
        value[tile] = total
