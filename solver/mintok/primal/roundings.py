"""The three rounding schemes of Tempus et al., Tokenisation via Convex Relaxations, and BPE as a fourth."""

import itertools

import numpy as np

from mintok.arrays import Floats, Ints
from mintok.baselines.bpe import continue_bpe
from mintok.lp.point import Point
from mintok.problem.index import length_of
from mintok.problem.paths import segment

NEAR_ONE = 0.999
# A book's plain LP has hundreds of colours at one half. An engine's noise in the later digits must not rank them.
TIE_DECIMALS = 3


def largest(point: Point) -> Ints:
    """The K colours with the largest t."""
    return _best(point, point.choice.round(TIE_DECIMALS))


def largest_by_length(point: Point) -> Ints:
    """The K colours with the largest t over length, which favours short tokens."""
    return _best(point, point.choice.round(TIE_DECIMALS) / length_of(point.colours))


def integral(point: Point) -> Ints:
    """Only the colours whose t is near 1, so perhaps fewer than K."""
    return np.intersect1d(largest(point), point.colours[point.choice >= NEAR_ONE])


def fill_by_merges(point: Point) -> Ints:
    """The colours whose t is near 1, and then greedy pair merges until the budget is full."""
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


def _best(point: Point, score: Floats) -> Ints:
    """A tie goes to the colour that could save more."""
    budget = point.problem.budget
    if not 0 < budget < len(score):
        return point.colours[: min(budget, len(score))]
    score = np.where(np.isin(point.colours, point.index.required), np.inf, score)
    least = np.partition(score, -budget)[-budget]
    above, tied = point.colours[score > least], point.colours[score == least]
    return np.union1d(above, tied[np.argsort(-point.index.gains(tied), kind="stable")[: budget - len(above)]])


def _segmented_words(point: Point, vocabulary: Ints) -> list[list[bytes]]:
    used, boundaries = segment(point.index, vocabulary, point.workers).edges(), point.objective.positions + 1
    opened = np.bincount(used.start + 1, minlength=boundaries) - np.bincount(used.end, minlength=boundaries)
    between_tokens = np.flatnonzero(np.cumsum(opened) == 0)
    text = point.objective.text.tobytes()
    tokens = [text[start:end] for start, end in itertools.pairwise(between_tokens.tolist())]
    first_token = np.searchsorted(between_tokens, point.objective.word_start)
    return [tokens[first:end] for first, end in itertools.pairwise(first_token.tolist())]
