"""With a handful of slots and long runs, such as ruled lines, the LP is large and weak, and enumeration is quick."""

import itertools

from mintok.search.enumeration import enumerate_optimum
from mintok.search.state import SearchState
from mintok.search.visit import Visit
from mintok_check.limits import MAX_ENUMERATED_EDGES, MAX_ENUMERATED_SLOTS

ROUNDS_BEFORE_ENUMERATING = 3
# Branching makes short work of a smaller text, or of a narrower gap.
LEAST_EDGES = 500
LEAST_GAP = 0.02


class FewSlots:
    """Closes the root by enumeration: after a few rounds, or before it would branch."""

    def __init__(self, state: SearchState) -> None:
        self.state, self._has_tried = state, False

    @staticmethod
    def suits(state: SearchState) -> bool:
        """Enumeration knows only plain counts."""
        problem = state.problem
        if problem.is_weighted or problem.free_slots > MAX_ENUMERATED_SLOTS:
            return False
        edges = problem.index.within_limits.sum(dtype=int) - problem.objective.positions
        return bool(LEAST_EDGES <= edges <= MAX_ENUMERATED_EDGES)

    def closes(self, visit: Visit, would_branch: bool) -> bool:
        root, point, incumbent = visit.node, visit.point, self.state.incumbent
        is_due = would_branch or len(self.state.rounds) >= ROUNDS_BEFORE_ENUMERATING
        is_wide = max(root.reached, point.value) <= (1 - LEAST_GAP) * incumbent.tokens
        if self._has_tried or root is not self.state.tree.root or not (is_due and is_wide):
            return False
        self._has_tried, objective, index = True, point.objective, point.index
        text, counts = objective.text.tobytes(), objective.counts.tolist()
        words = [text[start:end] for start, end in itertools.pairwise(objective.word_start.tolist())]
        optimum = enumerate_optimum(words, counts, point.problem.slots, index.scope, point.workers.check)
        if optimum is not None:
            incumbent.offer(index.colours_of(optimum[1]))
            root.enumerated, root.proved, root.reached = True, optimum[0], optimum[0]
        return root.enumerated
