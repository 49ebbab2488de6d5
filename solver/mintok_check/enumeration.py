"""The optimum by trying vocabularies, for texts with a handful of slots.

Words that share no candidate are independent, so each group of words is tried alone, and the slots are then dealt
out among the groups. A group is first credited with one token to a word, whatever its slots. Only a guess that the
best deal relies on is replaced by the truth, until that deal relies on none.
"""

from collections.abc import Callable, Iterable
from itertools import combinations
from math import comb

from mintok_check.words import Words

MAX_SLOTS = 16
MAX_EDGES = 200_000
MAX_WORK = 30_000_000  # vocabularies tried, times the bytes of their group

Choice = tuple[int, tuple[bytes, ...] | None]  # a token count and the colours that give it; None for a guess
Starts = dict[bytes, int]  # for each colour of a word, a bit at each offset where it stands


def enumerate_optimum(words: Words, budget: int, pause: Callable[[], None] = lambda: None) -> Choice | None:
    """The fewest tokens and a vocabulary that gives them, or None if that is too much work. `pause` is called often."""
    if not 0 <= budget <= MAX_SLOTS or sum(words.room) - len(words.room) > MAX_EDGES:
        return None
    groups = _groups(words)
    tables: list[list[Choice]] = [[(sum(count for _, count, _ in group), None)] * (budget + 1) for group in groups]
    for table, group in zip(tables, groups, strict=True):
        table[0] = (sum(count * size for size, count, _ in group), ())
    work = 0
    while True:
        tokens, deal = _best_deal(tables, budget)
        guesses = [(slots, index) for index, slots in enumerate(deal) if tables[index][slots][1] is None]
        if not guesses:
            return tokens, tuple(c for table, slots in zip(tables, deal, strict=True) for c in table[slots][1] or ())
        slots, index = min(guesses)
        colours = sorted({colour for _, _, starts in groups[index] for colour in starts})
        work += comb(len(colours), min(slots, len(colours))) * sum(size for size, _, _ in groups[index])
        work += (len(groups) * (budget + 1)) ** 2 // 10
        if work > MAX_WORK:
            return None
        tried = combinations(colours, min(slots, len(colours)))
        tables[index][slots] = min((_count(groups[index], chosen, pause), chosen) for chosen in tried)


def _groups(words: Words) -> list[list[tuple[int, int, Starts]]]:
    """Each word as its length, count and colours, with those that share a colour in one group."""
    word_of = [index for index, word in enumerate(words.counts) for _ in word]
    starts: list[Starts] = [{} for _ in words.counts]
    group_of = [[index] for index in range(len(starts))]
    for colour, positions in words.candidates(0, ()).items():
        for position in positions:
            word, group = word_of[position], group_of[word_of[positions[0]]]
            starts[word][colour] = starts[word].get(colour, 0) | 1 << position - words.starts[word]
            if group_of[word] is not group:
                smaller, larger = sorted((group_of[word], group), key=len)
                larger += smaller
                for member in smaller:
                    group_of[member] = larger
    described = [(len(word), count, own) for (word, count), own in zip(words.counts.items(), starts, strict=True)]
    return [[described[member] for member in group] for word, group in enumerate(group_of) if group[0] == word]


def _count(group: list[tuple[int, int, Starts]], chosen: Iterable[bytes], pause: Callable[[], None]) -> int:
    """A bit of `reached` is an offset that this many tokens can lead to."""
    pause()
    tokens = 0
    for size, count, starts in group:
        steps, reached = [(starts[colour], len(colour)) for colour in chosen if colour in starts], 1
        while not reached >> size:
            further = reached << 1
            for offsets, length in steps:
                further |= (reached & offsets) << length
            reached, tokens = further, tokens + count
    return tokens


def _best_deal(tables: list[list[Choice]], budget: int) -> tuple[int, tuple[int, ...]]:
    """The least total with at most `budget` slots, and each group's share of them."""
    best: list[tuple[int, tuple[int, ...]]] = [(0, ())] * (budget + 1)
    for table in tables:
        best = [
            min((best[slots - own][0] + table[own][0], (*best[slots - own][1], own)) for own in range(slots + 1))
            for slots in range(budget + 1)
        ]
    return best[budget]
