"""Writing a search's tree as the certificate that `mintok_check` reads. docs/certificate.md specifies it."""

import base64
import gzip
import json
from collections.abc import Iterator
from typing import Any

import numpy as np

from mintok.arrays import Bytes, Ints
from mintok.lp.bound import Proof
from mintok.lp.model import Problem
from mintok.lp.packing import pack
from mintok.lp.rows import Rule
from mintok.lp.variables import FIRST_COLOUR
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, MAX_TOKEN_LENGTH, ONE_WORD_RULE
from mintok.problem.task import Task
from mintok.run.padding import least_size, padded
from mintok.search.state import SearchState
from mintok.search.tree import Node
from mintok_check.fields import without_collection

FORMAT_VERSION = 2
# A string of a packed list holds at most this many bytes, and so at most this many numbers.
CHUNK_BYTES = 1 << 20
MEMBER_BYTES = 1 << 22


@without_collection()
def make_certificate(task: Task, state: SearchState, workers: Workers) -> bytes:
    corpus, index, objective = task.corpus, state.problem.index, state.problem.objective
    tables = Tables(state.problem)
    tree = list(_nodes(state, tables))
    text, vocabulary = objective.text, index.vocabulary(state.incumbent.colours)
    claim = {
        "format_version": FORMAT_VERSION,
        "vocab_size": int(task.vocab_size),
        "tokens": state.incumbent.tokens + corpus.special_count,
        "lower_bound": state.lower_bound + corpus.special_count,
        "scope": task.scope(),
        "special_count": corpus.special_count,
        "dominance": [ONE_WORD_RULE] * index.has_dominance,
        "vocabulary_hex": [token.hex() for token in vocabulary],
        "words": {
            "bytes": [_base64(text[first : first + CHUNK_BYTES]) for first in range(0, len(text), CHUNK_BYTES)],
            "lengths": _packed(pack(np.diff(objective.word_start))),
            "counts": _packed(pack(objective.counts)),
        },
        "colours": [token.hex() for token in tables.colours],
    }
    cuts, nodes = _compact(tables.cuts), ",\n".join(tree)
    content = memoryview(f'{_compact(claim)[:-1]},\n"cuts":{cuts},\n"tree":[{nodes}]}}\n'.encode())
    # A gzip file may have several members, so threads can share the work.
    members = workers.share(lambda low, high: gzip.compress(content[low:high], 1, mtime=0), len(content), MEMBER_BYTES)
    lengths, colours = np.diff(objective.word_start), list(tables.colours)
    tokens = len(vocabulary) + len(index.scope.forbidden) + len(index.scope.allowed or ())
    least = least_size(
        len(content), lengths, index.longest, tokens=tokens, colours=colours, cuts=tables.cuts, proofs=tables.proofs
    )
    return padded(b"".join(members), least)


def _base64(data: Bytes) -> str:
    return base64.b64encode(data.tobytes()).decode()


def _packed(varints: Ints) -> Any:
    if varints.dtype != np.uint8:
        return list(map(int, varints.tolist()))
    chunks = []
    while len(varints):
        end = min(CHUNK_BYTES, len(varints))
        while varints[end - 1] > 127:
            end -= 1
        chunks.append(_base64(varints[:end]))
        varints = varints[end:]
    return {"packed": chunks}


_compact = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode


def _nodes(state: SearchState, tables: "Tables") -> Iterator[str]:
    """The tree in preorder, less every proof and subtree that the lower bound can do without."""
    target = state.lower_bound
    waiting = [state.tree.root]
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
        yield _compact(record)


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
        self.index, self.objective, self.pairs = problem.index, problem.objective, problem.pairs
        self.colours: dict[bytes, int] = {}
        self.cuts: list[Any] = []
        self.proofs = 0
        self._cut_index: dict[bytes, int] = {}
        self._text = problem.objective.text.tobytes()
        self._parities: dict[int, list[int]] = {}

    def colour(self, colour: int) -> int:
        return self._listed(self.index.order.item(colour >> LENGTH_BITS), colour & MAX_TOKEN_LENGTH)

    def proof(self, proof: Proof) -> dict[str, Any]:
        self.proofs += 1
        start, cuts = proof.witnesses.start.tolist(), []
        for row, rule in enumerate(proof.witnesses.rule.tolist()):
            witness = proof.witnesses.numbers[start[row] : start[row + 1]]
            cuts.append(self._cut_index.setdefault(bytes([rule]) + witness.tobytes(), len(self.cuts)))
            if cuts[-1] == len(self.cuts):
                self.cuts.append(self.witness(rule, witness.tolist()))
        numbers = {"cover": proof.cover, "cuts": pack(np.array(cuts, np.int64)), "prices": proof.cuts}
        return {"scale": proof.scale, "budget": proof.budget} | {key: _packed(part) for key, part in numbers.items()}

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
        on_edges = [(place(variable), value) for variable, value in terms if variable < FIRST_COLOUR]
        parities = [[self._parity(variable), value] for variable, value in terms if variable >= FIRST_COLOUR]
        return ["hull", numbers[0], [[edge[0], edge[1:], value] for edge, value in on_edges], parities]

    def _place(self, edge: int) -> list[int]:
        """The checker wants the colour of a witness's edge listed too."""
        self._listed(edge >> LENGTH_BITS, edge & MAX_TOKEN_LENGTH)
        return list(self.index.place(edge))

    def _listed(self, start: int, length: int) -> int:
        return self.colours.setdefault(self._text[start : start + length], len(self.colours))

    def _parity(self, variable: int) -> list[int]:
        if variable not in self._parities:
            self._parities[variable] = list(map(self.colour, self.pairs.colours_in(variable)))
        return self._parities[variable]

    def _word(self, position: int) -> tuple[int, int]:
        word = self.objective.word_of.item(position)
        return word, self.objective.word_start.item(word)
