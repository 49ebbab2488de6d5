"""The deepest cut of one stretch of text: project the LP point onto the hull of the stretch's integer solutions.

A solution is a choice of a few colours and some disjoint edges. Wolfe's algorithm finds the nearest point of their
hull, asking only for the best solution in a given direction, and a dynamic programme answers for all choices at once.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float32s, Float64s, Int64s, Table
from mintok.kernel import kernel, subroutine
from mintok.parallel import Workers

MAX_STEPS = 160  # major cycles of one projection
# The projection ends once the cut in hand is this near to the deepest one.
GOOD_ENOUGH = 0.7
STRETCHES_AT_ONCE = 200
FIRST_CHOICES = 64  # whose sums of parities are found term by term
BARRED = np.float32(-1e9)
# The normal is scaled until its largest entry is one of these, and rounded. The first that keeps this share of the
# depth serves.
SCALES = (1, 2, 3, 4, 6, 10, 20, 60)
ROUNDED_DEPTH = 0.7


class Batch(NamedTuple):
    """Many stretches. The terms of each are its parities, its edges with flow, and edges to lift, in that order."""

    first_term: Int64s
    sizes: Table[Int64s]  # by stretch: its parities, its terms to project onto, its choices, and its bytes
    value: Float64s  # by term, at the LP point
    mask: Int64s  # by term: a parity's one or two colours; an edge's colour, or 0 where it is always at hand
    start: Int64s  # by term, for the edges
    end: Int64s


class Found(NamedTuple):
    coefficient: Float64s  # by term
    rhs: Float64s  # by stretch
    depth: Float64s  # the LP point's distance from the cut, or 0 for no cut


# The rows of a stretch's table. The first three are by term, as in `Batch`. Then come the edges in order of their ends;
# by step of the dynamic programme, the edge that it brings in; by boundary, the last step whose edge ends there or
# before; and the stretch's `Batch.sizes`, whose places follow.
MASK, START, END, BY_END, STEP_EDGE, STEP_AT, SIZES = range(7)
PARITIES, TERMS, CHOICES, LENGTH = range(4)
# The rows of a corral's vectors: the weights of its solutions, the LP point less the nearest point of their hull;
# and the rest of what `_add_solution` works with.
WEIGHT, NORMAL, SUMS, CHANGE, GRAM = range(5)


def deepest_cuts(batch: Batch, min_depth: float, workers: Workers) -> Found:
    """For each stretch, a row of small integers that the LP point violates by about `min_depth` or more."""
    count = len(batch.sizes)
    found = Found(np.zeros(len(batch.value)), np.zeros(count), np.zeros(count))
    terms = int(np.diff(batch.first_term).max(initial=0))
    _, projected, choices, length = batch.sizes.max(axis=0, initial=1).tolist()
    # By mask and choice: the parity of the mask's colours that the choice holds.
    parity = (np.bitwise_count(np.arange(choices)[:, None] & np.arange(choices)) & 1).astype(np.float32)

    def project(low: int, high: int) -> None:
        stretch = np.zeros((SIZES + 1, max(terms, length) + 4), np.int64)
        forward, backward = np.zeros((2, stretch.shape[1], choices), np.float32)
        points, inverse, vectors = np.zeros((3, _padded(projected + 3), _padded(projected + 3)))
        corral = points, inverse, vectors
        _cut_each(batch, low, high, stretch, parity, forward, backward, corral, min_depth, found)

    workers.share(project, count, STRETCHES_AT_ONCE)
    return found


@subroutine
def _sort_edge(stretch: Table[Int64s], term: int) -> None:
    """Insert the next edge into the row BY_END."""
    place = term - stretch[SIZES, PARITIES]
    while place and stretch[END, stretch[BY_END, place - 1]] > stretch[END, term]:
        stretch[BY_END, place] = stretch[BY_END, place - 1]
        place -= 1
    stretch[BY_END, place] = term


@subroutine
def _best_choice(
    stretch: Table[Int64s], parity: Table[Float32s], forward: Table[Float32s], direction: Float64s, terms: int
) -> int:
    """Fill `forward`, by step and choice, for a direction over the first `terms` terms. Return the best choice.

    forward[0] = the sum of direction * parity
    forward[step] = max(forward[step - 1], forward[step_at[start]] + direction), if the step's edge is at hand

    The sums over the choices of k colours serve for k + 1: those that hold the next colour differ only in its terms.
    """
    choices, parities, half = np.uint64(stretch[SIZES, CHOICES]), stretch[SIZES, PARITIES], np.uint64(0)
    size = min(choices, np.uint64(FIRST_CHOICES))
    for choice in range(size):
        forward[0, choice] = 0.0
    while size <= choices:
        # Row 1 takes the terms whose last colour is the new one, as they are without it. With it, each is 1 less that.
        total = np.float32(0)
        row, width = np.uint64(half > 0), half if half else size
        for choice in range(half):
            forward[1, choice] = 0.0
        for term in range(parities):
            mask, coefficient = np.uint64(stretch[MASK, term]), np.float32(direction[term])
            if half <= mask < size:
                total += coefficient
                for choice in range(width):
                    forward[row, choice] += coefficient * parity[mask - half, choice]
        for choice in range(half):
            forward[0, half + choice] = forward[0, choice] + total - forward[1, choice]
        for choice in range(half):
            forward[0, choice] += forward[1, choice]
        half, size = size, size + size

    step, boundary = np.uint64(0), 0
    for place in range(terms - parities):
        edge = stretch[BY_END, place]
        if direction[edge] > 0:
            while boundary < stretch[END, edge]:
                stretch[STEP_AT, boundary] = step
                boundary += 1
            before, last, mask = np.uint64(stretch[STEP_AT, stretch[START, edge]]), step, np.uint64(stretch[MASK, edge])
            gain, barred = np.float32(direction[edge]), BARRED * np.float32(mask > 0)
            step += np.uint64(1)
            stretch[STEP_EDGE, step] = edge
            for choice in range(choices):
                through = forward[before, choice] + gain + (barred if parity[mask, choice] == 0 else np.float32(0))
                forward[step, choice] = max(forward[last, choice], through)
    for later in range(boundary, stretch[SIZES, LENGTH] + 1):
        stretch[STEP_AT, later] = step
    most, best = BARRED, 0
    for choice in range(choices):
        most = max(most, forward[step, choice])
    while forward[step, np.uint64(best)] < most:
        best += 1
    return best


@subroutine
def _add_solution(corral: tuple[Table[Float64s], ...], size: int, width: int) -> int:
    """Take in `points[size]`, and move the weights to the nearest point of the corral's hull, dropping those that
    reach 0. Return the new size, or 0 if the solution adds nothing.

    The *corral* has its solutions less the LP point, the inverse of 1 + their Gram matrix, and its vectors. The affine
    weights are the inverse's row sums, scaled to sum to 1. A solution comes or goes by a change of rank one.
    """
    points, inverse, vectors = corral
    weight, sums, change, new = vectors[WEIGHT], vectors[SUMS], vectors[CHANGE], np.uint64(size)
    columns, pivot = _padded(size + 1), 0.0
    for column in range(len(change)):
        inverse[new, column] = change[column] = 0.0
    for row in range(new + np.uint64(1)):
        entry = 1.0
        for term in range(width):
            entry += points[row, term] * points[new, term]
        vectors[GRAM, row] = pivot = entry
        for column in range(columns):
            change[column] += entry * inverse[row, column]
    for row in range(new):
        pivot -= vectors[GRAM, row] * change[row]
    if pivot < 1e-9:
        return 0
    change[new], sums[new], weight[new], size, leaving = -1.0, 0.0, size == 0, size + 1, -1
    while True:
        total = changed = 0.0
        for column in range(columns):
            changed += change[column]
        for row in range(np.uint64(size)):
            share = change[row] / pivot
            sums[row] += share * changed
            total += sums[row]
            for column in range(columns):
                inverse[row, column] += share * change[column]
        if leaving >= 0:  # the last solution takes its place
            size -= 1
            weight[leaving], sums[leaving] = weight[size], sums[size]
            for column in range(len(change)):
                points[leaving, column], inverse[leaving, column] = points[size, column], inverse[size, column]
            for place in range(size):
                inverse[place, leaving], inverse[place, size] = inverse[place, size], 0.0
        step, leaving = 1.0, -1
        for place in range(size):
            if sums[place] < 0 and weight[place] < step * (weight[place] - sums[place] / total):
                step, leaving = weight[place] / (weight[place] - sums[place] / total), place
        for place in range(size):
            weight[place] += step * (sums[place] / total - weight[place])
        if leaving < 0:
            return size
        for column in range(columns):
            change[column] = inverse[leaving, column]
        pivot = -change[leaving]


@subroutine
def _padded(size: int) -> int:
    """Loops of this length are whole vectors, with no tail."""
    return (size + 15) & ~15


@subroutine
def _fill_backward(
    stretch: Table[Int64s], parity: Table[Float32s], backward: Table[Float32s], row: Float64s, terms: int
) -> None:
    """By boundary and choice: the best sum of the edges among the first `terms` terms that start there or later."""
    choices, length = stretch[SIZES, CHOICES], stretch[SIZES, LENGTH]
    for choice in range(choices):
        backward[length, choice] = 0.0
    for boundary in range(length - 1, -1, -1):
        for choice in range(choices):
            backward[boundary, choice] = backward[boundary + 1, choice]
        for term in range(stretch[SIZES, PARITIES], terms):
            if stretch[START, term] == boundary and row[term] > 0:
                after, mask, gain = stretch[END, term], stretch[MASK, term], np.float32(row[term])
                for choice in range(choices):
                    through = backward[after, choice] + (gain if choice & mask == mask else BARRED)
                    backward[boundary, choice] = max(backward[boundary, choice], through)


@kernel
def _cut_each(
    batch: Batch,
    low: int,
    high: int,
    stretch: Table[Int64s],
    parity: Table[Float32s],
    forward: Table[Float32s],
    backward: Table[Float32s],
    corral: tuple[Table[Float64s], Table[Float64s], Table[Float64s]],
    min_depth: float,
    found: Found,
) -> None:
    """Write the cuts of these stretches into `found`. Sums of their small integers are exact in floats."""
    points, weight, normal = corral[0], corral[2][WEIGHT], corral[2][NORMAL]
    for index in range(low, high):
        first, end = batch.first_term[index], batch.first_term[index + 1]
        value, row = batch.value[first:end], found.coefficient[first:end]
        for place in range(4):
            stretch[SIZES, place] = batch.sizes[index, place]
        parities, terms, length = stretch[SIZES, PARITIES], stretch[SIZES, TERMS], stretch[SIZES, LENGTH]
        for term in range(end - first):
            stretch[MASK, term], stretch[START, term] = batch.mask[first + term], batch.start[first + term]
            stretch[END, term] = batch.end[first + term]
            if term < terms:
                normal[term] = value[term] - 0.5 * (term < parities)
            if parities <= term < terms:
                _sort_edge(stretch, term)

        # Project. Each major cycle adds the solution that goes furthest along the normal.
        width = _padded(terms)
        size, squared = parities - parities, 0.0  # a literal 0 would compile `_add_solution` a second time
        for _ in range(MAX_STEPS):
            choice, offset = _best_choice(stretch, parity, forward, normal, terms), points[size]
            for term in range(terms, width):
                offset[term] = 0.0
            for term in range(terms):
                offset[term] = (parity[stretch[MASK, term], choice] if term < parities else 0) - value[term]
            step = stretch[STEP_AT, length]
            while step > 0:
                is_used, edge = forward[step, choice] > forward[step - 1, choice], stretch[STEP_EDGE, step]
                offset[edge] += is_used
                step = stretch[STEP_AT, stretch[START, edge]] if is_used else step - 1
            violation = 0.0
            for term in range(terms):
                violation -= normal[term] * offset[term]
            if size > terms or (size and violation > GOOD_ENOUGH * squared):
                break
            size = _add_solution(corral, size, width)
            if not size:
                break
            for term in range(width):
                normal[term] = 0.0
            for place in range(size):
                share = weight[place]
                for term in range(width):
                    normal[term] -= share * points[place, term]
            squared = 0.0
            for term in range(terms):
                squared += normal[term] ** 2
            if squared < min_depth**2:
                break
        if squared < min_depth**2:
            continue

        # Round the normal, and find the right-hand side that makes it valid.
        largest = rhs = depth = 0.0
        for term in range(terms):
            largest = max(largest, abs(normal[term]))
        for scale in SCALES:
            left, norm = 0.0, 1e-9
            for term in range(terms):
                row[term] = np.rint(scale * (normal[term] if term < parities else max(normal[term], 0.0)) / largest)
                left, norm = left + row[term] * value[term], norm + row[term] ** 2
            choice = _best_choice(stretch, parity, forward, row, terms)
            rhs = forward[stretch[STEP_AT, length], choice]
            depth = (left - rhs) / np.sqrt(norm)
            if depth > ROUNDED_DEPTH * np.sqrt(squared):
                break
        if depth < min_depth / 2:
            continue
        found.rhs[index], found.depth[index] = rhs, depth

        # Lift: give each edge with no flow in turn the largest coefficient that keeps the row valid. That is
        # rhs - max(forward[start] + backward[end]), over the choices under which the edge is at hand.
        for lifted in range(terms, end - first):
            if lifted == terms or row[lifted - 1] > 0:
                _best_choice(stretch, parity, forward, row, lifted)
                _fill_backward(stretch, parity, backward, row, lifted)
            before, after, mask = stretch[STEP_AT, stretch[START, lifted]], stretch[END, lifted], stretch[MASK, lifted]
            most = BARRED
            for choice in range(stretch[SIZES, CHOICES]):
                most = max(most, forward[before, choice] + backward[after, choice] if choice & mask == mask else BARRED)
            row[lifted] = rhs - most
            _sort_edge(stretch, lifted)
