"""The optimum by trying vocabularies, for texts with a handful of slots.

Words that share no substring within the limits are independent, so each group of words is tried alone, and the slots
are then dealt out among the groups. A group is first credited with one token to a word, whatever its slots: no
vocabulary does better. Only a guess that the best deal relies on is replaced by the truth, until that deal relies on
none.
"""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import combinations, compress
from math import comb

from mintok_check.limits import MAX_ENUMERATED_BYTES, MAX_ENUMERATED_EDGES, MAX_ENUMERATED_SLOTS, limit_size, watched
from mintok_check.proof.scope import Scope
from mintok_check.proof.words import Words

Group = list[tuple[bytes, int]]  # words and their counts
# A word's length, its count, and a bit at each offset where a token starts: by free colour, and by the length of the
# required tokens.
Described = tuple[int, int, dict[bytes, int], list[tuple[int, int]]]


def optimum_by_enumeration(words: Words, scope: Scope, slots: int) -> int:
    """The fewest tokens. The required tokens are among the `slots`."""
    slots -= len(scope.required)
    limit_size(slots, MAX_ENUMERATED_SLOTS, "the enumeration is", "slots")
    limit_size(words.edges, MAX_ENUMERATED_EDGES, "the enumeration is", "edges")
    counts = words.list.as_dict()
    occurrences: Counter[bytes] = Counter()
    for word, count in counts.items():
        for _, colour in _edges(word, min(words.longest, scope.longest_candidate)):
            occurrences[colour] += count
    in_limits = [colour for colour, count in occurrences.items() if count >= scope.min_count]
    free = set(compress(in_limits, scope.passing(in_limits))) - scope.required
    groups = _groups(counts, set(in_limits), words.longest)

    def best(group: Group, share: int) -> int:
        """A token more never hurts, so only the vocabularies that fill the slots are tried."""
        described = [_described(word, count, words.longest, free, scope.required) for word, count in group]
        colours = {colour for _, _, starts, _ in described for colour in starts}
        share = min(share, len(colours))
        work = comb(len(colours), share) * sum(len(word) for word, _ in group)
        limit_size(work, MAX_ENUMERATED_BYTES, "the enumeration is", "bytes to write in one group")
        return min(_count(described, chosen) for chosen in watched(combinations(colours, share)))

    # tables[group][share] is the group's best with so many slots, or a guess.
    tables = [[best(group, 0)] + [sum(count for _, count in group)] * slots for group in groups]
    known = {(0, index) for index in range(len(groups))}
    while True:
        tokens, shares = _best_deal(tables, slots)
        guesses = {(share, index) for index, share in enumerate(shares)} - known
        if not guesses:
            return tokens
        share, index = min(guesses)
        tables[index][share] = best(groups[index], share)
        known.add((share, index))


def _edges(word: bytes, longest: int) -> Iterator[tuple[int, bytes]]:
    for length in range(2, min(longest, len(word)) + 1):
        for start in range(len(word) - length + 1):
            yield start, word[start : start + length]


def _groups(counts: dict[bytes, int], in_limits: set[bytes], longest: int) -> list[Group]:
    """Two words that share a substring within the limits share its first two bytes, which are within them too."""
    group_of = {word: [word] for word in counts}
    holder: dict[bytes, bytes] = {}
    for word in counts:
        for _, pair in _edges(word, min(longest, 2)):
            if pair in in_limits and group_of[word] is not (other := group_of[holder.setdefault(pair, word)]):
                smaller, larger = sorted((group_of[word], other), key=len)
                larger += smaller
                group_of.update(dict.fromkeys(smaller, larger))
    # In the order of their first words.
    distinct = {id(group): group for group in group_of.values()}
    return [[(word, counts[word]) for word in group] for group in distinct.values()]


def _described(word: bytes, count: int, longest: int, free: set[bytes], required: frozenset[bytes]) -> Described:
    starts: dict[bytes, int] = {}
    given: dict[int, int] = {}
    for start, colour in _edges(word, longest):
        if colour in free:
            starts[colour] = starts.get(colour, 0) | 1 << start
        elif colour in required:
            given[len(colour)] = given.get(len(colour), 0) | 1 << start
    return len(word), count, starts, [(offsets, length) for length, offsets in given.items()]


def _count(group: list[Described], chosen: Iterable[bytes]) -> int:
    """A bit of `reached` is an offset that this many tokens can lead to."""
    tokens = 0
    for size, count, starts, given in group:
        steps, reached = [(starts[colour], len(colour)) for colour in chosen if colour in starts] + given, 1
        if not steps:
            tokens += size * count
            continue
        while not reached >> size:
            further = reached << 1
            for offsets, length in steps:
                further |= (reached & offsets) << length
            reached, tokens = further, tokens + count
    return tokens


def _best_deal(tables: list[list[int]], slots: int) -> tuple[int, list[int]]:
    """The least total with at most `slots` slots, and each group's share. Ties give the earlier groups fewer."""
    # best[i][left] is the least total of the last i groups with `left` slots, and the share of the first of them.
    best = [[(0, 0)] * (slots + 1)]
    for table in watched(reversed(tables)):
        rest = best[-1]
        best.append(
            [min((table[own] + rest[left - own][0], own) for own in range(left + 1)) for left in range(slots + 1)]
        )
    deal, left = [], slots
    for row in reversed(best[1:]):
        deal.append(row[left][1])
        left -= deal[-1]
    return best[-1][slots][0], deal
