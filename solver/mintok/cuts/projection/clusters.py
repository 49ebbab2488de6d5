"""Hull cuts of a few stretches that share colours.

Pair variables make words agree on each two colours. These cuts make them agree on three and more.
"""

import numpy as np
from scipy.sparse import csr_array

from mintok.arrays import Ints, offsets, owners, ranks
from mintok.cuts.family import CutFamily
from mintok.cuts.hull_rule import HULL
from mintok.cuts.projection.window_rows import projection_cuts
from mintok.cuts.projection.windows import Windows, find_windows, point_random
from mintok.lp.point import Point
from mintok.lp.rows import Cuts
from mintok.parameters import CutParameters

# A cluster is a window and up to this many partners. Its row names at most so many colours and edges with flow.
MAX_PARTNERS = 2
MAX_COLOURS = 7
MAX_EDGES = 50
# A window holds a colour if one of its edges there is at least this tight.
MIN_TIGHTNESS = 0.01
# Beyond this count, a still more frequent word makes no better partner.
ENOUGH_COUNT = 30


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    random = point_random(point)
    windows = find_windows(point, random, parameters.max_windows)
    cluster, member = _gather(point, windows, parameters.max_clusters, random)
    edges = np.bincount(cluster, np.diff(windows.first_edge)[member])
    sizes = np.bincount(cluster)
    is_kept = (edges <= MAX_EDGES) & (sizes > 1)
    members = windows.take(member[is_kept[cluster]])
    return projection_cuts(point, members, offsets(sizes[is_kept]), MAX_COLOURS, tolerance)


def _gather(point: Point, windows: Windows, max_clusters: int, random: np.random.Generator) -> tuple[Ints, Ints]:
    """Each of the first windows, joined by those that have most of their colours in common with it.

    Return two columns, sorted by the first: the number of a cluster, and a window in it.
    """
    is_tight = windows.tightness > MIN_TIGHTNESS
    entries = (owners(windows.first_edge)[is_tight], point.edges.colour[windows.edge[is_tight]])
    holds = csr_array((np.ones(is_tight.sum()), entries), shape=(len(windows.start), len(point.colours)))
    holds.data[:] = 1.0
    colours = np.diff(holds.indptr)
    seeds = np.flatnonzero(colours >= 3)[:max_clusters]

    common = (holds[seeds] @ holds.T).tocsr()
    cluster, member, shared = owners(common.indptr), common.indices, common.data
    is_close = (shared >= 2) & (member != seeds[cluster])
    cluster, member, shared = cluster[is_close], member[is_close], shared[is_close]
    weight = np.sqrt(np.minimum(point.objective.count_at(windows.start[member]), ENOUGH_COUNT))
    score = (shared - 1) ** 2 / colours[member] * weight * random.uniform(0.3, 1, len(member))
    best = np.argsort(cluster + 1 / (1 + score))  # by cluster, and then by falling score
    best = best[ranks(cluster[best]) <= cluster[best] % MAX_PARTNERS]

    cluster, member = np.concatenate([np.arange(len(seeds)), cluster[best]]), np.concatenate([seeds, member[best]])
    order = np.argsort(cluster, kind="stable")
    return cluster[order], member[order]


FAMILY = CutFamily("cluster", separate, first_stage=2, rules=(HULL,))
