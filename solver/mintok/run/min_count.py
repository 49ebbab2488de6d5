"""`min_count="auto"`: the minimum count under which a vocabulary does best on text that it has not seen.

A corpus keeps no order, so each occurrence of a word is set aside at random. Trial vocabularies are found on the rest,
for the fewest tokens whatever the encoder.
What makes rare tokens pay in training is how little text there is for each slot, so a trial keeps the same share of
the slots as of the text. That also lets a small sample stand for a large corpus.
"""

import dataclasses
import functools
import math
from collections import Counter
from typing import NamedTuple

import numpy as np

from mintok.arrays import Int64s
from mintok.primal.spare_slots import filled
from mintok.problem.scope import FEWEST
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.starting import first_state
from mintok.search.assembly import assemble
from mintok.search.clock import Clock
from mintok.search.options import SearchOptions
from mintok.search.stopping import RoundsPastPricing
from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import Encoder
from mintok.tokenizer.fewest import Fewest

# The trials walk along this ladder, from FIRST_TRIED, for as long as the count on the text set aside falls.
LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
FIRST_TRIED = 3
KEPT_SHARE = 0.8
# Of a larger text less is kept, until its distinct words have no more bytes than this.
MOST_POSITIONS = 250_000
# A longer word is cut into pieces of this many bytes, which are set aside separately. Unsplit text is one such word.
LONGEST_PIECE = 256
# Other text has more new words than a random sample of this one, so a word set aside that was not kept counts more.
NEW_WORD_WEIGHT = 1.5
# A trial ends this many rounds after it has found its colours.
TRIAL_ROUNDS = 2
# All trials together get this share of the time limit.
TIME_SHARE = 1 / 3


class Split(NamedTuple):
    """Two disjoint samples of a text, source by source. `kept` has this `share` of its occurrences."""

    kept: list[Corpus]
    aside: list[Corpus]
    weights: list[int]
    share: float


def choose_min_count(task: Task, options: SearchOptions, clock: Clock, progress: Progress) -> int:
    """The trials' time comes out of `clock`."""
    with clock.keeping_to(TIME_SHARE), progress.phase("Choosing the minimum count"):
        min_count = _choose(task, options, clock, progress)
    progress.say(f"The minimum count is {min_count}.")
    return min_count


def _choose(task: Task, options: SearchOptions, clock: Clock, progress: Progress) -> int:
    split = split_text(task, options.seed)
    if not split.kept or not task.free_slots:
        return 1

    @functools.cache
    def tokens_at(step: int) -> float:
        if not 0 <= step < len(LADDER) or clock.stop():
            return math.inf
        tokens = _trial(task, split, LADDER[step], options, clock)
        if math.isfinite(tokens):
            progress.say(f"A minimum count of {LADDER[step]} scores {tokens:,} on the text set aside.")
        return tokens

    step = LADDER.index(FIRST_TRIED)
    if math.isinf(tokens_at(step)):
        progress.say("The time limit leaves no room for trials.")
        return FIRST_TRIED
    while tokens_at(step + 1) < tokens_at(step):
        step += 1
    # A tie goes to the lower count, which narrows the claim less.
    while tokens_at(step - 1) <= tokens_at(step):
        step -= 1
    return LADDER[step]


def split_text(task: Task, seed: int) -> Split:
    """A source that is too small to stand in both samples is left out."""
    corpus, goal = task.corpus, task.goal
    sources = [(corpus, 1)] if goal.is_plain else zip(corpus.sources, goal.weights_of(corpus), strict=True)
    share, random = _kept_share(_pieces(corpus)), np.random.default_rng(seed)
    split = Split([], [], [], share)
    for source, weight in sources:
        pieces = _pieces(source)
        counts = np.fromiter(pieces.values(), np.int64)
        kept = random.binomial(counts, share)
        aside = random.binomial(counts - kept, min(share / (1 - share), 1.0))
        if weight and kept.any() and aside.any():
            split.kept.append(_sample(pieces, kept))
            split.aside.append(_sample(pieces, aside))
            split.weights.append(weight)
    return split


def _pieces(corpus: Corpus) -> Counter[bytes]:
    pieces = Counter(dict(zip(corpus.words, corpus.counts, strict=True)))
    for word in [word for word in corpus.words if len(word) > LONGEST_PIECE]:
        count = pieces.pop(word)
        for start in range(0, len(word), LONGEST_PIECE):
            pieces[word[start : start + LONGEST_PIECE]] += count
    return pieces


def _kept_share(pieces: Counter[bytes]) -> float:
    """A word of count n is in a sample of share s with probability 1 - (1 - s)^n."""
    lengths, counts = np.fromiter(map(len, pieces), np.float64), np.fromiter(pieces.values(), np.float64)
    share = KEPT_SHARE
    while lengths @ -np.expm1(counts * math.log1p(-share)) > MOST_POSITIONS:
        share *= KEPT_SHARE
    return share


def _sample(pieces: Counter[bytes], counts: Int64s) -> Corpus:
    return Corpus.from_counts({piece: count for piece, count in zip(pieces, counts.tolist(), strict=True) if count})


def _trial(task: Task, split: Split, min_count: int, options: SearchOptions, clock: Clock) -> float:
    """The objective on the text set aside, or infinity if the time ran out."""
    scope = dataclasses.replace(task.constraints, min_count=min_count, encoder=FEWEST)
    goal = task.goal if task.goal.is_plain else dataclasses.replace(task.goal, weights=tuple(split.weights))
    size = 256 + len(scope.required) + math.ceil(split.share * task.free_slots)
    trial = Task(Corpus.from_sources(split.kept), size, scope, goal=goal)
    vocabulary = _search_briefly(trial, options, clock)
    if clock.stop():
        return math.inf
    encoder = Fewest(vocabulary)
    return goal.value([_expected_tokens(encoder, *samples) for samples in zip(split.kept, split.aside, strict=True)])


def _expected_tokens(encoder: Encoder, kept: Corpus, aside: Corpus) -> int:
    known, counted = set(kept.words), zip(aside.words, aside.counts, strict=True)
    return round(
        sum(count * len(encoder.segment(word)) * (1 if word in known else NEW_WORD_WEIGHT) for word, count in counted)
    )


def _search_briefly(task: Task, options: SearchOptions, clock: Clock) -> list[bytes]:
    """Only a good vocabulary is wanted, so there are no cuts and no certificate."""
    brief = SearchOptions(seed=options.seed, cuts=(), threads=options.threads)
    state, baseline = first_state(task, brief, clock, Progress())
    assemble(state, brief, clock, Progress(), [RoundsPastPricing(TRIAL_ROUNDS)]).run()
    return filled(state.problem.index, state.incumbent.colours, task.budget, baseline.encoder.vocabulary)
