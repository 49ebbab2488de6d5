"""All that a run is asked besides its text and its size. Contradictions show here, before any text is read."""

import dataclasses
import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mintok.errors import InputError
from mintok.files import read_file
from mintok.formats.base import Base
from mintok.formats.roles import Roles
from mintok.options import AUTO, options_of
from mintok.problem.goal import Goal
from mintok.problem.scope import Scope, ScopeOptions
from mintok.search.options import SearchOptions
from mintok.text.corpus import Corpus
from mintok.text.listing import PathName
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer

if TYPE_CHECKING:
    from mintok.problem.task import Task


# The classes whose fields are the options, each with its title.
GROUPS = {
    ScopeOptions: "the vocabularies in scope",
    Goal: "the objective (each input is one source)",
    SearchOptions: "the search",
    Roles: "for training a model",
}


@dataclass(frozen=True)
class Request:
    """While `chooses_min_count`, the scope's minimum count is 1, and stands for one to come."""

    scope: Scope
    goal: Goal
    search: SearchOptions
    roles: Roles
    base: Base | None
    chooses_min_count: bool

    @classmethod
    def of(
        cls, pretokenizer: str | Pretokenizer | None = None, special_tokens: Iterable[str] = (), /, **options: Any
    ) -> "Request":
        """The first two arguments complete a base whose format does not hold them."""
        if unknown := options.keys() - options_of(*GROUPS).keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")

        def given(group: type) -> dict[str, Any]:
            return {name: options[name] for name in options_of(group) if name in options}

        search, goal, scope = SearchOptions(**given(SearchOptions)), Goal(**given(Goal)), given(ScopeOptions)
        roles = Roles.choose(**given(Roles))
        if base := Base.choose(scope.get("extend"), scope.get("prune"), pretokenizer, special_tokens):
            scope[str(base.mode)] = base.learned
        return cls(Scope.of(**scope), goal, search, roles, base, chooses_min_count=scope.get("min_count") == AUTO)

    @classmethod
    def on(cls, corpus: Corpus, /, **options: Any) -> "Request":
        """For a text that has been read."""
        if not isinstance(corpus, Corpus):
            raise InputError(f"`corpus` must be a mintok.Corpus, not {type(corpus).__name__}")
        return cls.of(corpus.pretokenizer, corpus.special_tokens, **options)

    def with_min_count(self, min_count: int) -> "Request":
        scope = dataclasses.replace(self.scope, min_count=min_count)
        return dataclasses.replace(self, scope=scope, chooses_min_count=False)

    def require_size(self, vocab_size: int, special_tokens: Iterable[str]) -> None:
        """Refuse a size that is too small for these special tokens and the required ones, whatever the text."""
        specials = tuple(dict.fromkeys([*(self.base.special_tokens if self.base else ()), *special_tokens]))
        if self.base:
            self.base.check_size(vocab_size, specials)
        self.scope.require_slots(vocab_size, specials)

    def adopt(self, corpus: Corpus) -> Corpus:
        """The corpus with the special tokens of the base and the roles."""
        if self.base:
            return self.base.roles_under(self.roles).add_to(self.base.adopt(corpus))
        return self.roles.add_to(corpus)

    def task(self, corpus: Corpus, vocab_size: int) -> "Task":
        from mintok.problem.task import Task

        corpus = self.adopt(corpus)
        self.require_size(vocab_size, corpus.special_tokens)
        return Task(corpus, vocab_size, self.scope, goal=self.goal)


def given_pretokenizer(name: str | None, pattern: str | None) -> Pretokenizer | None:
    """None leaves the choice to a tokenizer that has its own."""
    return None if name is None and pattern is None else Pretokenizer.choose(name or DEFAULT_PRETOKENIZER, pattern)


def read_token_list(path: PathName) -> list[str]:
    """The tokens of a file that holds a JSON list of strings, in UTF-8, UTF-16 or UTF-32."""
    content = read_file(Path(path))
    expected = f'{path} must hold a JSON list of strings, such as [" the", "ing"]'
    try:
        tokens = json.loads(content)
    except UnicodeDecodeError as error:
        raise InputError(f"{expected}, but it is not UTF-8: see byte {error.start:,}") from error
    except (ValueError, RecursionError) as error:
        raise InputError(f"{expected}, but it is not valid JSON: {error}") from error
    if not isinstance(tokens, list):
        raise InputError(f"{expected}, but it holds no list")
    for number, token in enumerate(tokens, 1):
        if not isinstance(token, str) or not token:
            raise InputError(f"{expected}, but item {number:,} is {json.dumps(token)[:40]}")
    return tokens
