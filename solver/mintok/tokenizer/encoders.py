"""How the BPE that mintok trains as a baseline writes one word."""

import heapq
from collections.abc import Callable, Iterable, Mapping

WordEncoder = Callable[[bytes], list[bytes]]


def single_bytes(word: bytes) -> list[bytes]:
    return [word[start : start + 1] for start in range(len(word))]


def by_merges(merges: Iterable[tuple[bytes, bytes]], start: WordEncoder = single_bytes) -> WordEncoder:
    """Make each merge in turn, from the split that `start` gives."""
    # A pair can come twice, where a merge has made more of a token that was there from the start.
    ranks: dict[tuple[bytes, bytes], list[int]] = {}
    for rank, pair in enumerate(merges):
        ranks.setdefault(pair, []).append(rank)
    return lambda word: _merge(start(word), ranks)


def _merge(split: list[bytes], ranks: Mapping[tuple[bytes, bytes], list[int]]) -> list[bytes]:
    """Merge by rising rank, leftmost on a tie. A heap keeps long words quick."""
    # A merged token takes the place of its left half. The extra last entry stands for both ends of the word.
    tokens = [*split, b""]
    previous, following = list(range(-1, len(split))), list(range(1, len(split) + 1))
    queue: list[tuple[int, int, bytes, bytes]] = []

    def offer(place: int, done: int) -> None:
        pair = tokens[place], tokens[following[place]]
        for rank in ranks.get(pair, ()):
            if rank > done:
                heapq.heappush(queue, (rank, place, *pair))

    for place in range(len(split) - 1):
        offer(place, -1)
    while queue:
        rank, place, left, right = heapq.heappop(queue)
        partner = following[place]
        if tokens[place] == left and tokens[partner] == right:
            tokens[place], tokens[partner] = left + right, b""
            following[place], previous[following[partner]] = following[partner], place
            offer(previous[place], rank)
            offer(place, rank)
    return [token for token in tokens if token]
