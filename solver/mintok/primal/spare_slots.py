"""Filling the slots that save nothing on the text with tokens that are likely to serve other text.

A token more never lengthens a segmentation, and each of these is in scope. So every bound still holds, and a
vocabulary that was optimal stays so.
"""

import heapq
import itertools
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from mintok.arrays import Ints, UInt16s
from mintok.problem.index import LENGTH_BITS, Index, edge_ids, length_of
from mintok.problem.scope import is_utf8
from mintok.tokenizer.fewest import Fewest

# Whole characters go first among this many of the commonest strings for each spare slot.
_CHOICES_FOR_A_SLOT = 4
# A longer string comes last. A ruled line has thousands, each with more edges than any part of a word.
LONGEST_USEFUL = 32
# Where the size is out of reach in any case, a string that stands in fewer places is not worth an id.
_LEAST_EDGES = 3


def filled(index: Index, colours: Ints, budget: int, usual: Sequence[bytes]) -> list[bytes]:
    """A sorted vocabulary that does as well as these colours, with `budget` tokens if the scope has that many.

    `usual` has the tokens that BPE would keep, best first: the baseline's, or in a pruning the base's.
    """
    held = index.vocabulary(colours)
    if len(held) == budget:
        return held
    return sorted(
        _pruned(index, held, budget, usual) if index.scope.allowed is not None else _new(index, held, budget, usual)
    )


def _new(index: Index, held: list[bytes], budget: int, usual: Sequence[bytes]) -> list[bytes]:
    """BPE's tokens serve other text's frequent words, and the strings that most words hold its new ones: in turn."""
    spare, known = budget - len(held), set(held)
    new = (token for token in commonest(index) if token not in known and index.scope.permits(token))
    common = sorted(itertools.islice(new, _CHOICES_FOR_A_SLOT * spare), key=_is_unlikely)
    if len(common) < spare:
        candidates = index.find_tokens(token for token in common if len(token) <= LONGEST_USEFUL)
        return held + index.tokens(candidates[index.occurrences(candidates) >= _LEAST_EDGES])
    turns = itertools.zip_longest([token for token in in_scope(index, usual) if token not in known], common)
    return _first(budget, held, filter(None, itertools.chain.from_iterable(turns)))


def _is_unlikely(token: bytes) -> tuple[bool, bool]:
    return len(token) > LONGEST_USEFUL, not is_utf8(token)


def _pruned(index: Index, held: list[bytes], budget: int, usual: Sequence[bytes]) -> list[bytes]:
    """The base's first tokens. A late one, which the search took where an early one does as well, then makes room."""
    scope, objective = index.scope, index.objective
    ranked = in_scope(index, [*usual, *sorted(scope.allowed or (), key=lambda token: (len(token), token))])
    vocabulary = _first(budget, held, ranked)
    early = set(itertools.takewhile(set(vocabulary).__contains__, ranked))
    # No word has enough tokens for these handicaps to add up to one more.
    handicap = 0.5 / int(objective.lengths.max())
    fewest = Fewest(vocabulary, [-1.0] * 256 + [-1.0 - handicap * (token not in early) for token in vocabulary])
    text, spans = objective.text.tobytes(), itertools.pairwise(objective.word_start.tolist())
    used = {token for start, end in spans for token in fewest.segment(text[start:end])}
    return _first(budget, scope.required, (token for token in vocabulary if token in used), ranked)


def _first(budget: int, *tokens: Iterable[bytes]) -> list[bytes]:
    return list(dict.fromkeys(itertools.chain(*tokens)))[:budget]


def in_scope(index: Index, tokens: Sequence[bytes]) -> list[bytes]:
    """In their order. An allowed token need not stand in the text, unless there is a minimum count."""
    scope = index.scope
    if scope.allowed is not None and scope.min_count == 1:
        return [token for token in scope.passing(tokens) if len(token) <= (scope.max_token_length or len(token))]
    candidates = set(index.tokens(index.colours_of(tokens)))
    return [token for token in tokens if token in candidates]


def commonest(index: Index) -> Iterator[bytes]:
    """The substrings within the limits, by their number of edges and then shortest first. The long ones come last.

    The suffixes that begin with a string are a range of ranks, and its extensions divide that range. So a heap of
    ranges walks the suffix tree in this order, and looks at no more of it than is taken.
    """
    reach, heap = _reach(index), [(0, 1, 0, len(index.order))]
    while heap:
        _, length, low, high = heapq.heappop(heap)
        if length > 1:
            yield index.token(low << LENGTH_BITS | length)
        starts = np.append(0, 1 + np.flatnonzero(index.shared[low + 1 : high] <= length))
        ends = np.append(starts[1:], high - low)
        goes_on = np.maximum.reduceat(reach[low:high], starts) > length
        for start, end in zip(starts[goes_on].tolist(), ends[goes_on].tolist(), strict=True):
            heapq.heappush(heap, (start - end if length < LONGEST_USEFUL else 0, length + 1, low + start, low + end))


def _reach(index: Index) -> UInt16s:
    """By rank: no longer prefix of its suffix is a candidate. This spares a walk over all that a filter rules out."""
    if not index.scope.has_filters:
        return index.within_limits
    objective, reach = index.objective, np.zeros_like(index.within_limits)
    np.maximum.at(reach, index.listed >> LENGTH_BITS, length_of(index.listed).astype(np.uint16))
    # A candidate that is not listed is dominated, so it lies in a word that is.
    short = np.flatnonzero(objective.lengths <= index.longest)
    is_listed = np.zeros(len(objective.lengths), bool)
    is_listed[short] = index.is_priced(
        index.colours_at(edge_ids(objective.word_start[short], objective.lengths[short]))
    )
    return np.where(
        is_listed[objective.word_of[index.order]], index.within_limits, np.minimum(reach, index.within_limits)
    )
