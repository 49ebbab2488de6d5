"""The best vocabulary so far."""

import numpy as np

from mintok.arrays import Ints
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.paths import segment


class Incumbent:
    """Counts here leave out the special tokens. Its colours are in scope, but may be dominated."""

    def __init__(self, problem: Problem, threads: int = 1) -> None:
        self.index, self.budget, self.workers = problem.index, problem.budget, Workers(threads)
        self.colours: Ints = np.empty(0, np.int64)
        self.tokens = problem.objective.total_bytes

    def offer(self, colours: Ints) -> int:
        """Return the count under the sorted `colours`. The used ones are kept, if they fit and are the best yet."""
        found = segment(self.index, colours, self.workers)
        if found.tokens < self.tokens and found.is_used.sum() <= self.budget:
            self.colours, self.tokens = colours[found.is_used], found.tokens
        return found.tokens

    def offer_trimmed(self, colours: Ints) -> None:
        """Offer a vocabulary that may be too large, less its least used tokens."""
        while len(colours) > self.budget:
            uses = segment(self.index, colours, self.workers).uses(self.index.objective)
            colours, uses = colours[uses > 0], uses[uses > 0]
            # Dropping a token changes the use of the others, so they go a tenth at a time.
            colours = np.sort(colours[np.argsort(-uses, kind="stable")[: max(self.budget, len(colours) * 9 // 10)]])
        self.offer(colours)
