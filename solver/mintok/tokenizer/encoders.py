"""How other kinds of tokenizer write one word. Each takes every single byte for a token."""

import heapq
import math
from collections.abc import Callable, Collection, Iterable, Mapping

WordEncoder = Callable[[bytes], list[bytes]]


def single_bytes(word: bytes) -> list[bytes]:
    return [word[start : start + 1] for start in range(len(word))]


def by_merges(merges: Iterable[tuple[bytes, bytes]], whole_words: Collection[bytes] = ()) -> WordEncoder:
    """BPE as Hugging Face applies it: the earliest merge first. A word in `whole_words` skips the merges."""
    ranks = {pair: rank for rank, pair in enumerate(merges)}
    return lambda word: [word] if word in whole_words else _merge(word, lambda left, right: ranks.get((left, right)))


def by_ranks(ranks: Mapping[bytes, int]) -> WordEncoder:
    """BPE as tiktoken applies it: any two neighbours that spell a token may merge, the lowest rank first."""
    return lambda word: [word] if word in ranks else _merge(word, lambda left, right: ranks.get(left + right))


def _merge(word: bytes, rank_of: Callable[[bytes, bytes], int | None]) -> list[bytes]:
    """Merge the pair of lowest rank, leftmost on a tie, until no pair has one. A heap keeps long words quick."""
    # tokens[i] is the token that starts at byte i, or empty. The extra last entry stands for both ends of the word.
    tokens = [*single_bytes(word), b""]
    previous = list(range(-1, len(word)))
    queue: list[tuple[int, int, bytes, bytes]] = []

    def offer(start: int) -> None:
        left = tokens[start]
        right = left and tokens[start + len(left)]
        if right and (rank := rank_of(left, right)) is not None:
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


def by_scores(scores: Mapping[bytes, float]) -> WordEncoder:
    """Unigram: the segmentation with the highest total score. A tie goes to the longest last token."""
    longest = max(map(len, scores), default=1)

    def encode(word: bytes) -> list[bytes]:
        best = [0.0] + [-math.inf] * len(word)
        last_start = list(range(-1, len(word)))
        for end in range(1, len(word) + 1):
            for start in range(max(end - longest, 0), end):
                total = best[start] + scores.get(word[start:end], -math.inf)
                if total > best[end]:
                    best[end], last_start[end] = total, start
        tokens = []
        end = len(word)
        while end:
            tokens.append(word[last_start[end] : end])
            end = last_start[end]
        return tokens[::-1]

    return encode


def by_longest_match(vocabulary: Iterable[bytes]) -> WordEncoder:
    """WordPiece: from the left, always the longest token that fits."""
    known = set(vocabulary)
    longest = max(map(len, known), default=1)

    def encode(word: bytes) -> list[bytes]:
        tokens = []
        start = 0
        while start < len(word):
            end = min(start + longest, len(word))
            while end > start + 1 and word[start:end] not in known:
                end -= 1
            tokens.append(word[start:end])
            start = end
        return tokens

    return encode
