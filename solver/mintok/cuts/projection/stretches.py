"""Hull cuts of one stretch of a word. They say all that the word implies for its colours and their pair variables."""

import numpy as np

from mintok.cuts.projection.window_rows import hull_rows
from mintok.cuts.projection.windows import find_windows, point_random
from mintok.lp.point import Point
from mintok.lp.rows import Cuts

COLOURS = 8


def separate(point: Point, tolerance: float) -> Cuts:
    windows = find_windows(point, point_random(point))
    return hull_rows(point, windows, np.arange(len(windows.origin) + 1), COLOURS, tolerance)
