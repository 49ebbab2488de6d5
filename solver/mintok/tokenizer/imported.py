"""What mintok knows of a tokenizer that it has read from a file, whatever the format."""

from collections.abc import Callable
from dataclasses import dataclass, field

from mintok.text.pretokenizer import Pretokenizer
from mintok.tokenizer.alphabet import unspell
from mintok.tokenizer.encoders import WordEncoder


@dataclass(frozen=True)
class Imported:
    """`tokens` are the ordinary tokens, single bytes included. `pretokenizer` is None if the file has no pattern.

    The rest says when a bound on the text would not cover this tokenizer. `obstacles` hold on any text. Each of
    `text_checks` maps an obstacle to a test that is true of a text which avoids it. `loose_special_tokens` also match
    by their surroundings, and are an obstacle only where they occur.
    """

    kind: str
    tokens: frozenset[bytes]
    encode_word: WordEncoder
    pretokenizer: Pretokenizer | None = None
    special_tokens: tuple[str, ...] = ()
    lists_special_tokens: bool = False
    # Entries outside the byte alphabet: they take a slot, and no text is ever written with them.
    dead_entries: frozenset[str] = frozenset()
    obstacles: tuple[str, ...] = ()
    text_checks: dict[str, Callable[[str], bool]] = field(default_factory=dict)
    loose_special_tokens: frozenset[str] = frozenset()

    @property
    def learned_tokens(self) -> list[bytes]:
        # The vocabulary may list a special token among its entries, and that slot must not count twice.
        specials = {token.encode() for token in self.special_tokens if unspell(token) == token.encode()}
        return sorted(token for token in self.tokens if len(token) > 1 and token not in specials)

    @property
    def missing_bytes(self) -> list[int]:
        return [byte for byte in range(256) if bytes([byte]) not in self.tokens]

    @property
    def vocab_size(self) -> int:
        return 256 + len(self.learned_tokens) + len(self.dead_entries.union(self.special_tokens))


def read_spellings(spellings: list[str]) -> tuple[frozenset[bytes], frozenset[str]]:
    """The tokens that these entries spell in GPT-2's byte alphabet, and the entries that spell none."""
    tokens = {spelling: unspell(spelling) for spelling in spellings}
    return frozenset(filter(None, tokens.values())), frozenset(entry for entry, token in tokens.items() if not token)


def read_merges(pairs: list[list[str]], entries: set[str]) -> list[tuple[bytes, bytes]]:
    """Raises ValueError on a merge that the vocabulary's entries do not bear out."""
    merges = []
    for number, pair in enumerate(pairs, 1):
        if len(pair) != 2 or not entries.issuperset([*pair, "".join(pair)]):
            raise ValueError(f"merge {number}, {' '.join(pair)[:40]!r}, does not join two of its tokens into a third")
        left, right = map(unspell, pair)
        if left and right:
            merges.append((left, right))
    return merges
