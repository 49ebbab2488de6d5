"""Windows: the short pieces of words in which the LP point is fractional, for the families that project onto hulls."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Ints, members, offsets, ranges, ranks
from mintok.lp.point import NEGLIGIBLE, Point
from mintok.problem.matches import overlapping_runs

# An edge has flow if its f is at least this far from 0 and 1.
TRACE = 0.002
# A run of overlapping edges that is longer than the first figure is cut into windows of the second, in bytes.
LONGEST = 16
WIDTH = 9
MAX_EDGES = 40
# A round looks at a sample of this many, in which frequent words are the likelier.
MAX_WINDOWS = 20_000


class Windows(NamedTuple):
    origin: Ints  # the first position of each
    finish: Ints  # the position after its last
    first_edge: Ints
    edge: Ints  # the edges with flow that reach into it, as indices into the point's
    tension: Floats  # by edge: large where its colour is fractional and its link row tight; 0 for other colours

    def take(self, chosen: Ints) -> "Windows":
        entries, first_edge = members(self.first_edge, chosen), offsets(np.diff(self.first_edge)[chosen])
        return Windows(self.origin[chosen], self.finish[chosen], first_edge, self.edge[entries], self.tension[entries])


def point_random(point: Point) -> np.random.Generator:
    """Chance that differs from round to round, and is the same whenever the run is repeated."""
    return np.random.default_rng([point.model.columns.size, point.model.cuts.size])


def find_windows(point: Point, random: np.random.Generator) -> Windows:
    """The windows with at least two edges of fractional colours, by falling weight and some chance."""
    flowing = np.flatnonzero((point.flow > TRACE) & (point.flow < 1 - TRACE))
    start, end = point.edges.start[flowing].astype(np.int64), point.edges.end[flowing].astype(np.int64)
    reach = np.maximum.accumulate(end)
    origin, finish = _cut_runs(start, reach, overlapping_runs(start, end), random)
    low = np.searchsorted(reach, origin, side="right")
    nearby = np.searchsorted(start, finish) - low
    priority = np.sqrt(point.objective.count_at(origin)) * random.exponential(size=len(origin)) * (nearby >= 3)
    sample = np.argsort(-priority * (nearby <= 2 * MAX_EDGES), kind="stable")[:MAX_WINDOWS]
    sample = sample[nearby[sample] <= 2 * MAX_EDGES]
    origin, finish = origin[sample], finish[sample]

    edge, window = ranges(low[sample], nearby[sample]), np.repeat(np.arange(len(sample)), nearby[sample])
    inside = end[edge] > origin[window]
    edge, window = flowing[edge[inside]], window[inside]
    flow, choice = point.flow[edge], point.edge_choice[edge]
    is_fractional = (choice > NEGLIGIBLE) & (choice < 1 - NEGLIGIBLE)
    tension = is_fractional * np.minimum(flow, 1 - choice) * flow / np.maximum(choice, NEGLIGIBLE)
    sizes = np.bincount(window, minlength=len(sample))
    windows = Windows(origin, finish, offsets(sizes), edge, tension * random.uniform(0.3, 1, len(edge)))
    return windows.take(np.flatnonzero((np.bincount(window, is_fractional, len(sample)) >= 2) & (sizes <= MAX_EDGES)))


def _cut_runs(start: Ints, reach: Ints, first_edge: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """A long run is cut at other places in each round."""
    origin, finish = start[first_edge[:-1]], reach[first_edge[1:] - 1]
    is_long = finish - origin > LONGEST
    early = origin - random.integers(WIDTH, size=len(origin)) * is_long
    run = np.repeat(np.arange(len(origin)), np.where(is_long, -(-(finish - early) // WIDTH), 1))
    begin = early[run] + WIDTH * ranks(run)
    return np.maximum(begin, origin[run]), np.where(is_long[run], np.minimum(begin + WIDTH, finish[run]), finish[run])
