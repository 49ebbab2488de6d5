"""How the BPE that mintok trains as a baseline writes one word."""

import heapq
from collections.abc import Callable, Iterable, Mapping

WordEncoder = Callable[[bytes], list[bytes]]


def single_bytes(word: bytes) -> list[bytes]:
    return [word[start : start + 1] for start in range(len(word))]


def by_merges(merges: Iterable[tuple[bytes, bytes]]) -> WordEncoder:
    """The earliest merge first. Every single byte is a token."""
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    return lambda word: _merge(word, ranks)


def _merge(word: bytes, ranks: Mapping[tuple[bytes, bytes], int]) -> list[bytes]:
    """Merge the pair of lowest rank, leftmost on a tie, until no pair has one. A heap keeps long words quick."""
    # tokens[i] is the token that starts at byte i, or empty. The extra last entry stands for both ends of the word.
    tokens = [*single_bytes(word), b""]
    previous = list(range(-1, len(word)))
    queue: list[tuple[int, int, bytes, bytes]] = []

    def offer(start: int) -> None:
        left = tokens[start]
        right = left and tokens[start + len(left)]
        if right and (rank := ranks.get((left, right))) is not None:
            heapq.heappush(queue, (rank, start, left, right))

    for start in range(len(word)):
        offer(start)
    while queue:
        _, start, left, right = heapq.heappop(queue)
        if tokens[start] == left and tokens[start + len(left)] == right:
            tokens[start], tokens[start + len(left)] = left + right, b""
            previous[start + len(left) + len(right)] = start
            offer(previous[start])
            offer(start)
    return [token for token in tokens if token]
