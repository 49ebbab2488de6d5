"""The bound of the whole tree. Each node stands for the vocabularies that agree with its fixings."""

import functools
from typing import Any

from mintok_check.bound import Bound, Fixings
from mintok_check.enumeration import enumerate_optimum
from mintok_check.fields import field, integer, listed, require
from mintok_check.rules import Row, Rules


class Tree:
    """The nodes come in preorder. `tokens` is the count of a known vocabulary, so no bound needs to exceed it."""

    def __init__(
        self, rules: Rules, cuts: list[Any], candidates: dict[bytes, list[int]], budget: int, tokens: int
    ) -> None:
        self.rules, self.cuts, self.candidates, self.budget, self.tokens = rules, cuts, candidates, budget, tokens
        # Neighbouring nodes share most of their cuts.
        self.rebuilt = functools.lru_cache(maxsize=100_000)(lambda index: rules.rebuild(cuts[index]))

    def lower_bound(self, nodes: list[Any]) -> int:
        """The least, over the leaves, of the best bound on the way from the root to that leaf."""
        least = self.tokens
        awaited: list[tuple[Fixings, int]] = [({}, self.rules.words.least_tokens())]
        for node in nodes:
            require(awaited, "the tree has more nodes than its branches call for")
            fixings, inherited = awaited.pop()
            proved, children = self.visit(node, fixings)
            proved = max(proved, inherited)
            awaited += [(child, proved) for child in reversed(children)]
            if not children:
                least = min(least, proved)
        require(not awaited, "a leaf is missing: the tree does not cover all vocabularies")
        return least

    def visit(self, node: Any, fixings: Fixings) -> tuple[int, list[Fixings]]:
        """The node's own bound, and the fixings of its children."""
        proved = self.tokens if sum(fixings.values()) > self.budget else 0
        if "enumerate" in node:
            optimum = enumerate_optimum(self.rules.words, self.budget)
            require(optimum and not fixings, "only the root of a small enough problem can be enumerated")
            return (optimum[0] if optimum else 0), []
        if "proof" in node or "fix" in node:
            bound = Bound(field(node, "proof"), self.rules.words, self.budget, self.candidates, self.row, fixings)
            proved = max(proved, bound.tokens())
        if "fix" in node:
            require("branch" not in node, "a node both fixes and branches")
            child = dict(fixings)
            for key, chosen in (("chosen", True), ("banned", False)):
                for index in listed(field(node["fix"], key), "a list of fixings"):
                    colour = self.free_colour(index, child)
                    justified = bound.tokens_if(colour, not chosen) >= self.tokens
                    require(justified, f"the fixing of the colour {colour.hex()} is not justified")
                    child[colour] = chosen
            return proved, [child]
        if "branch" in node:
            colour = self.free_colour(node["branch"], fixings)
            return proved, [fixings | {colour: True}, fixings | {colour: False}]
        return proved, []

    def row(self, index: Any) -> Row:
        return self.rebuilt(integer(index, "a cut's index", 0, len(self.cuts) - 1))

    def free_colour(self, index: Any, fixings: Fixings) -> bytes:
        colour = self.rules.colour(index)
        require(colour in self.candidates, "a fixed colour is no candidate")
        require(colour not in fixings, "a colour is fixed twice")
        return colour
