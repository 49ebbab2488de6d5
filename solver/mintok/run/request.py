"""What `solve`, `gap` and `compare` are asked besides a text and a size. Contradictions show before any reading."""

import json
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, TypeAlias

from mintok.errors import InputError
from mintok.files import read_file
from mintok.formats.base import Base
from mintok.formats.importing import TokenizerSource
from mintok.formats.lineage import EXTEND
from mintok.formats.roles import Roles
from mintok.problem.goal import Goal, Weights
from mintok.problem.scope import Scope, Tokens
from mintok.text.corpus import Corpus
from mintok.text.listing import PathName
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer

if TYPE_CHECKING:
    from mintok.problem.task import Task

AUTO = "auto"
MinCount: TypeAlias = int | Literal["auto"]


@dataclass(frozen=True)
class Request:
    """A scope and a goal. While `chooses_min_count`, the scope's minimum count is 1, and stands for one to come."""

    scope: Scope
    goal: Goal
    base: Base | None
    chooses_min_count: bool

    @classmethod
    def of(
        cls,
        pretokenizer: str | Pretokenizer | None = None,
        special_tokens: Iterable[str] = (),
        /,
        *,
        max_token_length: int | None = None,
        min_count: MinCount = 1,
        require: Tokens | None = None,
        forbid: Tokens | None = None,
        forbid_pattern: str | Iterable[str] | None = None,
        whole_characters: bool = False,
        extend: TokenizerSource | Base | None = None,
        prune: TokenizerSource | Base | None = None,
        by_source: bool = False,
        weights: Weights | None = None,
        fair: bool = False,
    ) -> "Request":
        """The keywords are those of `solve`. The first two complete a base whose format does not hold them."""
        if isinstance(min_count, str) and min_count != AUTO:
            raise InputError(f'`min_count` must be a whole number or "auto", not {min_count!r}')
        goal = Goal.choose(by_source, weights, fair)
        base = Base.choose(extend, prune, pretokenizer, special_tokens)
        scope = Scope.of(
            max_token_length,
            1 if isinstance(min_count, str) else min_count,
            require=require,
            forbid=forbid,
            forbid_pattern=forbid_pattern,
            whole_characters=whole_characters,
            extend=base.learned if base and base.mode == EXTEND else None,
            prune=base.learned if base and base.mode != EXTEND else None,
        )
        return cls(scope, goal, base, isinstance(min_count, str))

    @classmethod
    def on(cls, corpus: Corpus, **arguments: Any) -> "Request":
        """For a text that has been read."""
        if not isinstance(corpus, Corpus):
            raise InputError(f"`corpus` must be a mintok.Corpus, not {type(corpus).__name__}")
        return cls.of(corpus.pretokenizer, corpus.special_tokens, **arguments)

    def require_size(self, vocab_size: int, special_tokens: Iterable[str]) -> None:
        """Refuse a size that is too small for these special tokens and the required ones, whatever the text."""
        specials = tuple(dict.fromkeys([*(self.base.special_tokens if self.base else ()), *special_tokens]))
        if self.base:
            self.base.check_size(vocab_size, specials)
        self.scope.require_slots(vocab_size, specials)

    def adopt(self, corpus: Corpus, roles: Roles | None = None) -> Corpus:
        """The corpus with the special tokens of the base and the roles."""
        roles = roles or Roles()
        return self.base.roles_under(roles).add_to(self.base.adopt(corpus)) if self.base else roles.add_to(corpus)

    def task(self, corpus: Corpus, vocab_size: int, roles: Roles | None = None) -> "Task":
        from mintok.problem.task import Task

        corpus = self.adopt(corpus, roles)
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
