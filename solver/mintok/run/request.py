"""All that a run is asked besides its text and its size. Contradictions show here, before any text is read."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mintok.display import show_token
from mintok.errors import InputError
from mintok.files import read_file
from mintok.formats.base import Base
from mintok.formats.lineage import PRUNE
from mintok.formats.roles import Roles
from mintok.options import AUTO, options_of
from mintok.problem.goal import Goal
from mintok.problem.scope import FEWEST, Scope, ScopeOptions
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
_KEPT_IN_A_PRUNING = ". A pruning keeps the tokens of its chat template, and the parts of each token that it keeps"


@dataclass(frozen=True)
class Request:
    """While `chooses_min_count`, the scope's minimum count is 1, and stands for one to come."""

    scope: Scope
    goal: Goal
    search: SearchOptions
    roles: Roles
    base: Base | None
    chooses_min_count: bool
    add: int | None = None

    @classmethod
    def of(
        cls,
        pretokenizer: str | Pretokenizer | None = None,
        special_tokens: Iterable[str] = (),
        stored: Mapping[str, Any] | None = None,
        /,
        **options: Any,
    ) -> "Request":
        """The first two arguments complete a base whose format lacks them. The third is a resumed run's scope."""
        if unknown := options.keys() - options_of(*GROUPS).keys():
            raise TypeError(f"unexpected keyword argument {min(unknown)!r}")

        def given(group: type) -> dict[str, Any]:
            return {name: options[name] for name in options_of(group) if name in options}

        search, goal = SearchOptions(**given(SearchOptions)), Goal(**given(Goal))
        asked, roles = ScopeOptions(**given(ScopeOptions)), Roles.choose(**given(Roles))
        if asked.add is not None and asked.extend is None:
            raise InputError("`add` is the number of tokens to add to the tokenizer of `extend`, and there is none")
        base = Base.choose(asked.extend, asked.prune, pretokenizer, special_tokens)
        encoder = choose_encoder(asked.encoder, base, stored)
        if encoder != FEWEST and goal.fair:
            raise InputError(
                f'`fair` is not supported under the {encoder} encoder: give `encoder="fewest"`, or `weights`'
            )
        base = base and base_for(base, encoder, stored)
        scope = Scope.of(**vars(asked) | {"encoder": encoder} | ({str(base.mode): base.learned} if base else {}))
        if base and base.mode == PRUNE and scope.merges:
            scope = _with_what_a_pruning_keeps(scope, base)
        return cls(scope, goal, search, roles, base, asked.min_count == AUTO, asked.add)

    @classmethod
    def on(cls, corpus: Corpus, stored: Mapping[str, Any] | None = None, /, **options: Any) -> "Request":
        """For a text that has been read."""
        if not isinstance(corpus, Corpus):
            raise InputError(f"`corpus` must be a mintok.Corpus, not {type(corpus).__name__}")
        return cls.of(corpus.pretokenizer, corpus.special_tokens, stored, **options)

    @property
    def is_open_ended(self) -> bool:
        """Whether only a proof would end the search."""
        return self.search.is_open_ended and not self.scope.merges

    def with_min_count(self, min_count: int) -> "Request":
        scope = dataclasses.replace(self.scope, min_count=min_count)
        return dataclasses.replace(self, scope=scope, chooses_min_count=False)

    def size(self, vocab_size: int | None, special_tokens: Iterable[str]) -> int:
        """The one given, or that of `add`. One that is too small for the special and required tokens is refused."""
        base, specials = (
            self.base,
            tuple(dict.fromkeys([*(self.base.special_tokens if self.base else ()), *special_tokens])),
        )
        if (vocab_size is None) == (self.add is None):
            raise InputError("give `vocab_size`, or with `extend` give `add` in its place")
        size = base.least_size(specials) + self.add if base and self.add is not None else vocab_size
        assert size is not None
        if base:
            base.check_size(size, specials)
        is_pruned_list = base and base.mode == PRUNE and self.scope.merges
        self.scope.require_slots(size, specials, _KEPT_IN_A_PRUNING if is_pruned_list else "")
        return size

    def adopt(self, corpus: Corpus) -> Corpus:
        """The corpus with the special tokens of the base and the roles."""
        if self.base:
            return self.base.roles_under(self.roles).add_to(self.base.adopt(corpus))
        return self.roles.add_to(corpus)

    def task(self, corpus: Corpus, vocab_size: int | None) -> "Task":
        from mintok.problem.task import Task

        corpus = self.adopt(corpus)
        return Task(corpus, self.size(vocab_size, corpus.special_tokens), self.scope, goal=self.goal)


def choose_encoder(asked: str | None, base: Base | None, stored: Mapping[str, Any] | None) -> str:
    """By default that of the run to resume, or else the base's own."""
    own = base.encoder_name if base else FEWEST
    encoder = asked or (stored.get("encoder", FEWEST) if stored else own)
    if base and encoder not in (own, FEWEST):
        choices = " or ".join(dict.fromkeys([own, FEWEST]))
        raise InputError(
            f"{base.name} would give other ids under the {encoder} encoder: its `encoder` can be {choices}"
        )
    return str(encoder)


def base_for(base: Base, encoder: str, stored: Mapping[str, Any] | None) -> Base:
    return (base.as_stored(stored.get("special_tokens", ())) if stored else base).under(encoder)


def _with_what_a_pruning_keeps(scope: Scope, base: Base) -> Scope:
    """The tokens of the chat template, as far as the filters allow, and the parts of every token that must stay."""
    from mintok.baselines.pruning import parts_of, with_parts

    assert base.ranked is not None
    parts = parts_of(base.ranked)
    of_template = (token for token in base.template_tokens if all(map(scope.permits, with_parts([token], parts))))
    required = with_parts([*scope.required, *of_template], parts)
    if needed := required & scope.forbidden:
        raise InputError(f"`forbid` has '{show_token(min(needed))}', from which {base.name} makes a token of `require`")
    return dataclasses.replace(scope, required=frozenset(required))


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
