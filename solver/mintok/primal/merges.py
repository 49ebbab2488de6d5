"""BPE as a rounding heuristic: keep the colours that the LP has at 1, and fill the budget by greedy pair merges."""

import itertools

import numpy as np

from mintok.arrays import Ints
from mintok.baselines.bpe import continue_bpe
from mintok.lp.point import Point
from mintok.primal.schemes import integral
from mintok.problem.paths import segment


def fill_by_merges(point: Point) -> Ints:
    index, kept = point.index, integral(point)
    if len(kept) == point.budget:
        return kept
    merged = continue_bpe(
        _segmented_words(point, kept),
        point.objective.counts.tolist(),
        set(index.tokens(kept)),
        point.budget - len(kept),
        lambda token: len(index.colours_of([token])) > 0,
    )
    return np.union1d(kept, index.colours_of(merged.vocabulary))


def _segmented_words(point: Point, vocabulary: Ints) -> list[list[bytes]]:
    used, boundaries = segment(point.index, vocabulary, point.workers).edges(), point.objective.positions + 1
    opened = np.bincount(used.start + 1, minlength=boundaries) - np.bincount(used.end, minlength=boundaries)
    between_tokens = np.flatnonzero(np.cumsum(opened) == 0)
    text = point.objective.text.tobytes()
    tokens = [text[start:end] for start, end in itertools.pairwise(between_tokens.tolist())]
    first_token = np.searchsorted(between_tokens, point.objective.word_start)
    return [tokens[first:end] for first, end in itertools.pairwise(first_token.tolist())]
