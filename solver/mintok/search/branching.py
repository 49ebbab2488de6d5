"""When to stop cutting at a node, and on which colour to branch."""

import numpy as np

from mintok.lp.model import Fixings
from mintok.lp.point import Point
from mintok.lp.pricing import colours_by_gain
from mintok.search.tree import Node

# A branch raises the bound by about this share of the price of a token, and takes about this many rounds.
BRANCH_GAIN = 0.08
BRANCH_ROUNDS = 12
LEAST_WINDOW = 3
# Without branching, the search ends when this many rounds gain less than this many tokens.
STALL_ROUNDS = 8
STALL_GAIN = 0.002


def cutting_has_slowed(node: Node, price: float, incumbent: int) -> bool:
    """Whether a branch promises more than further rounds. The wider the gap, the more nodes each token saves."""
    window = LEAST_WINDOW + len(node.history) // 5
    if len(node.history) <= window:
        return False
    gain_per_round = (node.history[-1] - node.history[-1 - window]) / window
    gap, branch_gain = incumbent - 1 - node.history[-1], max(BRANCH_GAIN * price, 0.5)
    return gain_per_round <= min(max(gap, 0.01), branch_gain) / (BRANCH_ROUNDS * 2 ** min(gap / branch_gain, 3))


def has_stalled(node: Node) -> bool:
    window = STALL_ROUNDS + len(node.history) // 4
    return len(node.history) > window and node.history[-1] - node.history[-1 - window] < STALL_GAIN


def choose_colour(point: Point, fixings: Fixings) -> int:
    """The fractional colour on which the most tokens hang, or else any colour that is still free."""
    undecided = np.minimum(point.flow, 1 - point.flow).clip(0) * point.solution.link
    stake = np.bincount(point.edges.colour, undecided, len(point.colours))
    score = np.minimum(point.choice, 1 - point.choice) * (stake + 1e-3)
    fixed = np.concatenate(fixings)
    score[np.isin(point.colours, fixed)] = 0.0
    if score.max(initial=0.0) > 1e-9:
        return int(point.colours[np.argmax(score)])
    # Only rounding errors keep such a node open. Every branch fixes a colour, so the search still ends.
    free = np.setdiff1d(point.colours[point.choice > 0.5], fixed)
    if not len(free):
        free = np.setdiff1d(colours_by_gain(point.index, 0, len(fixed) + 1, point.workers)[0], fixed)
    return int(free[0])
