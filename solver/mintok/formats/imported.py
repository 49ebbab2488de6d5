"""What mintok asks of a tokenizer that it measures, extends or prunes, whatever the format."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Collection, Hashable, Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from mintok.errors import InputError
from mintok.formats.roles import Roles
from mintok.text.decoding import bytes_text
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.specials import checked_special_tokens, split_at_specials
from mintok.tokenizer.encoders import Encoder, PlainBpe

# A library's own form of a pretoken, which `write` takes. An int is an index into `special_tokens` instead.
Span = Hashable

# Where in a word a token may stand, as bits. WordPiece's ## and CLIP's </w> allow a token only some of them.
WHOLE, FIRST, MIDDLE, LAST = 1, 2, 4, 8
ANYWHERE = WHOLE | FIRST | MIDDLE | LAST


class NoClaim(InputError):
    """The tokenizer and the text are in order, but no bound covers the one on the other."""


class Written(NamedTuple):
    """One pretoken as the library writes it: the bytes that each token stands for, and how many tokens are unknown."""

    tokens: tuple[bytes, ...]
    unknown: int = 0

    @property
    def word(self) -> bytes:
        return b"".join(self.tokens)


class ByteLevel(NamedTuple):
    """A tokenizer whose tokens are plain bytes: all that a new one can take over.

    Attributes:
        ordinary: The ids of the tokens that its model writes.
        added: The ids of the tokens that are cut out of a text first.
        size: The highest id, plus one.
        pretokenizer: Our pattern for its split, or FOREIGN.
        encoder: Makes its encoder for all 256 bytes and, if it is a BPE, only the given learned tokens.
        merge_order: The learned tokens in the order in which merges make them. Empty unless it is a BPE.
        ranked: If it merges, makes its encoder as a list in rank order, of the given learned tokens alone.
        lists_added: Whether the format has a list of added tokens.
        plain_tokens: Those of `added` that are not marked special.
        unusable: The ids of its model's entries that spell no bytes, such as Whisper's empty one.
        implied: Those of `added` to which no file gives an id, and whether each is an entry of the model.
        bonuses: As in `Lineage`, if it has its own.
        roles: Its BOS, EOS and pad tokens and its chat template.
        layout: As in `Lineage`. So are `config` and `files`.
        notes: What will not be taken over. Each follows the tokenizer's name in a sentence.
    """

    ordinary: dict[bytes, int]
    added: dict[str, int]
    size: int
    pretokenizer: Pretokenizer
    encoder: Callable[[Collection[bytes]], Encoder]
    merge_order: Sequence[bytes] = ()
    ranked: Callable[[Collection[bytes]], PlainBpe] | None = None
    lists_added: bool = True
    plain_tokens: tuple[str, ...] = ()
    unusable: Mapping[str, int] = {}
    implied: Mapping[str, bool] = {}
    bonuses: Mapping[bytes, int] = {}
    roles: Roles = Roles()
    layout: Mapping[str, Any] = {}
    config: Mapping[str, Any] = {}
    files: Mapping[str, str] = {}
    notes: tuple[str, ...] = ()

    def with_added(self, tokens: Mapping[str, int]) -> "ByteLevel":
        """An added token takes the place of an ordinary one with its id."""
        added = {**tokens, **self.added}
        ids = set(added.values())
        if len(ids) < len(added):
            raise NoClaim("its files give two added tokens the same id")
        ordinary = {token: token_id for token, token_id in self.ordinary.items() if token_id not in ids}
        return self._replace(ordinary=ordinary, added=added, size=max(self.size, max(ids, default=0) + 1))


class Imported(ABC):
    """`places` has every ordinary token, single bytes too. `learned_slots` counts the ids that are neither single bytes
    nor special. It can exceed the distinct tokens: "ing" and "##ing" take two slots, and an unusable entry takes one.

    `pretokenizer` is a pattern of ours that should give the same words, if there is one. It is only a guess, to be
    checked on the text, unless `splits_by_pretokenizer`.
    """

    name = ""
    sha256 = ""
    kind: str
    library: str
    places: dict[bytes, int]
    learned_slots: int
    vocab_size: int
    special_tokens: tuple[str, ...] = ()
    pretokenizer: Pretokenizer | None = None
    splits_by_pretokenizer = False
    # What becomes of the text on its way to words, in the library's terms.
    steps: tuple[str, ...] = ()
    # What the library does with a character that it lacks.
    unknown_means = "unknown tokens"
    warnings: tuple[str, ...] = ()
    # The most characters that the library is handed at once, while a text can be divided.
    window = 2**20

    @property
    def learned_tokens(self) -> list[bytes]:
        return sorted(token for token in self.places if len(token) > 1)

    def merge_order(self) -> Sequence[bytes]:
        """The tokens that its merges make, earliest first. Empty unless it is a BPE."""
        return ()

    def as_list(self) -> PlainBpe | None:
        """Its encoder, if that merges bytes by rank."""
        return None

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        """Fill in what the format leaves out, ready to split text. By default it leaves out nothing."""
        if pretokenizer is not None and pretokenizer != self.pretokenizer:
            own = f" ({self.pretokenizer.name})" if self.pretokenizer else ""
            raise InputError(
                f"{self.name} has its own pretokenizer{own}, and the gap is measured with that one: "
                "leave out `pretokenizer` and `pattern`"
            )
        for token in checked_special_tokens(special_tokens):
            if token not in self.special_tokens:
                raise InputError(
                    f"{self.name} lists its own special tokens, and {token!r} is not one: leave out `special_tokens`"
                )

    def take_pattern(self, pretokenizer: Pretokenizer | None) -> Pretokenizer:
        if pretokenizer is None:
            raise InputError(
                f"{self.name} carries no pattern: say how its text is split with `pretokenizer` "
                f"({', '.join(PRESETS)}) or `pattern`"
            )
        self.pretokenizer = pretokenizer
        return pretokenizer

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        """Call this in place of `complete`. `pretokenizer` is for a format that has none."""
        raise NoClaim(
            f"it is a {self.kind} tokenizer over characters, and only a byte-level one, such as GPT-2's, can keep its "
            "ids here. `start` takes its tokens without their ids"
        )

    def split(self, text: str) -> list[Span]:
        """The pretokens and special tokens of a whole text, in order. By default as mintok splits it."""
        assert self.pretokenizer is not None
        return spans_between(text, self.special_tokens, self.pretokenizer.split)

    @abstractmethod
    def write(self, span: Span) -> Written: ...

    def span_of(self, word: bytes) -> Span:
        """A word that was split off already, as in a table of counts."""
        if self.splits_by_pretokenizer:
            return bytes_text(word)
        raise NoClaim(f"{self.name} rewrites text as it splits it, so it needs running text, and these are counts")


def reached_first(encoder: PlainBpe, learned: Collection[bytes]) -> PlainBpe:
    """The encoder with only these tokens. Those that merging does not reach come last, and stay out of its reach."""
    held = set(learned)
    own = type(encoder)([token for token in encoder.vocabulary if token in held], encoder.unmerged & held)
    unmerged = frozenset(own.unreached)
    return type(encoder)(sorted(own.vocabulary, key=unmerged.__contains__), unmerged)


def spans_between(text: str, special_tokens: tuple[str, ...], split: Callable[[str], Iterable[Span]]) -> list[Span]:
    """The special tokens, and what `split` makes of the text between them."""
    spans: list[Span] = []
    for index, part in enumerate(split_at_specials(text, special_tokens)):
        spans += [special_tokens.index(part)] if index % 2 else split(part)
    return spans
