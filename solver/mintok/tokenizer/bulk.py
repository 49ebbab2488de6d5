"""Encoding a long text in NumPy: cut it where every preset does, and split and segment each distinct chunk once."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
import regex

from mintok.arrays import Ints, members, offsets
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import PLAIN_LETTER, SAFE_CUTS, Pretokenizer
from mintok.tokenizer.bulk_segmenter import BulkSegmenter

# Memory follows the block, and not the text.
BLOCK_CHARACTERS = 1 << 20
HASH_BITS = 19
# A longer chunk seldom comes twice.
MAX_SHARED_BYTES = 32
_CODE_POINTS = 0x110000
# A character's kind has a bit for each safe cut that it can stand before, and a higher one for each after.
_BEFORE_ANY, _AFTER, _PLAIN, _KNOWN = 0b111, 3, 1 << 6, 1 << 7
_CLASSES = {1 << cut + _AFTER * side: pair[side] for cut, pair in enumerate(SAFE_CUTS) for side in (0, 1)}
_CLASSES[_PLAIN] = PLAIN_LETTER
_MIXER = np.uint64(0x9E3779B97F4A7C15)
_FIRST_BYTES = np.array([(1 << 8 * count) - 1 for count in range(9)], np.uint64)


class BulkEncoder:
    def __init__(self, learned: Sequence[bytes], preset: Pretokenizer) -> None:
        self._segmenter, self._pretokenizer = BulkSegmenter(learned), preset
        self._kinds = np.zeros(_CODE_POINTS, np.uint8)
        self._learn(np.arange(128))
        # Sharing one Python integer for each id saves making, and keeping, one for each token of the text.
        self._id_objects = np.arange(256 + len(learned)).astype(object)

    def encode(self, text: str, encode_plainly: Callable[[str], Iterable[int]]) -> list[int]:
        """`encode_plainly` takes what does not suit the arrays, such as very long runs."""
        ids: list[int] = []
        done = 0
        while done < len(text):
            block = text[done : done + BLOCK_CHARACTERS]
            codes = np.frombuffer(block.encode("utf-32-le", "surrogatepass"), "<u4")
            kinds = self._kinds_of(codes)
            is_cut = kinds[:-1] & kinds[1:] >> _AFTER & _BEFORE_ANY > 0
            cuts = np.flatnonzero(np.concatenate([[True], is_cut, [done + len(block) == len(text)]]))
            if len(cuts) < 2:
                ids += encode_plainly(text[done:])
                break
            ids += self._encode_chunks(block, codes, cuts) or encode_plainly(block[: cuts[-1]])
            done += int(cuts[-1])
        return ids

    def _kinds_of(self, codes: Ints) -> Ints:
        kinds = self._kinds[codes]
        if kinds.all():
            return kinds
        self._learn(np.flatnonzero(np.bincount(codes[kinds == 0])))
        return self._kinds[codes]

    def _learn(self, codes: Ints) -> None:
        characters, kinds = "".join(map(chr, codes.tolist())), np.full(len(codes), _KNOWN, np.uint8)
        for bit, pattern in _CLASSES.items():
            for run in regex.finditer(pattern + "+", characters):
                kinds[run.start() : run.end()] |= bit
        self._kinds[codes] = kinds

    def _encode_chunks(self, block: str, block_codes: Ints, cuts: Ints) -> list[int] | None:
        twin = _twins(block, cuts)
        is_own = twin == np.arange(len(twin))
        own = np.flatnonzero(is_own)
        codes, chunk_start = block_codes[members(cuts, own)], offsets(cuts[own + 1] - cuts[own])
        joined = str(codes.data, "utf-32-le", "surrogatepass")
        bytes_before = offsets(_utf8_lengths(codes))
        word_ends = bytes_before[self._word_ends(joined, codes, chunk_start)]
        by_end = self._segmenter.ids_by_end(text_bytes(joined), word_ends)
        if by_end is None:
            return None
        token_ends = np.flatnonzero(by_end >= 0)
        first_token = np.searchsorted(token_ends, bytes_before[chunk_start])
        tokens = members(first_token, offsets(is_own)[twin])
        return self._id_objects[by_end[token_ends][tokens]].tolist()

    def _word_ends(self, text: str, codes: Ints, chunk_start: Ints) -> Ints:
        """Where the pretokens of the chunks end, in no order. Most chunks are plain words, and need no pattern."""
        starts, ends = chunk_start[:-1], chunk_start[1:]
        is_plain = self._kinds[codes] & _PLAIN > 0
        is_plain[starts] |= codes[starts] == ord(" ")
        others = np.flatnonzero(~np.logical_and.reduceat(is_plain, starts))
        spans = map(slice, starts[others].tolist(), ends[others].tolist())
        words = self._pretokenizer.split_each(map(text.__getitem__, spans))
        last_characters = np.cumsum(np.fromiter(map(len, words), np.int64)) - 1
        return np.append(ends, members(chunk_start, others)[last_characters] + 1)


def _utf8_lengths(codes: Ints) -> Ints:
    is_lone_byte = (codes >= 0xDC80) & (codes <= 0xDCFF)
    return np.where(is_lone_byte, 1, np.uint8(1) + (codes >= 0x80) + (codes >= 0x800) + (codes >= 0x10000))


def _twins(text: str, cuts: Ints) -> Ints:
    """For each chunk, an equal one that is its own twin. A hash proposes it, and the bytes confirm it."""
    data = np.frombuffer(text.encode("utf-8", "surrogatepass") + bytes(8), np.uint8)
    if not text.isascii():
        cuts = np.flatnonzero(data & 0xC0 != 0x80)[cuts]
    octet_at = np.ndarray(len(data) - 7, "<u8", data, strides=1)
    starts, sizes, chunks = cuts[:-1], np.diff(cuts), np.arange(len(cuts) - 1)

    def octets(which: Ints | slice, offset: int) -> Ints:
        return octet_at[offset:][starts[which]] & _FIRST_BYTES.take(sizes[which] - offset, mode="clip")

    heads = octets(slice(None), 0)
    hashes, longer = heads * _MIXER, chunks
    tails = []
    for offset in range(8, MAX_SHARED_BYTES, 8):
        longer = longer[np.flatnonzero(sizes[longer] > offset)]
        tails.append((offset, longer, octets(longer, offset)))
        hashes[longer] = (hashes[longer] + tails[-1][2]) * _MIXER
    slots = (hashes >> 64 - HASH_BITS).view(np.int64)
    table = np.empty(1 << HASH_BITS, np.int32)
    table[slots] = chunks
    twin = table[slots].astype(np.int64)
    unequal = np.flatnonzero((sizes[twin] != sizes) | (heads[twin] != heads) | (sizes > MAX_SHARED_BYTES))
    twin[unequal] = unequal
    for offset, longer, own in tails:
        unequal = longer[octets(twin[longer], offset) != own]
        twin[unequal] = unequal
    return twin
