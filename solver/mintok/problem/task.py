"""What a run is asked: a corpus, a size and a scope, checked before anything large is built."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

from mintok.errors import InputError
from mintok.parallel import Workers
from mintok.problem.budget import learned_slots
from mintok.problem.index import Index, build_index
from mintok.problem.limits import Size, require_room
from mintok.problem.objective import Objective
from mintok.problem.scope import Scope, require_whole
from mintok.text.corpus import Corpus


@dataclass(frozen=True)
class Task:
    corpus: Corpus
    vocab_size: int
    max_token_length: int | None = None
    min_count: int = 1

    def __post_init__(self) -> None:
        if not isinstance(self.corpus, Corpus):
            raise InputError(f"the text must be a mintok.Corpus, not {type(self.corpus).__name__}")
        require_whole("the vocabulary size", self.vocab_size, -(2**63))
        learned_slots(self.vocab_size, self.corpus.special_tokens)
        if self.candidates.max_token_length is None and self.corpus.pretokenizer.name == "none":
            raise InputError("--pretokenizer none needs --max-token-length, such as 16")
        require_room(self.size, self.corpus, self.candidates)

    @property
    def budget(self) -> int:
        """K, the number of tokens to learn."""
        return learned_slots(int(self.vocab_size), self.corpus.special_tokens)

    @property
    def candidates(self) -> Scope:
        return Scope(self.max_token_length, self.min_count)

    @cached_property
    def size(self) -> Size:
        return Size.of(self.corpus, self.candidates)

    def scope(self) -> dict[str, Any]:
        """All that a claim depends on, as JSON data."""
        return self.corpus.scope() | self.candidates.as_json()

    def build_index(self, dominance: bool = True, workers: Workers | None = None) -> Index:
        objective = Objective.of(self.corpus.words, self.corpus.counts)
        return build_index(objective, self.candidates, dominance, workers or Workers())
