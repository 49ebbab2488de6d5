"""A file of `base64 rank` rows, in the tiktoken library. The user gives the pattern and the special tokens."""

import base64
import importlib.metadata
import re
from collections.abc import Collection, Iterable

import numpy as np
import tiktoken

from mintok.errors import InputError
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens, split_at_specials
from mintok.tokenizer.alphabet import SINGLE_BYTES
from mintok.tokenizer.encoders import WordEncoder
from mintok.tokenizer.formats.imported import ANYWHERE, ByteLevel, Imported, Span, Written
from mintok.tokenizer.formats.pieces import grouped

# A lone "=" is the empty token, with which Whisper's file ends.
ROW = re.compile(rb"\s*([A-Za-z0-9+/]+=*|=)[ \t]+([0-9]{1,18})\s*")
_WHOLE_TEXT = r"(?s).+"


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
        self._ranks = ranks
        self.places = dict.fromkeys(filter(None, ranks), ANYWHERE)
        self.vocab_size, self.learned_slots = len(ranks), sum(len(token) != 1 for token in ranks)
        # The library panics at a byte that has no rank, so those get the last ones, and count as unknown.
        lacking = [byte for byte in SINGLE_BYTES if byte not in ranks]
        self._token_by_id = [*sorted(self.places, key=ranks.__getitem__), *lacking]
        self._first_lacking = len(self.places)
        self._lengths = np.array(list(map(len, self._token_by_id)))

    def complete(self, pretokenizer: Pretokenizer | None, special_tokens: Iterable[str]) -> None:
        pretokenizer = self.take_pattern(pretokenizer)
        self.special_tokens = checked_special_tokens(special_tokens)
        for token in map(str.encode, self.special_tokens):
            if len(token) > 1 and self.places.pop(token, 0):
                self.learned_slots -= 1
            else:
                self.vocab_size += 1
        self.steps = (f"the {pretokenizer.name} pattern",)
        ranks = {token: rank for rank, token in enumerate(self._token_by_id)}
        try:
            self._encoding = _encoding(pretokenizer.pattern or _WHOLE_TEXT, ranks)
        except ValueError:
            self._encoding = _encoding(_WHOLE_TEXT, ranks)
            self.splits_by_pretokenizer = True  # the pattern is in a syntax that only mintok reads

    def byte_level(self, pretokenizer: Pretokenizer | None) -> ByteLevel:
        def encoder(learned: Collection[bytes]) -> WordEncoder:
            tokens = [*SINGLE_BYTES, *sorted(learned, key=self._ranks.__getitem__)]
            encoding = _encoding(_WHOLE_TEXT, {token: rank for rank, token in enumerate(tokens)})
            return lambda word: [tokens[rank] for rank in encoding._encode_single_piece(word)]

        return ByteLevel(
            {token: rank for token, rank in self._ranks.items() if token},
            {},
            max(self._ranks.values()) + 1,
            self.take_pattern(pretokenizer),
            encoder,
            [token for token in self._token_by_id if len(token) > 1],
            lists_added=False,
        )

    def split(self, text: str) -> list[Span]:
        spans: list[Span] = []
        for index, part in enumerate(split_at_specials(text, self.special_tokens)):
            spans += [self.special_tokens.index(part)] if index % 2 else self._words(part)
        return spans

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
        # No public method takes bytes, or one word without splitting it again.
        return tuple(self._encoding._encode_single_piece(word))

    def write(self, span: Span) -> Written:
        assert isinstance(span, tuple)
        unknown = sum(rank >= self._first_lacking for rank in span)
        return Written(tuple(map(self._token_by_id.__getitem__, span)), unknown)


def _encoding(pattern: str, ranks: dict[bytes, int]) -> tiktoken.Encoding:
    return tiktoken.Encoding("measured", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
