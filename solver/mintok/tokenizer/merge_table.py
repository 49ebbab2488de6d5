"""Merging by rank, compiled, for many words or a long one. A token's number is its rank, and the bytes come first.

Text between two token boundaries is merged as it would be alone, so a token only ever arises from one pair: its last
merge. That pair is what the merges of all shorter tokens leave of its bytes, if they leave two.
"""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Bytes, Flags, Int32s, Int64s
from mintok.kernel import kernel, subroutine

# It ranks after every token.
NO_TOKEN = 2**31 - 1
_GOLDEN_RATIO = np.uint64(0x9E3779B97F4A7C15)


class MergeTable(NamedTuple):
    """Token t is `data[starts[t]:starts[t + 1]]`. The two hash tables probe linearly, and compare whole keys."""

    data: Bytes
    starts: Int64s
    # Rows of (left, right, the token that they merge into).
    by_pair: Int32s
    # The tokens that a whole word is looked up among.
    by_bytes: Int32s

    @classmethod
    def of(cls, data: Bytes, starts: Int64s, mergeable: Flags, look_up: bool) -> "MergeTable":
        slots = 4 << len(starts).bit_length()
        by_pair, by_bytes = np.full((slots, 3), NO_TOKEN, np.int32), np.full(slots * look_up, NO_TOKEN, np.int32)
        table = cls(data, starts, by_pair, by_bytes)
        _fill(table, np.argsort(np.diff(starts), kind="stable"), mergeable, *_workspace(starts))
        return table

    def last_merges(self) -> list[list[int]]:
        """The left and right part of each token that merging reaches, by its rank."""
        rows = self.by_pair[self.by_pair[:, 2] != NO_TOKEN]
        return list(rows[np.argsort(rows[:, 2]), :2].tolist())

    def segment_all(self, data: Bytes, starts: Int64s) -> tuple[Int32s, Int64s]:
        # No word has more tokens than bytes.
        found, found_starts = np.empty(starts[-1] - starts[0], np.int32), np.zeros_like(starts)
        _segment_words(self, data, starts, found, found_starts, _workspace(starts)[1])
        return found[: found_starts[-1]], found_starts


def _workspace(starts: Int64s) -> tuple[Int32s, Int64s]:
    longest = np.diff(starts).max(initial=1)
    return np.empty(longest, np.int32), np.empty(2 * longest, np.int64)


@subroutine
def _slot(key: int, slots: int) -> int:
    return int(np.int64(np.uint64(key) * _GOLDEN_RATIO >> np.uint64(32))) & (slots - 1)


@subroutine
def _pair_slot(by_pair: Int32s, left: int, right: int) -> int:
    """The row that has this pair, or else the empty one that would."""
    slot = _slot(left * 0x1000193 + right, len(by_pair))
    while by_pair[slot, 2] != NO_TOKEN and (by_pair[slot, 0] != left or by_pair[slot, 1] != right):
        slot = (slot + 1) & (len(by_pair) - 1)
    return slot


@subroutine
def _word_slot(table: MergeTable, word: Bytes) -> int:
    """The place of the token that this word is, or else the empty one that it would have."""
    key = 0
    for byte in word:
        key = (key & 2**38 - 1) * 0x1000193 + byte + 1
    slot = _slot(key, len(table.by_bytes))
    while table.by_bytes[slot] != NO_TOKEN:
        token = table.by_bytes[slot]
        first, same = table.starts[token], 0
        if table.starts[token + 1] - first == len(word):
            while same < len(word) and table.data[first + same] == word[same]:
                same += 1
            if same == len(word):
                break
        slot = (slot + 1) & (len(table.by_bytes) - 1)
    return slot


@subroutine
def _set_leaf(tree: Int64s, size: int, place: int, token: int) -> None:
    node, lowest = size + place, np.int64(token) << 32 | place
    tree[node] = lowest
    while node > 1:
        lowest = min(lowest, tree[node ^ 1])
        node >>= 1
        tree[node] = lowest


@subroutine
def _merge(by_pair: Int32s, starts: Int64s, word: Bytes, split: Int32s, tree: Int64s) -> int:
    """Write the word's tokens to the start of `split`, and give their number.

    While merging, a token stands in `split` at its first byte and at its last. `tree` is a tournament: leaf p holds
    (the merge of the token that starts at byte p with the next, p), and each node the lower of its two children. So the
    root is the leftmost merge of lowest rank, and a merge takes O(log n).
    """
    size = len(word)
    for place in range(size):
        split[place] = word[place]
        token = by_pair[_pair_slot(by_pair, word[place], word[place + 1]), 2] if place + 1 < size else NO_TOKEN
        tree[size + place] = np.int64(token) << 32 | place
    for node in range(size - 1, 0, -1):
        tree[node] = min(tree[2 * node], tree[2 * node + 1])
    while size and tree[1] >> 32 != NO_TOKEN:
        made, first = tree[1] >> 32, tree[1] & 0xFFFFFFFF
        end, left = first + starts[made + 1] - starts[made], split[first]
        split[first] = split[end - 1] = made
        _set_leaf(tree, size, first + starts[left + 1] - starts[left], NO_TOKEN)
        _set_leaf(tree, size, first, by_pair[_pair_slot(by_pair, made, split[end]), 2] if end < size else NO_TOKEN)
        if first:
            before = split[first - 1]
            place = first - starts[before + 1] + starts[before]
            _set_leaf(tree, size, place, by_pair[_pair_slot(by_pair, before, made), 2])
    count = place = 0
    while place < size:
        token = split[count] = split[place]
        count, place = count + 1, place + starts[token + 1] - starts[token]
    return count


@kernel
def _fill(table: MergeTable, shortest_first: Int64s, mergeable: Flags, split: Int32s, tree: Int64s) -> None:
    for token in shortest_first:
        word = table.data[table.starts[token] : table.starts[token + 1]]
        if len(table.by_bytes):
            table.by_bytes[_word_slot(table, word)] = token
        if mergeable[token] and _merge(table.by_pair, table.starts, word, split, tree) == 2:
            row = table.by_pair[_pair_slot(table.by_pair, split[0], split[1])]
            row[0], row[1], row[2] = split[0], split[1], token


@kernel
def _segment_words(
    table: MergeTable, data: Bytes, starts: Int64s, found: Int32s, found_starts: Int64s, tree: Int64s
) -> None:
    """Write the tokens of word w, `data[starts[w]:starts[w + 1]]`, to `found[found_starts[w]:found_starts[w + 1]]`."""
    for number in range(len(starts) - 1):
        word, place = data[starts[number] : starts[number + 1]], found_starts[number]
        whole = table.by_bytes[_word_slot(table, word)] if len(table.by_bytes) else NO_TOKEN
        if whole != NO_TOKEN:
            found[place], found_starts[number + 1] = whole, place + 1
        else:
            found_starts[number + 1] = place + _merge(table.by_pair, table.starts, word, found[place:], tree)
