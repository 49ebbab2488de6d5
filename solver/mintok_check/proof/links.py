"""Rebuilding link rows. They are most of a certificate's cuts, so a batch of them is rebuilt at once.

Add the cover rows of the positions P and the rows f <= t of the named edges, and let m be an edge's coefficient in the
sum. Then s = |P| + sum(t) - sum(2 * floor(m / 2) * f) is at least 0, and has the parity of |P| + sum(t). So s is at
least that parity. Edges over `longest` bytes, or too far from P for such an edge to reach it, are left out: that is
weaker.
"""

from itertools import chain
from typing import Any, NamedTuple

import numpy as np

from mintok_check.errors import require
from mintok_check.fields import whole_numbers
from mintok_check.integers import Array, as_array, ranges, run_starts
from mintok_check.limits import MAX_TOKEN_LENGTH
from mintok_check.proof.words import OFF_WORD, POSITION_BITS, Words

LINKS_AT_ONCE = 2 ** (63 - 2 * POSITION_BITS)  # a link's number and an edge fit in one integer


class Edges(NamedTuple):
    link: Array
    start: Array
    end: Array


class Links(NamedTuple):
    positions: Array  # how many each link has
    named: Edges  # in the order of the witnesses
    terms: Edges  # an edge may stand twice
    coefficient: Array  # of each term


def rebuild_links(witnesses: list[Any], words: Words) -> Links:
    """Each witness is ["link", word, longest, positions, edges], of which the last two are lists."""
    _, indices, limits, offsets, edges = map(list, zip(*witnesses, strict=True))
    sizes, named_sizes = as_array(list(map(len, offsets))), as_array(list(map(len, edges)))
    require(sizes.all(), "a link has no position")
    pairs = list(chain.from_iterable(edges))
    require(set(map(type, pairs)) <= {list} and set(map(len, pairs)) <= {2}, "an edge is not a list of two")

    word, longest = _small(indices, "a word's index"), _small(limits, "a link's longest edge")
    require(word.max() < len(words.lengths), "a word's index is out of range")
    word_start, word_end, every_link = words.starts[word], words.starts[word + 1], np.arange(len(word))
    owner = every_link.repeat(sizes)
    position = word_start[owner] + _small(list(chain.from_iterable(offsets)), "a position")
    link = every_link.repeat(named_sizes)
    offset, length = _small(list(chain.from_iterable(pairs)), "an edge's offset or length").reshape(-1, 2).T
    named = Edges(link, word_start[link] + offset, word_start[link] + offset + length)
    require(((length >= 2) & (length <= MAX_TOKEN_LENGTH)).all(), "an edge's length is out of range")
    require((position < word_end[owner]).all() and (named.end <= word_end[link]).all(), OFF_WORD)

    marks = np.sort(owner << POSITION_BITS | position)
    position, first = marks - (owner << POSITION_BITS), run_starts(sizes)
    last = first + sizes - 1
    low = np.maximum(word_start, position[first] - longest + 1)

    def passed(link: Array, at: Array) -> Array:
        """The index of the link's first position from `at` on."""
        return marks.searchsorted(link << POSITION_BITS | at)

    def spread(lows: Array, highs: Array) -> tuple[Array, Array]:
        """Each number from each low to its high, and the index of its range."""
        counts = np.maximum(highs - lows + 1, 0)
        return ranges(lows, counts), np.arange(len(counts)).repeat(counts)

    # First as if no edge were named. One then needs two positions, so it starts no later than the last but one.
    start, link = spread(low, np.where(sizes > 1, position[last - 1], -1))
    last_before = passed(link, start)
    furthest = np.minimum(start + np.minimum(longest[link], words.longest), word_end[link])
    end, of_start = spread(np.maximum(position[last_before + 1] + 1, start + 2), furthest)
    covering = Edges(link[of_start], start[of_start], end)
    coefficient = (passed(covering.link, end) - last_before[of_start]) & ~1

    # Then what its namings add to each named edge.
    keys = (named.link << POSITION_BITS | named.start) << POSITION_BITS | named.end
    _, distinct, times = np.unique(keys, return_index=True, return_counts=True)
    link, start, end = (column[distinct] for column in named)
    covered = passed(link, end) - passed(link, start)
    is_kept = (low[link] <= start) & (start <= position[last[link]]) & (end - start <= longest[link])
    added = (((covered + times) & ~1) - (covered & ~1)) * is_kept
    terms = Edges(*map(np.concatenate, zip(covering, (link, start, end), strict=True)))
    return Links(sizes, named, terms, np.concatenate([coefficient, added]))


def _small(numbers: list[Any], what: str) -> Array:
    """A number past every position is as good as any other such, and this one cannot overflow."""
    clipped: Array = np.minimum(whole_numbers(numbers, what), 2**POSITION_BITS).astype(np.int64)
    return clipped
