"""The bound of the whole tree. Each node stands for the vocabularies that agree with its fixings."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from mintok_check.errors import Rejected, require
from mintok_check.fields import field, integer, known_keys, listed
from mintok_check.proof.bound import BANNED, CHOSEN, FREE, Pricing
from mintok_check.proof.enumeration import optimum_by_enumeration

Fixing = tuple[int, int]  # a colour's name, and CHOSEN or BANNED


class Tree:
    """The nodes come in preorder. `tokens` is the count of a known vocabulary, so no bound needs to exceed it.

    `names` holds the name of each entry of the certificate's colours, and `spellings` the bytes of each name.
    """

    def __init__(self, pricing: Pricing, names: list[int], spellings: list[bytes], tokens: int) -> None:
        self.pricing, self.names, self.spellings, self.tokens = pricing, names, spellings, tokens
        self.fixings = np.where(pricing.substrings.is_required[:-1], CHOSEN, FREE).astype(np.int8)
        self.path: list[int] = []  # the names fixed on the way to the node in hand
        self.chosen = int((self.fixings == CHOSEN).sum())
        self.ever_fixed: set[int] = set()

    def lower_bound(self, nodes: Iterable[Any]) -> int:
        """The least, over the leaves, of the best bound on the way from the root to that leaf."""
        least = self.tokens
        # For each node to come: the length of its parent's path, its own new fixings, and its parent's bound.
        awaited: list[tuple[int, list[Fixing], int]] = [(0, [], self.pricing.objective.least_tokens())]
        for index, node in enumerate(nodes):
            require(awaited, "the tree has more nodes than its branches call for")
            depth, fixings, inherited = awaited.pop()
            self.move(depth, fixings)
            proved, children = self.visit(node, is_root=index == 0)
            proved = max(proved, inherited)
            awaited += [(len(self.path), child, proved) for child in reversed(children)]
            if not children:
                least = min(least, proved)
        require(not awaited, "a leaf is missing: the tree does not cover all vocabularies")
        return least

    def move(self, depth: int, fixings: list[Fixing]) -> None:
        while len(self.path) > depth:
            name = self.path.pop()
            self.chosen -= int(self.fixings[name]) == CHOSEN
            self.fixings[name] = FREE
        for name, state in fixings:
            require(self.fixings[name] == FREE, "a colour is fixed twice")
            self.fixings[name] = state
            self.chosen += state == CHOSEN
            self.path.append(name)
            self.ever_fixed.add(name)

    def visit(self, node: Any, is_root: bool) -> tuple[int, list[list[Fixing]]]:
        """The node's own bound, and the new fixings of each of its children."""
        known_keys(node, "a node", ("proof", "branch", "fix", "enumerate"))
        require(len(node) - ("proof" in node) <= 1, "a node may only branch, fix or enumerate, not several of them")
        proved = self.tokens if self.chosen > self.pricing.slots else 0
        if "proof" in node or "fix" in node:
            bound = self.pricing.bound(field(node, "proof"), self.fixings)
            proved = max(proved, bound.tokens())
        if "enumerate" in node:
            require(node["enumerate"] is True and is_root, "only the root can be enumerated, and it must say true")
            objective, scope = self.pricing.objective, self.pricing.substrings.scope
            require(objective.is_plain, "a claim with weights cannot be enumerated")
            return optimum_by_enumeration(self.pricing.words, scope, self.pricing.slots) + objective.special_count, []
        if "fix" in node:
            fix, child = known_keys(node["fix"], "a fixing", ("chosen", "banned")), []
            for key, state in (("chosen", CHOSEN), ("banned", BANNED)):
                for name in map(self.name, listed(field(fix, key), "a list of fixings")):
                    require(self.pricing.substrings.is_candidate[name], "a fixed colour is no candidate")
                    if bound.tokens_if(name, state != CHOSEN) < self.tokens:
                        raise Rejected(f"the fixing of the colour {self.spellings[name].hex():.60} is not justified")
                    child.append((name, state))
            return proved, [child]
        if "branch" in node:
            name = self.name(node["branch"])
            return proved, [[(name, CHOSEN)], [(name, BANNED)]]
        return proved, []

    def name(self, index: Any) -> int:
        return self.names[integer(index, "a colour's index", 0, len(self.names) - 1)]
