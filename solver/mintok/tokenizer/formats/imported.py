"""What mintok asks of a tokenizer that it measures, whatever the format."""

from abc import ABC, abstractmethod
from collections.abc import Hashable, Iterable, Sequence
from typing import NamedTuple

from mintok.errors import InputError
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.specials import checked_special_tokens, split_at_specials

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

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        """Fill in what the format leaves out, ready to split text. By default it leaves out nothing."""
        if pretokenizer is not None and pretokenizer != self.pretokenizer:
            own = f" ({self.pretokenizer.name})" if self.pretokenizer else ""
            raise InputError(
                f"{self.name} has its own pretokenizer{own}, and the gap is measured with that one: "
                "leave out --pretokenizer and --pattern"
            )
        for token in checked_special_tokens(special_tokens):
            if token not in self.special_tokens:
                raise InputError(
                    f"{self.name} lists its own special tokens, and {token!r} is not one: leave out --special"
                )

    def take_pattern(self, pretokenizer: Pretokenizer | None) -> None:
        if pretokenizer is None:
            raise InputError(
                f"{self.name} carries no pattern: say how its text is split with --pretokenizer "
                f"({', '.join(PRESETS)}) or --pattern"
            )
        self.pretokenizer = pretokenizer

    @abstractmethod
    def split(self, text: str) -> list[Span]:
        """The pretokens and special tokens of a whole text, in order."""

    @abstractmethod
    def write(self, span: Span) -> Written: ...

    def span_of(self, word: bytes) -> Span:
        """A word that was split off already, as in a table of counts."""
        raise NoClaim(f"{self.name} rewrites text as it splits it, so it needs running text, and these are counts")


def split_by_pattern(text: str, pretokenizer: Pretokenizer, special_tokens: Sequence[str]) -> list[Span]:
    """As mintok splits a text."""
    spans: list[Span] = []
    for index, part in enumerate(split_at_specials(text, tuple(special_tokens))):
        spans += [special_tokens.index(part)] if index % 2 else pretokenizer.split(part)
    return spans
