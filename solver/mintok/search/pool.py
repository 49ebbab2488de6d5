"""Keeping the relaxations and proofs of a tree's nodes in little space.

Nodes hold mostly the same cuts, so each row and each witness is kept once, and a node holds their ids.
"""

import itertools
import sys
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mintok.arrays import Floats, Int64s, Ints, offsets
from mintok.lp.bound import Proof
from mintok.lp.model import Solution
from mintok.lp.relaxation import Relaxation
from mintok.lp.rows import Cuts, Witnesses

if sys.version_info >= (3, 14):
    from compression import zstd
else:
    from backports import zstd

# A witness's *key* is the id of its numbers, and in these lowest bits the code of its rule.
RULE_BITS = 7
# A warm start keeps this many bits after the point of a value, and this many significant bits of a multiplier.
VALUE_BITS = 12
MULTIPLIER_BITS = 20


class Compressed(NamedTuple):
    """An array of one dimension, without loss."""

    dtype: str
    has_differences: bool  # from each number to the next, which are small where the numbers mostly rise
    content: bytes

    @staticmethod
    def of(array: NDArray[Any]) -> "Compressed":
        has_differences = array.dtype.kind == "i" and np.count_nonzero(array[1:] >= array[:-1]) > 0.75 * len(array)
        if has_differences:
            array = np.diff(array, prepend=array.dtype.type(0))
        # First every number's lowest byte, then every number's next: the high ones are nearly all alike.
        planes = np.ascontiguousarray(array).view(np.uint8).reshape(-1, array.itemsize).T
        return Compressed(array.dtype.str, bool(has_differences), zstd.compress(planes.tobytes(), 1))

    def array(self) -> NDArray[Any]:
        planes = np.frombuffer(zstd.decompress(self.content), np.uint8).reshape(np.dtype(self.dtype).itemsize, -1)
        array = planes.T.flatten().view(self.dtype)
        return np.cumsum(array, dtype=array.dtype) if self.has_differences else array


class PooledProof(NamedTuple):
    rest: Any  # a `Proof` with no witnesses, and its arrays compressed
    witness_keys: Compressed

    @property
    def size(self) -> int:
        """In bytes, without what the pool holds."""
        return sum(len(part.content) for part in (self.rest.cover, self.rest.cuts, self.witness_keys))


class PooledRelaxation(NamedTuple):
    pool: "Pool"
    rest: Any  # a `Relaxation` with no cuts, and its arrays compressed
    row_ids: Compressed
    witness_keys: Compressed

    def relaxation(self) -> Relaxation:
        start, numbers = self.pool.take(self.row_ids.array())
        variable, coefficient = np.delete(numbers, start[:-1]).reshape(-1, 2).T
        cuts = Cuts(
            (start - np.arange(len(start))) // 2,
            variable.copy(),
            coefficient.astype(np.int32),
            numbers[start[:-1]],
            self.pool.witnesses(self.witness_keys.array()),
        )
        relaxation: Relaxation = expanded(self.rest)
        return relaxation._replace(cuts=cuts)


class Pool:
    """Lists of integers, each kept once. A row is the list of its right-hand side and each variable and coefficient.

    That is also a hull cut's witness, which therefore takes no room of its own.
    """

    def __init__(self, lists: Iterable[bytes] = (b"",)) -> None:
        self._lists = list(lists)  # by id. One that was dropped is empty, and its id is not used again
        self._id_of = {content: number for number, content in enumerate(self._lists) if content} | {b"": 0}
        self.size = sum(map(len, self._lists))  # in bytes

    def add_proof(self, proof: Proof) -> PooledProof:
        return PooledProof(_compressed(proof), Compressed.of(self.keys(proof.witnesses)))

    def add_relaxation(self, relaxation: Relaxation) -> PooledRelaxation:
        """Its solution is rounded, which does a warm start no harm."""
        cuts = relaxation.cuts
        numbers = np.insert(np.column_stack([cuts.variable, cuts.coefficient]).ravel(), 2 * cuts.start[:-1], cuts.rhs)
        row_ids = self._add(2 * cuts.start + np.arange(cuts.size + 1), numbers)
        rest = _compressed(relaxation._replace(solution=_rounded(relaxation.solution)))
        return PooledRelaxation(self, rest, Compressed.of(row_ids), Compressed.of(self.keys(cuts.witnesses)))

    def keys(self, witnesses: Witnesses) -> Int64s:
        """Equal witnesses get equal keys."""
        return self._add(witnesses.start, witnesses.numbers) << RULE_BITS | witnesses.rule

    def witnesses(self, keys: Int64s) -> Witnesses:
        return Witnesses((keys % (1 << RULE_BITS)).astype(np.int8), *self.take(keys >> RULE_BITS))

    def keep_only(self, users: Iterable[PooledProof | PooledRelaxation]) -> None:
        """Drop every list that none of these names."""
        is_used = np.zeros(len(self._lists), bool)
        for user in users:
            is_used[user.witness_keys.array() >> RULE_BITS] = True
            if isinstance(user, PooledRelaxation):
                is_used[user.row_ids.array()] = True
        for number in np.flatnonzero(~is_used).tolist():
            if content := self._lists[number]:
                del self._id_of[content]
                self._lists[number] = b""
                self.size -= len(content)

    def contents(self) -> tuple[Compressed, bytes]:
        """The lists' sizes, and the lists end to end, as `from_contents` takes them."""
        sizes = np.fromiter(map(len, self._lists), np.int64, len(self._lists))
        return Compressed.of(sizes), zstd.compress(b"".join(self._lists), 1)

    @staticmethod
    def from_contents(sizes: Compressed, content: bytes) -> "Pool":
        return Pool(_split(zstd.decompress(content), offsets(sizes.array())))

    def _add(self, start: Ints, numbers: Ints) -> Int64s:
        lists = _split(numbers.astype(np.int64, copy=False).tobytes(), 8 * start)
        ids = np.fromiter(map(self._id_of.get, lists, itertools.repeat(-1)), np.int64, len(lists))
        for place in np.flatnonzero(ids < 0).tolist():
            ids[place] = number = self._id_of.setdefault(lists[place], len(self._lists))
            if number == len(self._lists):
                self._lists.append(lists[place])
                self.size += len(lists[place])
        return ids

    def take(self, ids: Ints) -> tuple[Int64s, Int64s]:
        lists = list(map(self._lists.__getitem__, ids.tolist()))
        start = offsets(np.fromiter(map(len, lists), np.int64, len(lists)) // 8)
        return start, np.frombuffer(bytearray().join(lists), np.int64)


def _split(content: bytes, start: Ints) -> list[bytes]:
    return [content[first:end] for first, end in itertools.pairwise(start.tolist())]


def _rounded(solution: Solution) -> Solution:
    multipliers = solution.multipliers
    return solution._replace(
        values=np.rint(solution.values * 2**VALUE_BITS) / 2**VALUE_BITS,
        link=_shortened(solution.link),
        multipliers=multipliers._replace(cover=_shortened(multipliers.cover), cuts=_shortened(multipliers.cuts)),
    )


def _shortened(multipliers: Floats) -> Floats:
    fraction, exponent = np.frexp(multipliers)
    return np.ldexp(np.rint(fraction * 2**MULTIPLIER_BITS), exponent - MULTIPLIER_BITS)


def _compressed(record: Any) -> Any:
    """The same nest of named tuples, with each array compressed, and without what goes to the pool.

    Blocks stay as they are, in their plain tuple, since the nodes share them.
    """
    if isinstance(record, Cuts | Witnesses):
        return None
    if isinstance(record, np.ndarray):
        return Compressed.of(record)
    return type(record)(*map(_compressed, record)) if hasattr(record, "_fields") else record


def expanded(record: Any) -> Any:
    """The same nest of named tuples, with each compressed array as it was."""
    if isinstance(record, Compressed):
        return record.array()
    return type(record)(*map(expanded, record)) if hasattr(record, "_fields") else record
