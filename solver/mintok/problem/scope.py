"""Which vocabularies a run may choose from."""

import dataclasses
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from mintok.display import show_token
from mintok.errors import InputError, require_whole
from mintok.options import Kind, check_options, option
from mintok.problem.patterns import compile_pattern, find_matches

MAX_TOKEN_LENGTH = 65_535

FEWEST = "fewest"
# No vocabulary needs more tokens under one of these than under the next.
ENCODERS = (FEWEST, "bpe", "plain-bpe")

Tokens = str | bytes | Iterable[str | bytes]


@dataclass(frozen=True)
class ScopeOptions:
    """As a user gives them. The names of a sweep's cells follow their order."""

    max_token_length: int | None = option(None, Kind.WHOLE, "leave out tokens of more bytes", "BYTES", least=1)
    min_count: int | Literal["auto"] = option(
        1, Kind.WHOLE_OR_AUTO, "leave out rarer tokens; auto chooses the count on text set aside", "N|auto", least=1
    )
    require: Tokens | None = option(None, Kind.TOKENS, "a token that the vocabulary must hold", "TOKEN")
    forbid: Tokens | None = option(None, Kind.TOKENS, "a token that it must lack", "TOKEN")
    forbid_pattern: str | Iterable[str] | None = option(
        None, Kind.TEXTS, "learn no token in which this regular expression finds a match", "REGEX"
    )
    whole_characters: bool = option(False, Kind.SWITCH, "learn only tokens that are valid UTF-8")
    extend: Any = option(None, Kind.TOKENIZER, "keep this tokenizer's tokens and ids, and add more", "TOKENIZER")
    prune: Any = option(None, Kind.TOKENIZER, "choose among this tokenizer's tokens alone", "TOKENIZER")
    add: int | None = option(None, Kind.WHOLE, "in place of a size: the slots for an extension's new tokens", "N")
    encoder: str | None = option(
        None, Kind.TEXT, "how a pretoken is written; by default fewest, or as its base does", choices=ENCODERS
    )

    def __post_init__(self) -> None:
        check_options(self)
        if self.encoder not in (None, *ENCODERS):
            raise InputError(f"unknown `encoder` {self.encoder!r}: choose from {', '.join(ENCODERS)}")


@dataclass(frozen=True)
class Scope:
    """A vocabulary is *in scope* if it holds the required tokens, and all its other learned tokens are candidates.

    A *candidate* is a substring of a word, of two bytes or more, that is within the *limits* (`max_token_length` and
    `min_count`) and passes the *filters* (from `forbidden` to `allowed`). A required token need do none of that, and
    takes a slot even if the text lacks it. Under a `min_count` of 1 the text may lack an allowed token too: it changes
    no count, and may fill a spare slot. `Scope.of` makes a scope from a user's arguments.
    """

    max_token_length: int | None = None
    min_count: int = 1
    required: frozenset[bytes] = field(default=frozenset(), repr=False)
    forbidden: frozenset[bytes] = field(default=frozenset(), repr=False)
    forbidden_patterns: tuple[str, ...] = ()
    whole_characters: bool = False
    allowed: frozenset[bytes] | None = field(default=None, repr=False)  # None allows any token
    # Those of `required` that a base brings. Each has an id of its own, even beside a special token of its spelling.
    inherited: frozenset[bytes] = field(default=frozenset(), repr=False, compare=False)
    encoder: str = FEWEST

    @staticmethod
    def of(**options: Any) -> "Scope":
        """The options are `ScopeOptions`, with the tokens of `extend` and `prune` in place of their tokenizers.

        The tokens of `extend` are given, so only `forbid` can contradict them. Any filter can contradict `require`.
        A minimum count that is yet to be chosen is 1.
        """
        asked = ScopeOptions(**options)
        required, base = (
            _learned(_read_tokens("require", asked.require)),
            _learned(_read_tokens("extend", asked.extend)),
        )
        forbidden = _read_tokens("forbid", asked.forbid)
        _refuse(forbidden - _learned(forbidden), "`forbid` has {}, but every vocabulary holds the 256 single bytes")
        _refuse(required & forbidden, "both `require` and `forbid` have {}")
        _refuse(base & forbidden, "`forbid` has {}, but `extend` keeps every token of its tokenizer")
        patterns = _read_patterns(asked.forbid_pattern)
        allowed = None if asked.prune is None else _learned(_read_tokens("prune", asked.prune))

        new = list(required - base)
        if asked.whole_characters:
            broken = [token for token in new if not is_utf8(token)]
            _refuse(broken, "`require` has {}, but `whole_characters` allows only valid UTF-8")
        if allowed is not None:
            _refuse(set(new) - allowed, "`require` has {}, but the tokenizer of `prune` does not")
        for pattern in patterns:
            if matched := [token for token, found in zip(new, find_matches(pattern, new), strict=True) if found]:
                raise InputError(f"`require` has {_some(matched)}, but `forbid_pattern` {pattern!r} matches there")
        return Scope(
            max_token_length=asked.max_token_length,
            min_count=1 if asked.min_count == "auto" else asked.min_count,
            required=required | base,
            forbidden=forbidden,
            forbidden_patterns=patterns,
            whole_characters=bool(asked.whole_characters),
            allowed=allowed,
            inherited=base,
            encoder=asked.encoder or FEWEST,
        )

    def beside(self, special_tokens: Sequence[str]) -> "Scope":
        """The scope of the learned tokens, where these special tokens have slots of their own."""
        specials = _read_tokens("special_tokens", special_tokens)
        _refuse(self.forbidden & specials, "`forbid` has {}, but a special token is in every vocabulary")
        return dataclasses.replace(self, required=self.required - (specials - self.inherited))

    def require_slots(self, vocab_size: int, special_tokens: Sequence[str], why: str = "") -> None:
        """A command asks this before it reads its inputs. `why` explains required tokens that the user did not name."""
        if isinstance(vocab_size, list | tuple | range):
            raise InputError("`vocab_size` takes one size. For several, call this in a loop, or use mintok sweep")
        require_whole("vocab_size", vocab_size, -(2**63))
        slots, required = learned_slots(vocab_size, special_tokens), len(self.beside(special_tokens).required)
        if required > slots:
            raise InputError(
                f"{required:,} learned token{' is' if required == 1 else 's are'} required, and a `vocab_size` of "
                f"{vocab_size:,} has room for {slots:,}: it must be at least {vocab_size - slots + required:,}{why}"
            )

    @property
    def merges(self) -> bool:
        """Whether a vocabulary is a list in rank order."""
        return self.encoder != FEWEST

    @property
    def has_filters(self) -> bool:
        return bool(self.forbidden or self.forbidden_patterns or self.whole_characters) or self.allowed is not None

    @property
    def is_constrained(self) -> bool:
        """Whether there is more to the scope than its limits."""
        return bool(self.required) or self.has_filters

    def passing(self, tokens: Iterable[bytes]) -> list[bytes]:
        """Those of the tokens that pass the filters, in their order. The limits are not tested."""
        kept = [token for token in tokens if token not in self.forbidden]
        if self.allowed is not None:
            kept = [token for token in kept if token in self.allowed]
        if self.whole_characters:
            kept = list(filter(is_utf8, kept))
        for pattern in self.forbidden_patterns:
            kept = [token for token, found in zip(kept, find_matches(pattern, kept), strict=True) if not found]
        return kept

    def permits(self, token: bytes) -> bool:
        """Whether the token is required or passes the filters. The limits are not tested."""
        return token in self.required or bool(self.passing([token]))

    def longest_candidate(self, longest_word: int) -> int:
        longest = int(min(self.max_token_length or longest_word, longest_word))
        return longest if self.allowed is None else min(longest, max(map(len, self.allowed), default=1))

    def longest_token(self, longest_word: int) -> int:
        """No longer token, required or not, can stand in a word."""
        return max(self.longest_candidate(longest_word), min(max(map(len, self.required), default=1), longest_word))

    def as_json(self) -> dict[str, Any]:
        """A constraint that is not used has no key, nor has the fewest-tokens encoder."""
        longest = None if self.max_token_length is None else int(self.max_token_length)
        constraints = {
            "required_hex": _in_hex(self.required),
            "forbidden_hex": _in_hex(self.forbidden),
            "forbidden_patterns": list(self.forbidden_patterns),
            "whole_characters": self.whole_characters,
            "encoder": self.merges and self.encoder,
        }
        used = {key: value for key, value in constraints.items() if value}
        if self.allowed is not None:
            used["allowed_hex"] = _in_hex(self.allowed)
        return {"max_token_length": longest, "min_count": int(self.min_count)} | used

    @staticmethod
    def from_json(stored: dict[str, Any]) -> "Scope":
        """From a result's or a certificate's scope."""
        required, forbidden, allowed = (
            frozenset(map(bytes.fromhex, stored.get(key, ())))
            for key in ("required_hex", "forbidden_hex", "allowed_hex")
        )
        return Scope(
            stored["max_token_length"],
            stored["min_count"],
            required,
            forbidden,
            tuple(stored.get("forbidden_patterns", ())),
            stored.get("whole_characters", False),
            allowed if "allowed_hex" in stored else None,
            encoder=stored.get("encoder", FEWEST),
        )


def learned_slots(vocab_size: int, special_tokens: Sequence[str]) -> int:
    """What a vocabulary's size leaves after the bytes and the special tokens."""
    least = 256 + len(special_tokens)
    if vocab_size < least:
        held = "the 256 bytes" + (" and the special tokens" if special_tokens else "")
        raise InputError(f"a vocabulary holds {held}, so its size must be at least {least}, not {vocab_size}")
    return vocab_size - least


def _read_tokens(argument: str, given: Tokens | None) -> frozenset[bytes]:
    tokens = set()
    for token in _listed(given):
        if not isinstance(token, str | bytes):
            raise InputError(f"a token of `{argument}` must be a string or bytes, not {token!r:.60}")
        try:
            spelling = token.encode("utf-8", "surrogateescape") if isinstance(token, str) else token
        except UnicodeEncodeError:
            raise InputError(f"the token {token!a:.60} of `{argument}` has half of a surrogate pair") from None
        if not 0 < len(spelling) <= MAX_TOKEN_LENGTH:
            raise InputError(f"a token of `{argument}` has {len(spelling):,} bytes, not 1 to {MAX_TOKEN_LENGTH:,}")
        tokens.add(spelling)
    return frozenset(tokens)


def _read_patterns(given: str | Iterable[str] | None) -> tuple[str, ...]:
    patterns = _listed(given)
    for pattern in patterns:
        if not isinstance(pattern, str):
            raise InputError(f"`forbid_pattern` takes regular expressions as strings, not {pattern!r:.60}")
        if not pattern:
            raise InputError("`forbid_pattern` is empty, and would forbid every token")
        compile_pattern(pattern)
    return tuple(sorted(set(patterns)))


def _listed(given: Any) -> list[Any]:
    """One value or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, Iterable) and not isinstance(given, str | bytes) else [given]


def _learned(tokens: frozenset[bytes]) -> frozenset[bytes]:
    return frozenset(token for token in tokens if len(token) > 1)


def is_utf8(token: bytes) -> bool:
    return token.decode("utf-8", "ignore").encode() == token


def _in_hex(tokens: Iterable[bytes]) -> list[str]:
    return sorted(token.hex() for token in tokens)


def _refuse(tokens: Collection[bytes], message: str) -> None:
    if tokens:
        raise InputError(message.format(_some(tokens)))


def _some(tokens: Collection[bytes]) -> str:
    return f"'{show_token(min(tokens))}'" + (f" and {len(tokens) - 1:,} more" if len(tokens) > 1 else "")
