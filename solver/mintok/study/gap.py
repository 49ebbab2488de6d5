"""How far a given tokenizer is from the fewest tokens that any vocabulary of its size allows."""

import dataclasses
import os
from dataclasses import dataclass
from typing import Any

from mintok.errors import InputError
from mintok.run.solving import solve
from mintok.study.usage import Usage, small_text_warnings
from mintok.text.corpus import Corpus
from mintok.tokenizer.budget import learned_slots
from mintok.tokenizer.hugging_face_split import StagedPretokenizer
from mintok.tokenizer.imported import Imported
from mintok.tokenizer.tokenizer import Tokenizer


@dataclass(frozen=True)
class Gap:
    """`tokens` is by the tokenizer's own encoder, and `fewest_tokens` by its vocabulary under the fewest-tokens rule.

    `best_tokens`, `lower_bound` and `status` are the solver's, at the same size on the same pretokens.
    """

    vocab_size: int
    tokens: int
    fewest_tokens: int
    best_tokens: int
    lower_bound: int
    status: str
    scope: dict[str, Any]
    warnings: tuple[str, ...]

    def as_json(self) -> dict[str, Any]:
        return dataclasses.asdict(self)


def measure_gap(
    imported: Imported,
    corpus: Corpus,
    *,
    max_token_length: int | None = None,
    out: str | os.PathLike[str] | None = None,
    **solver_options: Any,
) -> Gap:
    """`imported` and `corpus` come from `coverage`, which has made sure that the bound applies."""
    if out is not None and isinstance(corpus.pretokenizer, StagedPretokenizer):
        raise InputError(
            "this tokenizer splits text in several steps, and a run's folder has room for one pattern: leave out --out"
        )
    learned = imported.learned_tokens
    # Starting from the given vocabulary, the solver cannot end with a worse one, however short the time.
    result = solve(
        corpus, imported.vocab_size, start=learned, max_token_length=max_token_length, out=out, **solver_options
    )
    fewest = Usage.of(Tokenizer(learned).segment, corpus)
    warnings = small_text_warnings(corpus, learned_slots(imported.vocab_size, corpus.special_tokens))
    if max_token_length is not None and any(len(token) > max_token_length for token in learned):
        warnings.append(
            f"the bound covers only vocabularies whose tokens have at most {max_token_length} bytes. "
            "This one has longer tokens, so its counts can lie below the bound"
        )
    return Gap(
        vocab_size=imported.vocab_size,
        tokens=Usage.of(imported.encode_word, corpus).tokens,
        fewest_tokens=fewest.tokens,
        best_tokens=result.tokens,
        lower_bound=result.lower_bound,
        status=result.status,
        scope=corpus.scope() | {"max_token_length": max_token_length},
        warnings=tuple(warnings),
    )
