"""The ways to choose a vocabulary that `compare` sets beside the optimum."""

import time
from collections.abc import Iterator
from typing import NamedTuple

from mintok.primal.greedy import select_greedily
from mintok.problem.task import Task
from mintok.search.plain_lp import round_plain_lp
from mintok.study import trainers
from mintok.tokenizer.base import Base
from mintok.tokenizer.encoders import WordEncoder, single_bytes
from mintok.tokenizer.lineage import EXTEND
from mintok.tokenizer.practices import practices
from mintok.tokenizer.task_practices import task_practices
from mintok.tokenizer.tokenizer import Tokenizer

LP_ROUNDINGS = ("det", "bias", "int", "bpe")


class Method(NamedTuple):
    name: str
    learned: list[bytes]
    encode_word: WordEncoder

    @classmethod
    def with_fewest_tokens(cls, name: str, learned: list[bytes]) -> "Method":
        return cls(name, learned, Tokenizer(learned).segment)


def baselines(task: Task, base: Base | None, warnings: list[str]) -> Iterator[Method]:
    """Each obeys the task's constraints, but only greedy its limits."""
    corpus, scope, goal = task.corpus, task.constraints, task.goal
    if base and base.mode == EXTEND:
        yield Method("the base", list(base.learned), base.encode_word)
    elif not scope.required:
        yield Method("bytes", [], single_bytes)
    # What is done when nobody thinks of the sources shows what the goal is worth.
    unaware = [] if goal.is_plain else practices(corpus.words, corpus.counts, task.budget, scope, base)
    for practice in unaware:
        yield Method(f"{practice.name}, unweighted", practice.vocabulary, practice.encode_word)
    for practice in task_practices(task, base):
        yield Method(practice.name, practice.vocabulary, practice.encode_word)
        yield Method.with_fewest_tokens(f"{practice.name}, fewest tokens", practice.vocabulary)
    if goal.is_plain:
        if not scope.is_constrained:
            yield from _library_baselines(task, warnings)
        yield Method.with_fewest_tokens("greedy", select_greedily(task))


def _library_baselines(task: Task, warnings: list[str]) -> Iterator[Method]:
    if problem := trainers.library_problem():
        warnings.append(f"WordPiece and Unigram are left out: {problem}")
        return
    if (divisor := trainers.count_divisor(task.corpus)) > 1:
        warnings.append(f"WordPiece and Unigram were trained on the counts divided by {divisor:,}, and at least 1")
    yield Method("WordPiece", *trainers.train_wordpiece(task.corpus, task.budget))
    yield Method("Unigram", *trainers.train_unigram(task.corpus, task.budget))


def roundings(task: Task, time_limit: float | None, warnings: list[str]) -> list[Method]:
    """The published roundings are of the LP for the plain count."""
    if not task.goal.is_plain:
        return []
    started = time.monotonic()
    rounded = round_plain_lp(task, LP_ROUNDINGS, time_limit)
    if time_limit is not None and time.monotonic() - started >= time_limit:
        warnings.append("the plain LP used up its time limit, so its rows may not be roundings of the LP's optimum")
    return [Method.with_fewest_tokens(f"LP, {name} rounding", learned) for name, learned in rounded.items()]
