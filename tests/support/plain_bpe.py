"""BPE in plain Python: the twin of the compiled trainers, and of the encoders that merge."""

from collections import Counter
from itertools import pairwise


def single_bytes(word):
    return [bytes([byte]) for byte in word]


def by_merges(split, merges):
    """Make each merge in turn, from left to right."""
    for pair in merges:
        merged = []
        for token in split:
            if merged and (merged[-1], token) == pair:
                merged[-1] += token
            else:
                merged.append(token)
        split = merged
    return split


def by_ranks(word, ranked):
    """Merge the leftmost of the neighbours whose join comes first in `ranked`, again and again."""
    split = single_bytes(word)
    while joins := [(ranked.index(a + b), place) for place, (a, b) in enumerate(pairwise(split)) if a + b in ranked]:
        _, place = min(joins)
        split[place : place + 2] = [split[place] + split[place + 1]]
    return split


def train(sources, size, allowed=bool, known=(), weights=(1,)):
    """A source is a list of (split, count). Each merge is the most frequent pair of the source that costs most.

    Returns the merges, the tokens that they make and that are not `known`, and each source's tokens then.
    """
    starting = {token for source in sources for split, _ in source for token in split if len(token) > 1}
    age = {token: number for number, token in enumerate([*single_bytes(range(256)), *sorted(starting)])}
    merges, learned = [], []
    while True:
        tokens = [sum(len(split) * count for split, count in source) for source in sources]
        pairs = [Counter() for _ in sources]
        for found, source in zip(pairs, sources, strict=True):
            for split, count in source:
                for left, right in pairwise(split):
                    if left + right in known or allowed(left + right):
                        found[left, right] += count
        waiting = [number for number, found in enumerate(pairs) if found and weights[number]]
        if len(learned) == size or not waiting:
            return merges, learned, tokens
        found = pairs[max(waiting, key=lambda number: weights[number] * tokens[number])]
        merges.append(min(found, key=lambda pair: (-found[pair], age[pair[0]], age[pair[1]])))
        token = b"".join(merges[-1])
        age.setdefault(token, len(age))
        if token not in known and token not in learned:
            learned.append(token)
        sources = [[(by_merges(split, merges[-1:]), count) for split, count in source] for source in sources]


def count(corpus, ranked, looks_up, unmerged=()):
    """The tokens of a text under a list."""
    merging = [token for token in ranked if token not in unmerged]
    lengths = (1 if looks_up and word in ranked else len(by_ranks(word, merging)) for word in corpus.words)
    return corpus.special_count + sum(n * length for n, length in zip(corpus.counts, lengths, strict=True))
