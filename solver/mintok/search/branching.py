"""When a node stops cutting and branches, which colours its bound fixes, and on which one it branches.

Say that a branch raises the LP's value by b tokens, and that a node takes n rounds. Closing a gap of g by branching
then takes about T = 2 n 2**(g / b) rounds, so one token less of gap saves T ln(2) / b of them. A node goes on cutting
while a round gains enough to save more than a round. Both b and n are measured in the tree as it grows.
"""

import math
import statistics
from typing import NamedTuple

import numpy as np

from mintok.lp.engine import Engine
from mintok.lp.model import Fixings
from mintok.parameters import BranchingParameters
from mintok.progress import Progress
from mintok.search import probing
from mintok.search.stages import ESTIMATE_NOISE
from mintok.search.state import SearchState
from mintok.search.tree import Node
from mintok.search.visit import Visit

# A child's gain is measured after this many rounds. The medians of this many recent measurements count.
ROUNDS_TO_MEASURE = 2
RECENT = 12
# Until the tree has its own figures: a node's rounds, and a branch's gain over that of its short probe.
FIRST_ROUNDS_PER_NODE = 3
GAIN_PER_PROBE = 5.0
MIN_BRANCH_GAIN = 0.3
# A deeper tree will hardly be finished, and branching then serves the bound alone.
MAX_DEPTH = 8
# Each round of cuts gains less than the one before, so it is worth this much of what it has just gained.
TAILING = 0.35
# The search at a node has stalled when this many rounds gain less than this many tokens.
STALL_ROUNDS = 8
STALL_GAIN = 0.002
# Fixing adds a proof to the certificate, so it must settle this share of the working set.
MIN_FIXED = 0.2
# A few fractional colours mostly stand or fall together, so only one in so many is probed.
FRACTIONAL_PER_CANDIDATE = 4


class Split(NamedTuple):
    implied: Fixings  # by the reduced gains of the node's last bound
    colour: int | None  # to branch on, unless none is fractional


class Branching:
    """With no engine to probe with, it takes the likeliest colour at once."""

    def __init__(
        self, state: SearchState, parameters: BranchingParameters, prober: Engine | None, progress: Progress
    ) -> None:
        self.gains, self.rounds = state.branch_gains, state.rounds_per_node
        self.parameters, self.prober, self.progress = parameters, prober, progress
        self._next_probe: dict[Node, int] = {}  # after probes that promised too little: the round of the next ones

    def choose(self, visit: Visit, incumbent: int, is_exhausted: bool) -> Split | None:
        """None if the node is better off with more rounds. `is_exhausted` says that they would change nothing."""
        node, point = visit.node, visit.point
        if not is_exhausted and not self.cutting_has_slowed(node, incumbent):
            return None
        must = is_exhausted or has_stalled(node)
        if not must and len(node.estimates) < self._next_probe.get(node, 0):
            return None
        implied = _implied_fixings(visit, incumbent)
        count = min(self.parameters.candidates, max(int(point.is_fractional.sum()) // FRACTIONAL_PER_CANDIDATE, 1))
        places = probing.candidates(point, node.fixings.adding(implied), count)
        if not len(places):
            return Split(implied, None) if must or not self.prober else None
        if not self.prober or len(places) == 1:
            return Split(implied, int(point.colours[places[0]]))
        with self.progress.phase("Probing colours to branch on"):
            gap = incumbent - node.estimates[-1]
            probe = probing.best_probe(point, places, self.prober, self.parameters.probe_iterations, gap)
        if must or self.cutting_has_slowed(node, incumbent, probe.gain):
            return Split(implied, probe.colour)
        self._next_probe[node] = 2 + 3 * len(node.estimates) // 2
        return None

    def measure(self, node: Node, incumbent: int) -> None:
        """Take note of the round that `node` has just had."""
        rounds, is_finished = len(node.estimates), bool(node.children) or node.reached >= incumbent
        if node.parent_estimate is None or not rounds:
            return
        if rounds == ROUNDS_TO_MEASURE or (is_finished and rounds < ROUNDS_TO_MEASURE):
            # A child that passes the incumbent would have gained more, and says nothing of by how much.
            gain = node.estimates[-1] - node.parent_estimate
            self.gains.append(min(gain, 2 * max(incumbent - node.parent_estimate, 1)))
        if is_finished:
            self.rounds.append(rounds)

    def cutting_has_slowed(self, node: Node, incumbent: int, probe_gain: float | None = None) -> bool:
        """Whether a branch promises more than further rounds. With nothing measured yet, it is given the benefit."""
        estimates = node.estimates
        if len(estimates) < ROUNDS_TO_MEASURE + (node.parent_estimate is None):
            return False
        window = min(len(estimates) - 1, 2 + len(estimates) // 5)
        gain_per_round, gap = (estimates[-1] - estimates[-1 - window]) / window, incumbent - 1 - estimates[-1]
        if gap < -ESTIMATE_NOISE:  # the bound has only to catch up, unless it stands still and the value sinks to it
            is_level = len(node.history) > 2 and node.history[-1] - node.history[-3] < STALL_GAIN
            return has_stalled(node) or (is_level and gain_per_round < 0)
        gap = max(gap, 0) + MIN_BRANCH_GAIN
        gain = gap if probe_gain is None else GAIN_PER_PROBE * probe_gain
        if self.gains:
            gain = min(gain, statistics.median(self.gains[-RECENT:]))
        gain = min(max(gain, MIN_BRANCH_GAIN), gap)
        rounds = statistics.median(self.rounds[-RECENT:] or [FIRST_ROUNDS_PER_NODE])
        tree_rounds = 2 * min(rounds, 2 * FIRST_ROUNDS_PER_NODE) * 2 ** min(gap / gain, MAX_DEPTH)
        return TAILING * gain_per_round * tree_rounds * math.log(2) / gain <= self.parameters.eagerness


def has_stalled(node: Node) -> bool:
    window = STALL_ROUNDS + len(node.history) // 4
    return len(node.history) > window and node.history[-1] - node.history[-1 - window] < STALL_GAIN


def _implied_fixings(visit: Visit, incumbent: int) -> Fixings:
    node, bound, colours = visit.node, visit.bound, visit.point.colours
    if not visit.checkable or bound.tokens < node.proved:
        return Fixings()
    implied = bound.implied_fixings(np.setdiff1d(colours, node.fixings.chosen), incumbent)
    return implied if len(implied.chosen) + len(implied.banned) > MIN_FIXED * len(colours) else Fixings()
