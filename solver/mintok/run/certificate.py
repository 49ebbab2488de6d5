"""Writing a search's tree as the certificate that `mintok_check` reads. docs/certificate.md specifies it."""

import gzip
import json
from typing import Any

import numpy as np

from mintok.arrays import Floats
from mintok.lp.bound import Proof, as_integers
from mintok.lp.model import Problem
from mintok.lp.rows import Rule
from mintok.problem.task import Task
from mintok.search.state import SearchState
from mintok.search.tree import Node
from mintok_check.claim import FORMAT_VERSION


def make_certificate(task: Task, state: SearchState) -> bytes:
    corpus, graph = task.corpus, state.problem.graph
    tables = Tables(state.problem)
    tree = _nodes(state, tables)
    certificate = {
        "format_version": FORMAT_VERSION,
        "vocab_size": int(task.vocab_size),
        "tokens": state.incumbent.tokens + corpus.special_count,
        "lower_bound": state.lower_bound + corpus.special_count,
        "scope": task.scope(),
        "special_count": corpus.special_count,
        "vocabulary_hex": sorted(graph.token(colour).hex() for colour in state.incumbent.colours),
        "words": [[word.hex(), count] for word, count in zip(corpus.words, corpus.counts, strict=True)],
        "colours": [graph.token(colour).hex() for colour in tables.colours],
        "cuts": tables.cuts,
    }
    # The nodes are text already, since a large tree would not fit in memory as lists of Python integers.
    text = f'{_compact(certificate)[:-1]},"tree":[{",".join(tree)}]}}'
    return gzip.compress(text.encode(), compresslevel=3, mtime=0)


def _compact(data: Any) -> str:
    return json.dumps(data, separators=(",", ":"))


def _nodes(state: SearchState, tables: "Tables") -> list[str]:
    """The tree in preorder, less every proof and subtree that the lower bound can do without."""
    target = state.lower_bound
    nodes, waiting = [], [state.tree.root]
    while waiting:
        node = waiting.pop()
        record: dict[str, Any] = {}
        is_leaf = node.certified >= target
        if node.enumerated:
            record["enumerate"] = True
        elif node.proof is not None and (is_leaf or len(node.children) == 1):
            record["proof"] = tables.proof(node.proof)
        if not is_leaf:
            record |= _split(node, tables)
            waiting += reversed(node.children)
        nodes.append(_compact(record))
    return nodes


def _split(node: Node, tables: "Tables") -> dict[str, Any]:
    if len(node.children) == 2:
        return {"branch": tables.colour(node.colour)}
    new = (
        np.setdiff1d(after, before).tolist()
        for after, before in zip(node.children[0].fixings, node.fixings, strict=True)
    )
    return {
        "fix": {key: list(map(tables.colour, colours)) for key, colours in zip(("chosen", "banned"), new, strict=True)}
    }


class Tables:
    """The colours and cuts that the nodes name, each listed once."""

    def __init__(self, problem: Problem) -> None:
        self.graph, self.variables = problem.graph, problem.variables
        self.colours: dict[int, int] = {}
        self.cuts: list[Any] = []
        self._cut_index: dict[tuple[int, ...], int] = {}

    def colour(self, colour: int) -> int:
        return self.colours.setdefault(colour, len(self.colours))

    def proof(self, proof: Proof) -> dict[str, Any]:
        start, numbers = proof.witnesses.start.tolist(), proof.witnesses.numbers.tolist()
        cuts = []
        for row, rule in enumerate(proof.witnesses.rule.tolist()):
            witness = numbers[start[row] : start[row + 1]]
            cuts.append(self._cut_index.setdefault((rule, *witness), len(self.cuts)))
            if cuts[-1] == len(self.cuts):
                self.cuts.append(self.witness(rule, witness))
        cover, prices = _whole(proof.cover), _whole(proof.cuts)
        return {"scale": proof.scale, "budget": proof.budget, "cover": cover, "cuts": cuts, "prices": prices}

    def witness(self, rule: int, numbers: list[int]) -> list[Any]:
        place = self._place
        if rule == Rule.CYCLE:
            return ["cycle", [[self._parity(arc >> 1), arc & 1] for arc in numbers]]
        if rule == Rule.LINK:
            edges, positions = numbers[2 : 2 + numbers[1]], numbers[2 + numbers[1] :]
            word, origin = self._word(positions[0])
            return ["link", word, numbers[0], [at - origin for at in positions], [place(edge)[1:] for edge in edges]]
        if rule == Rule.SAME_COLOUR:
            word, origin = self._word(numbers[0])
            return ["same-colour", word, numbers[0] - origin, self.colour(numbers[1])]
        if rule == Rule.OVERLAP_CYCLE:
            steps = zip(map(place, numbers[::2]), map(place, numbers[1::2]), strict=True)
            return ["overlap-cycle", [[one[0], one[1:], other[1:]] for one, other in steps]]
        assert rule == Rule.HULL
        terms = list(zip(numbers[1::2], numbers[2::2], strict=True))
        on_edges = [(place(variable), value) for variable, value in terms if variable < self.variables.first_colour]
        parities = [
            [self._parity(variable), value] for variable, value in terms if variable >= self.variables.first_colour
        ]
        return ["hull", numbers[0], [[edge[0], edge[1:], value] for edge, value in on_edges], parities]

    def _place(self, edge: int) -> list[int]:
        """The checker wants the colour of a witness's edge listed too."""
        self.colour(self.graph.edge_colour.item(edge))
        return list(self.graph.place(edge))

    def _parity(self, variable: int) -> list[int]:
        return [self.colour(colour) for colour in self.variables.colours(variable)]

    def _word(self, position: int) -> tuple[int, int]:
        word = self.graph.word_of.item(position)
        return word, self.graph.word_start.item(word)


def _whole(numbers: Floats) -> list[int]:
    whole: list[int] = as_integers(numbers, numbers.max(initial=0) < 2.0**62).tolist()
    return whole
