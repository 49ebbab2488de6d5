"""The best vocabulary so far."""

import numpy as np

from mintok.arrays import Ints
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.paths import segment


class Incumbent:
    """Counts here leave out the special tokens, unless the problem is fair.

    Its colours are in scope, but may be dominated. It adds the required colours to whatever it is offered, and keeps
    them even if they go unused.
    """

    def __init__(self, problem: Problem, threads: int = 1) -> None:
        self.problem = problem
        self.index, self.budget, self.workers = problem.index, problem.budget, Workers(threads)
        self.colours: Ints = np.empty(0, np.int64)
        self.tokens = problem.value(problem.objective.lengths)
        if len(self.index.required):
            self.offer(self.colours)

    def offer(self, colours: Ints) -> int:
        """Return the count under the sorted `colours`. The used ones are kept, if they fit and are the best yet."""
        colours = np.union1d(colours, self.index.required)
        found = segment(self.index, colours, self.workers)
        tokens = self.problem.value(found.word_tokens(self.index.objective)) if self.problem.is_fair else found.tokens
        is_kept = found.is_used | np.isin(colours, self.index.required)
        if tokens < self.tokens and is_kept.sum() <= self.budget:
            self.colours, self.tokens = colours[is_kept], tokens
        return tokens

    def offer_trimmed(self, colours: Ints) -> None:
        """Offer a vocabulary that may be too large, less its least used tokens."""
        required = self.index.required
        colours, room = np.setdiff1d(colours, required), self.budget - len(required)
        while len(colours) > room:
            held = np.union1d(colours, required)
            uses = segment(self.index, held, self.workers).uses(self.index.objective)[np.searchsorted(held, colours)]
            colours, uses = colours[uses > 0], uses[uses > 0]
            # Dropping a token changes the use of the others, so they go a tenth at a time.
            colours = np.sort(colours[np.argsort(-uses, kind="stable")[: max(room, len(colours) * 9 // 10)]])
        self.offer(colours)
