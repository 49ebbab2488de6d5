"""Cutting the words into *fragments*: runs of useful edges that overlap, with a free colour among them."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Int32s, Int64s, Ints, Table, fingerprints, members, offsets
from mintok.kernel import kernel, subroutine
from mintok.parallel import Workers
from mintok.problem.index import Index
from mintok.problem.matches import Matches, match
from mintok.problem.objective import Objective
from mintok.problem.paths import segment

# A longer fragment is cut at token boundaries of the starting vocabulary, which can only understate a saving.
LONGEST_FRAGMENT = 24
# A boundary inside a token of that vocabulary counts as crossed by this many edges.
INSIDE_TOKEN = 1 << 24
# The rows of a word's table of edges.
START, END, COLOUR, IN_USE = range(4)


class Spans(NamedTuple):
    """The edges of the fragments, in order of start. The number after the last free colour stands for all kept ones."""

    first_edge: Int64s
    start: Int32s  # counted from the fragment's start
    end: Int32s
    colour: Int32s
    in_use: Int32s


class _Colours(NamedTuple):
    matches: Matches
    number: Int32s  # by matched colour: its number among the free ones, or `kept`
    kept: int
    used_at: Int32s  # by position: the length of the starting vocabulary's token there, or 0


def distinct_spans(index: Index, kept: Ints, free: Ints, start: Ints, workers: Workers) -> tuple[Spans, Int64s]:
    """The distinct fragments, and how often each stands in the text."""
    objective, used = index.objective, segment(index, start, workers)
    used_at = np.append(used.length, np.int32(0))[used.colour_at]
    del used
    matches = match(index, np.union1d(kept, free), workers)
    number = np.full(len(matches.colours), len(free), np.int32)
    number[np.searchsorted(matches.colours, free)] = np.arange(len(free))
    colours = _Colours(matches, number, len(free), used_at)

    def cut(part: tuple[int, int]) -> tuple[Int32s, Int64s, Int64s, Ints]:
        boundaries = objective.word_start[part[0] : part[1] + 1]
        size, edges = 4 * int(boundaries[-1] - boundaries[0]), -1
        scratch = np.empty((4, int(np.diff(boundaries).max()) + 1), np.int32)
        while edges < 0:
            table = np.empty((4, size), np.int32)
            first_edge, count = np.zeros(size + 1, np.int64), np.empty(size, np.int64)
            edges, fragments = _cut_words(objective, colours, table, first_edge, count, scratch, *part)
            size *= 4
        table, first_edge = table[:, :edges].copy(), first_edge[: fragments + 1]
        items = (table[COLOUR].astype(np.int64) << 40) + (table[START].astype(np.int64) << 20) + table[END]
        return table, np.diff(first_edge), count[:fragments].copy(), fingerprints(first_edge, items)

    table, sizes, count, prints = (
        np.concatenate(column, axis=-1) for column in zip(*workers.map(cut, objective.parts()), strict=True)
    )
    # Equal fragments merge. A collision would merely misguide the search, whose result is counted afresh.
    _, sample, kind = np.unique(prints, return_index=True, return_inverse=True)
    weight, order = np.bincount(kind, count, len(sample)).astype(np.int64), np.argsort(sample)
    entries = members(offsets(sizes), sample[order])
    return Spans(offsets(sizes[sample[order]]), *(row[entries] for row in table)), weight[order]


@kernel
def _cut_words(
    objective: Objective,
    colours: _Colours,
    table: Table[Int32s],
    first_edge: Int64s,
    count: Int64s,
    scratch: Table[Int32s],
    low: int,
    high: int,
) -> tuple[int, int]:
    """Return the numbers of edges and fragments written, or -1 edges if there is no room."""
    matches, fragments = colours.matches, 0
    done = first_edge[0]  # 0, but a literal would compile the kernels below a second time
    for word in range(low, high):
        origin, end, has_free = objective.word_start[word], done, False
        for position in range(origin, objective.word_start[word + 1]):
            colour = matches.longest_at[position]
            while colour >= 0:
                if end == table.shape[1]:
                    return -1, 0
                table[START, end], table[END, end] = position - origin, position - origin + matches.length[colour]
                table[COLOUR, end] = colours.number[colour]
                table[IN_USE, end] = colours.used_at[position] == matches.length[colour]
                has_free |= colours.number[colour] != colours.kept
                colour, end = matches.shorter[colour], end + 1
        if not has_free:
            continue
        for turn in range(3):  # each turn splits runs, and so lets the next drop more
            end = _drop_useless(table, done, end, colours.kept, scratch, turn == 1)
        first = done
        while first < end:
            last, _, has_free = _run_from(table, first, end, colours.kept)
            if has_free:
                shift = table[START, first]
                for edge in range(first, last):
                    table[START, done], table[END, done] = table[START, edge] - shift, table[END, edge] - shift
                    table[COLOUR, done], table[IN_USE, done] = table[COLOUR, edge], table[IN_USE, edge]
                    done += 1
                count[fragments], first_edge[fragments + 1] = objective.counts[word], done
                fragments += 1
            first = last
    return done, fragments


@subroutine
def _run_from(table: Table[Int32s], first: int, end: int, kept: int) -> tuple[int, int, bool]:
    """Of the run of overlapping edges from `first`: the edge after it, its end, and whether a colour is free."""
    reach, has_free, last = table[END, first], False, first
    while last < end and table[START, last] < reach:
        reach, has_free, last = max(reach, table[END, last]), has_free | (table[COLOUR, last] != kept), last + 1
    return last, reach, has_free


@subroutine
def _drop_useless(
    table: Table[Int32s], first: int, end: int, kept: int, scratch: Table[Int32s], split_long_runs: bool
) -> int:
    """Drop the edges through which the best path, with every colour, does not beat the kept colours alone.

    With `split_long_runs`, also drop those that cross a split of a long run. Return the new end of the word's edges.
    """
    # By boundary: the best saving before and after it; that before it with kept colours alone; the edges across it.
    before, after, by_kept, crossing = scratch[0], scratch[1], scratch[2], scratch[3]
    done = first
    while first < end:
        last, right, has_free = _run_from(table, first, end, kept)
        left = table[START, first]
        if not has_free:
            first = last
            continue
        for boundary in range(left, right + 1):
            before[boundary] = after[boundary] = by_kept[boundary] = crossing[boundary] = 0
        edge = first
        for boundary in range(left, right):
            while edge < last and table[START, edge] == boundary:
                stop = table[END, edge]
                before[stop] = max(before[stop], before[boundary] + stop - boundary - 1)
                if table[COLOUR, edge] == kept:
                    by_kept[stop] = max(by_kept[stop], by_kept[boundary] + stop - boundary - 1)
                crossing[boundary + 1] += 1 + table[IN_USE, edge] * INSIDE_TOKEN
                crossing[stop] -= 1 + table[IN_USE, edge] * INSIDE_TOKEN
                edge += 1
            before[boundary + 1] = max(before[boundary + 1], before[boundary])
            by_kept[boundary + 1] = max(by_kept[boundary + 1], by_kept[boundary])
            crossing[boundary + 1] += crossing[boundary]
        for boundary in range(right - 1, left - 1, -1):
            after[boundary] = after[boundary + 1]
            while edge > first and table[START, edge - 1] == boundary:
                edge -= 1
                after[boundary] = max(after[boundary], after[table[END, edge]] + table[END, edge] - boundary - 1)
        enough, splits = by_kept[right], by_kept
        _choose_splits(crossing, left, right, split_long_runs, splits)
        for edge in range(first, last):
            start, stop = table[START, edge], table[END, edge]
            through = before[start] + stop - start - 1 + after[stop]
            if through + (table[COLOUR, edge] == kept) > enough and splits[stop - 1] == splits[start]:
                for row in range(4):
                    table[row, done] = table[row, edge]
                done += 1
        first = last
    return done


@subroutine
def _choose_splits(crossing: Int32s, left: int, right: int, split_long_runs: bool, splits: Int32s) -> None:
    """For each boundary of a run, write the number of splits up to it.

    Every half `LONGEST_FRAGMENT`, a long run is split at the token boundary that the fewest edges cross.
    """
    for boundary in range(left, right + 1):
        splits[boundary] = 0
    if split_long_runs and right - left > LONGEST_FRAGMENT:
        for first in range(left + LONGEST_FRAGMENT // 4, right - LONGEST_FRAGMENT // 4, LONGEST_FRAGMENT // 2):
            best = first
            for boundary in range(first, min(first + LONGEST_FRAGMENT // 2, right)):
                best = boundary if crossing[boundary] < crossing[best] else best
            splits[best] = crossing[best] < INSIDE_TOKEN
        for boundary in range(left, right):
            splits[boundary + 1] += splits[boundary]
