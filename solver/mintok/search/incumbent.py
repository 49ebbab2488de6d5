"""The best vocabulary so far."""

import numpy as np

from mintok.arrays import Ints
from mintok.lp.model import Problem
from mintok.problem.paths import count_tokens, segment


class Incumbent:
    """Counts here leave out the special tokens."""

    def __init__(self, problem: Problem) -> None:
        self.graph, self.budget = problem.graph, problem.budget
        self.colours: Ints = np.empty(0, np.int64)
        self.tokens = self.graph.total_bytes

    def offer(self, colours: Ints) -> int:
        """Return the count under `colours`. Those that are used are kept, if they fit and are the best yet."""
        used = segment(self.graph, colours)
        tokens = count_tokens(self.graph, used)
        if tokens < self.tokens and len(colours := np.flatnonzero(np.bincount(used.colour))) <= self.budget:
            self.colours, self.tokens = colours, tokens
        return tokens

    def offer_trimmed(self, colours: Ints) -> None:
        """Offer a vocabulary that may be too large, less its least used tokens."""
        while len(colours) > self.budget:
            used = segment(self.graph, colours)
            colours, which = np.unique(used.colour, return_inverse=True)
            uses = np.bincount(which, self.graph.weight[used.start], len(colours))
            # Dropping a token changes the use of the others, so they go a tenth at a time.
            colours = np.sort(colours[np.argsort(-uses, kind="stable")[: max(self.budget, len(colours) * 9 // 10)]])
        self.offer(colours)
