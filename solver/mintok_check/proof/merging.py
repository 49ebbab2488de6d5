"""Each word's token count under an encoder that merges the neighbours whose join ranks first, leftmost on a tie."""

import heapq
from collections.abc import Collection, Mapping, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from mintok_check.integers import Array, run_starts
from mintok_check.limits import in_parallel, watched
from mintok_check.proof.segmentation import LONG_WORD, MANY_WORDS
from mintok_check.proof.words import Words

WORDS_AT_ONCE = 2**12
NO_MERGE = 2**31 - 1


def merged_tokens(words: Words, vocabulary: Sequence[bytes], unmerged: Collection[bytes], looks_up: bool) -> Array:
    """`vocabulary` is in rank order. If the encoder `looks_up`, a word that is a token is not merged."""
    ranks, spellings = _ranks(vocabulary, unmerged), list(words.list.spellings())
    is_short = (words.lengths <= LONG_WORD) & (len(spellings) >= MANY_WORDS)
    tokens, short = np.zeros(len(spellings), np.int64), is_short.nonzero()[0]
    for word in watched((~is_short).nonzero()[0].tolist()):
        tokens[word] = len(_split(spellings[word], ranks))

    ids = {bytes([byte]): byte for byte in range(256)} | ranks
    merges = sorted((ids[a] << 32 | ids[b], ids[a + b]) for a, b in last_merges(vocabulary, unmerged))
    pairs, joins = np.array([*merges, (2**63 - 1, NO_MERGE)], np.int64).T.copy()
    parts = [short[at : at + WORDS_AT_ONCE] for at in range(0, len(short), WORDS_AT_ONCE)]
    for part, counted in zip(parts, in_parallel(partial(_side_by_side, words, pairs, joins), parts), strict=True):
        tokens[part] = counted
    if looks_up:
        tokens[list(map(set(vocabulary).__contains__, spellings))] = 1
    return tokens


def last_merges(vocabulary: Sequence[bytes], unmerged: Collection[bytes]) -> list[tuple[bytes, bytes]]:
    """By rank, for each token that merging reaches: the two tokens that its own bytes come to without it.

    Bytes between two boundaries are merged as they would be alone. So no other pair ever makes that token.
    """
    ranks, merges = _ranks(vocabulary, unmerged), []
    for token, rank in watched(list(ranks.items())):
        del ranks[token]
        if len(split := _split(token, ranks)) == 2:
            merges.append((split[0], split[1]))
        ranks[token] = rank
    return merges


def _ranks(vocabulary: Sequence[bytes], unmerged: Collection[bytes]) -> dict[bytes, int]:
    return {token: rank for rank, token in enumerate(vocabulary, 256) if token not in unmerged}


def _split(word: bytes, ranks: Mapping[bytes, int]) -> list[bytes]:
    """The boundaries that are left form a linked list."""
    before, after = list(range(-1, len(word))), list(range(1, len(word) + 2))
    queue = [(rank, low, low + 1, low + 2) for low in range(len(word) - 1) if (rank := ranks.get(word[low : low + 2]))]
    heapq.heapify(queue)
    for _, low, middle, high in watched(iter(lambda: heapq.heappop(queue) if queue else None, None)):
        if after[low] == middle and after[middle] == high:
            after[low], before[high], after[middle] = high, low, 0
            for first, second, third in ((before[low], low, high), (low, high, after[high])):
                if first >= 0 and third <= len(word) and (rank := ranks.get(word[first:third])):
                    heapq.heappush(queue, (rank, first, second, third))
    return [word[low:high] for low, high in pairwise(at for at in range(len(word) + 1) if after[at])]


def _side_by_side(words: Words, pairs: Array, joins: Array, chosen: Array) -> Array:
    """Each step makes one merge in every word that has one left. A token's number is its rank."""

    def join_of(left: Array, right: Array) -> Array:
        found = pairs.searchsorted(keys := left << 32 | right)
        return np.where(pairs[found] == keys, joins[found], NO_MERGE)

    sizes = words.lengths[chosen]
    counted, going, first = sizes.copy(), np.arange(len(chosen)), run_starts(sizes)
    positions = np.arange(sizes.sum()) + (words.starts[chosen] - first).repeat(sizes)
    token = np.frombuffer(words.text, np.uint8)[positions].astype(np.int64)
    join = join_of(token, np.roll(token, -1))  # of each token with the next
    while len(going):
        first = run_starts(sizes)
        join[first + sizes - 1] = NO_MERGE
        lowest = np.minimum.reduceat(join << 32 | np.arange(len(join)), first)
        goes_on = lowest >> 32 != NO_MERGE
        at, has_left = (lowest & 0xFFFFFFFF)[goes_on], (lowest & 0xFFFFFFFF > first)[goes_on]
        token[at] = join[at]
        join[at] = join_of(token[at], token.take(at + 2, mode="clip"))
        join[at[has_left] - 1] = join_of(token[at[has_left] - 1], token[at[has_left]])
        is_kept = goes_on.repeat(sizes)
        is_kept[at + 1] = False
        token, join, going, sizes = token[is_kept], join[is_kept], going[goes_on], sizes[goes_on] - 1
        counted[going] = sizes
    return counted
