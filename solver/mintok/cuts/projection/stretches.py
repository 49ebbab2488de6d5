"""Hull cuts of one stretch of a word. They say all that the word implies for its colours and their pair variables."""

import numpy as np

from mintok.cuts.family import CutFamily
from mintok.cuts.hull_rule import HULL
from mintok.cuts.projection.window_rows import projection_cuts
from mintok.cuts.projection.windows import find_windows, point_random
from mintok.lp.point import Point
from mintok.lp.rows import Cuts
from mintok.parameters import CutParameters

# The projection's work doubles with each colour that a row names.
MAX_COLOURS = 8


def separate(point: Point, tolerance: float, parameters: CutParameters) -> Cuts:
    windows = find_windows(point, point_random(point), parameters.max_stretches)
    return projection_cuts(point, windows, np.arange(len(windows.start) + 1), MAX_COLOURS, tolerance)


FAMILY = CutFamily("stretch", separate, first_stage=2, rules=(HULL,))
