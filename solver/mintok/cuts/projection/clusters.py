"""Hull cuts of a few stretches that share colours.

Pair variables make words agree on each two colours. These cuts make them agree on three and more.
"""

import numpy as np
from scipy.sparse import csr_array

from mintok.arrays import Ints, offsets, owners, ranks
from mintok.cuts.projection.window_rows import hull_rows
from mintok.cuts.projection.windows import Windows, find_windows, point_random
from mintok.lp.point import Point
from mintok.lp.rows import Cuts

COLOURS = 9
CLUSTERS = 1500
PARTNERS = 2
MAX_EDGES = 50
LEAST_TENSION = 0.01
# Beyond this count a word is firm enough, and a still more frequent one makes no better partner.
FIRM_COUNT = 30


def separate(point: Point, tolerance: float) -> Cuts:
    random = point_random(point)
    windows = find_windows(point, random)
    cluster, member = _gather(point, windows, random)
    edges = np.bincount(cluster, np.diff(windows.first_edge)[member])
    sizes = np.bincount(cluster)
    is_fit = (edges <= MAX_EDGES) & (sizes > 1)
    return hull_rows(point, windows.take(member[is_fit[cluster]]), offsets(sizes[is_fit]), COLOURS, tolerance)


def _gather(point: Point, windows: Windows, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Each of the first windows, joined by those that have most of their colours in common with it."""
    tense = windows.tension > LEAST_TENSION
    places = (owners(windows.first_edge)[tense], point.edges.colour[windows.edge[tense]])
    holds = csr_array((np.ones(tense.sum()), places), shape=(len(windows.origin), len(point.colours)))
    holds.data[:] = 1.0
    colours = np.diff(holds.indptr)
    seeds = np.flatnonzero(colours >= 3)[:CLUSTERS]
    common = (holds[seeds] @ holds.T).tocsr()
    cluster, member, shared = owners(common.indptr), common.indices, common.data
    is_close = (shared >= 2) & (member != seeds[cluster])
    cluster, member, shared = cluster[is_close], member[is_close], shared[is_close]
    firmness = np.sqrt(np.minimum(point.objective.count_at(windows.origin[member]), FIRM_COUNT))
    fit = (shared - 1) ** 2 / colours[member] * firmness * random.uniform(0.3, 1, len(member))
    best = np.argsort(cluster + 1 / (1 + fit))
    best = best[ranks(cluster[best]) < PARTNERS]
    cluster, member = np.concatenate([np.arange(len(seeds)), cluster[best]]), np.concatenate([seeds, member[best]])
    order = np.argsort(cluster, kind="stable")
    return cluster[order], member[order]
