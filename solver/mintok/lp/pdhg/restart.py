"""What the first-order engine does between epochs: measure the moves, and set the steps for the next.

The steps are Pock and Chambolle's, which converge for any positive weights u on the columns and v on the rows:

    tau_j = u_j / sum_i |A_ij| v_i        sigma_i = v_i / sum_j |A_ij| u_j

Most variables rest on a bound. Giving them small weights leaves longer steps for those that are on the move.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats, Int64s, Table
from mintok.kernel import kernel
from mintok.lp.pdhg.graph import EDGE, NAMED, NODE, STRETCH, Tiles, add_by_node, sum_by_edge
from mintok.lp.pdhg.halpern import ONE, Vector, Workspace

# A flow this near to 0, or to its colour's t, rests there.
NEAR = np.float32(0.015)
# These multiply the weights of a node and a byte, and the resting weight of a link row that does not bind.
NODE_WEIGHT, BYTE_WEIGHT, SLACK_LINK_WEIGHT = np.float32(0.5), np.float32(0.5), np.float32(0.2)


class Weighting(NamedTuple):
    """A variable's weight is sqrt(resting + its recent moves / their mean), and a row's is that times its scale.

    Until there are moves, all count as `off_bound` but the edges with no flow and the link rows that do not bind.
    """

    resting: float
    off_bound: float
    per_primal_move: float
    per_dual_move: float
    max_word_scale: float  # the scale of a word's rows is its count, up to this
    primal_weight: float  # the primal steps are multiplied by this, and the dual ones divided


@kernel
def set_word_steps(
    tiles: Tiles,
    now: Vector,
    moves: Vector,
    step: Vector,
    work: Workspace,
    weighting: Weighting,
    weight_sums: Table[Int64s],
    per_unit: float,
    share: tuple[int, int, int],
) -> None:
    """Set the steps in the tiles from share[1] up to share[2], as thread share[0]. `step` holds the weights on the way.

    On entry, the workspace holds the weights of the shared columns and what the cuts' weights charge each column.

    On return it holds the weights of the named edges too, and the sums of the colours' link multipliers. The sums of
    their links' weights are in `weight_sums`.
    """
    thread, colour_weight = share[0], work.extrapolated[len(tiles.named) :]
    by_edge, by_node, of_colour = work.scratch[3 * thread], work.scratch[3 * thread + 1], work.scratch[3 * thread + 2]
    resting, off_bound, primal_weight = np.float32(weighting[0]), np.float32(weighting[1]), np.float32(weighting[5])
    per_primal, per_dual, moving = np.float32(weighting[2]), np.float32(weighting[3]), resting + off_bound
    for tile in range(share[1], share[2]):
        first, after = tiles.first[tile], tiles.first[tile + 1]
        low, high, origin, finish = first[EDGE], after[EDGE], first[NODE], after[NODE]
        flow, link, colour, tail = now.flow[low:high], now.link[low:high], tiles.colour[low:high], tiles.tail[low:high]
        flow_step, flow_moves = step.flow[low:high], moves.flow[low:high]
        link_step, link_moves = step.link[low:high], moves.link[low:high]
        byte_step, byte_moves = step.byte[origin:finish], moves.byte[origin:finish]
        node_step, node_moves = step.potential[origin:finish], moves.potential[origin:finish]

        # The rows' scales, and then the weights.
        stretch = np.uint64(first[STRETCH])
        for node in range(len(node_step)):
            is_last = node + origin == tiles.stretch_start[stretch + np.uint64(1)] + np.int64(stretch)
            by_node[node], byte_step[node] = tiles.stretch_count[stretch], BYTE_WEIGHT * (not is_last)
            stretch += np.uint64(is_last)
        for node in range(len(node_step)):
            scale = by_node[node] = min(max(by_node[node], ONE), np.float32(weighting.max_word_scale))
            node_step[node] = NODE_WEIGHT * np.sqrt(scale * (moving * scale + per_dual * node_moves[node]))
            byte_step[node] *= np.sqrt(moving + per_primal * byte_moves[node])
        for edge in range(len(flow)):
            by_edge[edge], of_colour[edge] = by_node[tail[edge]], now.shared[colour[edge]]
        for edge in range(len(flow)):
            flow_step[edge] = np.sqrt((moving if flow[edge] > NEAR else resting) + per_primal * flow_moves[edge])
        for edge in range(len(flow)):
            binds = (link[edge] > 0) | (flow[edge] > of_colour[edge] - NEAR)
            base = by_edge[edge] * (moving if binds else SLACK_LINK_WEIGHT * resting)
            link_step[edge] = np.sqrt(by_edge[edge] * (base + per_dual * link_moves[edge]))
        for edge in range(len(flow)):
            weight_sums[thread, colour[edge]] += np.int64(link_step[edge] * per_unit)
            work.link_sums[thread, colour[edge]] += np.int64(link[edge] * per_unit)
            of_colour[edge] = colour_weight[colour[edge]]

        # The sums over each edge's column and each node's row, and then the steps.
        sum_by_edge(tiles, tile, node_step, ONE, by_edge, work.by_stretch[thread], (now.flow[high:], now.link[high:]))
        for column in range(first[NAMED], after[NAMED]):
            by_edge[tiles.named[column] - low] += work.cut_charge[column]
            work.extrapolated[column] = step.flow[tiles.named[column]]
        by_node[0], next_byte, next_node, next_sum = byte_step[0], byte_step[1:], node_step[1:], by_node[1:]
        for node in range(len(next_node)):
            next_sum[node] = byte_step[node] + next_byte[node]
        for node in range(len(next_node)):
            byte_step[node] *= primal_weight / (node_step[node] + next_node[node])
        add_by_node(
            tiles, tile, flow_step, ONE, by_node, work.by_stretch[thread], (moves.flow[high:], moves.link[high:])
        )
        for node in range(len(node_step)):
            # A node with no working edge still has edges that were sifted out, so its potential must not leap.
            node_step[node] /= primal_weight * max(by_node[node], ONE)
        for edge in range(len(flow)):
            weight, link_weight = flow_step[edge], link_step[edge]
            flow_step[edge] = primal_weight * weight / (by_edge[edge] + link_weight)
            link_step[edge] = link_weight / (primal_weight * (weight + of_colour[edge]))


@kernel
def move_anchor(now: Floats, anchor: Floats, step: Floats, moves: Floats, totals: Float64s) -> None:
    """Anchor at `now`. Add to `totals` the squared move in the norm of the steps, and the sum of the recent moves."""
    squared = moved = 0.0
    for item in range(len(now)):
        move = abs(now[item] - anchor[item])
        anchor[item] = now[item]
        moves[item] = moves[item] * np.float32(0.5) + move
        squared += move * move / max(step[item], np.float32(1e-30))
        moved += moves[item]
    totals[0] += squared
    totals[1] += moved
