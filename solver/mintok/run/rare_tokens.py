"""Tokens that occur only once or twice. They pay on the training text, and are seldom of use on any other."""

import numpy as np

from mintok.arrays import Ints, offsets, owners, ranges
from mintok.problem.index import LENGTH_BITS, Index
from mintok.problem.task import Task

MOST_OCCURRENCES = 2
# A run warns if so many of the tokens that it chose are rare, and such a share of them.
LEAST_RARE_TOKENS = 5
LEAST_RARE_SHARE = 0.05
MEMORISED = "so the vocabulary has memorised it"


def count_rare_tokens(index: Index, colours: Ints, task: Task) -> int:
    """Among those that are not required. Occurrences are plain ones, whatever the weights."""
    # Only a colour with few edges can be rare, which spares a walk over all the edges.
    colours = colours[index.occurrences(colours) <= MOST_OCCURRENCES]
    edges = index.occurrences(colours)
    words = index.objective.word_of[index.order[ranges(colours >> LENGTH_BITS, edges)]]
    copies = np.array([task.corpus.counts[word] for word in words.tolist()], np.float64)
    is_rare = np.bincount(owners(offsets(edges)), copies, len(colours)) <= MOST_OCCURRENCES
    return len(set(index.tokens(colours[is_rare])) - task.constraints.required)


def rare_token_warnings(rare: int, chosen: int, is_count_chosen: bool) -> list[str]:
    if rare < max(LEAST_RARE_TOKENS, LEAST_RARE_SHARE * chosen):
        return []
    remedy = "Use more text" if is_count_chosen else 'Use more text or `min_count="auto"`'
    return [
        f"{rare:,} of the {chosen:,} learned tokens occur only once or twice in this text, {MEMORISED}, "
        f"and on other text it may well need more tokens than BPE. {remedy}; `held_out` measures it"
    ]
