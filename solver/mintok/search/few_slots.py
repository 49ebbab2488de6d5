"""With a handful of slots and long runs, such as ruled lines, the LP is large and weak, and enumeration is quick."""

import itertools

from mintok.lp.point import Point
from mintok.search.enumeration import enumerate_optimum
from mintok.search.incumbent import Incumbent
from mintok.search.tree import Node
from mintok_check.limits import MAX_ENUMERATED_EDGES, MAX_ENUMERATED_SLOTS

ROUNDS_BEFORE_ENUMERATING = 3
# Branching makes short work of a smaller text, or of a narrower gap.
LEAST_EDGES = 500
LEAST_GAP = 0.02


def settle_by_enumeration(root: Node, point: Point, incumbent: Incumbent) -> None:
    """Close the root, if that is worth trying and takes no more work than the checker allows."""
    index, objective, budget = point.index, point.objective, point.budget
    estimate = max(root.reached, objective.total_bytes - point.solution.saving)
    if budget - len(index.required) > MAX_ENUMERATED_SLOTS or estimate > (1 - LEAST_GAP) * incumbent.tokens:
        return
    if not LEAST_EDGES <= index.within_limits.sum(dtype=int) - objective.positions <= MAX_ENUMERATED_EDGES:
        return
    text = objective.text.tobytes()
    words = [text[start:end] for start, end in itertools.pairwise(objective.word_start.tolist())]
    optimum = enumerate_optimum(words, objective.counts.tolist(), point.problem.slots, index.scope, point.workers.check)
    if optimum is not None:
        incumbent.offer(index.colours_of(optimum[1]))
        root.enumerated, root.proved, root.reached = True, optimum[0], optimum[0]
