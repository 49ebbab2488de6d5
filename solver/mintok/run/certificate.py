"""Writing a search's tree as the certificate that `mintok_check` reads. docs/certificate.md specifies it."""

import base64
import gzip
import itertools
import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, cast

import numpy as np

from mintok.arrays import Bytes, Int64s, Ints
from mintok.cuts import find_rule
from mintok.cuts.names import Names
from mintok.lp.bound import Proof, pack
from mintok.lp.model import Problem
from mintok.merging.proof import MergeProof
from mintok.parallel import Workers
from mintok.problem.index import ONE_WORD_RULE
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task
from mintok.search.pool import Pool, PooledProof, expanded
from mintok.search.state import SearchState
from mintok.search.tree import Node
from mintok_check.reading import without_collection

FORMAT_VERSION = 4
# A string of a packed list holds at most this many bytes, and so at most this many numbers.
CHUNK_BYTES = 1 << 20
MEMBER_BYTES = 1 << 22


@without_collection()
def make_certificate(
    task: Task, state: SearchState, vocabulary: Sequence[bytes], workers: Workers, unmerged: Iterable[bytes] = ()
) -> bytes:
    """`vocabulary` is the best one, with its spare slots filled, and in rank order if its encoder merges."""
    corpus, index, objective = task.corpus, state.problem.index, state.problem.objective
    tables = Tables(state.problem, state.tree.pool)
    tree = list(_nodes(state, tables))
    text, sources, constant = objective.text, state.problem.sources, state.constant
    claim = {
        "format_version": FORMAT_VERSION,
        "vocab_size": int(task.vocab_size),
        "tokens": state.tokens + constant,
        "lower_bound": state.lower_bound + constant,
        "scope": task.scope(),
        "special_count": corpus.special_count,
        "dominance": [ONE_WORD_RULE] * index.has_dominance,
        "vocabulary_hex": [token.hex() for token in vocabulary],
        "unmerged_hex": sorted(token.hex() for token in unmerged),
        "words": {
            "bytes": [_base64(text[first : first + CHUNK_BYTES]) for first in range(0, len(text), CHUNK_BYTES)],
            "lengths": _packed(pack(np.diff(objective.word_start))),
            "counts": _packed(pack(objective.counts if sources is None else np.array(corpus.counts))),
            **({} if sources is None else {"sources": _sources(sources)}),
        },
        "colours": [token.hex() for token in tables.colours],
    }
    if proof := state.merge_proof:
        claim["merges"] = merges_member(proof)
    cuts, nodes = _compact(tables.cuts), ",\n".join(tree)
    content = memoryview(f'{_compact(claim)[:-1]},\n"cuts":{cuts},\n"tree":[{nodes}]}}\n'.encode())
    # A gzip file may have several members, so threads can share the work.
    members = workers.share(lambda low, high: gzip.compress(content[low:high], 1, mtime=0), len(content), MEMBER_BYTES)
    return b"".join(members)


def merges_member(proof: MergeProof) -> dict[str, Any]:
    lists = {key: _packed(getattr(proof, key)) for key in ("left_out", "reach", "prices")}
    return {"scale": proof.scale, "budget": proof.budget, **lists}


def _sources(sources: SourceCounts) -> dict[str, Any]:
    columns = {
        "sizes": np.diff(sources.first_entry),
        "words": sources.word,
        "counts": sources.occurrences,
        "special_counts": sources.special_count,
    }
    return {key: _packed(pack(column)) for key, column in columns.items()}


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
    target = state.fewest_bound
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


class Tables(Names):
    """The colours and cuts that the nodes name, each listed once."""

    def __init__(self, problem: Problem, pool: Pool | None = None) -> None:
        super().__init__(problem)
        self.cuts: list[Any] = []
        self._pool = pool or Pool()
        self._places: dict[int, int] = {}  # by the key of a witness: where it stands in `cuts`

    def proof(self, proof: Proof | PooledProof) -> dict[str, Any]:
        if isinstance(proof, Proof):
            keys = self._pool.keys(proof.witnesses)
        else:
            keys, proof = proof.witness_keys.array(), cast(Proof, expanded(proof.rest))
        numbers = {"cover": proof.cover, "cuts": pack(self._cut_indices(keys)), "prices": proof.cuts}
        if len(proof.sources):
            numbers["sources"] = pack(proof.sources)
        return {"scale": proof.scale, "budget": proof.budget} | {key: _packed(part) for key, part in numbers.items()}

    def _cut_indices(self, keys: Int64s) -> Int64s:
        """Those that are new are listed now."""
        wanted, places = keys.tolist(), self._places
        new = [key for key in dict.fromkeys(wanted) if key not in places]
        places.update(zip(new, itertools.count(len(self.cuts))))
        rules, start, numbers = (part.tolist() for part in self._pool.witnesses(np.array(new, np.int64)))
        spans = zip(rules, itertools.pairwise(start), strict=True)
        self.cuts += [self.witness(rule, numbers[low:high]) for rule, (low, high) in spans]
        return np.fromiter(map(places.__getitem__, wanted), np.int64, len(wanted))

    def witness(self, code: int, numbers: list[int]) -> list[Any]:
        rule = find_rule(code)
        return [rule.name, *rule.write(numbers, self)]
