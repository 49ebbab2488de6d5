"""The usual ways to meet a whole task with BPE, weights and fairness included."""

from typing import TYPE_CHECKING

import numpy as np

from mintok.problem.goal import Goal
from mintok.problem.scope import Scope
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task
from mintok.text.corpus import Corpus
from mintok.tokenizer.encoders import by_merges
from mintok.tokenizer.parity_bpe import train_parity_bpe
from mintok.tokenizer.practices import Practice, practices

if TYPE_CHECKING:
    from mintok.tokenizer.base import Base


def task_practices(task: Task, base: "Base | None" = None) -> list[Practice]:
    """The `tokens` of each are its value under the task's goal, special tokens included."""
    return goal_practices(task.corpus, task.goal, task.constraints, task.budget, base)


def goal_practices(corpus: Corpus, goal: Goal, scope: Scope, slots: int, base: "Base | None" = None) -> list[Practice]:
    """The same without a `Task`, whose limits on a text's size are the solver's. `goal` has prepared `corpus`."""
    # Parity-aware BPE can pass over a forbidden merge, but it has to start from bytes.
    if goal.fair and base is None and not (scope.required or scope.whole_characters):
        parity = train_parity_bpe(corpus.sources, goal.weights_of(corpus), slots, scope.permits)
        vocabulary = [left + right for left, right in parity.merges]
        tokens = goal.value(parity.source_tokens)
        return [Practice("parity-aware BPE", vocabulary, tokens, by_merges(parity.merges), parity.merges)]
    if goal.is_plain:
        found = practices(corpus.words, corpus.counts, slots, scope, base)
    else:
        sources = SourceCounts.of(corpus, goal)
        counted = [pair for pair in zip(corpus.words, sources.word_counts().tolist(), strict=True) if pair[1]]
        found = practices([word for word, _ in counted], [count for _, count in counted], slots, scope, base)
        if goal.fair:
            return [practice._replace(tokens=_largest_cost(corpus, sources, practice)) for practice in found]
    return [practice._replace(tokens=practice.tokens + goal.constant(corpus)) for practice in found]


def _largest_cost(corpus: Corpus, sources: SourceCounts, practice: Practice) -> int:
    return int(sources.costs(np.array([len(practice.encode_word(word)) for word in corpus.words])).max())
