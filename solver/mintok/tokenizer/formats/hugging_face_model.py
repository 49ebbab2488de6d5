"""The model of a Hugging Face tokenizer: the bytes that each of its entries stands for."""

from collections.abc import Collection
from typing import Any

import tokenizers

from mintok.text.pretokenizer import Pretokenizer
from mintok.tokenizer.alphabet import SINGLE_BYTES, spell, unspell
from mintok.tokenizer.encoders import WordEncoder
from mintok.tokenizer.formats import pieces
from mintok.tokenizer.formats.imported import ANYWHERE, FIRST, LAST, MIDDLE, WHOLE, ByteLevel, NoClaim, Written

# A BPE with no unknown token drops what it cannot write. Given this one, it shows where.
_STAND_IN = "\0mintok's unknown token\0"


def reveal_dropping(model: dict[str, Any]) -> bool:
    """Give the model's JSON an unknown token if it would drop characters, and say whether it would."""
    if model["type"] != "BPE" or model["unk_token"] is not None:
        return False
    model["vocab"][_STAND_IN] = max(model["vocab"].values(), default=-1) + 1
    model.update(unk_token=_STAND_IN, fuse_unk=False)
    return True


class Model:
    """`settings` is the JSON that the library writes for `model`."""

    def __init__(self, model: Any, settings: dict[str, Any], is_byte_level: bool) -> None:
        self._model, self._settings, self._is_byte_level = model, settings, is_byte_level
        self._prefix = settings.get("continuing_subword_prefix") or ""
        self._suffix = settings.get("end_of_word_suffix") or ""
        self._has_byte_fallback = bool(settings.get("byte_fallback"))
        if settings["type"] == "Unigram":
            self._entries = {number: entry for number, (entry, _) in enumerate(settings["vocab"])}
            self._unknown_id = settings["unk_id"]
        else:
            self._entries = {number: entry for entry, number in settings["vocab"].items()}
            self._unknown_id = settings["vocab"].get(settings["unk_token"])
        self._token_by_id = {number: self._bytes(entry) for number, entry in self._entries.items()}

    @property
    def has_marks(self) -> bool:
        return bool(self._prefix or self._suffix)

    def token_table(self) -> list[bytes]:
        return [self._token_by_id.get(number, b"") for number in range(max(self._entries, default=-1) + 1)]

    def vocabulary(self, special_tokens: Collection[str]) -> tuple[dict[bytes, int], int, int]:
        """The places of each token, the number of learned slots, and the size with the special tokens."""
        places: dict[bytes, int] = {}
        specials = set(special_tokens)
        slots, size = 0, len(specials)
        for number, entry in self._entries.items():
            if entry == _STAND_IN:
                continue
            size += entry not in specials
            token, where = self._unmarked(entry) if self.has_marks else (self._token_by_id[number], ANYWHERE)
            if len(token) != 1 and (entry in specials or number == self._unknown_id):
                continue
            slots += len(token) != 1
            # A byte-level entry outside the alphabet takes a slot, and writes nothing.
            if token and not (self._is_byte_level and unspell(entry) is None):
                places[token] = places.get(token, 0) | where
        return places, slots, size

    def byte_level(self, pretokenizer: Pretokenizer) -> ByteLevel:
        kind = self._settings["type"]
        if self.has_marks:
            raise NoClaim(f"it marks a token's place in a word with {self._prefix or self._suffix}")
        entries = {number: entry for number, entry in self._entries.items() if entry != _STAND_IN}
        ordinary = {token: number for number, entry in entries.items() if (token := unspell(entry))}
        parts = ByteLevel(ordinary, {}, max(entries, default=-1) + 1, pretokenizer, self._bpe_encoder)
        if kind == "BPE":
            merged = (unspell(left + right) for left, right in self._settings["merges"])
            return parts._replace(merge_order=list(dict.fromkeys(filter(None, merged))))
        if kind != "Unigram" or any(byte not in ordinary for byte in SINGLE_BYTES):
            raise NoClaim(f"its {kind} model writes some words as an unknown token")
        return parts._replace(encoder=lambda _: lambda word: list(self.written(self.ids(spell(word))).tokens))

    def _bpe_encoder(self, learned: Collection[bytes]) -> WordEncoder:
        tokens = [*SINGLE_BYTES, *learned]
        ids = {spell(token): number for number, token in enumerate(tokens)}
        merges = [(a, b) for a, b in self._settings["merges"] if a + b in ids and a in ids and b in ids]
        model = tokenizers.models.BPE(ids, merges, ignore_merges=self._settings.get("ignore_merges", False))
        return lambda word: [tokens[token.id] for token in model.tokenize(spell(word))]

    def ids(self, text: str) -> list[int]:
        return [token.id for token in self._model.tokenize(text)]

    def written(self, ids: Collection[int]) -> Written:
        unknown = sum(number == self._unknown_id for number in ids)
        if not self.has_marks:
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
