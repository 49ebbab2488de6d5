"""Windows: the short stretches of words in which the LP point is fractional."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Floats, Int64s, Ints, members, offsets, ranges, ranks
from mintok.lp.point import NEGLIGIBLE, Point, is_fractional
from mintok.problem.matches import overlapping_runs

# An edge has flow if its f is at least this far from 0 and 1.
MIN_FLOW = 0.002
# A run of overlapping edges that is longer than the first figure is split into windows of the second, in bytes.
LONGEST_RUN = 16
WIDTH = 9
MAX_EDGES = 40


class Windows(NamedTuple):
    """An edge's *tightness* is min(f, 1 - t) * f / t: large where its colour is fractional and f is near t."""

    start: Int64s  # the first position of each
    end: Int64s  # the position after its last
    first_edge: Int64s
    edge: Int64s  # the edges with flow that reach into it, as indices into the point's
    tightness: Floats  # by edge, times some chance; 0 for a colour that is not fractional

    def take(self, chosen: Ints) -> "Windows":
        entries, first_edge = members(self.first_edge, chosen), offsets(np.diff(self.first_edge)[chosen])
        return Windows(self.start[chosen], self.end[chosen], first_edge, self.edge[entries], self.tightness[entries])


def point_random(point: Point) -> np.random.Generator:
    """Chance that differs from round to round, and is the same whenever the run is repeated."""
    return np.random.default_rng([point.model.columns.size, point.model.cuts.size])


def find_windows(point: Point, random: np.random.Generator, max_windows: int) -> Windows:
    """A sample of the windows with at least two edges of fractional colours. Frequent words tend to come first."""
    flowing = np.flatnonzero((point.flow > MIN_FLOW) & (point.flow < 1 - MIN_FLOW))
    edge_start, edge_end = point.edges.start[flowing].astype(np.int64), point.edges.end[flowing].astype(np.int64)
    reach = np.maximum.accumulate(edge_end)
    start, end = _split_runs(edge_start, reach, overlapping_runs(edge_start, edge_end), random)

    # A window's edges are among the `nearby` ones from `first` on.
    first = np.searchsorted(reach, start, side="right")
    nearby = np.searchsorted(edge_start, end) - first
    tightness_before = np.append(0, np.cumsum(_tightness(point, flowing), dtype=np.float64))
    priority = np.sqrt(point.objective.count_at(start)) * (tightness_before[first + nearby] - tightness_before[first])
    priority *= random.exponential(size=len(start)) * (nearby >= 3)
    sample = np.argsort(-priority * (nearby <= 2 * MAX_EDGES), kind="stable")[:max_windows]
    sample = sample[nearby[sample] <= 2 * MAX_EDGES]
    start, end = start[sample], end[sample]

    edge, window = ranges(first[sample], nearby[sample]), np.repeat(np.arange(len(sample)), nearby[sample])
    inside = edge_end[edge] > start[window]
    edge, window = flowing[edge[inside]], window[inside]
    sizes = np.bincount(window, minlength=len(sample))
    fractional = np.bincount(window, is_fractional(point.edge_choice[edge]), len(sample))
    windows = Windows(start, end, offsets(sizes), edge, _tightness(point, edge) * random.uniform(0.3, 1, len(edge)))
    return windows.take(np.flatnonzero((fractional >= 2) & (sizes <= MAX_EDGES)))


def _tightness(point: Point, edges: Ints) -> Floats:
    f, t = point.flow[edges], point.edge_choice[edges]
    return is_fractional(t) * np.minimum(f, 1 - t) * f / np.maximum(t, NEGLIGIBLE)


def _split_runs(edge_start: Ints, reach: Ints, first_edge: Ints, random: np.random.Generator) -> tuple[Ints, Ints]:
    """The start and end of each window. A long run is split at other places in each round."""
    start, end = edge_start[first_edge[:-1]], reach[first_edge[1:] - 1]
    is_long = end - start > LONGEST_RUN
    grid_start = start - random.integers(WIDTH, size=len(start)) * is_long
    run = np.repeat(np.arange(len(start)), np.where(is_long, -(-(end - grid_start) // WIDTH), 1))
    cell = grid_start[run] + WIDTH * ranks(run)
    return np.maximum(cell, start[run]), np.where(is_long[run], np.minimum(cell + WIDTH, end[run]), end[run])
