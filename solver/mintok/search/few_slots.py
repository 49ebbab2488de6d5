"""With a handful of slots and long runs, such as ruled lines, the LP is large and weak, and enumeration is quick."""

import itertools

from mintok.lp.point import Point
from mintok.parallel import Stopped
from mintok.search.incumbent import Incumbent
from mintok.search.tree import Node
from mintok_check.enumeration import MAX_EDGES, MAX_SLOTS, enumerate_optimum
from mintok_check.words import Words

ROUNDS_BEFORE_ENUMERATING = 3
# Branching makes short work of a smaller text, or of a narrower gap.
LEAST_EDGES = 500
LEAST_GAP = 0.02


def settle_by_enumeration(root: Node, point: Point, incumbent: Incumbent) -> None:
    """Close the root, if that is worth trying and takes no more work than the checker allows."""
    problem, graph = point.problem, point.graph
    estimate = max(root.reached, graph.total_bytes - point.solution.saving)
    is_small = problem.budget <= MAX_SLOTS and LEAST_EDGES <= len(graph.edge_start) <= MAX_EDGES
    if not is_small or estimate > (1 - LEAST_GAP) * incumbent.tokens:
        return
    text, spans = graph.text.tobytes(), itertools.pairwise(graph.word_start.tolist())
    words = Words({text[start:end]: int(graph.weight[start]) for start, end in spans}, graph.longest, graph.min_count)
    try:
        optimum = enumerate_optimum(words, problem.budget, point.workers.check)
    except Stopped:
        return
    if optimum is not None:
        incumbent.offer(graph.colours_of(optimum[1] or ()))
        root.enumerated, root.proved, root.reached = True, optimum[0], optimum[0]
