"""The search tree, and the bounds that it holds."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np

from mintok.lp.balance import Balance
from mintok.lp.bound import Bound, Proof
from mintok.lp.model import Fixings
from mintok.lp.relaxation import Relaxation
from mintok.search.pool import Pool, PooledProof, PooledRelaxation

# With more open nodes than this the search goes depth first, which keeps their number, and so memory, in check.
MAX_OPEN = 200
# The relaxations that changed last stay as they are, up to this many. The others go to the pool.
LIVE_NODES = 4
# The tree stops growing when its proofs and its pool take this much memory.
MAX_STORED_BYTES = 2_000_000_000


@dataclass(eq=False)
class Node:
    """Two children are a branch, the first choosing `colour`. One child holds the fixings that `proof` justifies."""

    fixings: Fixings
    held: Relaxation | PooledRelaxation | None  # None once the node is closed or has children
    inherited: int  # the best that the checker will accept of the nodes above
    reached: int  # the best bound here or above, even one that leans on cuts which the checker does not know
    value: float  # the same, before rounding up
    stage: int = 0  # an index into `STAGES`
    proof: Proof | PooledProof | None = None  # dropped once no certificate can need it
    proved: int = 0  # by `proof`, or by trying every vocabulary
    enumerated: bool = False
    colour: int = -1
    children: list["Node"] = field(default_factory=list)
    history: list[float] = field(default_factory=list)  # the bound after each round here, in this stage
    balance: Balance | None = None  # in a fair search: the sources' multipliers, at which `relaxation` is priced
    estimates: list[float] = field(default_factory=list)  # the LP's value after each round here, in this stage
    parent_estimate: float | None = None  # the parent's last

    @property
    def is_open(self) -> bool:
        return self.held is not None

    @property
    def relaxation(self) -> Relaxation | None:
        """Reading it takes it out of the pool, which is slow."""
        if isinstance(self.held, PooledRelaxation):
            self.held = self.held.relaxation()
        return self.held

    @relaxation.setter
    def relaxation(self, relaxation: Relaxation | None) -> None:
        self.held = relaxation

    @property
    def certified(self) -> int:
        return max(self.inherited, self.proved)

    def offer(self, bound: Bound, checkable: bool = True) -> None:
        if checkable and bound.tokens > self.certified:
            self.proof, self.proved = bound.proof, bound.tokens
        self.reached, self.value = max(self.reached, bound.tokens), max(self.value, bound.value)


def _priority(node: Node) -> tuple[bool, float]:
    return not node.history, node.value


class Tree:
    def __init__(self, root: Node, pool: Pool | None = None) -> None:
        self.root, self.pool = root, pool or Pool()
        nodes = list(self.preorder())
        self.size = len(nodes)
        self.open = [node for node in nodes if node.is_open]
        closed = [node.certified for node in nodes if not node.is_open and not node.children]
        self._least_closed = min(closed, default=math.inf)
        self._live: list[Relaxation] = []  # the last to change comes last
        self._proof_bytes = self._swept_bytes = 0  # `sweep` counts them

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
        return self._stored_bytes > MAX_STORED_BYTES

    def select(self, count: int) -> list[Node]:
        """Up to `count` nodes to work on. One that is under way is finished first, since its engine is warm."""
        if len(self.open) > MAX_OPEN:
            return self.open[-1:]
        first = min(reversed(self.open), key=_priority)
        return [first, *sorted((node for node in self.open if node is not first), key=_priority)[: count - 1]]

    def close(self, incumbent: int) -> None:
        """Close each node that cannot hold a better vocabulary, and put away what is not in use."""
        for node in self.open:
            if node.reached >= incumbent:
                node.held = None
                self._least_closed = min(self._least_closed, node.certified)
                if node is not self.root:
                    self._pool_proof(node)
        self.open = [node for node in self.open if node.is_open]
        if self.size > 1:
            self._pool_idle_nodes()
            if self._stored_bytes >= 2 * self._swept_bytes:
                self.sweep(incumbent)

    def sweep(self, incumbent: int) -> None:
        """Drop the proofs that no certificate can need, pool the others, and drop what the pool holds for no node.

        A certificate ends at the first node on each path that reaches the lower bound, and before that needs only the
        proofs that justify fixings. The bound never falls, and never passes the incumbent.
        """
        lower_bound, nodes = self.lower_bound(incumbent), list(self.preorder())
        for node in nodes:
            if node.inherited >= incumbent or (len(node.children) == 2 and node.proved < lower_bound):
                node.proof = None
            elif self.size > 1:
                self._pool_proof(node)
        proofs = [node.proof for node in nodes if isinstance(node.proof, PooledProof)]
        self.pool.keep_only([*proofs, *(node.held for node in self.open if isinstance(node.held, PooledRelaxation))])
        self._proof_bytes = sum(proof.size for proof in proofs)
        self._swept_bytes = self._stored_bytes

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
                node.held,
                node.certified,
                node.reached,
                node.value,
                node.stage,
                balance=node.balance,
                parent_estimate=node.estimates[-1] if node.estimates else node.parent_estimate,
            )
            for decision in decisions
        ]
        node.held = None
        self._pool_proof(node)
        self.open.remove(node)
        self.open += node.children
        self.size += len(decisions)

    @property
    def _stored_bytes(self) -> int:
        return self._proof_bytes + self.pool.size

    def _pool_proof(self, node: Node) -> None:
        if isinstance(node.proof, Proof):
            node.proof = self.pool.add_proof(node.proof)
            self._proof_bytes += node.proof.size

    def _pool_idle_nodes(self) -> None:
        """That rounds their solutions, so the choice goes by the calls of `close`, and by no clock or thread."""
        live = {id(node.held): node.held for node in self.open if isinstance(node.held, Relaxation)}
        unchanged = [live.pop(id(relaxation)) for relaxation in self._live if id(relaxation) in live]
        by_age = [*unchanged, *live.values()]
        self._live = by_age[-LIVE_NODES:]
        for relaxation in by_age[:-LIVE_NODES]:
            pooled = self.pool.add_relaxation(relaxation)
            for node in self.open:
                if node.held is relaxation:  # siblings share theirs until one of them is worked on
                    node.held = pooled
                    self._pool_proof(node)
