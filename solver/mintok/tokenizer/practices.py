"""The usual ways to meet a scope with BPE: the baselines of a run, and its first incumbent.

Like BPE itself, they obey the constraints and ignore the limits (`max_token_length` and `min_count`).
"""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING, AnyStr, NamedTuple

from mintok.problem.scope import Scope
from mintok.text.decoding import bytes_text, text_bytes
from mintok.tokenizer.bpe import continue_bpe, train_bpe
from mintok.tokenizer.encoders import WordEncoder, by_merges, single_bytes
from mintok.tokenizer.lineage import PRUNE
from mintok.tokenizer.tokenizer import Tokenizer

if TYPE_CHECKING:
    from mintok.tokenizer.base import Base

# The default of SentencePiece's setting of that name. Rarer characters are left to their bytes.
CHARACTER_COVERAGE = 0.9995


class Practice(NamedTuple):
    """`vocabulary` includes the required tokens. `tokens` is the sum of count * tokens under `encode_word`.

    `merges` is there where merges from the single bytes are all there is to it, so that it can be saved as a BPE.
    """

    name: str
    vocabulary: list[bytes]
    tokens: int
    encode_word: WordEncoder
    merges: list[tuple[bytes, bytes]] | None = None


def nearest_practice(
    words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: "Base | None" = None
) -> Practice:
    """The one that needs the fewest tokens."""
    return min(practices(words, counts, slots, scope, base), key=lambda practice: practice.tokens)


def practices(
    words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: "Base | None" = None
) -> list[Practice]:
    """Each has at most `slots` learned tokens, the required ones among them."""
    if base is not None and base.mode == PRUNE:
        return _prunings(words, counts, slots, scope, base)
    if base is not None or scope.is_constrained:
        return [_merging_on(words, counts, slots, scope, base)]
    bpe = train_bpe(words, counts, slots)
    return [Practice("BPE", bpe.vocabulary, bpe.tokens, by_merges(bpe.merges), bpe.merges)]


def _merging_on(
    words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: "Base | None"
) -> Practice:
    """BPE from the base's splits, or from bytes, which passes over each merge that the scope forbids.

    Required tokens are there from the start. So are whole characters, since no legal merge leads to a longer one.
    """
    given = set(scope.required)
    if scope.whole_characters:
        characters = [token for token in scope.passing(_common_characters(words, counts)) if token not in given]
        given.update(characters[: slots - len(given)])
    start = _holding(given, base.encode_word, base.learned) if base else _holding(given, single_bytes, ())
    bpe = continue_bpe(list(map(start, words)), counts, given, slots - len(given), scope.permits)
    name = "continued BPE" if base else "constrained BPE"
    vocabulary, encode_word = [*sorted(given), *bpe.vocabulary], by_merges(bpe.merges, start)
    return Practice(name, vocabulary, bpe.tokens, encode_word, None if given else bpe.merges)


def _common_characters(words: Sequence[bytes], counts: Sequence[int]) -> list[bytes]:
    """The characters of several bytes among those that make up CHARACTER_COVERAGE of the text, commonest first."""
    uses = _uses(map(bytes_text, words), counts)
    common, uncovered = [], CHARACTER_COVERAGE * uses.total()
    for character, count in uses.most_common():
        if uncovered > 0:
            common.append(text_bytes(character))
        uncovered -= count
    return [character for character in common if len(character) > 1]


def _holding(tokens: set[bytes], encode_word: WordEncoder, known: Collection[bytes]) -> WordEncoder:
    """`encode_word`, which knows only some of the tokens. A word that gains by another takes its shortest split."""
    others = tokens.difference(known)
    if not others:
        return encode_word
    segment = Tokenizer(tokens).segment
    return lambda word: encode_word(word) if others.isdisjoint(shortest := segment(word)) else shortest


def _prunings(words: Sequence[bytes], counts: Sequence[int], slots: int, scope: Scope, base: "Base") -> list[Practice]:
    def first_of(ranked: Iterable[bytes]) -> list[bytes]:
        optional = [token for token in scope.passing(ranked) if token not in scope.required]
        return [*sorted(scope.required), *optional[: slots - len(scope.required)]]

    def practice(name: str, kept: list[bytes], encode_word: WordEncoder) -> Practice:
        tokens = sum(int(count) * len(encode_word(word)) for word, count in zip(words, counts, strict=True))
        return Practice(name, kept, tokens, encode_word)

    found = []
    if base.parts.merge_order:
        kept = first_of(base.parts.merge_order)
        found.append(practice("first merges", kept, base.parts.encoder(kept)))
    uses = _uses(map(base.encode_word, words), counts)
    kept = first_of(sorted(base.learned, key=lambda token: (-uses[token], base.parts.ordinary[token])))
    return [*found, practice("most used tokens", kept, _respelling(base.encode_word, kept))]


def _respelling(encode_word: WordEncoder, kept: Collection[bytes]) -> WordEncoder:
    """`encode_word`, with each token that is gone spelt by the fewest that are left."""
    segment = Tokenizer(kept).segment
    return lambda word: [part for token in encode_word(word) for part in segment(token)]


def _uses(splits: Iterable[Iterable[AnyStr]], counts: Sequence[int]) -> Counter[AnyStr]:
    uses: Counter[AnyStr] = Counter()
    for split, count in zip(splits, counts, strict=True):
        for part in split:
            uses[part] += int(count)
    return uses
