"""Best paths through the words: the segmentation with the fewest tokens."""

from typing import NamedTuple

import numpy as np

from mintok.arrays import Flags, Int32s, Int64s, Ints, mapped_zeros
from mintok.kernel import kernel
from mintok.parallel import Workers
from mintok.problem.index import Index
from mintok.problem.matches import Edges, Matches, match
from mintok.problem.objective import Objective


class Segmentation(NamedTuple):
    tokens: int
    is_used: Flags  # by colour of the vocabulary
    length: Int32s  # by colour of the vocabulary
    colour_at: Int32s  # by position: the colour whose token starts there, or -1
    saving_from: Int32s  # by position: the most that one copy of its word can save from there on

    def edges(self) -> Edges:
        start = np.flatnonzero(self.colour_at >= 0).astype(np.int32)
        colour = self.colour_at[start]
        return Edges(start, start + self.length[colour], colour)

    def word_tokens(self, objective: Objective) -> Int64s:
        """By word: the tokens of one copy."""
        return objective.lengths - self.saving_from[objective.word_start[:-1]]

    def uses(self, objective: Objective) -> Int64s:
        """How often the text uses each colour."""
        used = self.edges()
        return np.bincount(used.colour, objective.count_at(used.start), len(self.length)).astype(np.int64)


def segment(index: Index, vocabulary: Ints, workers: Workers) -> Segmentation:
    """`vocabulary` holds sorted colours."""
    objective, matches = index.objective, match(index, vocabulary, workers)
    is_used, saving_from = np.zeros(len(vocabulary), bool), mapped_zeros(objective.positions, np.int32)
    savings = workers.map(lambda part: _best_paths(objective, matches, is_used, saving_from, *part), objective.parts())
    return Segmentation(objective.total_bytes - sum(savings), is_used, matches.length, matches.longest_at, saving_from)


@kernel
def _best_paths(
    objective: Objective, matches: Matches, is_used: Flags, saving_from: Int32s, low: int, high: int
) -> int:
    """Return the tokens that these words save, and overwrite `matches.longest_at` with the colours used."""
    choice, saved = matches.longest_at, 0
    for word in range(low, high):
        first, end = objective.word_start[word], objective.word_start[word + 1]
        best = 0
        for position in range(end - 1, first - 1, -1):
            colour, choice[position] = choice[position], -1
            while colour >= 0:
                after = position + matches.length[colour]
                through = after - position - 1 + (saving_from[after] if after < end else 0)
                if through > best:
                    best, choice[position] = through, colour
                colour = matches.shorter[colour]
            saving_from[position] = best
        saved += best * objective.counts[word]
        token_end = first
        for position in range(first, end):
            if position < token_end:
                choice[position] = -1
            elif choice[position] >= 0:
                is_used[choice[position]] = True
                token_end = position + matches.length[choice[position]]
    return saved
