"""The optimum by trying vocabularies, for texts with a handful of slots.

Words that share no substring within the limits are independent, so each group of words is tried alone, and the slots
are then dealt out among the groups. A group is first credited with one token to a word, whatever its slots: no
vocabulary does better. Only a guess that the best deal relies on is replaced by the truth, until that deal relies on
none.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from itertools import combinations, compress
from math import comb

from mintok_check import budget as costs
from mintok_check.budget import Budget
from mintok_check.constraints import Constraints
from mintok_check.fields import Refused
from mintok_check.words import Words

Choice = tuple[int, tuple[bytes, ...] | None]  # a token count and the colours that give it; None for a guess
Group = list[tuple[bytes, int]]  # words and their counts
Starts = dict[bytes, int]  # for each colour of a word, a bit at each offset where it stands
# A word's length, its count, its free colours, and the offsets of its required tokens of each length.
Described = tuple[int, int, Starts, list[tuple[int, int]]]


def optimum_by_enumeration(words: Words, constraints: Constraints, slots: int, budget: Budget) -> Choice:
    """The fewest tokens, and the tokens that give them beside the required ones, which are among the `slots`."""
    slots -= len(constraints.required)
    most_slots, most_edges = costs.MAX_ENUMERATED_SLOTS, costs.MAX_ENUMERATED_EDGES
    if slots > most_slots or words.edges > most_edges:
        raise Refused(f"the enumeration is too large: the limits are {most_slots} slots and {most_edges:,} edges")
    budget.spend(2 * (words.edges + len(words.lengths)) * costs.STEPS_FOR_ITEM, "its enumeration")
    counts = words.list.as_dict()
    occurrences: Counter[bytes] = Counter()
    for word, count in counts.items():
        for _, colour in _edges(word, words.longest):
            occurrences[colour] += count
    longest = constraints.longest_candidate
    in_limits = [colour for colour, count in occurrences.items() if count >= words.min_count and len(colour) <= longest]
    free = set(compress(in_limits, constraints.passing(in_limits))) - constraints.required
    groups = _groups(counts, set(in_limits), words.longest)
    trials = _Trials(free, constraints.required, words.longest, budget)

    # tables[group][own] is the group's best with `own` slots.
    tables: list[list[Choice]] = [
        [(trials.with_no_slot(group), ())] + [(sum(count for _, count in group), None)] * slots for group in groups
    ]
    while True:
        budget.spend(costs.steps_to_deal(len(groups), slots), "its enumeration")
        tokens, deal = _best_deal(tables, slots)
        guesses = [(own, index) for index, own in enumerate(deal) if tables[index][own][1] is None]
        if not guesses:
            return tokens, tuple(c for table, own in zip(tables, deal, strict=True) for c in table[own][1] or ())
        own, index = min(guesses)
        tables[index][own] = trials.best_choice(groups[index], own)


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


class _Trials:
    """Counts a group's tokens under the `required` tokens and some of the `free` ones."""

    def __init__(self, free: set[bytes], required: frozenset[bytes], longest: int, budget: Budget) -> None:
        self.free, self.required, self.longest, self.budget = free, required, longest, budget
        self.required_lengths = len({len(token) for token in required})

    def with_no_slot(self, group: Group) -> int:
        if not self.required:
            return sum(count * len(word) for word, count in group)
        return self.best_choice(group, 0)[0]

    def best_choice(self, group: Group, own: int) -> Choice:
        """A token more never hurts, so only the vocabularies that fill the slots are tried."""
        colours = sorted({colour for word, _ in group for _, colour in _edges(word, self.longest)} & self.free)
        own, lengths = min(own, len(colours)), [len(word) for word, _ in group]
        steps = costs.steps_to_try(lengths, self.longest, comb(len(colours), own), self.required_lengths)
        self.budget.spend(steps, "its enumeration")
        described = [self._described(word, count) for word, count in group]
        return min((_count(described, chosen, self.budget.pause), chosen) for chosen in combinations(colours, own))

    def _described(self, word: bytes, count: int) -> Described:
        starts: Starts = {}
        given: dict[int, int] = {}
        for start, colour in _edges(word, self.longest):
            if colour in self.free:
                starts[colour] = starts.get(colour, 0) | 1 << start
            elif colour in self.required:
                given[len(colour)] = given.get(len(colour), 0) | 1 << start
        return len(word), count, starts, [(offsets, length) for length, offsets in given.items()]


def _count(group: list[Described], chosen: Iterable[bytes], pause: Callable[[], None] | None) -> int:
    """A bit of `reached` is an offset that this many tokens can lead to."""
    if pause:
        pause()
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


def _best_deal(tables: list[list[Choice]], slots: int) -> tuple[int, list[int]]:
    """The least total with at most `slots` slots, and each group's share. Ties give the earlier groups fewer."""
    # best[i][left] is the least total of the last i groups with `left` slots, and the share of the first of them.
    best = [[(0, 0)] * (slots + 1)]
    for table in reversed(tables):
        rest = best[-1]
        best.append(
            [min((table[own][0] + rest[left - own][0], own) for own in range(left + 1)) for left in range(slots + 1)]
        )
    deal, left = [], slots
    for row in reversed(best[1:]):
        deal.append(row[left][1])
        left -= deal[-1]
    return best[-1][slots][0], deal
