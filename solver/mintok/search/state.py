"""Everything that a search has found: what a checkpoint stores, and a certificate and a result are made from."""

import contextlib
from dataclasses import dataclass, field
from typing import NamedTuple

from mintok.arrays import Ints
from mintok.lp.bound import prove, scale_for
from mintok.lp.model import Fixings, Problem
from mintok.lp.point import Point
from mintok.lp.relaxation import Relaxation, entrants
from mintok.merging.proof import MergeProof
from mintok.parallel import Stopped, Workers
from mintok.search.incumbent import Incumbent
from mintok.search.record import Round, gap_percent
from mintok.search.tree import Node, Tree


class ListState(NamedTuple):
    """How far the search for a list of merges has come. A list is its colours in rank order."""

    best: Ints
    tokens: int  # under `best`
    current: Ints
    price: float  # of a token
    done: float  # the share of the annealing
    proof: MergeProof | None = None
    is_bounded: bool = False  # whether the LP of merges has been solved to its end


@dataclass
class SearchState:
    """The counts of the incumbent and the tree leave out `constant`, which is what the special tokens add."""

    problem: Problem
    incumbent: Incumbent
    tree: Tree
    constant: int = 0
    rounds: list[Round] = field(default_factory=list)
    lp_value: float | None = None  # the root's best bound, before rounding up
    rounding_tokens: int | None = None  # the rounding's own count in the root's last round
    branch_gains: list[float] = field(default_factory=list)  # by how many tokens each branch raised the LP's value
    rounds_per_node: list[int] = field(default_factory=list)  # how many rounds each finished node took
    merge_list: ListState | None = None  # under an encoder that merges; `incumbent` then serves only the bound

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
    def tokens(self) -> int:
        """The best count under the run's encoder."""
        return (self.merge_list or self.incumbent).tokens

    @property
    def fewest_bound(self) -> int:
        """It holds under any encoder."""
        return self.tree.lower_bound(self.incumbent.tokens)

    @property
    def merge_proof(self) -> MergeProof | None:
        """If it proves more than the tree."""
        proof = self.merge_list.proof if self.merge_list else None
        return proof if proof and proof.tokens > self.fewest_bound else None

    @property
    def lower_bound(self) -> int:
        """The best bound under the run's encoder."""
        return proof.tokens if (proof := self.merge_proof) else self.fewest_bound

    @property
    def gap_percent(self) -> float:
        return gap_percent(self.tokens + self.constant, self.lower_bound + self.constant)

    def record_round(self, point: Point | None, seconds: float) -> Round:
        """A round on lists of merges has no point."""
        record = Round(
            round=len(self.rounds) + 1,
            nodes=self.tree.size,
            open_nodes=len(self.tree.open),
            lower_bound=self.lower_bound + self.constant,
            tokens=self.tokens + self.constant,
            gap_percent=round(self.gap_percent, 6),
            lp_value=round((point.value if point else self.tree.root.value) + self.constant, 3),
            fractional_colours=int(point.is_fractional.sum()) if point else 0,
            colours=len(point.colours) if point else 0,
            cuts=point.model.cuts.size if point else 0,
            seconds=round(seconds, 3),
        )
        self.rounds.append(record)
        return record
