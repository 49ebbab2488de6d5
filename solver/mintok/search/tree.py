"""The search tree, and the bounds that it holds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mintok.lp.balance import Balance
from mintok.lp.bound import Bound, Proof
from mintok.lp.model import Fixings
from mintok.lp.relaxation import Relaxation

# With more open nodes than this the search goes depth first, which keeps their number, and so memory, in check.
MAX_OPEN = 200
# The tree stops growing when its proofs would take this much memory.
MAX_PROOF_BYTES = 2_000_000_000


@dataclass(eq=False)
class Node:
    """Two children are a branch, the first choosing `colour`. One child holds the fixings that `proof` justifies.

    A checkpoint stores every field. A new one that holds numbers, in a list or an array too, needs only a default.
    """

    fixings: Fixings
    relaxation: Relaxation | None  # None once the node is closed or has children
    inherited: int  # the best that the checker will accept of the nodes above
    reached: int  # the best bound here or above, even one that leans on cuts which the checker does not know
    value: float  # the same, before rounding up
    stage: int = 0  # an index into `STAGES`
    proof: Proof | None = None
    proved: int = 0  # by `proof`, or by trying every vocabulary
    enumerated: bool = False
    colour: int = -1
    children: list["Node"] = field(default_factory=list)
    history: list[float] = field(default_factory=list)  # the bound after each round here, in this stage
    balance: Balance | None = None  # in a fair search: the sources' multipliers, at which `relaxation` is priced
    estimates: list[float] = field(default_factory=list)  # the LP's value after each round here, in this stage
    parent_estimate: float | None = None  # the parent's last
    primal_weight: float = 2.0  # the first-order engine's, as it was after this node's last round

    @property
    def certified(self) -> int:
        return max(self.inherited, self.proved)

    def offer(self, bound: Bound, checkable: bool = True) -> None:
        if checkable and bound.tokens > self.certified:
            self.proof, self.proved = bound.proof, bound.tokens
        self.reached, self.value = max(self.reached, bound.tokens), max(self.value, bound.value)


class Tree:
    def __init__(self, root: Node) -> None:
        self.root = root
        nodes = list(self.preorder())
        self.size = len(nodes)
        self.open = [node for node in nodes if node.relaxation is not None]
        closed = [node.certified for node in nodes if node.relaxation is None and not node.children]
        self._least_closed = min(closed, default=math.inf)

    def preorder(self) -> Iterator[Node]:
        waiting = [self.root]
        while waiting:
            node = waiting.pop()
            yield node
            waiting += reversed(node.children)

    def lower_bound(self, incumbent: int) -> int:
        """The bound that the checker will derive."""
        return int(min(incumbent, self._least_closed, *(node.certified for node in self.open)))

    def reached(self, incumbent: int) -> int:
        return min([incumbent, *(node.reached for node in self.open)])

    def is_full(self) -> bool:
        """Each node's proof is about as large as the root's."""
        proof = self.root.proof
        size = 0 if proof is None else sum(part.nbytes for part in (proof.cover, proof.cuts, *proof.witnesses))
        return (self.size + 3) * size > MAX_PROOF_BYTES

    def select(self) -> Node:
        """The node to work on. One that is under way is finished first, since its engine is warm."""
        if len(self.open) > MAX_OPEN:
            return self.open[-1]
        return min(reversed(self.open), key=lambda node: (not node.history, node.value))

    def close(self, incumbent: int) -> None:
        """Close each node that cannot hold a better vocabulary."""
        for node in self.open:
            if node.reached >= incumbent:
                node.relaxation = None
                self._least_closed = min(self._least_closed, node.certified)
        self.open = [node for node in self.open if node.relaxation is not None]

    def branch(self, node: Node, colour: int) -> None:
        node.colour = colour
        self._split(node, [Fixings(chosen=np.array([colour])), Fixings(banned=np.array([colour]))])

    def fix(self, node: Node, bound: Bound, fixings: Fixings) -> Node:
        """`bound` justifies the fixings, and is no weaker than the node's own. Return the node that takes over."""
        node.proof, node.proved = bound.proof, bound.tokens
        self._split(node, [fixings])
        return node.children[0]

    def _split(self, node: Node, decisions: list[Fixings]) -> None:
        node.children = [
            Node(
                node.fixings.adding(decision),
                node.relaxation,
                node.certified,
                node.reached,
                node.value,
                node.stage,
                balance=node.balance,
                parent_estimate=node.estimates[-1] if node.estimates else node.parent_estimate,
                primal_weight=node.primal_weight,
            )
            for decision in decisions
        ]
        node.relaxation = None
        self.open.remove(node)
        self.open += node.children
        self.size += len(decisions)
