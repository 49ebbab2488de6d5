"""What the first-order engine does between epochs: measure the moves, and set the steps for the next.

The steps are Pock and Chambolle's, which converge for any positive weights u on the columns and v on the rows:

    tau_j = u_j / sum_i |A_ij| v_i        sigma_i = v_i / sum_j |A_ij| u_j

Most variables rest on a bound. Giving them small weights leaves longer steps for those that are on the move.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Floats
from mintok.kernel import kernel
from mintok.lp.pdhg.halpern import Shared, Tiles, Vector, Workspace
from mintok.problem.objective import Objective


class Weighting(NamedTuple):
    """A variable's weight is sqrt(resting + its recent moves / their mean), and a row's is that times its scale."""

    resting: float
    per_primal_move: float
    per_dual_move: float
    max_word_scale: float  # the scale of a word's rows is its count, up to this
    primal_weight: float  # the primal steps are multiplied by this, and the dual ones divided


@kernel
def set_word_steps(
    objective: Objective,
    tiles: Tiles,
    shared: Shared,
    moves: Vector,
    step: Vector,
    work: Workspace,
    weighting: Weighting,
    share: tuple[int, int, int],
) -> None:
    """Set tau for the edges, and sigma for the link and cover rows. `step` holds the weights u and v on the way.

    On entry, the workspace holds the weights of the shared columns and what the cuts' weights charge each column.

    On return it holds the weights of the named edges too, and the sum of each colour's link weights.
    """
    prefix, cover_change, link_sums = work.prefix[share[0]], work.cover_change[share[0]], work.link_sums[share[0]]
    scratch, colour_weight = work.by_edge[share[0]], work.extrapolated[len(tiles.named) :]
    resting, per_primal, per_dual = np.float32(weighting[0]), np.float32(weighting[1]), np.float32(weighting[2])
    primal_weight, per_unit = np.float32(weighting.primal_weight), 1 / shared.link_unit
    for tile in range(share[1], share[2]):
        low, high = tiles.first_edge[tile], tiles.first_edge[tile + 1]
        origin, finish = tiles.first_position[tile], tiles.first_position[tile + 1]
        start, end, colour = tiles.start[low:high], tiles.end[low:high], tiles.colour[low:high]
        flow_step, link_step, cover_step = step.flow[low:high], step.link[low:high], step.cover[origin:finish]
        flow_moves, link_moves, cover_moves = moves.flow[low:high], moves.link[low:high], moves.cover[origin:finish]
        word_of = objective.word_of[origin:finish]

        # The rows' scales, and then the weights.
        for row in range(len(cover_step)):
            count = float(objective.counts[np.uint32(word_of[row])])  # 0 in a source of no weight
            cover_step[row] = min(max(count, 1.0), weighting.max_word_scale)
        for edge in range(len(start)):
            link_step[edge] = cover_step[start[edge] - origin]
        for edge in range(len(start)):
            flow_step[edge] = np.sqrt(resting + per_primal * flow_moves[edge])
            link_step[edge] = np.sqrt(link_step[edge] * (resting * link_step[edge] + per_dual * link_moves[edge]))
        for row in range(len(cover_step)):
            cover_step[row] = np.sqrt(cover_step[row] * (resting * cover_step[row] + per_dual * cover_moves[row]))

        # The sums over each column, in `scratch`, and over each row. Then the steps.
        total = 0.0
        for row in range(len(cover_step)):
            total += cover_step[row]
            prefix[row + 1] = total
        for edge in range(len(start)):
            scratch[edge] = prefix[end[edge] - origin] - prefix[start[edge] - origin] + link_step[edge]
            cover_change[start[edge] - origin] += flow_step[edge]
            cover_change[end[edge] - origin] -= flow_step[edge]
            link_sums[colour[edge]] += np.int64(link_step[edge] * per_unit)
            link_step[edge] /= primal_weight * (flow_step[edge] + colour_weight[colour[edge]])
        for column in range(tiles.first_named[tile], tiles.first_named[tile + 1]):
            scratch[tiles.named[column] - low] += work.cut_charge[column]
            work.extrapolated[column] = step.flow[tiles.named[column]]
        for edge in range(len(start)):
            flow_step[edge] *= primal_weight / scratch[edge]
        covering = 0.0
        for row in range(len(cover_step)):
            covering += cover_change[row]
            cover_change[row] = 0.0
            # A byte under no working edge still has edges that were sifted out, so its multiplier must not leap.
            cover_step[row] /= primal_weight * max(covering, 1.0)
        cover_change[len(cover_step)] = 0.0


@kernel
def sum_links(tiles: Tiles, shared: Shared, link: Floats, work: Workspace, share: tuple[int, int, int]) -> None:
    """Add these tiles' link multipliers to their colours' sums."""
    link_sums, per_unit = work.link_sums[share[0]], 1 / shared.link_unit
    for edge in range(np.uint64(tiles.first_edge[share[1]]), np.uint64(tiles.first_edge[share[2]])):
        link_sums[tiles.colour[edge]] += np.int64(link[edge] * per_unit)


@kernel
def move_anchor(now: Floats, anchor: Floats, step: Floats, moves: Floats, totals: Float64s) -> None:
    """Anchor at `now`. Add to `totals` the squared move in the norm of the steps, and the sum of the recent moves."""
    squared = moved = 0.0
    for item in range(len(now)):
        move = abs(now[item] - anchor[item])
        anchor[item] = now[item]
        moves[item] = moves[item] * np.float32(0.5) + move
        squared += move * move / step[item]
        moved += moves[item]
    totals[0] += squared
    totals[1] += moved
