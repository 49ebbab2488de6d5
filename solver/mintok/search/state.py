"""Everything that a search has found: what a checkpoint stores, and a certificate and a result are made from."""

from collections.abc import Iterable
from dataclasses import dataclass, field

import numpy as np

from mintok.arrays import Ints
from mintok.lp.bound import prove
from mintok.lp.model import Fixings, Problem
from mintok.lp.relaxation import Relaxation, entrants
from mintok.search.incumbent import Incumbent
from mintok.search.record import Round
from mintok.search.tree import Node, Tree


@dataclass
class SearchState:
    """Counts here leave out the special tokens, except in `rounds`."""

    problem: Problem
    incumbent: Incumbent
    tree: Tree
    rounds: list[Round] = field(default_factory=list)
    lp_value: float | None = None  # the root's best bound, before rounding up
    rounding_tokens: int | None = None  # the rounding's own count in the root's last round

    @staticmethod
    def starting_from(problem: Problem, vocabularies: Iterable[Ints]) -> "SearchState":
        graph = problem.graph
        incumbent = Incumbent(problem)
        for vocabulary in vocabularies:
            incumbent.offer(vocabulary)
        # No token is longer than `graph.longest`, which the checker needs no proof to see.
        lengths, counts = np.diff(graph.word_start), graph.weight[graph.word_start[:-1]]
        least = int((counts * -(-lengths // graph.longest)).sum())
        relaxation = Relaxation.starting_from(problem, incumbent.colours)
        root = Node(Fixings(), relaxation, least, least, float(least))
        if least < incumbent.tokens:
            bound = prove(problem, relaxation.cuts, relaxation.solution.multipliers, Fixings(), incumbent.colours)
            root.offer(bound)
            root.relaxation = relaxation.admitting(entrants(problem, bound, incumbent.colours))
        return SearchState(problem, incumbent, Tree(root))

    @property
    def lower_bound(self) -> int:
        return self.tree.lower_bound(self.incumbent.tokens)
