"""A given tokenizer on a text, as a task for the solver, and then beside the solver's result.

Whatever its alphabet and its marks, a tokenizer that writes each word as tokens which join up to it does no better
than the same strings with all 256 bytes at hand. So the bound for its number of longer tokens covers it.
"""

import dataclasses
import functools
import heapq
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from mintok.errors import InputError, SolverError
from mintok.formats.imported import FIRST, LAST, MIDDLE, WHOLE, Imported, Written
from mintok.problem.goal import Goal
from mintok.problem.scope import Scope
from mintok.run.held_out import measures
from mintok.run.rare_tokens import MEMORISED
from mintok.run.result import Result
from mintok.study.measured.gap_record import Gap, WordLoss
from mintok.study.measured.reader import Source
from mintok.text.corpus import Corpus
from mintok.text.decoding import bytes_text
from mintok.text.foreign import FOREIGN
from mintok.tokenizer.encoders import PlainBpe

WORDS_KEPT = 1000


class Measured:
    """`vocab_size` and `start` are for `solve`. From that start it cannot end behind the tokenizer."""

    def __init__(self, imported: Imported, corpus: Corpus, sources: Sequence[Source]) -> None:
        self.imported, self.corpus, self.sources = imported, corpus, sources
        self._words: Counter[Written] = Counter()
        for source in sources:
            self._words.update(source.words)
        # A library can also write a word with a special token's entry, or with "##a" for those three bytes.
        used = {token for written in self._words for token in written.tokens if len(token) > 1}
        unlisted = used.difference(imported.places)
        self.start = sorted([*imported.learned_tokens, *unlisted])
        self.learned_slots = imported.learned_slots + len(unlisted)
        self.vocab_size = 256 + self.learned_slots + len(corpus.special_tokens)
        self._improve = Improver(imported.places).improve

    @functools.cached_property
    def _fewest(self) -> dict[Written, int]:
        return {written: len(self._improve(written.tokens)) for written in self._words}

    def corpus_by_source(self) -> Corpus:
        if empty := [source.name for source in self.sources if not source.words]:
            raise InputError(f"there is no text in {empty[0]} as {self.imported.name} reads it")
        return dataclasses.replace(self.corpus, sources=tuple(map(self._as_corpus, self.sources)))

    def gap(self, result: Result, by_source: bool = False, held_out: "Measured | None" = None) -> Gap:
        imported, corpus, scope = self.imported, self.corpus, Scope.from_json(result.scope)
        goal = Goal(by_source, result.scope.get("weights"), result.scope.get("fair", False))
        tokens = goal.value([source.tokens for source in self.sources])
        fewest = goal.value(list(map(self._fewest_tokens, self.sources)))
        small = small_text_warnings(corpus, self.learned_slots)
        warnings = [
            *imported.warnings,
            *small,
            *(each for each in result.warnings if not (small and MEMORISED in each)),
        ]
        if outside := self._why_outside(scope):
            warnings.append(f"the bound covers only vocabularies {outside}, so its counts can lie below the bound")
        is_covered = not outside and scope.min_count == 1
        if result.lower_bound > fewest:
            if is_covered:
                raise SolverError(
                    f"INTERNAL ERROR: the bound exceeds the {fewest:,} tokens in which the vocabulary of "
                    f"{imported.name} writes the text. Please report this, with the input and the command"
                )
            warnings.append("its vocabulary beats every one in scope, so the bound shown is only its own count")
        sources = held_out_row = None
        if by_source:
            rows = zip(self._rows(result), goal.weights or [1] * len(self.sources), strict=True)
            sources = [row | {"weight": weight} for row, weight in rows]
        if held_out and result.held_out:
            held_out_row = held_out._rows(result)[0] | {"bpe_tokens": result.held_out["bpe_tokens"]}
        return Gap(
            vocab_size=imported.vocab_size,
            tokens=tokens,
            fewest_tokens=fewest,
            best_tokens=result.tokens,
            lower_bound=min(result.lower_bound, fewest),
            status=result.status,
            scope={key: value for key, value in result.scope.items() if (key, value) != ("min_count", 1)},
            warnings=tuple(warnings),
            tokenizer={key: getattr(imported, key) for key in ("name", "kind", "sha256", "library")},
            learned_slots=self.learned_slots,
            covers=self._covers(),
            sources=sources,
            held_out=held_out_row,
        )

    def own_list(self) -> PlainBpe | None:
        """The tokenizer as a list of merges over bytes, if it is one, and writes these words so."""
        own, words = self.imported.as_list(), list(self._words)
        if own is None:
            return None
        is_same = own.lengths([written.word for written in words]) == [len(written.tokens) for written in words]
        return own if is_same else None

    def word_losses(self, result: Result) -> list[WordLoss]:
        """The words on which the tokenizer loses most against the best vocabulary."""
        best = self._best_lengths(result)
        losses = (
            (count * (len(written.tokens) - best[written.word]), written) for written, count in self._words.items()
        )
        return [
            WordLoss(self._words[written], written.tokens, self._improve(written.tokens))
            for loss, written in heapq.nlargest(WORDS_KEPT, losses)
            if loss > 0
        ]

    def _fewest_tokens(self, source: Source) -> int:
        return sum(self._fewest[written] * count for written, count in source.words.items()) + source.specials.total()

    def _why_outside(self, scope: Scope) -> str | None:
        """What keeps the tokenizer's own vocabulary out of the scope. Its tokens' counts are not known here."""
        chosen = [token for token in self.start if token not in scope.required]
        if scope.max_token_length is not None and any(len(token) > scope.max_token_length for token in chosen):
            return f"whose tokens have at most {scope.max_token_length} bytes. This one has longer tokens"
        if lacking := len(scope.required.difference(self.start)):
            return f"that hold the required tokens. This one lacks {lacking:,} of them"
        if ruled_out := len(chosen) - len(scope.passing(chosen)):
            return f"within the constraints. These rule out {ruled_out:,} of this one's tokens"
        return None

    def _as_corpus(self, source: Source) -> Corpus:
        counts = source.word_counts()
        words = tuple(sorted(counts))
        return dataclasses.replace(
            self.corpus,
            name=source.name,
            words=words,
            counts=tuple(map(counts.__getitem__, words)),
            special_count=source.specials.total(),
            count_by_special=tuple(source.specials[token] for token in self.corpus.special_tokens),
            total_bytes=sum(len(word) * count for word, count in counts.items()),
            characters=sum(len(bytes_text(word)) * count for word, count in counts.items()),
        )

    def _best_lengths(self, result: Result) -> dict[bytes, int]:
        """The number of tokens in which the best vocabulary writes each word."""
        lengths = dict.fromkeys(result.vocabulary, 1)
        others = list({written.word for written in self._words}.difference(lengths))
        return lengths | dict(zip(others, result.tokenizer.encoder.lengths(others), strict=True))

    def _rows(self, result: Result) -> list[dict[str, Any]]:
        best, rows = self._best_lengths(result), []
        for source in self.sources:
            words = sum(best[written.word] * count for written, count in source.words.items())
            counts = {"tokens": source.tokens, "fewest_tokens": self._fewest_tokens(source)}
            rows.append(measures(self._as_corpus(source)) | counts | {"best_tokens": words + source.specials.total()})
        return rows

    def _covers(self) -> str:
        corpus = self.corpus
        if corpus.reading.counts:
            return f"{corpus.name}, each word of the table being one pretoken"
        if corpus.pretokenizer == FOREIGN:
            steps = f" ({', '.join(self.imported.steps)})" if self.imported.steps else ""
            return f"{corpus.name} as this tokenizer normalises and splits it{steps}"
        if corpus.pretokenizer.pattern is None:
            return f"{corpus.name} as read, not split"
        return f"{corpus.name} as read, split by the {corpus.pretokenizer.name} pattern"


def small_text_warnings(corpus: Corpus, slots: int) -> list[str]:
    if sum(len(word) > 1 for word in corpus.words) > slots:
        return []
    return [
        f"the gap means little: all {len(corpus.words):,} distinct words of this text fit in the vocabulary, "
        "so the optimum just lists them. Use a larger text"
    ]


class Improver:
    """Finds the fewest tokens of a given vocabulary, keeping to the places that its marks allow.

    It is no `Encoder`: it has no bytes beyond those of the vocabulary, so it cannot write every word.
    """

    def __init__(self, places: Mapping[bytes, int]) -> None:
        self._places = places
        lengths: defaultdict[bytes, set[int]] = defaultdict(set)
        for token in places:
            lengths[token[:2]].add(len(token))
        self._lengths = {start: sorted({1, *found}) for start, found in lengths.items()}

    def improve(self, tokens: tuple[bytes, ...]) -> tuple[bytes, ...]:
        """The same word in the fewest tokens; as given, if that cannot be beaten."""
        word, places = b"".join(tokens), self._places
        if places.get(word, 0) & WHOLE:
            return (word,)
        if len(tokens) <= 2:
            return tokens
        # Breadth first: a position is first reached by the fewest tokens. `previous` is where the last one starts.
        previous, frontier, size = {0: 0}, [0], len(word)
        for _ in range(len(tokens) - 1):
            starts, frontier = frontier, []
            for start in starts:
                for length in self._lengths.get(word[start : start + 2], (1,)):
                    end = start + length
                    if end > size:
                        break
                    if end not in previous and (allowed := places.get(word[start:end])):
                        place = (LAST if start else WHOLE) if end == size else MIDDLE if start else FIRST
                        if allowed & place:
                            previous[end] = start
                            frontier.append(end)
            if size in previous:
                return _traced(word, previous)
        return tokens


def _traced(word: bytes, previous: Mapping[int, int]) -> tuple[bytes, ...]:
    tokens, end = [], len(word)
    while end:
        tokens.append(word[previous[end] : end])
        end = previous[end]
    return tuple(reversed(tokens))
