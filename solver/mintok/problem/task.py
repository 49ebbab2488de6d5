"""What a run is asked: a corpus, a size and a scope, checked before anything large is built."""

from dataclasses import dataclass
from typing import Any

from mintok.errors import InputError
from mintok.lp.model import Problem
from mintok.lp.variables import Variables
from mintok.problem.graph import build_graph, count_edges
from mintok.search.options import require_whole
from mintok.text.corpus import Corpus
from mintok.tokenizer.budget import learned_slots

MAX_EDGES = 60_000_000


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
        require_whole("--min-count", self.min_count, 1)
        if self.max_token_length is not None:
            require_whole("--max-token-length", self.max_token_length, 1)
        elif self.corpus.pretokenizer.pattern is None:
            raise InputError("--pretokenizer none needs --max-token-length, such as 16")
        edges = count_edges(self.corpus.words, self.max_token_length)
        if edges > MAX_EDGES:
            raise InputError(
                f"the text has {edges:,} edges (places where a candidate token stands), and the limit is "
                f"{MAX_EDGES:,}. Its longest pretoken has {max(map(len, self.corpus.words)):,} bytes and is in "
                f"{self.corpus.longest_place}. Give {'a smaller ' if self.max_token_length else ''}--max-token-length"
                f"{'' if self.max_token_length else ', such as 16'}"
            )

    @property
    def budget(self) -> int:
        return learned_slots(int(self.vocab_size), self.corpus.special_tokens)

    def scope(self) -> dict[str, Any]:
        longest = None if self.max_token_length is None else int(self.max_token_length)
        return self.corpus.scope() | {"max_token_length": longest, "min_count": int(self.min_count)}

    def build_problem(self) -> Problem:
        graph = build_graph(self.corpus.words, self.corpus.counts, self.max_token_length, self.min_count)
        return Problem(graph, self.budget, Variables(graph))
