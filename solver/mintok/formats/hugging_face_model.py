"""A model of Hugging Face's tokenizers library: the bytes that each entry stands for, and how it writes a word."""

import contextlib
import itertools
import math
import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any

import tokenizers

from mintok.errors import InputError
from mintok.formats import pieces
from mintok.formats.imported import ANYWHERE, FIRST, LAST, MIDDLE, WHOLE, ByteLevel, Imported, NoClaim, Span, Written
from mintok.text.alphabet import spell, unspell
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.tokenizer.encoders import SINGLE_BYTES, Bpe, Encoder, PlainBpe

# A BPE with no unknown token drops what it cannot write. Given this one, it shows where.
_STAND_IN = "\0mintok's unknown token\0"


class ModelEncoder(Encoder):
    """A model over the byte alphabet that has all 256 bytes. Its name is the model's type."""

    def __init__(self, vocabulary: Iterable[bytes], model: Any, token_by_id: Mapping[int, bytes]) -> None:
        super().__init__(vocabulary)
        self.name, self._model, self._token_by_id = type(model).__name__, model, token_by_id

    def segment(self, word: bytes) -> list[bytes]:
        return [self._token_by_id[token.id] for token in self._model.tokenize(spell(word))]


class ImportedModel(Imported):
    """A span is a word as the library spells it; or its ids, where there is no pre-tokenizer to make words."""

    library = f"tokenizers {tokenizers.__version__}"

    def __init__(self, model: Any, settings: dict[str, Any], is_byte_level: bool) -> None:
        """`settings` is the JSON that the library writes for `model`."""
        self._model, self._settings, self._is_byte_level = model, settings, is_byte_level
        self._prefix = settings.get("continuing_subword_prefix") or ""
        self._suffix = settings.get("end_of_word_suffix") or ""
        self._has_marks = bool(self._prefix or self._suffix)
        self._has_byte_fallback = bool(settings.get("byte_fallback"))
        if settings["type"] == "Unigram":
            self._entries = {number: entry for number, (entry, _) in enumerate(settings["vocab"])}
            self._unknown_id = settings["unk_id"]
        else:
            self._entries = {number: entry for entry, number in settings["vocab"].items()}
            self._unknown_id = settings["vocab"].get(settings["unk_token"])
        self._token_by_id = {number: self._bytes(entry) for number, entry in self._entries.items()}
        if settings.get("unk_token") == _STAND_IN:
            self.unknown_means = "characters or bytes that it drops, having no token for them"

    def _take_special_tokens(self, special_tokens: Iterable[str]) -> None:
        """Also counts the vocabulary, which depends on them."""
        self.special_tokens = checked_special_tokens(special_tokens)
        specials = set(self.special_tokens)
        self.places, self.learned_slots, self.vocab_size = {}, 0, len(specials)
        for number, entry in self._entries.items():
            if entry == _STAND_IN:
                continue
            self.vocab_size += entry not in specials
            token, where = self._unmarked(entry) if self._has_marks else (self._token_by_id[number], ANYWHERE)
            if len(token) != 1 and (entry in specials or number == self._unknown_id):
                continue
            self.learned_slots += len(token) != 1
            # A byte-level entry outside the alphabet takes a slot, and writes nothing.
            if token and not (self._is_byte_level and unspell(entry) is None):
                self.places[token] = self.places.get(token, 0) | where

    def merge_order(self) -> list[bytes]:
        return list(dict.fromkeys(self._bytes(left + right) for left, right in self._settings.get("merges", ())))

    def as_list(self) -> PlainBpe | None:
        merges_bytes = self._settings["type"] == "BPE" and self._is_byte_level and not self._has_marks
        return self._ranked(self.learned_tokens) if merges_bytes else None

    def _parts(self, pretokenizer: Pretokenizer) -> ByteLevel:
        kind = self._settings["type"]
        if self._has_marks:
            raise NoClaim(f"it marks a token's place in a word with {self._prefix or self._suffix}")
        entries = {number: entry for number, entry in self._entries.items() if entry != _STAND_IN}
        ordinary = {token: number for number, entry in entries.items() if (token := unspell(entry))}
        unusable = {entry: number for number, entry in entries.items() if not unspell(entry)}
        size = max(entries, default=-1) + 1
        parts = ByteLevel(ordinary, {}, size, pretokenizer, self._bpe_encoder, unusable=unusable)
        if kind == "BPE":
            return parts._replace(merge_order=self.merge_order(), ranked=self._ranked)
        if kind != "Unigram" or any(byte not in ordinary for byte in SINGLE_BYTES):
            raise NoClaim(f"its {kind} model writes some words as an unknown token")
        return parts._replace(encoder=lambda learned: ModelEncoder(learned, self._model, self._token_by_id))

    def _bpe_encoder(self, learned: Collection[bytes]) -> Encoder:
        tokens = dict(enumerate([*SINGLE_BYTES, *learned]))
        ids = {spell(token): number for number, token in tokens.items()}
        merges = [(a, b) for a, b in self._settings["merges"] if a + b in ids and a in ids and b in ids]
        model = tokenizers.models.BPE(ids, merges, ignore_merges=self._settings.get("ignore_merges", False))
        return ModelEncoder(learned, model, tokens)

    def _ranked(self, learned: Collection[bytes]) -> PlainBpe:
        """Text between two token boundaries is merged as it would be alone, so only a token's last merge ever makes it.

        Merging by the ranks of those is therefore the same as merging by the list of pairs.
        """
        tokens = {spell(token): token for token in learned}
        ranks = {(a, b): rank for rank, (a, b) in enumerate(self._settings["merges"]) if a + b in tokens}
        last = {token: _last_rank(spelling, ranks) for spelling, token in tokens.items()}
        kind = Bpe if self._settings.get("ignore_merges") else PlainBpe
        return kind(sorted(last, key=last.__getitem__), (token for token, rank in last.items() if rank == math.inf))

    def _ids(self, text: str) -> list[int]:
        try:
            return [token.id for token in self._model.tokenize(text)]
        except Exception as error:
            raise NoClaim(f"{self.name} cannot write {text[:40]!r}: its library says: {error}") from error

    def write(self, span: Span) -> Written:
        assert isinstance(span, str | tuple)
        ids = span if isinstance(span, tuple) else self._ids(span)
        unknown = ids.count(self._unknown_id)
        if not self._has_marks:
            return Written(tuple(map(self._token_by_id.__getitem__, ids)), unknown)
        entries = [self._entries[number] for number in ids]
        entries[1:] = [entry.removeprefix(self._prefix) for entry in entries[1:]]
        entries[-1:] = [entry.removesuffix(self._suffix) for entry in entries[-1:]]
        return Written(tuple(map(self._bytes, entries)), unknown)

    def _unmarked(self, entry: str) -> tuple[bytes, int]:
        where = ANYWHERE
        if self._has_byte_fallback and (byte := pieces.fallback_byte(entry)):
            return byte, where
        if self._prefix:
            continues = entry.startswith(self._prefix) and entry != self._prefix
            where &= MIDDLE | LAST if continues else WHOLE | FIRST
            entry = entry.removeprefix(self._prefix) if continues else entry
        if self._suffix:
            ends = entry.endswith(self._suffix) and entry != self._suffix
            where &= WHOLE | LAST if ends else FIRST | MIDDLE
            entry = entry.removesuffix(self._suffix) if ends else entry
        return self._bytes(entry), where

    def _bytes(self, entry: str) -> bytes:
        if self._has_byte_fallback and (byte := pieces.fallback_byte(entry)):
            return byte
        return (unspell(entry) or entry.encode()) if self._is_byte_level else pieces.piece_bytes(entry)


class VocabularyAndMerges(ImportedModel):
    """GPT-2's two files. They have no pattern, so mintok splits the text, and the library writes each word."""

    kind = "BPE"
    splits_by_pretokenizer = True

    def __init__(self, vocabulary: dict[str, int], merges: str) -> None:
        lines = re.split(r"[\r\n]+", merges)
        pairs: list[Any] = [tuple(line.split(" ")) for line in lines if line and not line.startswith("#version")]
        if any(pair[-1].endswith("</w>") and pair[-1] != "</w>" for pair in pairs[:100]):
            raise NoClaim(
                "it marks the ends of words with </w>, so these files do not describe it: give its tokenizer.json"
            )
        for number, pair in enumerate(pairs, 1):
            if len(pair) != 2 or any(entry not in vocabulary for entry in (*pair, "".join(pair))):
                raise ValueError(
                    f"merge {number}, {' '.join(pair)[:40]!r}, does not join two of its tokens into a third"
                )
        settings: dict[str, Any] = {"type": "BPE", "vocab": vocabulary, "merges": pairs, "unk_token": None}
        reveal_dropping(settings)
        with loading():
            model = tokenizers.models.BPE(vocabulary, pairs, unk_token=settings["unk_token"])
        super().__init__(model, settings, is_byte_level=True)
        self._take_special_tokens(())

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        self.take_pattern(pretokenizer)
        self._take_special_tokens(special_tokens)

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        return self._parts(self.take_pattern(pretokenizer))._replace(lists_added=False)

    def write(self, span: Span) -> Written:
        assert isinstance(span, str)
        return super().write(spell(text_bytes(span)))


def _last_rank(spelling: str, ranks: Mapping[tuple[str, str], int]) -> float:
    """That of the merge which makes this token out of its own bytes, or infinity if the merges stop short of it."""
    parts, rank = list(spelling), 0.0
    while len(parts) > 1 and rank < math.inf:
        found = [ranks.get(pair, math.inf) for pair in itertools.pairwise(parts)]
        place = found.index(rank := min(found))
        parts[place : place + 2] = [parts[place] + parts[place + 1]]
    return rank


def reveal_dropping(model: dict[str, Any]) -> bool:
    """Give the model's JSON an unknown token if it would drop characters, and say whether it would."""
    if model["type"] != "BPE" or model["unk_token"] is not None:
        return False
    model["vocab"][_STAND_IN] = max(model["vocab"].values(), default=-1) + 1
    model.update(unk_token=_STAND_IN, fuse_unk=False)
    return True


@contextlib.contextmanager
def loading() -> Iterator[None]:
    if not tokenizers.__version__.startswith("0."):
        raise InputError(f"tokenizers {tokenizers.__version__} is installed: run pip install 'tokenizers>=0.22,<1'")
    try:
        yield
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # the library raises plain Exceptions, and a panic in Rust is not even that
        raise ValueError(f"tokenizers cannot load it ({error})") from error
