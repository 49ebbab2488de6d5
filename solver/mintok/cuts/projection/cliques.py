"""Hull cuts on colours alone: what a few colours that often meet imply for their t and their pair variables.

Cycles are all that sparse groups imply. A group in which nearly every two colours have a pair variable implies more,
such as that of any five colours at most six pairs differ.
"""

import numpy as np
from scipy.sparse import csr_array

from mintok.arrays import Ints
from mintok.cuts.family import CutFamily
from mintok.cuts.hull_rule import HULL
from mintok.cuts.projection.window_rows import colour_cuts
from mintok.cuts.projection.windows import point_random
from mintok.lp.point import Point
from mintok.lp.rows import Cuts
from mintok.parameters import CutParameters

COLOURS = 9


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
    colours = len(point.colours)
    tie = np.sqrt(np.minimum(point.choice, 1 - point.choice)[pairs].min(axis=1))
    ties = csr_array((np.tile(tie, 2), (pairs.T.ravel(), pairs[:, ::-1].T.ravel())), shape=(colours, colours))
    groups = pairs[random.choice(len(pairs), count, p=tie / tie.sum())]
    while groups.shape[1] < COLOURS:
        point.workers.check()
        row, place = np.nonzero(groups >= 0)
        holds = csr_array((np.ones(len(row)), (row, groups[row, place])), shape=(count, colours))
        attraction = holds @ ties
        attraction = (attraction - attraction * holds).tocsr()
        attraction.data *= random.uniform(0.1, 1, len(attraction.data))
        groups = np.column_stack([groups, np.where(np.diff(attraction.indptr) > 0, _row_argmax(attraction), -1)])
    return np.unique(-np.sort(-groups, axis=1), axis=0)


def _row_argmax(matrix: csr_array) -> Ints:
    """For rows that are not empty. SciPy's own `argmax` loops over the rows in Python."""
    data, indices, first = np.append(matrix.data, 0.0), np.append(matrix.indices, -1), matrix.indptr[:-1]
    is_largest = matrix.data == np.maximum.reduceat(data, first).repeat(np.diff(matrix.indptr))
    return np.maximum.reduceat(np.where(np.append(is_largest, False), indices, -1), first)


FAMILY = CutFamily("clique", separate, first_stage=2, rules=(HULL,))
