"""`min_count="auto"`: the minimum count under which a vocabulary does best on text that it has not seen.

A corpus keeps no order, so each occurrence of a word is set aside at random. Trial vocabularies are found on the rest.
What makes rare tokens pay in training is how little text there is for each slot, so a trial keeps the same share of
the slots as of the text. That also lets a small sample stand for a large corpus.
"""

import dataclasses
import math
import time
from typing import NamedTuple

import numpy as np

from mintok.arrays import Int64s
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.held_out import count_tokens
from mintok.run.searching import search
from mintok.search.clock import Clock
from mintok.search.options import Options
from mintok.text.corpus import Corpus
from mintok.tokenizer.tokenizer import Tokenizer

# The trials walk along this ladder, from FIRST_TRIED, for as long as the count on the text set aside falls.
LADDER = (1, 2, 3, 4, 6, 8, 12, 16, 24, 32, 48, 64)
FIRST_TRIED = 3
KEPT_SHARE = 0.8
# Of a larger text less is kept, until its distinct words have no more bytes than this.
MOST_POSITIONS = 250_000
TRIAL_GAP_PERCENT = 0.3
# All trials together get this share of the time limit.
TIME_SHARE = 1 / 3


class Split(NamedTuple):
    """Two disjoint samples of a text, source by source. `kept` has this `share` of its occurrences."""

    kept: list[Corpus]
    aside: list[Corpus]
    weights: tuple[int, ...]
    share: float


def with_min_count(task: Task, min_count: int) -> Task:
    return dataclasses.replace(task, constraints=dataclasses.replace(task.constraints, min_count=min_count))


def with_chosen_min_count(task: Task, options: Options, clock: Clock, progress: Progress) -> Task:
    """The time comes out of `clock`. A signal raises KeyboardInterrupt, since there is no result to save yet."""
    return with_min_count(task, _choose(task, options, clock, progress))


def _choose(task: Task, options: Options, clock: Clock, progress: Progress) -> int:
    split = split_text(task, options.seed)
    if not split.kept or not task.free_slots:
        return 1
    reserved = 0.0 if options.time_limit is None else (1 - TIME_SHARE) * options.time_limit
    tokens: dict[int, float] = {}

    def tried(step: int) -> float:
        if step not in tokens:
            seconds = math.inf if math.isinf(clock.deadline) else clock.deadline - reserved - time.monotonic()
            in_range = 0 <= step < len(LADDER) and seconds > 0
            tokens[step] = _trial(task, split, LADDER[step], options, seconds) if in_range else math.inf
            if math.isfinite(tokens[step]):
                progress.say(f"A minimum count of {LADDER[step]} needs {tokens[step]:,} tokens on the text set aside.")
        return tokens[step]

    with progress.phase("Choosing the minimum count"):
        step = LADDER.index(FIRST_TRIED)
        if math.isinf(tried(step)):
            progress.say(f"The time limit leaves no room for trials, so the minimum count is {FIRST_TRIED}.")
            return FIRST_TRIED
        while tried(step + 1) < tried(step):
            step += 1
        # A tie goes to the lower count, which narrows the claim less.
        while tried(step - 1) <= tried(step):
            step -= 1
    progress.say(f"The minimum count is {LADDER[step]}.")
    return LADDER[step]


def split_text(task: Task, seed: int) -> Split:
    """A source that is too small to stand in both samples is left out."""
    corpus, goal = task.corpus, task.goal
    sources = [(corpus, 1)] if goal.is_plain else zip(corpus.sources, goal.weights_of(corpus), strict=True)
    share, random = _kept_share(corpus), np.random.default_rng(seed)
    samples = []
    for source, weight in sources:
        counts = np.array(source.counts, np.int64)
        kept = random.binomial(counts, share)
        aside = random.binomial(counts - kept, min(share / (1 - share), 1.0))
        if weight and kept.any() and aside.any():
            samples.append((_sample(source, kept), _sample(source, aside), weight))
    return Split(
        [kept for kept, _, _ in samples], [aside for _, aside, _ in samples], tuple(s[2] for s in samples), share
    )


def _kept_share(corpus: Corpus) -> float:
    """A word of count n is in a sample of share s with probability 1 - (1 - s)^n."""
    lengths, counts = np.fromiter(map(len, corpus.words), np.float64), np.array(corpus.counts, np.float64)
    share = KEPT_SHARE
    while lengths @ -np.expm1(counts * math.log1p(-share)) > MOST_POSITIONS:
        share *= KEPT_SHARE
    return share


def _sample(source: Corpus, counts: Int64s) -> Corpus:
    return Corpus.from_counts({source.words[word]: counts.item(word) for word in np.flatnonzero(counts).tolist()})


def _trial(task: Task, split: Split, min_count: int, options: Options, seconds: float) -> float:
    """The objective on the text set aside, or infinity if the time ran out."""
    scope = dataclasses.replace(task.constraints, min_count=min_count)
    goal = task.goal if task.goal.is_plain else dataclasses.replace(task.goal, weights=split.weights)
    size = 256 + len(scope.required) + math.ceil(split.share * task.free_slots)
    trial = Task(Corpus.from_sources(split.kept), size, scope, goal=goal)
    brief = Options(gap=TRIAL_GAP_PERCENT, seed=options.seed, branch=False, threads=options.threads)
    clock = Clock(seconds, time.monotonic())
    with clock.watching_compilation(lambda: None):
        found = search(trial, brief, clock, Progress(), None, None, [])
    if clock.interrupted:
        raise KeyboardInterrupt
    if found.status == "time_limit":
        return math.inf
    segment = Tokenizer(found.vocabulary).segment
    return goal.value([count_tokens(segment, source) for source in split.aside])
