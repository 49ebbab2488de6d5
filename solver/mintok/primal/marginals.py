"""What each colour saves on average, if every other one is in the vocabulary with its own chance.

That is the gradient of the saving's multilinear extension. Each word draws `WIDTH` vocabularies of its own, and finds
its shortest paths under all of them at once. An edge saves what the best path with it does over the best one without.
"""

import itertools
from typing import NamedTuple

import numpy as np

from mintok.arrays import Float64s, Int16s, Int32s, Int64s, Table
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.primal.lanes import WIDTH, if_below, least, load, minus, most, plus, spread, store, total
from mintok.problem.matches import Matches
from mintok.problem.objective import Objective

CERTAIN = 1 << 14  # a chance of 1
DRAW_BITS = 8
# The text is taken in runs of words that fit the processor's cache. It is also cut, at a random phase, into stretches
# whose counts fit 16 bits. The few edges across those cuts are left out.
RUN_POSITIONS = 256
STRETCH_POSITIONS = 8192
ABSENT = STRETCH_POSITIONS + 1  # the cost of an edge whose colour was not drawn


class Draws(NamedTuple):
    """A lane draws a colour if the number there, in the row that the colour picks for the word, is below its level."""

    level: Int16s  # by colour
    numbers: Table[Int16s]  # by row and lane
    key: Int32s  # by colour: times the word's key, the top bits pick the row
    salt: int


def draw(chance: Float64s, random: np.random.Generator) -> Draws:
    """Each row has a number in every sixteenth of the range, so a colour is drawn about as often as it should be."""
    strata = random.permuted(np.tile(np.arange(WIDTH), (1 << DRAW_BITS, 1)), axis=1)
    numbers = ((strata + random.random((len(strata), 1))) * (CERTAIN / WIDTH)).astype(np.int16)
    key = random.integers(1 << 31, size=len(chance), dtype=np.int32) | 1
    return Draws(np.rint(chance * CERTAIN).astype(np.int16), numbers, key, int(random.integers(1 << 31)))


def marginals(objective: Objective, matches: Matches, draws: Draws, workers: Workers) -> Float64s:
    """By colour, in tokens."""
    stretches = np.arange(1 + draws.salt % STRETCH_POSITIONS, objective.positions, STRETCH_POSITIONS)
    cuts = np.union1d(objective.word_start[objective.first_words(RUN_POSITIONS)], stretches)
    longest = int(np.diff(cuts).max())

    def sweep(part: tuple[int, int]) -> Int64s:
        saved, room, runs = np.zeros(len(draws.level), np.int64), 8 * longest, cuts[part[0] : part[1] + 1]
        by_boundary = tuple(np.empty((4, longest + 1, WIDTH), np.int16))
        while len(runs) > 1:
            edges, cost = np.empty((room, 3), np.int32), np.empty((room, WIDTH), np.int16)
            runs, room = runs[_sweep(objective, matches, draws, runs, by_boundary, edges, cost, saved) :], 4 * room
        return saved

    firsts = np.linspace(0, len(cuts) - 1, 4 * workers.threads + 1).astype(int).tolist()
    return np.sum(workers.map(sweep, itertools.pairwise(firsts)), axis=0) / WIDTH


@kernel
def _sweep(
    objective: Objective,
    matches: Matches,
    draws: Draws,
    cuts: Int64s,
    by_boundary: tuple[Table[Int16s], ...],
    edges: Table[Int32s],
    cost: Table[Int16s],
    saved: Int64s,
) -> int:
    """Add to `saved` for each run while `edges` has room, and return how many runs that was."""
    # The fewest tokens before and after a boundary; and the two best paths that differ in the byte after it.
    before, after, first, second = by_boundary
    zero, one, absent = spread(0), spread(1), spread(ABSENT)
    for run in range(len(cuts) - 1):
        origin, size, count = cuts[run], cuts[run + 1] - cuts[run], 0
        for boundary in range(size + 1):
            store(before, boundary, absent)
            store(after, boundary, absent)

        here = zero
        for start in range(size):
            store(before, start, here)
            colour, word = matches.longest_at[np.uint64(origin + start)], objective.word_of[np.uint64(origin + start)]
            word_key = (word + origin + draws.salt) * 0x9E3779B1
            while colour >= 0:
                own = np.uint32(colour)
                end, colour = start + matches.length[own], matches.shorter[own]
                if end <= size:
                    if count == len(edges):
                        return run
                    row = np.uint32(word_key * draws.key[own]) >> (32 - DRAW_BITS)
                    drawn = if_below(load(draws.numbers, row), spread(draws.level[own]), one, absent)
                    store(before, end, least(load(before, end), plus(here, drawn)))
                    store(cost, count, drawn)
                    edge = np.uint64(count)
                    edges[edge, 0], edges[edge, 1], edges[edge, 2] = start, end, own
                    count += 1
            here = least(load(before, start + 1), plus(here, one))
        best, here, left = here, zero, count

        for start in range(size - 1, -1, -1):
            store(after, start + 1, here)
            here, to_start = plus(here, one), load(before, start)
            store(first, start, plus(to_start, here))
            store(second, start, absent)
            while left and edges[np.uint64(left - 1), 0] == start:
                left -= 1
                end = edges[np.uint64(left), 1]
                onward = plus(load(cost, left), load(after, end))
                here, through = least(here, onward), plus(to_start, onward)
                for byte in range(start, end):
                    store(second, byte, least(load(second, byte), most(load(first, byte), through)))
                    store(first, byte, least(load(first, byte), through))

        for item in range(np.uint64(count)):
            start, end = edges[item, 0], edges[item, 1]
            without = if_below(one, load(cost, item), best, load(second, start))
            gained = most(minus(without, plus(plus(load(before, start), one), load(after, end))), zero)
            copies = objective.counts[np.uint32(objective.word_of[np.uint64(origin + start)])]
            saved[np.uint32(edges[item, 2])] += copies * total(gained)
    return len(cuts) - 1
