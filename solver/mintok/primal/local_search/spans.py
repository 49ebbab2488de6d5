"""Cutting the words into *pieces*: runs of overlapping edges that could be of use, with a free colour among them."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Int32s, Int64s, Ints, fingerprints, members, offsets
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.problem.index import Index
from mintok.problem.matches import Matches, match
from mintok.problem.objective import Objective
from mintok.problem.paths import segment

# A longer piece is cut at token boundaries of the starting vocabulary, which can only understate a saving.
LONGEST_PIECE = 24
# The rows of a word's table of edges.
START, END, COLOUR, IN_USE = range(4)


class Spans(NamedTuple):
    """The edges of the pieces, in order of start. The number after the last free colour stands for all kept ones."""

    first_edge: Int64s
    start: Int32s  # counted from the piece's start
    end: Int32s
    colour: Int32s
    in_use: Int32s


class _Colours(NamedTuple):
    matches: Matches
    number: Int32s  # by matched colour: its number among the free ones, or `kept`
    kept: int
    used_at: Int32s  # by position: the length of the starting vocabulary's token there, or 0


def distinct_spans(index: Index, kept: Ints, free: Ints, start: Ints, workers: Workers) -> tuple[Spans, Int64s]:
    """The distinct pieces, and how often each stands in the text."""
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
            table, first_edge, count = (
                np.empty((4, size), np.int32),
                np.zeros(size + 1, np.int64),
                np.empty(size, np.int64),
            )
            edges, pieces = _cut_words(objective, colours, table, first_edge, count, scratch, *part)
            size *= 4
        table, first_edge = table[:, :edges].copy(), first_edge[: pieces + 1]
        items = (table[COLOUR].astype(np.int64) << 40) + (table[START].astype(np.int64) << 20) + table[END]
        return table, np.diff(first_edge), count[:pieces].copy(), fingerprints(first_edge, items)

    table, sizes, count, prints = (
        np.concatenate(column, axis=-1) for column in zip(*workers.map(cut, objective.parts()), strict=True)
    )
    # Equal pieces merge. A collision would merely misguide the search, whose result is counted afresh.
    _, sample, kind = np.unique(prints, return_index=True, return_inverse=True)
    weight, order = np.bincount(kind, count, len(sample)).astype(np.int64), np.argsort(sample)
    entries = members(offsets(sizes), sample[order])
    return Spans(offsets(sizes[sample[order]]), *(row[entries] for row in table)), weight[order]


@kernel
def _cut_words(
    objective: Objective,
    colours: _Colours,
    table: Int32s,
    first_edge: Int64s,
    count: Int64s,
    scratch: Int32s,
    low: int,
    high: int,
) -> tuple[int, int]:
    """Return the numbers of edges and pieces written, or -1 edges if there is no room."""
    matches, pieces = colours.matches, 0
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
        for turn in range(3):
            end = _thin(table, done, end, colours.kept, scratch, turn == 1)
        first = done
        while first < end:
            last, _, has_free = _run_from(table, first, end, colours.kept)
            if has_free:
                shift = table[START, first]
                for edge in range(first, last):
                    table[START, done], table[END, done] = table[START, edge] - shift, table[END, edge] - shift
                    table[COLOUR, done], table[IN_USE, done] = table[COLOUR, edge], table[IN_USE, edge]
                    done += 1
                count[pieces], first_edge[pieces + 1] = objective.counts[word], done
                pieces += 1
            first = last
    return done, pieces


@kernel
def _run_from(table: Int32s, first: int, end: int, kept: int) -> tuple[int, int, bool]:
    """Of the run of overlapping edges from `first`: the edge after it, its end, and whether a colour is free."""
    reach, has_free, last = table[END, first], False, first
    while last < end and table[START, last] < reach:
        reach, has_free, last = max(reach, table[END, last]), has_free | (table[COLOUR, last] != kept), last + 1
    return last, reach, has_free


@kernel
def _thin(table: Int32s, first: int, end: int, kept: int, scratch: Int32s, cut_long_runs: bool) -> int:
    """Drop the edges through which the best path, with every colour, does not beat the kept colours alone.

    With `cut_long_runs`, each window of a long run also gives up its token boundary that the fewest edges cross.
    Return the new end of the word's edges.
    """
    before, after, assured, crossing = scratch[0], scratch[1], scratch[2], scratch[3]
    done = first
    while first < end:
        last, right, has_free = _run_from(table, first, end, kept)
        left = table[START, first]
        if not has_free:
            first = last
            continue
        for boundary in range(left, right + 1):
            before[boundary] = after[boundary] = assured[boundary] = crossing[boundary] = 0
        edge = first
        for boundary in range(left, right):
            while edge < last and table[START, edge] == boundary:
                stop = table[END, edge]
                before[stop] = max(before[stop], before[boundary] + stop - boundary - 1)
                if table[COLOUR, edge] == kept:
                    assured[stop] = max(assured[stop], assured[boundary] + stop - boundary - 1)
                # A boundary inside a token that is in use counts as crossed very often.
                crossing[boundary + 1] += 1 + (table[IN_USE, edge] << 24)
                crossing[stop] -= 1 + (table[IN_USE, edge] << 24)
                edge += 1
            before[boundary + 1] = max(before[boundary + 1], before[boundary])
            assured[boundary + 1] = max(assured[boundary + 1], assured[boundary])
            crossing[boundary + 1] += crossing[boundary]
        for boundary in range(right - 1, left - 1, -1):
            after[boundary] = after[boundary + 1]
            while edge > first and table[START, edge - 1] == boundary:
                edge -= 1
                after[boundary] = max(after[boundary], after[table[END, edge]] + table[END, edge] - boundary - 1)
        enough, cuts = assured[right], assured
        for boundary in range(left, right + 1):
            cuts[boundary] = 0
        if cut_long_runs and right - left > LONGEST_PIECE:
            for window in range(left + LONGEST_PIECE // 4, right - LONGEST_PIECE // 4, LONGEST_PIECE // 2):
                best = window
                for boundary in range(window, min(window + LONGEST_PIECE // 2, right)):
                    best = boundary if crossing[boundary] < crossing[best] else best
                cuts[best] = crossing[best] < 1 << 24
            for boundary in range(left, right):
                cuts[boundary + 1] += cuts[boundary]
        for edge in range(first, last):
            start, stop = table[START, edge], table[END, edge]
            through = before[start] + stop - start - 1 + after[stop]
            if through + (table[COLOUR, edge] == kept) > enough and cuts[stop - 1] == cuts[start]:
                for row in range(4):
                    table[row, done] = table[row, edge]
                done += 1
        first = last
    return done
