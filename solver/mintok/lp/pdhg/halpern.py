"""The inner loop of the first-order engine: reflected Halpern PDHG on the packing LP.

One step T of PDHG, with diagonal steps tau and sigma, is

    x' = clip(x + tau (gain - A^T y))        y' = max(y + sigma (A (2 x' - x) - rhs), 0)

and iteration k moves z = (x, y) to w (2 T(z) - z) + (1 - w) z_0, where w = (k + 1) / (k + 2) and z_0 is the anchor.
A *blend* holds that move's three factors 2 w, w and 1 - w, and then 1 / `Shared.link_unit`.

x has the edges' f, and the *shared* columns t and pair variables. y has the link rows f <= t, the cover rows, and the
*coupling* rows, which are the budget and the cuts. A column's *charge* is its entry of A^T y.

Cover rows are prefix sums and a link row lives with its edge, so only the cuts need a matrix. Indices are unsigned,
which spares Numba a test for negative ones at every access. `Floats` here are all single or all double precision.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float32s, Float64s, Floats, Int64s, UInt32s, UInt64s
from mintok.kernel import kernel

# In single precision, so that they do not widen what they meet.
ZERO, ONE, TWO = np.float32(0), np.float32(1), np.float32(2)
LANES = 4


class Tiles(NamedTuple):
    """The edges, in runs of whole words that fit the processor's cache."""

    first_edge: Int64s  # by tile
    first_position: UInt32s
    first_named: Int64s
    start: UInt32s  # by edge
    end: UInt32s
    colour: UInt32s
    gain: Floats
    named: UInt32s  # the edges that cuts name. With the shared columns after them, they are the cut matrix's columns


class Shared(NamedTuple):
    """The columns that words share: colours, and then pair variables."""

    lower: Floats
    bonus: Floats  # by colour
    rhs: Floats  # by coupling row
    link_unit: float  # link multipliers are summed as multiples of this, so that their order cannot matter


class Vector(NamedTuple):
    """A number for every column and row: the iterate, its anchor, or the steps."""

    flow: Floats  # by edge
    shared: Floats  # by colour and pair variable
    link: Floats  # by edge
    cover: Floats  # by position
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
    link_sums: Int64s  # by thread and colour
    prefix: Float64s  # by thread, and boundary of a tile: the sum of y_cover before it
    cover_change: Floats  # likewise: the flow that starts there, less the flow that ends there
    by_edge: Floats  # by thread, and edge of a tile


@kernel
def step_shared(shared: Shared, now: Vector, anchor: Vector, step: Vector, work: Workspace, blend: Floats) -> None:
    """Step the colours and pair variables, and leave the budget's excess in `work.activity`.

    t' = clip(t - tau (y_budget + the cuts' charge - the sum of its y_link - bonus), lower, 1)
    """
    first = len(work.extrapolated) - len(now.shared)
    charge, extrapolated = work.cut_charge[first:], work.extrapolated[first:]
    of_new, of_old, of_anchor = blend[0], blend[1], blend[2]
    for colour in range(len(shared.bonus)):
        link_sum = 0
        for thread in range(len(work.link_sums)):
            link_sum += work.link_sums[thread, colour]
            work.link_sums[thread, colour] = 0
        charge[colour] += now.coupling[0] - shared.bonus[colour] - link_sum * shared.link_unit
    for column in range(len(extrapolated)):
        old = now.shared[column]
        new = min(max(old - step.shared[column] * charge[column], shared.lower[column]), ONE)
        charge[column] = ZERO
        extrapolated[column] = TWO * new - old
        now.shared[column] = of_new * new - of_old * old + of_anchor * anchor.shared[column]
    chosen = 0.0
    for colour in range(len(shared.bonus)):
        chosen += extrapolated[colour]
    work.activity[0] = chosen - shared.rhs[0]


@kernel
def step_rows(now: Floats, anchor: Floats, step: Floats, excess: Floats, blend: Floats) -> None:
    """y' = max(y + sigma * excess, 0), where the excess is A (2 x' - x) - rhs."""
    of_new, of_old, of_anchor = blend[0], blend[1], blend[2]
    for row in range(len(now)):
        old = now[row]
        now[row] = of_new * max(old + step[row] * excess[row], ZERO) - of_old * old + of_anchor * anchor[row]


@kernel
def step_coupling(shared: Shared, now: Vector, anchor: Vector, step: Vector, work: Workspace, blend: Floats) -> None:
    """Step the budget and the cuts, whose left-hand sides are in `work.activity`."""
    for row in range(1, len(shared.rhs)):
        work.activity[row] -= shared.rhs[row]
    step_rows(now.coupling, anchor.coupling, step.coupling, work.activity, blend)
    for row in range(len(shared.rhs)):
        work.activity[row] = ZERO


@kernel
def step_tiles(
    tiles: Tiles,
    shared: Shared,
    now: Vector,
    anchor: Vector,
    step: Vector,
    work: Workspace,
    blend: Floats,
    share: tuple[int, int, int],
) -> None:
    """Step the edges, links and covers of the tiles from share[1] up to share[2], as thread share[0].

    f'       = max(f + tau (gain - the sum of y_cover over its bytes - y_link - the cuts' charge), 0)
    y_link'  = max(y_link + sigma ((2 f' - f) - (2 t' - t)), 0)
    y_cover' = max(y_cover + sigma (the sum of 2 f' - f over its edges - 1), 0)

    The loops are kept short and apart, so that most of them become vector instructions.
    """
    prefix, cover_change, link_sums = work.prefix[share[0]], work.cover_change[share[0]], work.link_sums[share[0]]
    scratch, prefix_after, choice = work.by_edge[share[0]], prefix[1:], work.extrapolated[len(tiles.named) :]
    of_new, of_old, of_anchor, per_unit = blend[0], blend[1], blend[2], blend[3]
    for tile in range(share[1], share[2]):
        low, high = tiles.first_edge[tile], tiles.first_edge[tile + 1]
        origin, finish = tiles.first_position[tile], tiles.first_position[tile + 1]
        start, end, colour = tiles.start[low:high], tiles.end[low:high], tiles.colour[low:high]
        flow, link, cover = now.flow[low:high], now.link[low:high], now.cover[origin:finish]
        gain, flow_step, flow_anchor = tiles.gain[low:high], step.flow[low:high], anchor.flow[low:high]
        first_named, end_named = np.uint64(tiles.first_named[tile]), np.uint64(tiles.first_named[tile + 1])

        # The edges. `scratch` holds first their charge, and then 2 f' - f.
        total = 0.0
        for row in range(len(cover)):
            total += cover[row]
            prefix_after[row] = total
        for edge in range(len(flow)):
            scratch[edge] = prefix[end[edge] - origin] - prefix[start[edge] - origin]
        for column in range(first_named, end_named):
            scratch[tiles.named[column] - np.uint64(low)] += work.cut_charge[column]
        for edge in range(len(flow)):
            old = flow[edge]
            new = max(old + flow_step[edge] * (gain[edge] - scratch[edge] - link[edge]), ZERO)
            scratch[edge] = TWO * new - old
            flow[edge] = of_new * new - of_old * old + of_anchor * flow_anchor[edge]
        for column in range(first_named, end_named):
            work.extrapolated[column] = scratch[tiles.named[column] - np.uint64(low)]

        # The link rows. `scratch` becomes their excess.
        for edge in range(len(flow)):
            cover_change[start[edge] - origin] += scratch[edge]
            cover_change[end[edge] - origin] -= scratch[edge]
            scratch[edge] -= choice[colour[edge]]
        step_rows(link, anchor.link[low:high], step.link[low:high], scratch, blend)
        for edge in range(len(flow)):
            link_sums[colour[edge]] += np.int64(link[edge] * per_unit)

        # The cover rows. The running sum of `cover_change` is their excess.
        excess = -ONE
        for row in range(len(cover)):
            excess += cover_change[row]
            cover_change[row] = excess
        step_rows(cover, anchor.cover[origin:finish], step.cover[origin:finish], cover_change, blend)
        for row in range(len(cover) + 1):
            cover_change[row] = ZERO


@kernel
def multiply(matrix: Slices, vector: Floats, product: Floats, thread: int, threads: int) -> None:
    """Write one thread's share of the rows of product = matrix @ vector."""
    start, end, column, coefficient = matrix.start, matrix.start[1:], matrix.column, matrix.coefficient
    one, two, three, four = np.uint64(1), np.uint64(2), np.uint64(3), np.uint64(4)
    for part in range(np.uint64(thread), np.uint64(len(end)), np.uint64(threads)):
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


@kernel
def advance(
    tiles: Tiles,
    shared: Shared,
    now: Vector,
    anchor: Vector,
    step: Vector,
    work: Workspace,
    blends: Floats,
    cuts: tuple[Slices, Slices],
) -> None:
    """Run an iteration for each row of `blends`, on one thread."""
    thread = len(work.prefix) - 1  # 0, but a literal would compile the kernels a second time
    for iteration in range(len(blends)):
        blend = blends[iteration]
        multiply(cuts[1], now.coupling, work.cut_charge, thread, thread + 1)
        step_shared(shared, now, anchor, step, work, blend)
        step_tiles(tiles, shared, now, anchor, step, work, blend, (thread, thread, len(tiles.first_edge) - 1))
        multiply(cuts[0], work.extrapolated, work.activity, thread, thread + 1)
        step_coupling(shared, now, anchor, step, work, blend)
