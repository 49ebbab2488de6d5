"""The compiled encoder: batches of documents to arrays of ids, with each distinct word segmented once."""

import array
import itertools
import threading
from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from mintok.arrays import Bytes, Int32s, Int64s
from mintok.kernel import kernel
from mintok.text.batches import END_OF_DOCUMENT, Batch
from mintok.text.decoding import text_bytes
from mintok.text.scanner import word_ends
from mintok.text.word_table import WordTable
from mintok.tokenizer.segmenter import NO_TOKEN, segment_words

if TYPE_CHECKING:
    from mintok.tokenizer.tokenizer import Tokenizer

# A thread forgets its words when it holds this many, or this many bytes of them, which bounds its memory.
CACHED_WORDS = 1_000_000
CACHED_BYTES = 1 << 24

_segment_words = kernel(segment_words)


@kernel
def _compiled_dict(keys: Int64s, values: Int64s) -> dict[int, int]:
    table = {}
    for index in range(len(keys)):
        table[keys[index]] = values[index]
    return table


@kernel
def _spell_out(words: Int32s, ids: Int32s, id_starts: Int64s, breaks: Int64s, separators: Int32s) -> Int32s:
    """The ids of the words in turn, with `separators[i]` after the first `breaks[i]` words for each i."""
    total = len(breaks)
    for word in words:
        total += id_starts[word + 1] - id_starts[word]
    spelt = np.empty(total, np.int32)
    written = first = 0
    for part in range(len(breaks) + 1):
        end = breaks[part] if part < len(breaks) else len(words)
        for index in range(first, end):
            for place in range(id_starts[words[index]], id_starts[words[index] + 1]):
                spelt[written] = ids[place]
                written += 1
        if part < len(breaks):
            spelt[written] = separators[part]
            written += 1
        first = end
    return spelt


class _WordCache(threading.local):
    """The words that one thread has met. The ids of word w are `ids[id_starts[w]:id_starts[w + 1]]`."""

    def __init__(self, share: float) -> None:
        self.table, self._share = WordTable(), share
        self.ids = np.zeros(0, np.int32)
        self.id_starts = np.zeros(1, np.int64)

    def add(self, data: Bytes, ends: Int64s, automaton: tuple[Any, ...], token_ids: Int32s) -> Int32s:
        """Segment those of the words that are new, and return the numbers of all."""
        if max(len(self.table) / CACHED_WORDS, self.table.distinct_bytes / CACHED_BYTES) >= self._share:
            self.table = WordTable()
        known = len(self.table)
        words = self.table.add(data, ends)
        starts = self.table.starts[known : len(self.table) + 1]
        # No word has more ids than bytes.
        for held, needed in (
            (self.ids, self.id_starts[known] + starts[-1] - starts[0]),
            (self.id_starts, len(self.table) + 1),
        ):
            if len(held) < needed:
                held.resize(needed + needed // 4, refcheck=False)
        room = np.diff(starts).max(initial=0) + 1
        best, last = np.empty(room), np.empty(room, np.int32)
        _segment_words(automaton, self.table.data, starts, best, last, self.ids, self.id_starts[known:])
        new = slice(self.id_starts[known], self.id_starts[len(self.table)])
        self.ids[new] = token_ids[self.ids[new]]
        return words


class BatchEncoder:
    """It may be called from several threads at once. Its batches are cut at `special_tokens`."""

    def __init__(
        self, tokenizer: "Tokenizer", special_tokens: Sequence[str], end_of_document: int | None, cache_share: float = 1
    ) -> None:
        """A `cache_share` below 1 saves memory, and costs time on a text of very many distinct words."""
        self._pretokenizer, self._token_ids = tokenizer.pretokenizer, np.array(tokenizer.ids, np.int32)
        # The id that follows a stretch, by its closer. The negative closers index from the end.
        special_ids = [tokenizer.special_ids[token] for token in special_tokens]
        self._separators = np.array([*special_ids, NO_TOKEN, NO_TOKEN], np.int32)
        if end_of_document is not None:
            self._separators[END_OF_DOCUMENT] = end_of_document
        plain = tokenizer.segmenter
        child = _compiled_dict(np.fromiter(plain.child, np.int64), np.fromiter(plain.child.values(), np.int64))
        tables = plain.fallback, plain.longest, plain.shorter, plain.length
        self._automaton = child, *(np.array(table, np.int32) for table in tables), np.array(plain.score)
        self._cache = _WordCache(cache_share)

    def encode(self, batch: Batch) -> Int32s:
        """The batch's ids, with `end_of_document`, if there is one, at the end of each."""
        data, stretch_ends = batch.packed()
        if self._pretokenizer.is_preset_pattern:
            ends = word_ends(data, stretch_ends, self._pretokenizer)
        else:
            ends = self._ends_by_pattern(batch.stretches)
        words = self._cache.add(data, ends, self._automaton, self._token_ids)
        separators = self._separators[batch.closers]
        is_separated = separators != NO_TOKEN
        breaks = np.searchsorted(ends, stretch_ends[is_separated], "right")
        return _spell_out(words, self._cache.ids, self._cache.id_starts, breaks, separators[is_separated])

    def _ends_by_pattern(self, stretches: list[str]) -> Int64s:
        lengths = array.array("q")
        for stretch in stretches:
            words = itertools.chain.from_iterable(self._pretokenizer.split_in_batches(stretch))
            lengths.extend(map(len, words if stretch.isascii() else map(text_bytes, words)))
        return np.cumsum(lengths, dtype=np.int64)
