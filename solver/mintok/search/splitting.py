"""How a node that has stopped cutting is split: the colours that its bound fixes, and the one to branch on."""

from typing import NamedTuple

import numpy as np

from mintok.lp.bound import Bound
from mintok.lp.engine import Engine
from mintok.lp.model import Fixings
from mintok.lp.point import Point
from mintok.search import probing
from mintok.search.branching import Branching
from mintok.search.tree import Node

# Fixing adds a proof to the certificate, so it must settle this share of the working set.
MIN_FIXED = 0.2
# A few fractional colours mostly stand or fall together, so only one in so many is probed.
FRACTIONAL_PER_CANDIDATE = 4


class Split(NamedTuple):
    implied: Fixings  # by the reduced gains of the node's last bound
    colour: int | None  # to branch on, unless none is fractional


class Splitting:
    def __init__(self, branching: Branching, engine: Engine) -> None:
        self.branching, self.engine = branching, engine
        self._next_probe: dict[Node, int] = {}  # after probes that promised too little: the round of the next ones

    def choose(self, node: Node, point: Point, bound: Bound | None, incumbent: int, must: bool) -> Split | None:
        """None if the node is better off with more rounds after all, unless it `must` split.

        `bound` is given if the checker would accept it.
        """
        if not must and len(node.estimates) < self._next_probe.get(node, 0):
            return None
        implied, parameters = _implied_fixings(node, point, bound, incumbent), self.branching.parameters
        count = min(parameters.candidates, max(int(point.is_fractional.sum()) // FRACTIONAL_PER_CANDIDATE, 1))
        places = probing.candidates(point, node.fixings.adding(implied), count)
        if not len(places):
            return Split(implied, None) if must or self.engine.is_exact else None
        if self.engine.is_exact or len(places) == 1:
            return Split(implied, int(point.colours[places[0]]))
        gap = incumbent - node.estimates[-1]
        probe = probing.best_probe(point, places, self.engine, parameters.probe_iterations, gap)
        if must or self.branching.cutting_has_slowed(node, incumbent, probe.gain):
            return Split(implied, probe.colour)
        self._next_probe[node] = 2 + 3 * len(node.estimates) // 2
        return None


def _implied_fixings(node: Node, point: Point, bound: Bound | None, incumbent: int) -> Fixings:
    if bound is None or bound.tokens < node.proved:
        return Fixings()
    implied = bound.implied_fixings(np.setdiff1d(point.colours, node.fixings.chosen), incumbent)
    return implied if len(implied.chosen) + len(implied.banned) > MIN_FIXED * len(point.colours) else Fixings()
