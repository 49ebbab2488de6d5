"""A given tokenizer on a text, as a task for the solver, and then beside the solver's result.

Whatever its alphabet and its marks, a tokenizer that writes each word as tokens which join up to it does no better
than the same strings with all 256 bytes at hand. So the bound for its number of longer tokens covers it.
"""

import functools
import heapq
from collections import Counter
from collections.abc import Sequence
from typing import Any

from mintok.errors import SolverError
from mintok.run.result import Result
from mintok.study.measured.counting import Source
from mintok.study.measured.fewest import Fewest
from mintok.study.measured.record import Gap, WordLoss
from mintok.study.usage import small_text_warnings
from mintok.text.corpus import Corpus
from mintok.text.decoding import bytes_text
from mintok.text.foreign import FOREIGN
from mintok.tokenizer.formats.imported import Imported, Written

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
        self._improve = Fewest(imported.places).improve

    @functools.cached_property
    def _fewest(self) -> dict[Written, int]:
        return {written: len(self._improve(written.tokens)) for written in self._words}

    def gap(self, result: Result, by_source: bool = False) -> Gap:
        imported, corpus, longest = self.imported, self.corpus, result.scope["max_token_length"]
        tokens, fewest = sum(source.tokens for source in self.sources), sum(map(self._fewest_tokens, self.sources))
        warnings = [*imported.warnings, *small_text_warnings(corpus, self.learned_slots)]
        is_covered = result.scope["min_count"] == 1
        if longest is not None and any(len(token) > longest for token in self.start):
            is_covered = False
            warnings.append(
                f"the bound covers only vocabularies whose tokens have at most {longest} bytes. "
                "This one has longer tokens, so its counts can lie below the bound"
            )
        if result.lower_bound > fewest:
            if is_covered:
                raise SolverError(
                    f"INTERNAL ERROR: the bound exceeds the {fewest:,} tokens in which the vocabulary of "
                    f"{imported.name} writes the text. Please report this, with the input and the command"
                )
            warnings.append("its vocabulary beats every one in scope, so the bound shown is only its own count")
        best = _BestLengths(result)
        return Gap(
            vocab_size=imported.vocab_size,
            tokens=tokens,
            fewest_tokens=fewest,
            best_tokens=result.tokens,
            lower_bound=min(result.lower_bound, fewest),
            status=result.status,
            scope=corpus.scope() | {"max_token_length": longest},
            warnings=tuple(warnings),
            tokenizer={key: getattr(imported, key) for key in ("name", "kind", "sha256", "library")},
            learned_slots=self.learned_slots,
            covers=self._covers(),
            sources=[self._source_row(source, best) for source in self.sources] if by_source else None,
        )

    def word_losses(self, result: Result) -> list[WordLoss]:
        """The words on which the tokenizer loses most against the best vocabulary."""
        best = _BestLengths(result)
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

    def _source_row(self, source: Source, best: "_BestLengths") -> dict[str, Any]:
        words, specials = [(written.word, count) for written, count in source.words.items()], source.specials.total()
        return {
            "name": source.name,
            "weight": 1,
            "bytes": sum(len(word) * count for word, count in words),
            "characters": sum(len(bytes_text(word)) * count for word, count in words),
            "pretokens": source.words.total(),
            "special_count": specials,
            "tokens": source.tokens,
            "fewest_tokens": self._fewest_tokens(source),
            "best_tokens": sum(best[word] * count for word, count in words) + specials,
        }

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


class _BestLengths(dict[bytes, int]):
    """The number of tokens in which the best vocabulary writes each word, worked out on first sight."""

    def __init__(self, result: Result) -> None:
        super().__init__(dict.fromkeys(result.vocabulary, 1))
        self._segment = result.tokenizer.segment

    def __missing__(self, word: bytes) -> int:
        self[word] = length = len(self._segment(word))
        return length
