"""Distinct words and their counts, in a compiled hash table."""

import io
from collections.abc import Iterator

import numpy as np

from mintok.arrays import Bytes, Int32s, Int64s
from mintok.kernel import kernel

_ONCE_EACH = np.zeros(0, np.int64)
_GROUP = 64
_WORDS_AT_A_TIME = 1 << 16
_ID_BITS = (1 << 31) - 1


class WordTable:
    """Word i is `data[starts[i]:starts[i + 1]]`, and ids are given in order of first sight. For one thread."""

    data: Bytes
    starts: Int64s
    counts: Int64s
    _slots: Int64s
    _size: int

    def __init__(self, capacity: int = 1 << 15) -> None:
        """It grows as it must."""
        self._allocate(capacity, capacity)

    def __len__(self) -> int:
        return self._size

    @property
    def distinct_bytes(self) -> int:
        return int(self.starts[self._size])

    def add(self, data: Bytes, ends: Int64s, counts: Int64s = _ONCE_EACH) -> Int32s:
        """Count the words that tile `data`, once each unless `counts` is given, and return their ids."""
        ids, done = np.empty(len(ends), np.int32), 0
        while True:
            done, self._size = _add(
                data, ends, counts, ids, done, self._slots, self.data, self.starts, self.counts, self._size
            )
            if done == len(ends):
                return ids
            if self._size == len(self.counts):
                contents = self.contents()
                self._allocate(2 * self._size, len(self.data))
                self.add(*contents)
            else:
                grown = np.empty(2 * len(self.data) + len(data), np.uint8)
                grown[: self.distinct_bytes] = self.data[: self.distinct_bytes]
                self.data = grown

    def contents(self) -> tuple[Bytes, Int64s, Int64s]:
        """The arguments with which `add` adds this table to another."""
        return self.data[: self.distinct_bytes], self.starts[1 : self._size + 1], self.counts[: self._size]

    def sorted_parts(self) -> Iterator[tuple[list[bytes], list[int]]]:
        """The words in ascending order, and their counts. Some at a time, since each takes far more as an object."""
        order = np.arange(self._size)
        _sort(self.data, self.starts, order, np.empty(self._size, np.int64), np.empty((self._size + 1, 3), np.int64))
        for part in (order[first : first + _WORDS_AT_A_TIME] for first in range(0, self._size, _WORDS_AT_A_TIME)):
            lengths = self.starts[part + 1] - self.starts[part]
            ordered = np.empty(lengths.sum(), np.uint8)
            _gather(self.data, self.starts, part, ordered)
            yield list(map(io.BytesIO(ordered.data).read, lengths.tolist())), self.counts[part].tolist()

    def _allocate(self, capacity: int, room: int) -> None:
        self._size = 0
        # A slot is 0, or holds a word's id + 1 in its low bits and the rest of the word's hash above them.
        self._slots = np.zeros(2 * capacity, np.int64)
        self.data = np.empty(room, np.uint8)
        self.starts = np.zeros(capacity + 1, np.int64)
        self.counts = np.zeros(capacity, np.int64)


@kernel
def _add(
    data: Bytes,
    ends: Int64s,
    weights: Int64s,
    ids: Int32s,
    first: int,
    slots: Int64s,
    stored: Bytes,
    starts: Int64s,
    counts: Int64s,
    size: int,
) -> tuple[int, int]:
    """Add words from `first` on while there is room. Returns how far it came, and the table's new size."""
    mask = len(slots) - 1
    start = ends[first - 1] if first else 0
    hashes, found = np.empty(_GROUP, np.int64), np.empty(_GROUP, np.int64)
    for index in range(first, len(ends)):
        if (index - first) % _GROUP == 0:
            group, place = min(_GROUP, len(ends) - index), start
            for member in range(group):
                # FNV-1a, with its high bits folded into the low ones that choose the slot.
                mixed = np.uint64(0xCBF29CE484222325)
                for at in range(np.uint64(place), np.uint64(ends[index + member])):
                    mixed = (mixed ^ np.uint64(data[at])) * np.uint64(0x100000001B3)
                mixed *= np.uint64(0x9E3779B97F4A7C15)
                hashes[member], place = np.int64(mixed ^ mixed >> np.uint64(32)), ends[index + member]
            # These loads only fill the cache. With no branch among them, their waits for memory overlap.
            for member in range(group):
                found[member] = slots[hashes[member] & mask] & _ID_BITS
            for member in range(group):
                found[member] = starts[max(found[member] - 1, 0)]
            for member in range(group):
                found[member] = stored[found[member]]
        length = ends[index] - start
        slot, tag = hashes[(index - first) % _GROUP] & mask, hashes[(index - first) % _GROUP] & ~_ID_BITS
        word = -1
        while word < 0 and slots[slot]:
            if slots[slot] & ~_ID_BITS == tag:
                other = (slots[slot] & _ID_BITS) - 1
                place, same = starts[other], 0
                if starts[other + 1] - place == length:
                    for offset in range(length):
                        same += stored[np.uint64(place + offset)] == data[np.uint64(start + offset)]
                    if same == length:
                        word = other
            slot = (slot + 1) & mask
        if word < 0:
            word, place = size, starts[size]
            if size == len(counts) or place + length > len(stored):
                return index, size
            for offset in range(length):
                stored[place + offset] = data[start + offset]
            size += 1
            starts[size], slots[slot] = place + length, tag | size
        counts[word] += weights[index] if len(weights) else 1
        ids[index] = word
        start += length
    return len(ends), size


@kernel
def _sort(data: Bytes, starts: Int64s, order: Int64s, keys: Int64s, stack: Int64s) -> None:
    """Bentley and Sedgewick's multikey quicksort of distinct words, on seven bytes at a time.

    A row of `stack` is a range of `order` whose words agree in their first `depth` bytes. Its `keys` hold the next
    seven, and then how many of these the word has.
    """
    height, low, high, depth = 0, 0, len(order), 0
    has_keys, seed = False, 1
    while True:
        if high - low < 2:
            if not height:
                return
            height -= 1
            low, high, depth, has_keys = stack[height, 0], stack[height, 1], stack[height, 2], True
        if not has_keys:
            for index in range(low, high):
                start = starts[order[index]] + depth
                length, key = min(7, starts[order[index] + 1] - start), 0
                for offset in range(length):
                    key |= int(np.int64(data[start + offset])) << (51 - 8 * offset)
                keys[index] = key | length
        seed = seed * 48271 % 2147483647
        pivot = keys[low + seed % (high - low)]
        below, index, above = low, low, high
        while index < above:
            other = index
            if keys[index] > pivot:
                other = above = above - 1
            elif keys[index] < pivot:
                other, below = below, below + 1
            keys[index], keys[other] = keys[other], keys[index]
            order[index], order[other] = order[other], order[index]
            index += other <= index and index < above
        for first, end in ((low, below), (above, high)):
            if end - first > 1:
                stack[height, 0], stack[height, 1], stack[height, 2] = first, end, depth
                height += 1
        low, high, depth, has_keys = below, above, depth + 7, False


@kernel
def _gather(data: Bytes, starts: Int64s, order: Int64s, ordered: Bytes) -> None:
    done = 0
    for word in order:
        for place in range(starts[word], starts[word + 1]):
            ordered[done] = data[place]
            done += 1
