"""Building the index: which substrings are candidates under a scope, and which of them are priced."""

import itertools
import time
from collections.abc import Iterator

import numpy as np

from mintok.arrays import Flags, Int32s, Int64s, UInt16s, offsets, ranges
from mintok.errors import InputError
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.problem.index import LENGTH_BITS, Index, length_of
from mintok.problem.objective import PART_POSITIONS, Objective
from mintok.problem.patterns import find_matches
from mintok.problem.scope import Scope
from mintok.problem.suffixes import sort_suffixes

# Under constraints each priced colour takes 8 bytes, and twice that for a moment.
MAX_LISTED_COLOURS = 200_000_000
COLOURS_AT_ONCE = 1 << 16
# The forbidden patterns get this much processor time in all, and this much more for each position.
PATTERN_SECONDS = 10.0
PATTERN_SECONDS_PER_POSITION = 4e-5
SEARCHES_AT_ONCE = 256


def build_index(objective: Objective, scope: Scope, dominance: bool, workers: Workers) -> Index:
    longest_word = int(np.diff(objective.word_start).max())
    longest, longest_candidate = scope.longest_token(longest_word), scope.longest_candidate(longest_word)
    order, shared = sort_suffixes(objective, longest, workers)
    unshared = np.flatnonzero(shared < 2)
    cuts = unshared[np.searchsorted(unshared, np.arange(0, len(order), PART_POSITIONS))]
    del unshared
    within_limits, priced, whole = (np.zeros(len(order), np.uint16) for _ in range(3))
    first_ranks = np.union1d(cuts, [len(order)])
    index = Index(objective, scope, order, shared, within_limits, priced, whole, first_ranks, longest, dominance)
    filters, words = _Filters(scope, objective), len(objective.counts)
    dominates = _words_in_scope(index, longest_candidate, filters) if dominance else np.zeros(words, bool)

    def apply_lengths(part: tuple[int, int]) -> None:
        _apply_lengths(objective, order, shared, dominates, longest_candidate, within_limits, priced, whole, *part)

    workers.map(apply_lengths, index.parts())
    if index.min_count > 1:
        within_limits[:] = index.longest_above(within_limits, index.min_count, False, workers)
    np.minimum(priced, within_limits, out=priced)
    return _constrained(_counted(index), filters) if scope.is_constrained else _counted(index)


def common_candidates(index: Index, least_count: int) -> Int64s:
    """The required colours, and each candidate whose edges count this much in the objective, dominated or not."""
    longest = index.longest_above(index.within_limits, least_count, False, Workers())
    prefixes = _counted(index._replace(priced=longest, whole=np.zeros_like(longest)))
    return _constrained(prefixes, _Filters(index.scope, index.objective)).listed


def _counted(index: Index) -> Index:
    count = np.count_nonzero(index.whole) + sum(_new_prefixes(index, *part).sum() for part in index.parts())
    return index._replace(priced_colours=int(count))


class _Filters:
    """The filters that read a token's spelling, held against stretches of the text. Patterns share one allowance."""

    def __init__(self, scope: Scope, objective: Objective) -> None:
        self.patterns, self.whole_characters = scope.forbidden_patterns, scope.whole_characters
        self.text = objective.text.tobytes() if scope.is_constrained else b""
        self.allowance = self.seconds_left = PATTERN_SECONDS + PATTERN_SECONDS_PER_POSITION * objective.positions
        if self.whole_characters:
            # Each stray byte becomes one question mark, so all positions stay as they are.
            clean = np.frombuffer(self.text.decode("utf-8", "surrogateescape").encode("utf-8", "replace"), np.uint8)
            self.is_boundary = np.append(clean & 0xC0 != 0x80, True)
            self.strays = np.flatnonzero(clean != objective.text)

    def passing(self, start: Int64s, end: Int64s) -> Int64s:
        """The indices of those that pass. Valid UTF-8 starts and ends between characters, and holds no stray byte."""
        kept = np.arange(len(start))
        if self.whole_characters:
            has_no_stray = np.searchsorted(self.strays, start) == np.searchsorted(self.strays, end)
            kept = kept[self.is_boundary[start] & self.is_boundary[end] & has_no_stray]
        for pattern in self.patterns:
            spans, matched = zip(start[kept].tolist(), end[kept].tolist(), strict=True), list[bool]()
            while batch := list(itertools.islice(spans, SEARCHES_AT_ONCE)):
                began = time.thread_time()
                matched += find_matches(pattern, [self.text[low:high] for low, high in batch])
                self.seconds_left -= time.thread_time() - began
                if self.seconds_left < 0:
                    raise InputError(
                        f"searching this text's substrings for `forbid_pattern` takes more than {self.allowance:.0f} "
                        "s. Give a simpler pattern, or a small `max_token_length` such as 16"
                    )
            kept = kept[~np.array(matched, bool)]
        return kept


def _words_in_scope(index: Index, longest_candidate: int, filters: _Filters) -> Flags:
    """By word: whether a vocabulary may hold it as one token. Only then does it dominate its substrings."""
    objective, scope = index.objective, index.scope
    start, end = objective.word_start[:-1], objective.word_start[1:]
    is_in_scope = (end - start <= longest_candidate) & (objective.counts >= index.min_count)
    if not scope.is_constrained:
        return is_in_scope

    def is_among(tokens: frozenset[bytes]) -> Flags:
        if not tokens:
            return np.zeros(len(start), bool)
        spans = itertools.pairwise(objective.word_start.tolist())
        return np.array([filters.text[low:high] in tokens for low, high in spans])

    is_in_scope &= ~is_among(scope.forbidden)
    if scope.allowed is not None:
        is_in_scope &= is_among(scope.allowed)
    left, words = np.flatnonzero(is_in_scope), is_among(scope.required)
    words[left[filters.passing(start[left], end[left])]] = True
    return words


def _constrained(index: Index, filters: _Filters) -> Index:
    """List the colours that pass the filters, of those that the limits and dominance leave, and the required ones."""
    scope = index.scope
    required, forbidden = index.find_tokens(scope.required), index.find_tokens(scope.forbidden)
    passed = [required]
    for colours in _unfiltered(index):
        colours = colours[~np.isin(colours, forbidden)]
        start = index.order[colours >> LENGTH_BITS].astype(np.int64)
        passed.append(colours[filters.passing(start, start + length_of(colours))])
    listed = np.concatenate(passed)
    del passed
    listed.sort(kind="stable")  # which merges the sorted runs
    listed = listed[np.append(True, listed[1:] != listed[:-1])[: len(listed)]]
    none = np.zeros(len(index.order), np.uint16)
    return index._replace(priced=none, whole=none, priced_colours=len(listed), listed=listed, required=required)


def _unfiltered(index: Index) -> Iterator[Int64s]:
    """The priced colours of an index that lists none yet, or the allowed ones among them, some at a time."""
    if index.scope.allowed is not None:
        allowed = index.find_tokens(index.scope.allowed)
        yield allowed[index.is_priced(allowed)]
        return
    if index.priced_colours > MAX_LISTED_COLOURS:
        raise InputError(
            f"the text has {index.priced_colours:,} distinct substrings to hold against the constraints, and the "
            f"limit is {MAX_LISTED_COLOURS:,}. Give a small `max_token_length`, such as 16"
        )
    words = np.flatnonzero(index.whole)
    yield words << LENGTH_BITS | index.whole[words]
    for low, high in index.parts():
        sizes = _new_prefixes(index, low, high)
        shortest = np.arange(low, high) << LENGTH_BITS | index.priced[low:high] - sizes + 1
        before = offsets(sizes)
        cuts = np.union1d(np.searchsorted(before, np.arange(0, before[-1], COLOURS_AT_ONCE)), [len(sizes)])
        for first, end in itertools.pairwise(cuts.tolist()):
            yield ranges(shortest[first:end], sizes[first:end])


def _new_prefixes(index: Index, low: int, high: int) -> Int64s:
    """By rank: how many of its priced prefixes no earlier suffix has."""
    return np.maximum(index.priced[low:high].astype(np.int64) - np.maximum(index.shared[low:high], 1), 0)


@kernel
def _apply_lengths(
    objective: Objective,
    order: Int32s,
    shared: UInt16s,
    dominates: Flags,
    longest_candidate: int,
    within_limits: UInt16s,
    priced: UInt16s,
    whole: UInt16s,
    low: int,
    high: int,
) -> None:
    """Fill the last three arrays from the limit on length and the one-word rule. `priced` may pass the limit.

    A prefix of a suffix stands in another word if the nearest suffix of another word, before or after, shares it.
    """
    word = np.empty(high - low, np.int32)
    for rank in range(low, high):
        word[rank - low] = objective.word_of[order[rank]]
    common = 0
    for rank in range(low + 1, high):
        common = shared[rank] if word[rank - low] != word[rank - low - 1] else min(common, shared[rank])
        priced[rank] = common
    common = 0
    for rank in range(high - 1, low - 1, -1):
        own = word[rank - low]
        if rank + 1 < high:
            common = shared[rank + 1] if own != word[rank - low + 1] else min(common, shared[rank + 1])
        first, end = objective.word_start[own], objective.word_start[own + 1]
        within_limits[rank] = min(end - order[rank], longest_candidate)
        if dominates[own]:
            priced[rank] = max(priced[rank], common)
            if order[rank] == first and end - first > max(priced[rank], 1):
                whole[rank] = end - first
        else:
            priced[rank] = within_limits[rank]
