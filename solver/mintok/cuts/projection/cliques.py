"""Hull cuts on colours alone: what a few colours that often meet imply for their t and their pair variables.

Cycles are all that sparse groups imply. A group in which nearly every two colours have a pair variable implies more,
such as that of any five colours at most six pairs differ.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Int64s, Ints, Table, offsets
from mintok.cuts.family import CutFamily
from mintok.cuts.hull_rule import HULL
from mintok.cuts.projection.window_rows import colour_cuts
from mintok.cuts.projection.windows import point_random
from mintok.kernel import kernel
from mintok.lp.point import Point
from mintok.lp.rows import Cuts
from mintok.parameters import CutParameters

COLOURS = 9
CHANCES = 1 << 14  # random numbers, which serve again and again


class Ties(NamedTuple):
    first: Int64s  # by colour
    other: Int64s
    strength: Float64s


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    pairs = point.fractional_pairs[1]
    if len(pairs) < COLOURS:
        return Cuts.of(())
    groups = _dense_groups(point, pairs, min(parameters.max_cliques, len(pairs)), point_random(point))
    return colour_cuts(point, groups, tolerance)


def _dense_groups(point: Point, pairs: Ints, count: int, random: np.random.Generator) -> Ints:
    """Rows of distinct colours, padded with -1. Each grows from a pair by the colour most tied to it, with some chance.

    Two colours are tied as strongly as both are in doubt.
    """
    tie = np.sqrt(np.minimum(point.choice, 1 - point.choice)[pairs].min(axis=1))
    order = np.argsort(pairs.ravel(), kind="stable")
    first = offsets(np.bincount(pairs.ravel(), minlength=len(point.colours)))
    groups = np.full((count, COLOURS), -1)
    groups[:, :2] = pairs[random.choice(len(pairs), count, p=tie / tie.sum())]
    ties = Ties(first, pairs[:, ::-1].ravel()[order], tie[order >> 1])
    _grow(ties, groups, random.uniform(0.1, 1, CHANCES), np.zeros(len(first)), np.empty(len(first), np.int64))
    return np.unique(-np.sort(-groups, axis=1), axis=0)


@kernel
def _grow(ties: Ties, groups: Table[Int64s], chances: Float64s, attraction: Float64s, near: Int64s) -> None:
    """`attraction` is by colour: its ties to the group, or below 0 for a member. `near` lists those not at 0."""
    drawn = 0
    for group in range(len(groups)):
        count = 0
        for size in range(1, COLOURS):
            member = groups[group, size - 1]
            if member < 0:
                break
            for place in range(ties.first[member], ties.first[member + 1]):
                other = near[count] = ties.other[place]
                count += attraction[other] == 0
                attraction[other] += ties.strength[place]
            near[count] = member
            count += attraction[member] == 0
            attraction[member], best = -2 * COLOURS, 0.0
            for place in range(count if size > 1 else 0):
                score, drawn = attraction[near[place]] * chances[drawn], (drawn + 1) % CHANCES
                if score > best:
                    best, groups[group, size] = score, near[place]
        for place in range(count):
            attraction[near[place]] = 0


FAMILY = CutFamily("clique", separate, first_stage=2, rules=(HULL,))
