"""With a handful of slots and long runs, such as ruled lines, the LP is large and weak, and enumeration is quick.

Words that share no substring form independent components. Each component starts with the optimistic count of one token
to a word, and is solved for a number of slots only when the best allocation of the slots gives it that many.

The checker finds the optimum again with code of its own. It solves the same components in the same order, so the work
of its proof is known here.
"""

import itertools
from collections import defaultdict
from collections.abc import Callable, Sequence
from math import comb

import numpy as np

from mintok.problem.scope import Scope
from mintok.search.state import SearchState
from mintok.search.visit import Visit
from mintok_check.limits import MAX_ENUMERATED_BYTES, MAX_ENUMERATED_EDGES, MAX_ENUMERATED_SLOTS

ROUNDS_BEFORE_ENUMERATING = 3
# Branching makes short work of a smaller text, or of a narrower gap.
LEAST_EDGES = 500
LEAST_GAP = 0.02
MAX_POSITIONS = 2 * MAX_ENUMERATED_EDGES
_CELLS_AT_ONCE = 2**20
# Work counts in the bytes of words that the checker writes, which is seconds of its time. A cell of the table that
# allocates the slots counts as a few.
MAX_WORK = min(40_000_000, MAX_ENUMERATED_BYTES)
DEALING_BYTES = 2

Places = dict[int, list[int]]  # for each word that holds a colour, the offsets at which the colour ends


class FewSlots:
    """Closes the root by enumeration: after a few rounds, or before it would branch."""

    def __init__(self, state: SearchState) -> None:
        self.state, self._has_tried = state, False

    @staticmethod
    def suits(state: SearchState) -> bool:
        """Enumeration knows only plain counts."""
        problem = state.problem
        if problem.is_weighted or problem.free_slots > MAX_ENUMERATED_SLOTS:
            return False
        edges = problem.index.within_limits.sum(dtype=int) - problem.objective.positions
        return bool(LEAST_EDGES <= edges <= MAX_ENUMERATED_EDGES)

    def closes(self, visit: Visit, would_branch: bool) -> bool:
        root, point, incumbent = visit.node, visit.point, self.state.incumbent
        is_due = would_branch or len(self.state.rounds) >= ROUNDS_BEFORE_ENUMERATING
        is_wide = max(root.reached, point.value) <= (1 - LEAST_GAP) * incumbent.tokens
        if self._has_tried or root is not self.state.tree.root or not (is_due and is_wide):
            return False
        self._has_tried, objective, index = True, point.objective, point.index
        text, counts = objective.text.tobytes(), objective.counts.tolist()
        words = [text[start:end] for start, end in itertools.pairwise(objective.word_start.tolist())]
        optimum = enumerate_optimum(words, counts, point.problem.slots, index.scope, point.workers.check)
        if optimum is not None:
            incumbent.offer(index.colours_of(optimum[1]))
            root.enumerated, root.proved, root.reached = True, optimum[0], optimum[0]
        return root.enumerated


def enumerate_optimum(
    words: Sequence[bytes], counts: Sequence[int], budget: int, scope: Scope, pause: Callable[[], None]
) -> tuple[int, list[bytes]] | None:
    """The fewest tokens for `words` and at most `budget` tokens that give them, or None if the checker would refuse.

    The required tokens are among the `budget` but are not listed, and no token is one that a whole word dominates.
    `pause` is called often, and may raise.
    """
    budget, longest = budget - len(scope.required), scope.longest_token(max(map(len, words)))
    if budget > MAX_ENUMERATED_SLOTS or sum(map(len, words)) > MAX_POSITIONS:
        return None
    if sum(min(left, longest) - 1 for word in words for left in range(1, len(word) + 1)) > MAX_ENUMERATED_EDGES:
        return None
    counted = sorted(zip(words, map(int, counts), strict=True))
    components, work = _components(counted, scope), 0
    fewest = np.array([[part.size] + [part.floor] * budget for part in components], object)
    solved: dict[tuple[int, int], list[bytes]] = {(0, index): [] for index in range(len(components))}
    if scope.required:
        work = sum(part.bytes_to_write(0) for part in components)
        fewest[:, 0] = [part.solve(0, pause)[0] for part in components]
    while (work := work + DEALING_BYTES * len(components) * (budget + 2) ** 2) <= MAX_WORK:
        pause()
        shares = list(zip(_allocate(fewest), itertools.count()))
        if not (optimistic := [share for share in shares if share not in solved]):
            tokens = sum(fewest[index, slots] for slots, index in shares)
            return int(tokens), [token for share in shares for token in solved[share]]
        slots, index = min(optimistic)
        work += components[index].bytes_to_write(slots)
        if work <= MAX_WORK:
            fewest[index, slots], solved[slots, index] = components[index].solve(slots, pause)
    return None


class _Component:
    def __init__(self, words: dict[int, tuple[bytes, int]]) -> None:
        self.words = words
        self.size = sum(len(word) * count for word, count in words.values())
        self.floor = sum(count for _, count in words.values())
        self.candidates = 0
        self.undominated: dict[bytes, Places] = {}
        self.required_starts: defaultdict[tuple[int, int], list[int]] = defaultdict(list)  # by word and end

    def bytes_to_write(self, slots: int) -> int:
        """By the checker, which writes the words under every vocabulary, those with dominated colours too."""
        return comb(self.candidates, min(slots, self.candidates)) * sum(len(word) for word, _ in self.words.values())

    def solve(self, slots: int, pause: Callable[[], None]) -> tuple[int, list[bytes]]:
        """One shortest-path recurrence runs for a batch of vocabularies at once."""
        colours = sorted(self.undominated) if slots else []
        lengths = np.array(list(map(len, colours)), int)
        ends_at = {index: np.zeros((len(word) + 1, len(colours)), bool) for index, (word, _) in self.words.items()}
        for number, colour in enumerate(colours):
            for index, ends in self.undominated[colour].items():
                ends_at[index][ends, number] = True
        vocabularies = itertools.combinations(range(len(colours)), min(slots, len(colours)))
        at_once = 1 + min(_CELLS_AT_ONCE // max(map(len, ends_at.values())), 2**13)
        best: tuple[int, list[bytes]] = (self.size, [])
        while batch := list(itertools.islice(vocabularies, at_once)):
            held, column = np.array(batch, int).T, np.arange(len(batch))
            length, totals = lengths[held], np.zeros(len(batch), np.int64 if self.size < 2**63 else object)
            for index, (word, count) in self.words.items():
                fewest = np.zeros((len(word) + 1, len(batch)), np.int32)
                for end in range(1, len(word) + 1):
                    pause()
                    last_token = np.where(ends_at[index][end][held], length, 1)
                    fewest[end] = fewest[end - last_token, column].min(axis=0, initial=end)
                    for start in (end - 1, *self.required_starts.get((index, end), ())):
                        np.minimum(fewest[end], fewest[start], out=fewest[end])
                    fewest[end] += 1
                totals += fewest[-1].astype(totals.dtype) * count
            if totals.min() < best[0]:
                best = int(totals.min()), [colours[number] for number in batch[totals.argmin()]]
        return best


def _components(counted: list[tuple[bytes, int]], scope: Scope) -> list[_Component]:
    """In the order of their first words."""
    from scipy.sparse import coo_array, csgraph

    longest_word = max(len(word) for word, _ in counted)
    longest, longest_candidate = scope.longest_token(longest_word), scope.longest_candidate(longest_word)
    places: defaultdict[bytes, Places] = defaultdict(dict)
    for index, (word, _) in enumerate(counted):
        for end in range(2, len(word) + 1):
            for start in range(max(0, end - longest), end - 1):
                places[word[start:end]].setdefault(index, []).append(end)
    within_limits = {
        colour: found
        for colour, found in places.items()
        if len(colour) <= longest_candidate
        and sum(counted[index][1] * len(ends) for index, ends in found.items()) >= scope.min_count
    }
    pairs = [pair for found in within_limits.values() for pair in itertools.pairwise(found)]
    shared = np.array(pairs, int).reshape(-1, 2)
    graph = coo_array((np.ones(len(shared)), tuple(shared.T)), shape=(len(counted), len(counted)))
    labels = csgraph.connected_components(graph, directed=False)[1].tolist()
    members: defaultdict[int, dict[int, tuple[bytes, int]]] = defaultdict(dict)
    for index, label in enumerate(labels):
        members[label][index] = counted[index]
    components = {label: _Component(words) for label, words in members.items()}
    for token in scope.required.intersection(places):
        for index, ends in places[token].items():
            for end in ends:
                components[labels[index]].required_starts[index, end].append(end - len(token))
    candidates = set(scope.passing(within_limits)) - scope.required
    for colour in candidates:
        found = places[colour]
        home = next(iter(found))
        word, component = counted[home][0], components[labels[home]]
        component.candidates += 1
        if len(found) > 1 or colour == word or not (word in candidates or word in scope.required):
            component.undominated[colour] = found
    return list(components.values())


def _allocate(fewest: np.ndarray) -> list[int]:
    """The slots for each component that give the least total. Of equal allocations, the first in dictionary order."""
    components, width = fewest.shape
    # after[i, left] is the least total of the components from i on, with at most `left` slots among them.
    after = np.zeros((components + 1, width), object)
    # own[left] lists the shares that `left` slots allow, filled up with shares of none.
    own = np.tril(np.tile(np.arange(width), (width, 1)))
    rest = np.arange(width)[:, None] - own
    for index in reversed(range(components)):
        after[index] = (fewest[index][own] + after[index + 1][rest]).min(axis=1)
    shares, left = [], width - 1
    for index in range(components):
        shares.append(int((fewest[index, : left + 1] + after[index + 1, left::-1]).argmin()))
        left -= shares[-1]
    return shares
