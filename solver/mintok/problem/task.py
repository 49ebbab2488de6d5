"""What a run is asked: a corpus, a size, a scope and a goal, checked before anything large is built."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

from mintok.errors import InputError
from mintok.parallel import Workers
from mintok.problem.candidates import build_index
from mintok.problem.goal import Goal
from mintok.problem.index import Index
from mintok.problem.limits import Size, require_room
from mintok.problem.objective import Objective
from mintok.problem.scope import Scope, learned_slots
from mintok.text.corpus import Corpus


@dataclass(frozen=True)
class Task:
    """`constraints` is the scope of the learned tokens. `scope()` adds the text's origin and the goal to it."""

    corpus: Corpus
    vocab_size: int
    constraints: Scope = field(default_factory=Scope)
    goal: Goal = field(default_factory=Goal, kw_only=True)

    def __post_init__(self) -> None:
        if not isinstance(self.corpus, Corpus):
            raise InputError(f"the text must be a mintok.Corpus, not {type(self.corpus).__name__}")
        object.__setattr__(self, "corpus", self.goal.prepare(self.corpus))
        self.constraints.require_slots(self.vocab_size, self.corpus.special_tokens)
        scope = self.constraints.beside(self.corpus.special_tokens)
        object.__setattr__(self, "constraints", scope)
        if scope.max_token_length is None and scope.allowed is None and self.corpus.pretokenizer.name == "none":
            raise InputError('`pretokenizer="none"` needs `max_token_length`, such as 16')
        require_room(self.size, self.corpus, scope)

    @property
    def budget(self) -> int:
        """K, the number of learned tokens, the required ones among them."""
        return learned_slots(int(self.vocab_size), self.corpus.special_tokens)

    @property
    def free_slots(self) -> int:
        """The number of tokens to choose."""
        return self.budget - len(self.constraints.required)

    @cached_property
    def size(self) -> Size:
        return Size.of(self.corpus, self.constraints)

    def scope(self) -> dict[str, Any]:
        """All that a claim depends on, as JSON data."""
        return self.corpus.scope() | self.constraints.as_json() | self.goal.as_json(self.corpus)

    def build_index(self, dominance: bool = True, workers: Workers | None = None) -> Index:
        objective = Objective.of(self.corpus.words, self.corpus.counts)
        return build_index(objective, self.constraints, dominance, workers or Workers())
