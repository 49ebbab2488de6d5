"""Writing many words with the fewest tokens at once, in NumPy. `Segmenter` is the plain form, with the same ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mintok.arrays import Ints

# Each byte of the longest piece costs a round of NumPy calls, and each match memory. Past these, the plain form wins.
MAX_PIECE = 2000
MAX_MATCHES_PER_BYTE = 16
WORD_END = 256  # stands in for the first byte of the next word, so that no match runs on into it
# The best way to reach a boundary is one integer: the tokens so far, the last one's length negated, and its id.
COUNT_SHIFT, LENGTH_SHIFT = 44, 32
LENGTH_MASK, ID_MASK = (1 << COUNT_SHIFT - LENGTH_SHIFT) - 1, (1 << LENGTH_SHIFT) - 1


class Matches(NamedTuple):
    """The places where the learned tokens of one length stand."""

    length: int
    start: Ints
    ids: Ints


class BulkSegmenter:
    """The tokens are a trie in which node b is the byte b. Each node has a row of `_child` from its least next byte to
    its greatest. The rows lie end to end, so a look-up outside a row finds a node with another parent.
    """

    def __init__(self, learned: Sequence[bytes]) -> None:
        children: list[dict[int, int]] = [{} for _ in range(256)]
        parent, token = [-1] * 256, [0] * 256
        for token_id, spelling in enumerate(learned, 256):
            node = spelling[0]
            for byte in spelling[1:]:
                if byte not in children[node]:
                    children[node][byte] = len(children)
                    children.append({})
                    parent.append(node)
                    token.append(0)
                node = children[node][byte]
            token[node] = token_id
        base, child = [], [0] * WORD_END
        for row in children:
            least = min(row, default=0)
            base.append(len(child) - least)
            child += [row.get(byte, 0) for byte in range(least, max(row, default=-1) + 1)]
        self._child = np.array(child + [0] * (WORD_END + 1))
        self._base, self._parent, self._token = np.array(base), np.array(parent), np.array(token)

    def ids_by_end(self, text: bytes, word_ends: Ints) -> Ints | None:
        """For each byte of the words, the id of the token that ends with it, or -1. None where the plain form wins."""
        data = np.frombuffer(text, np.uint8)
        if (matches := self._find_matches(data, word_ends)) is None:
            return None
        # Every segmentation passes the boundaries that no match crosses, so the pieces between them are independent.
        is_open = np.ones(len(data) + 1, bool)
        for length, start, _ in matches:
            for offset in range(1, length):
                is_open[offset:][start] = False
        boundaries = np.flatnonzero(is_open)
        if np.diff(boundaries).max() > MAX_PIECE:
            return None
        return _trace_back(_shortest_paths(data, boundaries, matches), boundaries, is_open)

    def _find_matches(self, data: Ints, word_ends: Ints) -> list[Matches] | None:
        following = np.append(data, np.uint16(WORD_END))
        following[word_ends] = WORD_END
        start, node = np.arange(len(data)), data.astype(np.int64)
        matches, length, work = [], 1, 0
        while len(start):
            child = self._child[self._base[node] + following[length:][start]]
            alive = np.flatnonzero(self._parent[child] == node)
            start, node, length = start[alive], child[alive], length + 1
            work += len(start)
            if length > MAX_PIECE or work > MAX_MATCHES_PER_BYTE * len(data):
                return None
            ids = self._token[node]
            if len(whole := np.flatnonzero(ids > 0)):
                matches.append(Matches(length, start[whole], ids[whole]))
        return matches


def _step(length: int) -> int:
    return 1 << COUNT_SHIFT | (LENGTH_MASK - length) << LENGTH_SHIFT


def _shortest_paths(data: Ints, boundaries: Ints, matches: list[Matches]) -> Ints:
    """The best way to reach the end of each byte from the start of its piece. All pieces advance a byte at a time."""
    offset = (np.arange(len(data)) - np.repeat(boundaries[:-1], np.diff(boundaries))).astype(np.uint16)
    best = np.full(len(data), np.iinfo(np.int64).max)
    is_pending = np.ones(len(data), bool)
    # A token at the start of its piece is the best way to its end.
    for length, start, ids in (Matches(1, boundaries[:-1], data[boundaries[:-1]].astype(np.int64)), *matches):
        first = np.flatnonzero(offset[start] == 0)
        last = start[first] + (length - 1)
        best[last], is_pending[last] = ids[first] + _step(length), False
    pending = np.flatnonzero(is_pending)
    moves = [(pending - 1, pending, data[pending].astype(np.int64) + _step(1))]
    for length, start, ids in matches:
        wanted = np.flatnonzero(is_pending[length - 1 :][start])
        moves.append((start[wanted] - 1, start[wanted] + (length - 1), ids[wanted] + _step(length)))
    before, last, step = map(np.concatenate, zip(*moves, strict=True))
    turn = offset[last]
    for now in np.split(np.argsort(turn, kind="stable"), np.cumsum(np.bincount(turn))[:-1]):
        np.minimum.at(best, last[now], (best[before[now]] >> COUNT_SHIFT << COUNT_SHIFT) + step[now])
    return best


def _trace_back(best: Ints, boundaries: Ints, is_open: Ints) -> Ints:
    ids = np.full(len(best), -1, np.int32)
    last = boundaries[1:] - 1
    while len(last):
        way = best[last]
        ids[last] = way & ID_MASK
        last -= LENGTH_MASK - (way >> LENGTH_SHIFT & LENGTH_MASK)
        last = last[np.flatnonzero(~is_open[last + 1])]
    return ids
