"""Everything that a search has found: what a checkpoint stores, and a certificate and a result are made from."""

import contextlib
from dataclasses import dataclass, field

from mintok.arrays import Ints
from mintok.lp.bound import prove, scale_for
from mintok.lp.model import Fixings, Problem
from mintok.lp.relaxation import Relaxation, entrants
from mintok.parallel import Stopped, Workers
from mintok.search.incumbent import Incumbent
from mintok.search.record import Round
from mintok.search.tree import Node, Tree


@dataclass
class SearchState:
    """Counts here leave out the special tokens, except in `rounds`.

    A checkpoint stores every field. A new one that holds numbers, in a list or an array too, needs only a default.
    """

    problem: Problem
    incumbent: Incumbent
    tree: Tree
    rounds: list[Round] = field(default_factory=list)
    lp_value: float | None = None  # the root's best bound, before rounding up
    rounding_tokens: int | None = None  # the rounding's own count in the root's last round
    branch_gains: list[float] = field(default_factory=list)  # by how many tokens each branch raised the LP's value
    rounds_per_node: list[int] = field(default_factory=list)  # how many rounds each finished node took

    @staticmethod
    def starting_from(problem: Problem, vocabulary: Ints, workers: Workers) -> "SearchState":
        objective, incumbent = problem.objective, Incumbent(problem, workers.threads)
        incumbent.offer(vocabulary)
        least = problem.least_tokens()
        relaxation = Relaxation.starting_from(problem, incumbent.colours, incumbent.workers)
        fixings = Fixings(chosen=problem.index.required)
        root = Node(fixings, relaxation, least, least, float(least))
        if least < incumbent.tokens:
            multipliers, scale = relaxation.solution.multipliers, scale_for(objective, incumbent.tokens - least)
            with contextlib.suppress(Stopped):
                bound = prove(problem, relaxation.cuts, multipliers, fixings, relaxation.colours, workers, scale)
                root.offer(bound)
                root.relaxation = relaxation.admitting(entrants(problem, bound, relaxation.colours))
        return SearchState(problem, incumbent, Tree(root))

    @property
    def lower_bound(self) -> int:
        return self.tree.lower_bound(self.incumbent.tokens)
