"""The inner loop of the first-order engine: reflected Halpern PDHG on the LP's network.

One step T of PDHG, with diagonal steps tau and sigma, is

    x' = clip(x + tau (gain - A^T y))        y' = y + sigma (A (2 x' - x) - rhs), and no less than 0 for an inequality

and iteration k moves z = (x, y) to w (2 T(z) - z) + (1 - w) z_0, where w = (k + 1) / (k + 2) and z_0 is the anchor.
A *blend* holds that move's three factors 2 w, w and 1 - w, and then 1 / `Shared.link_unit`.

x has the flows of the edges and the bytes, and the *shared* columns t and pair variables. y has the link rows f <= t,
the nodes, and the *coupling* rows, which are the budget and the cuts. A column's *charge* is its entry of A^T y.

Only the cuts need a matrix. Indices are unsigned, which spares Numba a test for negative ones at every access.
`Floats` here are all single or all double precision.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float32s, Float64s, Floats, Int64s, Table, UInt32s, UInt64s
from mintok.intrinsics import count_up, give_way, read_count
from mintok.kernel import kernel, subroutine
from mintok.lp.pdhg.graph import EDGE, LINE, NAMED, NODE, Tiles, add_by_node, fetch, sum_by_edge

# In single precision, so that they do not widen what they meet.
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
LANES = 4
SHARED_AT_ONCE = 4096
# The phases of an iteration, in order.
CHARGING, SHARED, TILES, ACTIVITY, COUPLING = range(5)
# The places of the counters of `advance`, each in a cache line of its own.
TAKEN, DONE = 0, 16
# A waiting thread looks this often, for some microseconds, before it offers its core to another.
PATIENCE = 20_000


class Shared(NamedTuple):
    """The columns that words share: colours, and then pair variables."""

    lower: Floats
    bonus: Floats  # by colour
    rhs: Floats  # by coupling row
    link_unit: float  # link multipliers are summed as multiples of this, so that their order cannot matter


class Vector(NamedTuple):
    """A number for every column and row: the iterate, its anchor, or the steps."""

    flow: Floats  # by edge
    byte: Floats  # by node, of the byte after it. After a stretch's last node, a flow of 1 with no step leads on
    shared: Floats  # by colour and pair variable
    link: Floats  # by edge
    potential: Floats  # by node
    coupling: Floats  # the budget, and then the cuts


class Slices(NamedTuple):
    """A sparse matrix laid out for fast products: rows of like length go four abreast, so four sums run at once.

    Entry k of a slice's row i is at start[slice] + 4 * k + i. Padding has the coefficient 0.
    """

    start: UInt64s
    row: UInt32s  # by slice and lane; padding names the row after the last
    column: UInt32s
    coefficient: Float32s


class Workspace(NamedTuple):
    extrapolated: Floats  # by column of the cut matrix: 2 x' - x
    cut_charge: Floats  # by column of the cut matrix: A^T y
    activity: Floats  # by coupling row: A (2 x' - x)
    chosen: Float64s  # by run of `SHARED_AT_ONCE` columns: the sum of 2 t' - t
    link_sums: Table[Int64s]  # by thread and colour
    scratch: Table[Floats]  # three rows for each thread, with room for the edges or the nodes of a tile
    by_stretch: Table[Float64s]  # by thread, and stretch of a tile


@kernel
def advance(
    tiles: Tiles,
    shared: Shared,
    cuts: tuple[Slices, Slices],
    now: Vector,
    anchor: Vector,
    step: Vector,
    work: Workspace,
    blends: Table[Floats],
    tasks: Table[Int64s],
    counters: Int64s,
    thread: int,
) -> None:
    """Run an iteration for each row of `blends`, with however many threads make this call.

    A task is a phase, a range of its work, and how many tasks the earlier phases have. A thread takes the next one and
    waits for those phases to end. So one thread alone gets through, and a slow core holds up the others for one task.
    """
    while True:
        iteration, task = divmod(count_up(counters, TAKEN), len(tasks))
        if iteration >= len(blends):
            return
        phase, low, high, blend = tasks[task, 0], tasks[task, 1], tasks[task, 2], blends[iteration]
        looks = 0
        while read_count(counters, DONE) < iteration * len(tasks) + tasks[task, 3]:
            looks += 1
            if looks > PATIENCE:
                give_way()
        if phase == TILES:
            for tile in range(low, high):
                _step_tile(tiles, tile, now, anchor, step, work, blend, thread)
        elif phase == SHARED:
            _step_shared(shared, now, anchor.shared, step.shared, work, blend, low, high)
        elif phase == COUPLING:
            _step_coupling(shared.rhs, now.coupling, anchor.coupling, step.coupling, work.activity, work.chosen, blend)
        elif phase == CHARGING:
            _multiply(cuts[1], now.coupling, work.cut_charge, low, high)
        else:
            _multiply(cuts[0], work.extrapolated, work.activity, low, high)
        count_up(counters, DONE)


@subroutine
def _step_shared(
    shared: Shared, now: Vector, anchor: Floats, step: Floats, work: Workspace, blend: Floats, low: int, high: int
) -> None:
    """t' = clip(t - tau (y_budget + the cuts' charge - the sum of its y_link - bonus), lower, 1)"""
    first = len(work.extrapolated) - len(anchor)
    charge, extrapolated = work.cut_charge[first:], work.extrapolated[first:]
    of_new, of_old, of_anchor, price, chosen = blend[0], blend[1], blend[2], now.coupling[0], 0.0
    for colour in range(np.uint64(low), np.uint64(min(high, len(shared.bonus)))):
        link_sum = 0
        for thread in range(len(work.link_sums)):
            link_sum += work.link_sums[thread, colour]
            work.link_sums[thread, colour] = 0
        charge[colour] += price - shared.bonus[colour] - link_sum * shared.link_unit
    for column in range(np.uint64(low), np.uint64(high)):
        old = now.shared[column]
        new = min(max(old - step[column] * charge[column], shared.lower[column]), ONE)
        charge[column] = ZERO
        extrapolated[column] = TWO * new - old
        now.shared[column] = of_new * new - of_old * old + of_anchor * anchor[column]
    for colour in range(np.uint64(low), np.uint64(min(high, len(shared.bonus)))):
        chosen += extrapolated[colour]
    work.chosen[low // SHARED_AT_ONCE] = chosen


@subroutine
def _step_rows(now: Floats, anchor: Floats, step: Floats, excess: Floats, blend: Floats) -> None:
    """y' = max(y + sigma * excess, 0), where the excess is A (2 x' - x) - rhs."""
    of_new, of_old, of_anchor = blend[0], blend[1], blend[2]
    for row in range(len(now)):
        old = now[row]
        now[row] = of_new * max(old + step[row] * excess[row], ZERO) - of_old * old + of_anchor * anchor[row]


@subroutine
def _step_coupling(
    rhs: Floats, now: Floats, anchor: Floats, step: Floats, activity: Floats, chosen: Float64s, blend: Floats
) -> None:
    excess = -np.float64(rhs[0])
    for part in range(len(chosen)):
        excess += chosen[part]
    for row in range(len(rhs)):
        activity[row] -= rhs[row]
    activity[0] = excess
    _step_rows(now, anchor, step, activity, blend)
    for row in range(len(rhs)):
        activity[row] = ZERO


@subroutine
def _step_tile(
    tiles: Tiles, tile: int, now: Vector, anchor: Vector, step: Vector, work: Workspace, blend: Floats, thread: int
) -> None:
    """Step the edges, the bytes, the link rows and the nodes.

    f'         = max(f + tau (gain - the rise of the potential along it - y_link - the cuts' charge), 0)
    y_link'    = max(y_link + sigma ((2 f' - f) - (2 t' - t)), 0)
    potential' = potential + sigma (the 2 f' - f that arrives - the 2 f' - f that leaves)

    The loops are kept short and apart, so that most of them become vector instructions.
    """
    first, after = tiles.first[tile], tiles.first[tile + 1]
    low, high, origin, finish = first[EDGE], after[EDGE], first[NODE], after[NODE]
    by_edge, arriving, excess = work.scratch[3 * thread], work.scratch[3 * thread + 1], work.scratch[3 * thread + 2]
    of_new, of_old, of_anchor, per_unit = blend[0], blend[1], blend[2], blend[3]
    flow, link, potential = now.flow[low:high], now.link[low:high], now.potential[origin:finish]

    # The edges. `by_edge` holds first their charge, and then 2 f' - f.
    gain, steps, anchors = tiles.gain[low:high], step.flow[low:high], anchor.flow[low:high]
    byte, byte_steps, byte_anchors = now.byte[origin:finish], step.byte[origin:finish], anchor.byte[origin:finish]
    soon = (gain, flow, link, steps, anchors, byte, byte_steps, byte_anchors)
    sum_by_edge(tiles, tile, potential, -ONE, by_edge, work.by_stretch[thread], soon)
    for column in range(np.uint64(first[NAMED]), np.uint64(after[NAMED])):
        by_edge[tiles.named[column] - np.uint64(low)] += work.cut_charge[column]
    for edge in range(len(flow)):
        old = flow[edge]
        new = max(old + steps[edge] * (gain[edge] - by_edge[edge] - link[edge]), ZERO)
        by_edge[edge] = TWO * new - old
        flow[edge] = of_new * new - of_old * old + of_anchor * anchors[edge]
    for column in range(np.uint64(first[NAMED]), np.uint64(after[NAMED])):
        work.extrapolated[column] = by_edge[tiles.named[column] - np.uint64(low)]

    # The bytes, and the nodes.
    leaving, next_potential = arriving[1:], potential[1:]
    for node in range(len(next_potential)):
        old = byte[node]
        new = max(old - byte_steps[node] * (next_potential[node] - potential[node]), ZERO)
        leaving[node] = TWO * new - old
        byte[node] = of_new * new - of_old * old + of_anchor * byte_anchors[node]
    arriving[0] = arriving[len(potential)] = ONE
    for node in range(len(potential)):
        excess[node] = arriving[node] - leaving[node]
    steps, anchors = step.potential[origin:finish], anchor.potential[origin:finish]
    link_steps, link_anchors = step.link[low:high], anchor.link[low:high]
    add_by_node(tiles, tile, by_edge, -ONE, excess, work.by_stretch[thread], (steps, anchors, link_steps, link_anchors))
    for node in range(len(potential)):
        potential[node] += of_new * steps[node] * excess[node] + of_anchor * (anchors[node] - potential[node])

    # The link rows. `by_edge` becomes their excess.
    colour, choice, link_sums = tiles.colour[low:high], work.extrapolated[len(tiles.named) :], work.link_sums[thread]
    for edge in range(len(flow)):
        by_edge[edge] -= choice[colour[edge]]
    _step_rows(link, link_anchors, link_steps, by_edge, blend)
    for edge in range(len(flow)):
        fetch((tiles.tail[high:], tiles.head[high:], tiles.colour[high:]), edge, LINE)
        link_sums[colour[edge]] += np.int64(link[edge] * per_unit)


@subroutine
def _multiply(matrix: Slices, vector: Floats, product: Floats, low: int, high: int) -> None:
    """Write these slices' rows of product = matrix @ vector."""
    start, end, column, coefficient = matrix.start, matrix.start[1:], matrix.column, matrix.coefficient
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for part in range(np.uint64(low), np.uint64(high)):
        sum0 = sum1 = sum2 = sum3 = ZERO
        entry = start[part]
        while entry < end[part]:
            sum0 += coefficient[entry] * vector[column[entry]]
            sum1 += coefficient[entry + one] * vector[column[entry + one]]
            sum2 += coefficient[entry + two] * vector[column[entry + two]]
            sum3 += coefficient[entry + three] * vector[column[entry + three]]
            entry += four
        lane = np.uint64(part) * four
        product[matrix.row[lane]], product[matrix.row[lane + one]] = sum0, sum1
        product[matrix.row[lane + two]], product[matrix.row[lane + three]] = sum2, sum3
