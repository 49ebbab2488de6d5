"""The deepest cut of one stretch of text: project the LP point onto the hull of the stretch's integer solutions.

A solution is a choice of a few colours and some disjoint edges. Wolfe's algorithm finds the nearest point of their
hull, asking only for the best solution in a given direction, and a dynamic programme answers for all choices at once.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float32s, Float64s, Int64s
from mintok.kernel import kernel
from mintok.parallel import Workers

MAX_STEPS = 160  # major cycles of one projection
# The projection ends once the cut in hand is this near to the deepest one.
GOOD_ENOUGH = 0.85
STRETCHES_AT_ONCE = 200
BARRED = np.float32(-1e9)
# The normal is scaled until its largest entry is one of these, and rounded. The first that keeps this share of the
# depth serves.
SCALES = (1, 2, 3, 4, 6, 10, 20, 60)
ROUNDED_DEPTH = 0.7


class Batch(NamedTuple):
    """Many stretches. The terms of each are its parities, its edges with flow, and edges to lift, in that order."""

    first_term: Int64s
    sizes: Int64s  # a row for each stretch, as in `Stretch`
    value: Float64s
    mask: Int64s
    start: Int64s
    end: Int64s


class Found(NamedTuple):
    coefficient: Float64s  # by term
    rhs: Float64s  # by stretch
    depth: Float64s  # the LP point's distance from the cut, or 0 for no cut


class Stretch(NamedTuple):
    """A term is one of the first `sizes[PARITIES]` parities or, after those, an edge. A choice is a bit mask."""

    sizes: Int64s
    value: Float64s  # by term, at the LP point
    mask: Int64s  # by term: a parity's colours; an edge's colour, or 0 where it is always at hand
    start: Int64s  # by term, for the edges
    end: Int64s
    by_choice: Float32s  # by term and choice: the parity; for an edge, 0 where it is at hand and else BARRED
    by_end: Int64s  # the edges in order of their ends: first those to project onto, and for lifting all
    forward: Float32s  # by step of the dynamic programme and choice: the best sum of the parities and the edges so far
    step_edge: Int64s  # by step: the edge that it brings in
    step_at: Int64s  # by boundary: the last step whose edge ends there or before
    backward: Float32s  # by boundary and choice: the best sum of edges that start there or later


# The places in `sizes`: how many parities, terms to project onto, choices and bytes a stretch has.
PARITIES, TERMS, CHOICES, LENGTH = range(4)


class Corral(NamedTuple):
    """Wolfe's working set: solutions less the LP point, weights, and the Cholesky factor of 1 + their Gram matrix."""

    points: Float64s
    weight: Float64s
    affine: Float64s  # the weights of the nearest point of the solutions' affine hull
    factor: Float64s
    normal: Float64s  # the LP point less the nearest point of the solutions' convex hull


def deepest_cuts(batch: Batch, min_depth: float, workers: Workers) -> Found:
    """For each stretch, a row of small integers that the LP point violates by about `min_depth` or more."""
    count = len(batch.sizes)
    found = Found(np.zeros(len(batch.value)), np.zeros(count), np.zeros(count))
    terms = int(np.diff(batch.first_term).max(initial=0))
    _, projected, choices, length = batch.sizes.max(axis=0, initial=0).tolist()

    def project(low: int, high: int) -> None:
        sizes, step_at = np.zeros(4, np.int64), np.zeros(length + 1, np.int64)
        mask, start, end, by_end, step_edge = np.zeros((5, terms + 1), np.int64)
        by_choice, forward, backward = (
            np.zeros((rows, choices), np.float32) for rows in (terms, terms + 1, length + 1)
        )
        stretch = Stretch(
            sizes, np.zeros(terms), mask, start, end, by_choice, by_end, forward, step_edge, step_at, backward
        )
        room = projected + 2
        corral = Corral(np.zeros((room, room)), np.zeros(room), np.zeros(room), np.zeros((room, room)), np.zeros(room))
        _cut_each(batch, (low, high), stretch, corral, min_depth, found)

    workers.share(project, count, STRETCHES_AT_ONCE)
    return found


@kernel
def _sort_edge(stretch: Stretch, term: int) -> None:
    """Insert the next edge into `by_end`."""
    by_end, end, place = stretch.by_end, stretch.end, term - stretch.sizes[PARITIES]
    while place and end[by_end[place - 1]] > end[term]:
        by_end[place] = by_end[place - 1]
        place -= 1
    by_end[place] = term


@kernel
def _best_choice(stretch: Stretch, direction: Float64s, terms: int) -> int:
    """Fill `forward` for a direction over the first `terms` terms, and return the best choice.

    forward[0] = the sum of direction * parity
    forward[step] = max(forward[step - 1], forward[step_at[start]] + direction), if the step's edge is at hand
    """
    sizes, _, _, start, end, by_choice, by_end, forward, step_edge, step_at, _ = stretch
    choices, parities = np.uint64(sizes[CHOICES]), sizes[PARITIES]
    for choice in range(choices):
        forward[0, choice] = 0.0
    for term in range(np.uint64(parities)):
        coefficient = np.float32(direction[term])
        for choice in range(choices):
            forward[0, choice] += coefficient * by_choice[term, choice]
    step = boundary = 0
    for place in range(terms - parities):
        edge = np.uint64(by_end[place])
        if direction[edge] > 0:
            while boundary < end[edge]:
                step_at[boundary] = step
                boundary += 1
            coefficient, before = np.float32(direction[edge]), np.uint64(step_at[start[edge]])
            last, new = np.uint64(step), np.uint64(step + 1)
            for choice in range(choices):
                through = forward[before, choice] + (coefficient + by_choice[edge, choice])
                forward[new, choice] = max(forward[last, choice], through)
            step += 1
            step_edge[step] = edge
    for later in range(boundary, sizes[LENGTH] + 1):
        step_at[later] = step
    best, best_sum = 0, BARRED
    for choice in range(sizes[CHOICES]):
        if forward[np.uint64(step), choice] > best_sum:
            best, best_sum = choice, forward[np.uint64(step), choice]
    return best


@kernel
def _best_solution(stretch: Stretch, direction: Float64s, offset: Float64s) -> None:
    """Write the solution that goes furthest in `direction`, less the LP point, into `offset`."""
    sizes, value, _, start, _, by_choice, _, forward, step_edge, step_at, _ = stretch
    choice = _best_choice(stretch, direction, sizes[TERMS])
    for term in range(sizes[TERMS]):
        offset[term] = -value[term]
    for term in range(sizes[PARITIES]):
        offset[term] += by_choice[term, choice]
    step = step_at[sizes[LENGTH]]
    while step > 0:
        if forward[step, choice] > forward[step - 1, choice]:
            offset[step_edge[step]] += 1.0
            step = step_at[start[step_edge[step]]]
        else:
            step -= 1


@kernel
def _drop(corral: Corral, size: int, leaving: int, terms: int) -> None:
    """Remove one solution, and restore the factor's triangle by Givens rotations."""
    factor = corral.factor
    for row in range(leaving, size - 1):
        corral.weight[row] = corral.weight[row + 1]
        for term in range(terms):
            corral.points[row, term] = corral.points[row + 1, term]
        for column in range(row + 2):
            factor[row, column] = factor[row + 1, column]
    for pivot in range(leaving, size - 1):
        radius = np.sqrt(factor[pivot, pivot] ** 2 + factor[pivot, pivot + 1] ** 2)
        cosine, sine = factor[pivot, pivot] / radius, factor[pivot, pivot + 1] / radius
        for row in range(pivot, size - 1):
            left, right = factor[row, pivot], factor[row, pivot + 1]
            factor[row, pivot], factor[row, pivot + 1] = cosine * left + sine * right, cosine * right - sine * left


@kernel
def _minor_cycles(corral: Corral, size: int, terms: int) -> int:
    """Move the weights to the nearest point of the corral's hull, dropping those that reach 0. Return the new size.

    The affine weights solve (1 + Gram matrix) a = 1, scaled to sum to 1.
    """
    factor, affine, weight = corral.factor, corral.affine, corral.weight
    while True:
        for row in range(size):
            rest = 1.0
            for column in range(row):
                rest -= factor[row, column] * affine[column]
            affine[row] = rest / factor[row, row]
        total = 0.0
        for row in range(size - 1, -1, -1):
            solved = affine[row] / factor[row, row]
            affine[row] = solved
            total += solved
            for column in range(row):
                affine[column] -= factor[row, column] * solved
        step, leaving = 1.0, -1
        for row in range(size):
            affine[row] /= total
            if affine[row] < 0 and weight[row] < step * (weight[row] - affine[row]):
                step, leaving = weight[row] / (weight[row] - affine[row]), row
        for row in range(size):
            weight[row] += step * (affine[row] - weight[row])
        if leaving < 0:
            return size
        _drop(corral, size, leaving, terms)
        size -= 1


@kernel
def _project(stretch: Stretch, corral: Corral, min_depth: float) -> bool:
    """Leave the normal of a cut in `corral.normal`, or return False if the point lies within `min_depth`.

    Each major cycle adds the solution that goes furthest along the normal, and a row to the Cholesky factor.
    """
    terms, points, factor, normal = stretch.sizes[TERMS], corral.points, corral.factor, corral.normal
    for term in range(terms):
        normal[term] = stretch.value[term] - (0.5 if term < stretch.sizes[PARITIES] else 0.0)
    size, squared = 0, 0.0
    for _ in range(MAX_STEPS):
        _best_solution(stretch, normal, points[size])
        violation = 0.0
        for term in range(terms):
            violation -= normal[term] * points[size, term]
        if size and violation > GOOD_ENOUGH * squared:
            return True
        for row in range(size + 1):
            entry = 1.0
            for term in range(terms):
                entry += points[row, term] * points[size, term]
            for column in range(row):
                entry -= factor[row, column] * factor[size, column]
            factor[size, row] = entry / factor[row, row] if row < size else np.sqrt(max(entry, 0.0))
        if factor[size, size] < 1e-5 or size > terms:
            return True
        corral.weight[size] = 0.0 if size else 1.0
        size = _minor_cycles(corral, size + 1, terms)
        for term in range(terms):
            normal[term] = 0.0
        for row in range(size):
            share = corral.weight[row]
            for term in range(terms):
                normal[term] -= share * points[row, term]
        squared = 0.0
        for term in range(terms):
            squared += normal[term] ** 2
        if squared < min_depth**2:
            return False
    return True


@kernel
def _lift(stretch: Stretch, row: Float64s, first: int, end: int, rhs: float) -> None:
    """Give each of these further edges in turn the largest coefficient that keeps the row valid.

    That is rhs - max(forward[start] + backward[end]), over the choices under which the edge is at hand.
    """
    choices, backward, by_choice = stretch.sizes[CHOICES], stretch.backward, stretch.by_choice
    length, is_stale = stretch.sizes[LENGTH], True
    for lifted in range(first, end):
        if is_stale:
            _best_choice(stretch, row, lifted)
            for boundary in range(length - 1, -1, -1):
                for choice in range(choices):
                    backward[boundary, choice] = backward[boundary + 1, choice] if boundary + 1 < length else 0.0
                for term in range(stretch.sizes[PARITIES], lifted):
                    if stretch.start[term] == boundary and row[term] > 0:
                        after = stretch.end[term]
                        for choice in range(choices):
                            rest = backward[after, choice] if after < length else 0.0
                            through = rest + row[term] + by_choice[term, choice]
                            backward[boundary, choice] = max(backward[boundary, choice], through)
        best_sum, before, after = BARRED, stretch.step_at[stretch.start[lifted]], stretch.end[lifted]
        for choice in range(choices):
            following = backward[after, choice] if after < length else np.float32(0.0)
            best_sum = max(best_sum, stretch.forward[before, choice] + following + by_choice[lifted, choice])
        row[lifted] = rhs - best_sum
        is_stale = row[lifted] > 0
        _sort_edge(stretch, lifted)


@kernel
def _deepest_cut(
    stretch: Stretch, corral: Corral, all_terms: int, min_depth: float, row: Float64s
) -> tuple[float, float]:
    """Write a row of small integers, and return its right-hand side and its depth, which is 0 if there is no cut.

    The terms from `sizes[TERMS]` up to `all_terms` are edges with no flow. Sums of such integers are exact in floats.
    """
    terms, parities, normal = stretch.sizes[TERMS], stretch.sizes[PARITIES], corral.normal
    for term in range(all_terms):
        mask = stretch.mask[term]
        for choice in range(stretch.sizes[CHOICES]):
            bits = choice & mask
            if term < parities:  # fold the bits onto the last one
                bits ^= bits >> 8
                bits ^= bits >> 4
                bits ^= bits >> 2
                stretch.by_choice[term, choice] = (bits ^ bits >> 1) & 1
            else:
                stretch.by_choice[term, choice] = 0.0 if bits == mask else BARRED
    for term in range(parities, terms):
        _sort_edge(stretch, term)
    if not _project(stretch, corral, min_depth):
        return 0.0, 0.0
    largest = squared = 0.0
    for term in range(terms):
        largest, squared = max(largest, abs(normal[term])), squared + normal[term] ** 2
    rhs = depth = 0.0
    for scale in SCALES:
        left, norm = 0.0, 1e-9
        for term in range(terms):
            row[term] = np.rint(scale * (normal[term] if term < parities else max(normal[term], 0.0)) / largest)
            left, norm = left + row[term] * stretch.value[term], norm + row[term] ** 2
        choice = _best_choice(stretch, row, terms)
        rhs = stretch.forward[stretch.step_at[stretch.sizes[LENGTH]], choice]
        depth = (left - rhs) / np.sqrt(norm)
        if depth > ROUNDED_DEPTH * np.sqrt(squared):
            break
    if depth < min_depth / 2:
        return 0.0, 0.0
    _lift(stretch, row, terms, all_terms, rhs)
    return rhs, depth


@kernel
def _cut_each(
    batch: Batch, part: tuple[int, int], stretch: Stretch, corral: Corral, min_depth: float, found: Found
) -> None:
    """Copy each stretch of this part of the batch into `stretch`, and write its cut into `found`."""
    for index in range(part[0], part[1]):
        first, end = batch.first_term[index], batch.first_term[index + 1]
        for size in range(4):
            stretch.sizes[size] = batch.sizes[index, size]
        for term in range(end - first):
            stretch.value[term], stretch.mask[term] = batch.value[first + term], batch.mask[first + term]
            stretch.start[term], stretch.end[term] = batch.start[first + term], batch.end[first + term]
        row = found.coefficient[first:end]
        found.rhs[index], found.depth[index] = _deepest_cut(stretch, corral, end - first, min_depth, row)
