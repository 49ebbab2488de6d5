"""The usual ways to meet a scope with BPE: the baselines of a run, and its first incumbent.

Like BPE itself, they obey the constraints and ignore the limits (`max_token_length` and `min_count`).
"""

from collections import Counter
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from mintok.baselines.bpe import continue_bpe, train_bpe
from mintok.baselines.parity_bpe import train_parity_bpe
from mintok.baselines.pruning import first_merges, without_leaves
from mintok.formats.base import Base
from mintok.formats.lineage import PRUNE
from mintok.problem.goal import Goal
from mintok.problem.scope import Scope
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task
from mintok.text.corpus import Corpus
from mintok.text.decoding import bytes_text, text_bytes
from mintok.tokenizer.encoders import MERGING, ContinuedBpe, Encoder, Merge, PlainBpe
from mintok.tokenizer.fewest import Fewest

# The default of SentencePiece's setting of that name. Rarer characters are left to their bytes.
CHARACTER_COVERAGE = 0.9995


class Baseline(NamedTuple):
    """An encoder, with the count and any merges that came of its training. Its vocabulary has the required tokens."""

    name: str
    encoder: Encoder
    tokens: int
    merges: Sequence[Merge] = ()


def nearest(baselines: Iterable[Baseline]) -> Baseline:
    """The one that needs the fewest tokens."""
    return min(baselines, key=lambda baseline: baseline.tokens)


def task_practices(task: Task, base: Base | None = None) -> list[Baseline]:
    """The `tokens` of each are its value under the task's goal, special tokens included."""
    return goal_practices(task.corpus, task.goal, task.constraints, task.budget, base)


def goal_practices(corpus: Corpus, goal: Goal, scope: Scope, slots: int, base: Base | None = None) -> list[Baseline]:
    """The same without a `Task`, whose limits on a text's size are the solver's. `goal` has prepared `corpus`."""
    # Parity-aware BPE can pass over a forbidden merge, but it has to start from bytes.
    if goal.fair and base is None and not (scope.required or scope.whole_characters):
        merges, source_tokens = train_parity_bpe(corpus.sources, goal.weights_of(corpus), slots, scope.permits)
        return [Baseline("parity-aware BPE", PlainBpe(map(b"".join, merges)), goal.value(source_tokens), merges)]
    if goal.is_plain:
        found = practices(corpus.words, corpus.counts, slots, scope, base)
    else:
        sources = SourceCounts.of(corpus, goal)
        counted = [pair for pair in zip(corpus.words, sources.word_counts().tolist(), strict=True) if pair[1]]
        found = practices([word for word, _ in counted], [count for _, count in counted], slots, scope, base)
        if goal.fair:
            costs = (sources.costs(np.array(each.encoder.lengths(corpus.words))) for each in found)
            return [each._replace(tokens=int(cost.max())) for each, cost in zip(found, costs, strict=True)]
    return [each._replace(tokens=each.tokens + goal.constant(corpus)) for each in found]


def practices(
    words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: Base | None = None
) -> list[Baseline]:
    """Each has at most `slots` learned tokens, and its `tokens` are the plain count of these words."""
    if scope.merges and (base or scope.is_constrained):
        return _lists(words, counts, slots, scope, base)
    if base is not None and base.mode == PRUNE:
        return _prunings(words, counts, slots, scope, base)
    if base is not None or scope.is_constrained:
        return [_merging_on(words, counts, slots, scope, base)]
    bpe = train_bpe(words, counts, slots)
    return [Baseline("BPE", PlainBpe(bpe.vocabulary), bpe.tokens, bpe.merges)]


def _lists(
    words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: Base | None
) -> list[Baseline]:
    """The practices whose outcome is a list of merges. Required tokens that BPE does not come to are appended."""
    start = (base and base.ranked) or MERGING[scope.encoder](())
    if base and base.mode == PRUNE:
        allowed = set(scope.passing(start.vocabulary))
        lists = {
            "first merges": first_merges(start, scope.required, allowed, slots),
            "most used leaves": without_leaves(start, start.uses(words, counts), scope.required, allowed, slots),
        }
    else:
        inherited, free = set(start.vocabulary), slots - len(scope.required)
        given = set(scope.required - inherited)

        def is_allowed(token: bytes) -> bool:
            return token not in inherited and scope.permits(token)

        made = map(b"".join, continue_bpe(list(map(start.segment, words)), counts, given, free, is_allowed).merges)
        tokens = dict.fromkeys([*start.vocabulary, *made, *sorted(given, key=lambda token: (len(token), token))])
        lists = {"continued BPE" if base else "constrained BPE": type(start)(tokens, start.unmerged)}
    return [Baseline(name, encoder, encoder.count(words, counts)) for name, encoder in lists.items()]


def _merging_on(words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: Base | None) -> Baseline:
    """BPE from the base's splits, or from bytes, which passes over each merge that the scope forbids.

    Required tokens are there from the start. So are whole characters, since no legal merge leads to a longer one.
    """
    given = set(scope.required)
    if scope.whole_characters:
        characters = [token for token in scope.passing(_common_characters(words, counts)) if token not in given]
        given.update(characters[: slots - len(given)])
    start = _Holding(given, base.encoder if base else None)
    bpe = continue_bpe(list(map(start.segment, words)), counts, given, slots - len(given), scope.permits)
    encoder = ContinuedBpe([*sorted(given), *bpe.vocabulary], start, bpe.merges)
    return Baseline("continued BPE" if base else "constrained BPE", encoder, bpe.tokens, bpe.merges)


def _common_characters(words: Sequence[bytes], counts: Sequence[int]) -> list[bytes]:
    """The characters of several bytes among those that make up CHARACTER_COVERAGE of the text, commonest first."""
    uses: Counter[str] = Counter()
    for word, count in zip(words, counts, strict=True):
        for character in bytes_text(word):
            uses[character] += count
    common, uncovered = [], CHARACTER_COVERAGE * uses.total()
    for character, count in uses.most_common():
        if uncovered > 0:
            common.append(text_bytes(character))
        uncovered -= count
    return [character for character in common if len(character) > 1]


def _prunings(words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: Base) -> list[Baseline]:
    def first_of(ranked: Iterable[bytes]) -> list[bytes]:
        optional = [token for token in scope.passing(ranked) if token not in scope.required]
        return [*sorted(scope.required), *optional[: slots - len(scope.required)]]

    encoders: dict[str, Encoder] = {}
    if base.parts.merge_order:
        encoders["first merges"] = base.parts.encoder(first_of(base.parts.merge_order))
    uses = base.encoder.uses(words, counts)
    most_used = sorted(base.learned, key=lambda token: (-uses[token], base.parts.ordinary[token]))
    encoders["most used tokens"] = _Respelling(first_of(most_used), base.encoder)
    return [Baseline(name, encoder, encoder.count(words, counts)) for name, encoder in encoders.items()]


class _Holding(Encoder):
    """A base's encoder, or else the single bytes. A word that gains by a token it lacks takes its shortest split."""

    name = "holding"

    def __init__(self, vocabulary: set[bytes], base: Encoder | None) -> None:
        super().__init__(vocabulary)
        self._base, self._fewest = base, Fewest(vocabulary)
        self._lacking = vocabulary.difference(base.vocabulary if base else ())

    def segment(self, word: bytes) -> list[bytes]:
        if self._lacking and not self._lacking.isdisjoint(shortest := self._fewest.segment(word)):
            return shortest
        return self._base.segment(word) if self._base else [self.tokens[byte] for byte in word]


class _Respelling(Encoder):
    """A base's encoder, with each token that is gone spelt by the fewest that are left."""

    name = "respelling"

    def __init__(self, vocabulary: Sequence[bytes], base: Encoder) -> None:
        super().__init__(vocabulary)
        self._base, self._fewest = base, Fewest(vocabulary)

    def segment(self, word: bytes) -> list[bytes]:
        return [part for token in self._base.segment(word) for part in self._fewest.segment(token)]
