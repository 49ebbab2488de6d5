"""A file of `base64 rank` rows, in the tiktoken library. The user gives the pattern and the special tokens."""

import base64
import functools
import importlib.metadata
import re
from collections.abc import Iterable

import numpy as np

from mintok.errors import InputError
from mintok.formats.imported import ANYWHERE, ByteLevel, Imported, Span, Written, reached_first, spans_between
from mintok.formats.pieces import grouped
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.tokenizer.encoders import SINGLE_BYTES, Bpe

# A lone "=" is the empty token, with which Whisper's file ends.
ROW = re.compile(rb"\s*([A-Za-z0-9+/]+=*|=)[ \t]+([0-9]{1,18})\s*")


class Ranks(Imported):
    kind = "tiktoken BPE"
    library = f"tiktoken {importlib.metadata.version('tiktoken')}"
    unknown_means = "bytes that it has no token for"

    def __init__(self, content: bytes) -> None:
        # The library's own loader would keep a copy of the file, and go on reading that copy after an edit.
        ranks = {}
        for number, line in enumerate(content.splitlines(), 1):
            if row := ROW.fullmatch(line):
                ranks[base64.b64decode(row[1])] = int(row[2])
            elif line.strip():
                raise ValueError(f"line {number} is not a token in base64, a space and a rank")
        if len(set(ranks.values())) < len(ranks):
            raise ValueError("two tokens have the same rank")
        self.vocab_size, self.learned_slots = len(ranks), sum(len(token) != 1 for token in ranks)
        self._size = max(ranks.values()) + 1
        self._ranks = {token: rank for token, rank in ranks.items() if token}
        self.places = dict.fromkeys(self._ranks, ANYWHERE)
        # The encoder has all 256 bytes, so those that the file lacks are counted as unknown.
        self._encoder = self._encoder_of(token for token in ranks if len(token) > 1)
        self._lacking = {byte[0] for byte in SINGLE_BYTES if byte not in ranks}
        self._lengths = np.array(list(map(len, self._encoder.tokens)))

    def _encoder_of(self, learned: Iterable[bytes]) -> Bpe:
        return Bpe(sorted(learned, key=self._ranks.__getitem__))

    def merge_order(self) -> list[bytes]:
        return self._encoder.vocabulary

    def as_list(self) -> Bpe:
        return self._encoder

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        pretokenizer = self.take_pattern(pretokenizer)
        self.special_tokens = checked_special_tokens(special_tokens)
        for token in map(str.encode, self.special_tokens):
            if len(token) > 1 and self.places.pop(token, 0):
                self.learned_slots -= 1
            else:
                self.vocab_size += 1
        self.steps = (f"the {pretokenizer.name} pattern",)
        try:
            self._encoding = self._encoder.in_tiktoken(pretokenizer.pattern)
        except ValueError:
            self._encoding = self._encoder.in_tiktoken()
            self.splits_by_pretokenizer = True  # the pattern is in a syntax that only mintok reads

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        split, order = self.take_pattern(pretokenizer), self._encoder.vocabulary
        ranked = functools.partial(reached_first, self._encoder)
        return ByteLevel(self._ranks, {}, self._size, split, self._encoder_of, order, ranked, lists_added=False)

    def split(self, text: str) -> list[Span]:
        return spans_between(text, self.special_tokens, self._words)

    def _words(self, text: str) -> list[Span]:
        """tiktoken does not show its words. These are ours, joined wherever one of its tokens lies across two."""
        assert self.pretokenizer is not None
        words = list(map(text_bytes, self.pretokenizer.split(text)))
        if not self.splits_by_pretokenizer:
            try:
                ids = self._encoding.encode(text)  # where this raises, encode_ordinary panics
            except ValueError as error:
                raise InputError(f"the tiktoken library failed on this text: {error}") from error
            # The library drops what the pattern does not match, and replaces bytes that are not UTF-8.
            if self._encoding.decode_bytes(ids) == text_bytes(text):
                token_ends = np.cumsum(self._lengths[np.array(ids[:-1], np.intp)])
                return grouped(ids, np.isin(token_ends, np.cumsum(list(map(len, words)))))
        return list(map(self.span_of, words))

    def span_of(self, word: bytes) -> Span:
        return tuple(self._encoding._encode_single_piece(word))

    def write(self, span: Span) -> Written:
        assert isinstance(span, tuple)
        return Written(tuple(map(self._encoder.tokens.__getitem__, span)), sum(map(self._lacking.__contains__, span)))
