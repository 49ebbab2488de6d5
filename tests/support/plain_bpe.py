"""BPE in plain Python: the twin of the compiled trainer."""

import heapq
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence

from mintok.tokenizer.bpe import Bpe

_NO_TOKEN = -1
_PAIR_SHIFT = 32
_RIGHT_MASK = (1 << _PAIR_SHIFT) - 1


class _Merger:
    """All words as one linked list of tokens. A merge costs time only where its pair stands.

    A pair is one integer, the left id above the right. Ties go to the smallest, so to the oldest tokens.
    """

    def __init__(self, spellings: list[bytes], words: Iterable[Sequence[int]], counts: Iterable[int]) -> None:
        self.spellings = spellings
        self._ids = {spelling: token for token, spelling in enumerate(spellings)}
        # A gap before and after each word saves every test for its ends.
        self._token = tokens = [_NO_TOKEN]
        self._weight = weights = [0]
        self.total = 0
        for word, count in zip(words, map(int, counts), strict=True):
            tokens += word
            tokens.append(_NO_TOKEN)
            weights += [count] * (len(word) + 1)
            self.total += count * len(word)
        positions = list(range(-1, len(tokens) + 1))
        self._previous, self._next = positions[:-2], positions[2:]
        # A pair's places are never pruned: each is checked when the pair is merged.
        self._places: defaultdict[int, list[int]] = defaultdict(list)
        for place, left, right in zip(positions[1:], tokens, tokens[1:], strict=False):
            if left != _NO_TOKEN and right != _NO_TOKEN:
                self._places[left << _PAIR_SHIFT | right].append(place)
        self._count = defaultdict(
            int, {pair: sum(map(weights.__getitem__, places)) for pair, places in self._places.items()}
        )
        self._heap = [(-count, pair) for pair, count in self._count.items()]
        heapq.heapify(self._heap)

    def merges(self, allowed: Callable[[bytes], bool]) -> Iterator[tuple[bytes, bytes]]:
        """Make the most frequent allowed merge and yield it, until none is left."""
        while self._heap:
            queued, pair = heapq.heappop(self._heap)
            count = self._count.get(pair, 0)
            if count != -queued:
                # A count that rose was queued again then; one that fell is queued again now.
                if 0 < count < -queued:
                    heapq.heappush(self._heap, (-count, pair))
                continue
            left, right = self.spellings[pair >> _PAIR_SHIFT], self.spellings[pair & _RIGHT_MASK]
            if allowed(left + right):
                merged = self._ids.setdefault(left + right, len(self.spellings))
                if merged == len(self.spellings):
                    self.spellings.append(left + right)
                self._merge(pair, merged)
                yield left, right

    def _merge(self, pair: int, merged: int) -> None:
        left, right = pair >> _PAIR_SHIFT, pair & _RIGHT_MASK
        token, following, previous = self._token, self._next, self._previous
        count, places = self._count, self._places
        risen = set()
        for place in sorted(places.pop(pair)):
            partner = following[place]
            if token[place] != left or token[partner] != right:
                continue
            weight, before, after = self._weight[place], previous[place], following[partner]
            if token[before] != _NO_TOKEN:
                neighbour = token[before] << _PAIR_SHIFT
                count[neighbour | left] -= weight
                new_pair = neighbour | merged
                count[new_pair] += weight
                places[new_pair].append(before)
                risen.add(new_pair)
            if token[after] != _NO_TOKEN:
                count[right << _PAIR_SHIFT | token[after]] -= weight
                new_pair = merged << _PAIR_SHIFT | token[after]
                count[new_pair] += weight
                places[new_pair].append(place)
                risen.add(new_pair)
            token[place], token[partner] = merged, _NO_TOKEN
            following[place], previous[after] = after, place
            self.total -= weight
        del count[pair]
        for new_pair in risen:
            if count[new_pair] > 0:
                heapq.heappush(self._heap, (-count[new_pair], new_pair))


def _single_bytes() -> list[bytes]:
    return [bytes([byte]) for byte in range(256)]


def train_bpe(words: Iterable[bytes], counts: Iterable[int], size: int) -> Bpe:
    """Merge the most frequent pair until there are `size` learned tokens, or every word is one token."""
    merger = _Merger(_single_bytes(), words, counts)
    steps = merger.merges(lambda _: True)
    merges = []
    while len(merger.spellings) < 256 + size and (merge := next(steps, None)):
        merges.append(merge)
    return Bpe(merges, merger.spellings[256:], merger.total)


def extend_by_merges(
    segmented: list[list[bytes]], counts: Iterable[int], known: set[bytes], size: int, allowed: Callable[[bytes], bool]
) -> list[bytes]:
    """At most `size` allowed tokens that are not in `known`, found by merging on from the given segmentations."""
    spellings = _single_bytes() + sorted({token for word in segmented for token in word if len(token) > 1})
    ids = {spelling: token for token, spelling in enumerate(spellings)}
    merger = _Merger(spellings, ([ids[token] for token in word] for word in segmented), counts)
    steps = merger.merges(lambda token: token in known or allowed(token))
    learned: dict[bytes, None] = {}
    while len(learned) < size and (merge := next(steps, None)):
        if merge[0] + merge[1] not in known:
            learned[merge[0] + merge[1]] = None
    return list(learned)
