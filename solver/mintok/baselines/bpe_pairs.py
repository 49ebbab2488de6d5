"""The adjacent pairs of tokens in all words, kept in order of frequency while BPE merges them.

The words lie end to end with a gap before and after each, one *cell* a byte. The first cell of a token holds the
number of the pair that starts there, which names the token too. Its other cells are negative, and the last of them
is `~first`, the way back. A merge creates only pairs that hold the merged token, so they are found in two arrays
indexed by the other token, with no hash table. A merge costs time only where its pair stands.
"""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mintok.arrays import Int32s, Int64s
from mintok.kernel import kernel, subroutine

GAP = -1
# The cell of a gap holds this pair, which is (GAP, GAP).
GAP_PAIR = 0
# A pair's places are places[first : first + size]. Some are out of date, so each is checked before it is merged.
_PAIR = np.dtype([("count", "i8"), ("left", "i4"), ("right", "i4"), ("first", "i4"), ("size", "i4"), ("gained", "i4")])
# `as_left` is the pair (this token, merged) and `as_right` the pair (merged, this token), or else left from earlier.
# `saved` is the number of tokens that the merges up to this token's have saved.
_TOKEN = np.dtype([("length", "i4"), ("as_left", "i4"), ("as_right", "i4"), ("made_from", "i4"), ("saved", "i8")])
_QUEUED = np.dtype([("count", "i8"), ("pair", "i4")])
Records = NDArray[Any]
# The gap after each word, its count, and the word at the start of each block of cells.
Words = tuple[Int64s, Int64s, Int32s]
# Numba compiles a kernel once for each width of its arguments.
_wide: Any = np.int64

# The entries of `state`: how much of each array is in use, and the tokens saved so far. When `places` runs full,
# its entry goes past the end and all places must be listed afresh.
_PAIRS, _PLACES, _HEAP, _TOKENS, _SAVED = range(5)
# A kernel returns after about this much work, so that Ctrl-C is heard.
_CELLS_BETWEEN_PAUSES = 1 << 20
# Words are found from every 16th cell, which costs far less memory than a weight for each.
BLOCK_BITS = 4


@subroutine
def _precedes(pairs: Records, count: int, pair: int, other_count: int, other: int) -> bool:
    """The more frequent pair comes first, and of equals the one with the older tokens."""
    if count != other_count:
        return count > other_count
    if pairs[pair]["left"] != pairs[other]["left"]:
        return bool(pairs[pair]["left"] < pairs[other]["left"])
    return bool(pairs[pair]["right"] < pairs[other]["right"])


@subroutine
def _push(pairs: Records, heap: Records, state: Int64s, pair: int) -> None:
    count, slot = pairs[pair]["count"], state[_HEAP]
    state[_HEAP] += 1
    while slot > 0:
        parent = (slot - 1) >> 1
        if not _precedes(pairs, count, pair, heap[parent]["count"], _wide(heap[parent]["pair"])):
            break
        heap[slot] = heap[parent]
        slot = parent
    heap[slot]["count"], heap[slot]["pair"] = count, pair


@kernel
def _most_frequent(pairs: Records, heap: Records, state: Int64s, done_with: int) -> int:
    """Bring the most frequent pair but `done_with` to the top of the heap, and return it, or else GAP_PAIR."""
    while state[_HEAP] > 0:
        pair = _wide(heap[0]["pair"])
        count = pairs[pair]["count"]
        if count == heap[0]["count"] and pair != done_with:
            return int(pair)
        # A count that rose was queued again then; one that fell sinks now.
        if count == 0 or count >= heap[0]["count"]:
            state[_HEAP] -= 1
            count, pair = heap[state[_HEAP]]["count"], _wide(heap[state[_HEAP]]["pair"])
        slot, child = 0, 1
        while child < state[_HEAP]:
            best_count, best = count, pair
            chosen = slot
            for rival in range(child, min(child + 2, state[_HEAP])):
                rival_pair = _wide(heap[rival]["pair"])
                if _precedes(pairs, heap[rival]["count"], rival_pair, best_count, best):
                    chosen, best_count, best = rival, heap[rival]["count"], rival_pair
            if chosen == slot:
                break
            heap[slot] = heap[chosen]
            slot, child = chosen, 2 * chosen + 1
        heap[slot]["count"], heap[slot]["pair"] = count, pair
    return GAP_PAIR


@kernel
def _merge(
    cells: Int32s, words: Words, pairs: Records, places: Int32s, tokens: Records,
    heap: Records, state: Int64s, pair: int, merged: int,
) -> None:  # fmt: skip
    """Replace `pair` by the token `merged` at its places, which must ascend, and queue the new pairs."""
    word_end, word_count, block_word = words
    left_length = tokens[pairs[pair]["left"]]["length"]
    length = left_length + tokens[pairs[pair]["right"]]["length"]
    tokens[merged]["length"] = length
    first = _wide(pairs[pair]["first"])
    changes = np.empty(2 * pairs[pair]["size"], np.int32)
    changed = 0
    last_merged = -1
    for index in range(first, first + pairs[pair]["size"]):
        place = _wide(places[index])
        if cells[place] != pair:
            continue
        word = _wide(block_word[place >> BLOCK_BITS])
        while word_end[word] < place:
            word += 1
        weight = word_count[word]
        state[_SAVED] += weight
        partner = place + left_length
        following = _wide(pairs[cells[partner]]["right"])
        pairs[cells[partner]]["count"] -= weight
        cells[partner] = cells[place + length - 1] = ~place
        before = place - 1 if cells[place - 1] >= 0 else ~_wide(cells[place - 1])
        for side in range(2):
            if side == 0:
                cell, left, right = before, _wide(pairs[cells[before]]["left"]), merged
                if left == GAP:
                    continue
            else:
                cell, left, right = place, merged, following
            pairs[cells[cell]]["count"] -= weight
            new = _wide(tokens[right]["as_right"] if left == merged else tokens[left]["as_left"])
            if pairs[new]["left"] != left or pairs[new]["right"] != right:
                new = state[_PAIRS]
                state[_PAIRS] += 1
                pairs[new]["left"], pairs[new]["right"] = left, right
                if left == merged:
                    tokens[right]["as_right"] = new
                else:
                    tokens[left]["as_left"] = new
            pairs[new]["count"] += weight
            cells[cell] = new
            if cell != last_merged:
                changes[changed] = cell
                changed += 1
        last_merged = place
    _list_changes(cells, pairs, places, heap, state, changes, changed)


@subroutine
def _list_changes(
    cells: Int32s, pairs: Records, places: Int32s, heap: Records, state: Int64s, changes: Int32s, changed: int
) -> None:
    """Queue each pair that gained cells, and move its places to the free end of `places`, the new ones last."""
    for index in range(changed):
        pairs[cells[changes[index]]]["gained"] += 1
    for index in range(changed):
        number = _wide(cells[changes[index]])
        pair = pairs[number]
        if pair["right"] == GAP:
            continue
        if pair["gained"]:
            _push(pairs, heap, state, number)
            free = state[_PLACES]
            state[_PLACES] += pair["size"] + pair["gained"]
            pair["gained"] = 0
            if state[_PLACES] <= len(places):
                for kept in range(pair["size"]):
                    places[free + kept] = places[pair["first"] + kept]
                pair["first"] = free
        if state[_PLACES] <= len(places):
            places[pair["first"] + pair["size"]] = changes[index]
            pair["size"] += 1


@kernel
def _list_places(cells: Int32s, words: Words, pairs: Records, places: Int32s, first: int, end: int) -> None:
    """Add these cells to their pairs' places or, given no room for places, to their counts and sizes."""
    word_end, word_count, block_word = words
    word = _wide(block_word[first >> BLOCK_BITS])
    for place in range(first, end):
        if cells[place] < 0 or pairs[cells[place]]["right"] == GAP:
            continue
        pair = pairs[cells[place]]
        if len(places):
            places[pair["first"] + pair["size"]] = place
        else:
            while word_end[word] < place:
                word += 1
            pair["count"] += word_count[word]
        pair["size"] += 1


@kernel
def _merge_many(
    cells: Int32s, words: Words, pairs: Records, places: Int32s, tokens: Records,
    heap: Records, state: Int64s, most_tokens: int,
) -> bool:  # fmt: skip
    """Merge into new tokens for a while, or until an array is short of room. Say whether any work is left."""
    work = 0
    while state[_TOKENS] < most_tokens:
        pair = _most_frequent(pairs, heap, state, _wide(GAP_PAIR))
        if pair == GAP_PAIR:
            break
        room = min(len(pairs) - state[_PAIRS], len(heap) - state[_HEAP])
        if work > _CELLS_BETWEEN_PAUSES or state[_PLACES] > len(places):
            return True
        if room < 2 * min(pairs[pair]["size"], state[_TOKENS] + 2):
            return True
        work += pairs[pair]["size"] + 16
        _merge(cells, words, pairs, places, tokens, heap, state, pair, state[_TOKENS])
        tokens[state[_TOKENS]]["made_from"], tokens[state[_TOKENS]]["saved"] = pair, state[_SAVED]
        state[_TOKENS] += 1
    return False


class PairTable:
    """`cells` is laid out as above for words of these lengths, and its pair p is (`left[p]`, `right[p]`)."""

    def __init__(
        self, cells: Int32s, left: Int32s, right: Int32s, word_lengths: Int64s, word_counts: Int64s,
        token_lengths: list[int],
    ) -> None:  # fmt: skip
        self._cells = cells
        word_end = np.cumsum(word_lengths + 1)
        block_word = np.searchsorted(word_end, np.arange(0, len(cells), 1 << BLOCK_BITS)).astype(np.int32)
        self._words = word_end, word_counts, block_word
        self._pairs = np.zeros(len(left), _PAIR)
        self._pairs["left"], self._pairs["right"] = left, right
        # The last entry serves GAP.
        self._tokens = np.zeros(len(token_lengths) + 1, _TOKEN)
        self._tokens["length"][:-1] = token_lengths
        self._places = np.empty(len(cells) + len(cells) // 8, np.int32)
        self._state = np.zeros(5, np.int64)
        self._state[_PAIRS], self._state[_TOKENS] = len(left), len(token_lengths)
        self._list_places()
        present = np.flatnonzero(self._pairs["count"])
        # A sorted array is a heap.
        present = present[np.lexsort((right[present], left[present], -self._pairs["count"][present]))]
        self._heap = np.zeros(len(present), _QUEUED)
        self._heap["count"], self._heap["pair"] = self._pairs["count"][present], present
        self._state[_HEAP] = len(present)
        self._offered = GAP_PAIR

    @property
    def saved(self) -> int:
        """By how many tokens the merges have shortened the text."""
        return int(self._state[_SAVED])

    @property
    def view(self) -> tuple[Int32s, Words, Records, Int32s]:
        """The cells, the words, the pairs so far and their places, for a trainer that chooses pairs itself."""
        return self._cells, self._words, self._pairs[: self._state[_PAIRS]], self._places

    def merge_until(self, most_tokens: int) -> list[tuple[int, int, int]]:
        """Merge the most frequent pair into a new token until there are this many. Return each with its `saved`."""
        first = self._state[_TOKENS]
        unfinished = True
        while unfinished:
            self.make_room()
            most = min(most_tokens, len(self._tokens) - 1)
            unfinished = _merge_many(*self._arrays(), most) or self._state[_TOKENS] == most < most_tokens
        made = self._tokens[first : self._state[_TOKENS]]
        merged = self._pairs[made["made_from"]]
        return list(zip(merged["left"].tolist(), merged["right"].tolist(), made["saved"].tolist(), strict=True))

    def offer(self) -> int:
        """The most frequent pair, or else GAP_PAIR. If it is not merged before the next offer, it is passed over."""
        self.make_room()
        self._offered = _most_frequent(self._pairs, self._heap, self._state, self._offered)
        return self._offered

    def tokens_of(self, pair: int) -> tuple[int, int]:
        _, left, right, *_ = self._pairs[pair].item()
        return left, right

    def merge(self, pair: int, merged: int) -> None:
        """Merge a pair into the next new token, or into an old one with the same spelling. There must be room."""
        if merged == self._state[_TOKENS]:
            self._state[_TOKENS] += 1
        else:
            pairs = self._pairs[: self._state[_PAIRS]]
            ending, starting = np.flatnonzero(pairs["right"] == merged), np.flatnonzero(pairs["left"] == merged)
            self._tokens["as_left"][pairs["left"][ending]] = ending
            self._tokens["as_right"][pairs["right"][starting]] = starting
        *_, first, size, _ = self._pairs[pair].item()
        # A merge into an old token leaves places out of order.
        self._places[first : first + size].sort()
        _merge(*self._arrays(), pair, merged)
        self._offered = GAP_PAIR

    def _arrays(self) -> tuple[Int32s, Words, Records, Int32s, Records, Records, Int64s]:
        return self._cells, self._words, self._pairs, self._places, self._tokens, self._heap, self._state

    def make_room(self) -> None:
        """Leave room for any one merge: it makes one token, and two pairs at most with each token or gap."""
        pairs, places, queued, tokens, _ = self._state.tolist()
        if places > len(self._places):
            self._list_places()
        new_pairs = 2 * (tokens + 2)
        for array, needed in (
            (self._pairs, pairs + new_pairs),
            (self._heap, queued + new_pairs),
            (self._tokens, tokens + 2),
        ):
            if len(array) < needed:
                array.resize(needed + needed // 8, refcheck=False)

    def _list_places(self) -> None:
        """Count all pairs and list their places afresh, which drops the places that are out of date."""
        pairs = self._pairs
        pairs["count"] = pairs["size"] = 0
        self._scan(self._places[:0])
        self._state[_PLACES] = pairs["size"].sum()
        pairs["first"] = np.cumsum(pairs["size"], dtype=np.int32) - pairs["size"]
        pairs["size"] = 0
        self._scan(self._places)

    def _scan(self, places: Int32s) -> None:
        for first in range(0, len(self._cells), _CELLS_BETWEEN_PAUSES):
            end = min(first + _CELLS_BETWEEN_PAUSES, len(self._cells))
            _list_places(self._cells, self._words, self._pairs, places, first, end)
