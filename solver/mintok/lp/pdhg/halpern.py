"""The inner loop of the first-order engine: reflected Halpern PDHG on the packing LP.

The iterate is kept as its move away from an anchor. With T one step of PDHG, iteration k sets the move z to
w (2 T(z) - z), where w = (k + 1) / (k + 2). Moves shrink as the method converges, so single precision serves for
them, while the anchor and its residuals are computed in double precision.

Cover rows are prefix sums and a link row lives with its edge, so only the cuts need a matrix.
Indices are unsigned, which spares Numba a test for negative ones at every access.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.kernel import kernel
from mintok.lp.pdhg.slices import Slices

ZERO, TWO = np.float32(0), np.float32(2)


class Blocks(NamedTuple):
    """Runs of whole words that fit the processor's cache. Columns are edges, colours, parity variables; rows are
    links (one to an edge), covers, the budget, cuts.
    """

    first_edge: Ints  # by block
    first_row: Ints  # by block: its first cover row
    first_cover: Ints  # by edge, counted from its block's first cover row
    end_cover: Ints
    colour: Ints  # by edge, counted from the first colour's column
    colours: int


class Side(NamedTuple):
    """The primal or the dual half of the iterate."""

    move: Floats
    least: Floats  # the move that takes a variable to its lower bound
    step: Floats
    slope: Floats  # at the anchor: a column's reduced gain, or by how much a row is exceeded
    pull: Floats  # what the other side's move adds to a row's slope, or takes from a column's


class Workspace(NamedTuple):
    extrapolated: Floats  # by column: 2 T(move) - move
    most: Floats  # for colours and parity variables: the move that takes one to 1
    link_sums: Floats  # by thread and colour: the move of the multipliers of its link rows
    prefix: Floats  # by thread, and cover row of a block
    load_change: Floats


@kernel
def step_colours(blocks: Blocks, primal: Side, dual: Side, work: Workspace, ahead: float, behind: float) -> None:
    """Step the colours, the parity variables and the budget row. The new move is ahead * T(z) - behind * z."""
    edges, budget_row = blocks.first_edge[-1], blocks.first_row[-1]
    move, least, step = primal.move[edges:], primal.least[edges:], primal.step[edges:]
    slope, pull, extrapolated = primal.slope[edges:], primal.pull[edges:], work.extrapolated[edges:]
    for thread in range(len(work.link_sums)):
        for colour in range(blocks.colours):
            pull[colour] -= work.link_sums[thread, colour]
            work.link_sums[thread, colour] = 0.0
    for colour in range(blocks.colours):
        pull[colour] += dual.move[budget_row]
    for column in range(len(move)):
        old = move[column]
        new = min(max(old + step[column] * (slope[column] - pull[column]), least[column]), work.most[column])
        pull[column] = ZERO
        extrapolated[column] = TWO * new - old
        move[column] = np.float32(ahead) * new - np.float32(behind) * old
    chosen = 0.0
    for colour in range(blocks.colours):
        chosen += extrapolated[colour]
    dual.pull[budget_row] = chosen
    step_rows(dual, budget_row, budget_row + 1, ahead, behind)


@kernel
def step_rows(dual: Side, first: int, end: int, ahead: float, behind: float) -> None:
    move, least, step = dual.move[first:end], dual.least[first:end], dual.step[first:end]
    slope, pull = dual.slope[first:end], dual.pull[first:end]
    for row in range(len(move)):
        old = move[row]
        new = max(old + step[row] * (slope[row] + pull[row]), least[row])
        move[row] = np.float32(ahead) * new - np.float32(behind) * old


@kernel
def step_blocks(
    blocks: Blocks, primal: Side, dual: Side, work: Workspace, thread: int, ahead: float, behind: float
) -> None:
    """Step the edges, links and covers of one thread's share of the blocks."""
    prefix, load_change, link_sums = work.prefix[thread], work.load_change[thread], work.link_sums[thread]
    choice = work.extrapolated[blocks.first_edge[-1] :]
    count, threads = len(blocks.first_edge) - 1, len(work.prefix)
    for block in range(count * thread // threads, count * (thread + 1) // threads):
        low, high = blocks.first_edge[block], blocks.first_edge[block + 1]
        first_row, end_row = blocks.first_row[block], blocks.first_row[block + 1]
        first, end, colour = blocks.first_cover[low:high], blocks.end_cover[low:high], blocks.colour[low:high]
        move, least, step = primal.move[low:high], primal.least[low:high], primal.step[low:high]
        slope, pull, flow = primal.slope[low:high], primal.pull[low:high], work.extrapolated[low:high]
        link, link_pull = dual.move[low:high], dual.pull[low:high]
        cover, load, prefix_after = dual.move[first_row:end_row], dual.pull[first_row:end_row], prefix[1:]

        total = 0.0
        for row in range(len(cover)):
            total += cover[row]
            prefix_after[row] = total
        for edge in range(len(move)):
            pull[edge] += np.float32(prefix[end[edge]] - prefix[first[edge]])
        for edge in range(len(move)):
            old = move[edge]
            new = max(old + step[edge] * (slope[edge] - pull[edge] - link[edge]), least[edge])
            pull[edge] = ZERO
            flow[edge] = TWO * new - old
            move[edge] = np.float32(ahead) * new - np.float32(behind) * old
        for edge in range(len(move)):
            load_change[first[edge]] += flow[edge]
            load_change[end[edge]] -= flow[edge]
            link_pull[edge] = flow[edge] - choice[colour[edge]]
        step_rows(dual, low, high, ahead, behind)
        for edge in range(len(move)):
            link_sums[colour[edge]] += link[edge]
        running = ZERO
        for row in range(len(load)):
            running += load_change[row]
            load_change[row] = ZERO
            load[row] = running
        load_change[len(load)] = ZERO
        step_rows(dual, first_row, end_row, ahead, behind)


@kernel
def multiply(matrix: Slices, vector: Floats, product: Floats, thread: int, threads: int) -> None:
    """Write one thread's share of the product's rows."""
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
def blend(iteration: int, iterations: int) -> tuple[float, float]:
    """The last iteration is a plain step, which lands within the variables' bounds."""
    weight = (iteration + 1) / (iteration + 2)
    return (1.0, 0.0) if iteration == iterations - 1 else (2 * weight, weight)


@kernel
def advance(
    blocks: Blocks, cuts: tuple[Slices, Slices], primal: Side, dual: Side, work: Workspace, span: tuple[int, int, int]
) -> None:
    """Run the iterations from span[0] up to span[1], of span[2] in all, on one thread."""
    first_cut = blocks.first_row[-1] + 1
    thread = len(work.prefix) - 1  # 0, but a literal would compile the kernels a second time
    for iteration in range(span[0], span[1]):
        ahead, behind = blend(iteration, span[2])
        step_colours(blocks, primal, dual, work, ahead, behind)
        step_blocks(blocks, primal, dual, work, thread, ahead, behind)
        multiply(cuts[0], work.extrapolated, dual.pull[first_cut:], thread, thread + 1)
        step_rows(dual, first_cut, len(dual.move), ahead, behind)
        multiply(cuts[1], dual.move[first_cut:], primal.pull, thread, thread + 1)
