"""The working set of the LP of merges: the spans whose colours could be worth a slot, with all their parts."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Int64s, offsets, ranges
from mintok.problem.index import LENGTH_BITS, Index, edge_ids, length_of

# A word has a merge for each split of each span, so one with a longer span than this is left out, as one token.
LONGEST_SPAN = 40


class Spans(NamedTuple):
    """A *span* is a byte or an edge. Those that are listed are numbered by position, and then by length.

    A colour is listed in all its places or in none. One that is not cannot have a profit above `floor`, unless it is
    among `whole_colours`, and then it stands nowhere else.
    """

    floor: int
    left_out: Int64s  # words
    counts: Int64s  # by word, with 0 for those that are left out
    reach: Int64s  # by position: the length of its longest span
    colour: Int64s  # by span, or -1 for a byte
    whole_words: Int64s  # those that a look-up may take whole
    whole_colours: Int64s

    @staticmethod
    def of(index: Index, floor: int, looks_up: bool, most: float) -> "Spans | None":
        """None if there would be more than `most` spans and merges."""
        objective = index.objective
        if objective.positions > most:
            return None
        whole_words, whole_colours = _paying_words(index, floor) if looks_up else np.empty((2, 0), np.int64)
        # An unlisted span saves its count with no merge behind it, so it must not share a colour that is sure to pay.
        held = np.concatenate([index.required, whole_colours[index.occurrences(whole_colours) > 1]])
        levels = _levels(index, floor, held, most)
        if levels is None:
            return None
        reach = np.ones(objective.positions, np.int64)
        for length, (start, _) in enumerate(levels, 2):
            reach[start] = length
        left_out = np.unique(objective.word_of[reach > LONGEST_SPAN]).astype(np.int64)
        counts = objective.counts.copy()
        counts[left_out] = 0
        reach[counts[objective.word_of] == 0] = 1
        if (reach * (reach + 1) // 2).sum() > most:
            return None
        first = offsets(reach)
        colour = np.full(first[-1], -1)
        for length, (start, colours) in enumerate(levels, 2):
            is_kept = reach[start] >= length
            colour[first[start[is_kept]] + length - 1] = colours[is_kept]
        is_counted = counts[whole_words] > 0
        return Spans(floor, left_out, counts, reach, colour, whole_words[is_counted], whole_colours[is_counted])


def are_in_scope(index: Index, colours: Int64s) -> Flags:
    is_admitted = index.limits_admit(colours)
    if not index.scope.has_filters:
        return is_admitted
    return np.isin(colours, index.colours_of(index.tokens(colours[is_admitted])))


def _paying_words(index: Index, floor: int) -> tuple[Int64s, Int64s]:
    """The words in scope that are required, or could save more than `floor` as tokens; and their colours."""
    objective = index.objective
    words = np.flatnonzero((objective.lengths > 1) & (objective.lengths <= index.longest))
    colours = index.colours_at(edge_ids(objective.word_start[words], objective.lengths[words]))
    words, colours = words[colours >= 0], colours[colours >= 0]
    pays = (index.gains(colours) > floor) | np.isin(colours, index.required)
    pays[pays.copy()] = are_in_scope(index, colours[pays])
    return words[pays], colours[pays]


def _levels(index: Index, floor: int, held: Int64s, most: float) -> list[tuple[Int64s, Int64s]] | None:
    """For each length from 2: the start and the colour of every edge whose colour counts more than `floor`, or is
    part of a `held` one. None if there are more than `most`.
    """
    objective, order = index.objective, index.order
    lengths = length_of(held)
    inside = ranges(order[held >> LENGTH_BITS].astype(np.int64), lengths)
    wanted = np.zeros(objective.positions, np.int64)  # by position: the length up to which its edges are such parts
    np.maximum.at(wanted, inside, lengths.repeat(lengths) - ranges(np.zeros_like(lengths), lengths))
    rank, levels = np.arange(len(order)), list[tuple[Int64s, Int64s]]()
    for length in range(2, min(index.longest, LONGEST_SPAN + 1) + 1):
        rank = rank[objective.word_at(order[rank])[1] - order[rank] >= length]
        if not len(rank):
            break
        start, is_first = order[rank].astype(np.int64), index.shared[rank] < length
        first, group = np.flatnonzero(is_first), np.cumsum(is_first) - 1
        is_listed = np.add.reduceat(objective.counts[objective.word_of[start]], first) > floor
        is_listed = (is_listed | (np.maximum.reduceat(wanted[start], first) >= length))[group]
        levels.append((start[is_listed], rank[first][group[is_listed]] << LENGTH_BITS | length))
        rank = rank[is_listed]
        if (most := most - len(rank)) < 0:
            return None
    return levels
