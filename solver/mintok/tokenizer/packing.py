"""Documents to arrays of token ids, and to one file of them, as a training loop maps it into memory."""

import array
import itertools
import threading
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from mintok.arrays import Bytes, Int32s, Int64s
from mintok.errors import InputError
from mintok.kernel import kernel
from mintok.ownership import writing_new
from mintok.parallel import thread_count
from mintok.progress import Progress
from mintok.text.batches import CUT, END_OF_DOCUMENT, Batch, in_batches, map_ahead
from mintok.text.decoding import Reading, text_bytes
from mintok.text.documents import Document, read_documents
from mintok.text.listing import list_files, name_of, total_size
from mintok.text.scanner import word_ends
from mintok.text.specials import split_at_specials
from mintok.text.word_table import WordTable
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import BulkEncoder

# A thread forgets its words when it holds this many, or this many bytes of them, which bounds its memory.
CACHED_WORDS = 1_000_000
CACHED_BYTES = 1 << 24
# One thread reads and writes, and cannot keep more than these busy. Each has a cache of its own.
_MOST_THREADS = 8
_NO_ID = -1


class Packed(NamedTuple):
    """`tokens` is the number of ids in the file, separators included.

    `special_as_text` is how often a record spells a special token, which stays text so that it cannot forge one.
    """

    documents: int
    tokens: int
    dtype: str
    eos_id: int | None
    notes: tuple[str, ...]
    special_as_text: int


def pack(
    tokenizer: CoreTokenizer, names: Sequence[str], out: Path, reading: Reading, *,
    eos: str | None, special: bool, force: bool, threads: int | str, progress: bool,
) -> Packed:  # fmt: skip
    """The arguments are those of `mintok.Tokenizer.pack`, and the token that ends a document."""
    notes: list[str] = []
    threads = thread_count(threads)
    if out.suffix.lower() not in (".bin", ".npy"):
        raise InputError(f"`out` must be a file named *.bin or *.npy, not {out}")
    files = list_files(names, notes, reading, exclude=out)
    dtype = np.dtype("<u2" if tokenizer.vocab_size <= 1 << 16 else "<u4")
    eos_id = None if eos is None else tokenizer.special_ids[eos]
    source, tokens = _Documents(tokenizer, special), 0
    with (
        writing_new(out, force, files) as file,
        Progress(progress).phase("packing", total_size(files), "bytes") as advance,
    ):
        encoder = BatchEncoder(tokenizer, source.special_tokens, eos_id)
        _write_header(file, out, dtype, 0)
        batches = source.batches(read_documents(files, reading, notes, advance), eos)
        for ids in map_ahead(encoder.encode, batches, min(threads, _MOST_THREADS)):
            file.write(ids.astype(dtype).data)
            tokens += len(ids)
        if not source.has_text:
            raise InputError(f"there is no text in {name_of(names)}")
        _write_header(file, out, dtype, tokens)
    if eos_id is None and source.documents > 1:
        notes.append("the tokenizer has no EOS token, so nothing separates the documents")
    return Packed(source.documents, tokens, dtype.name, eos_id, tuple(dict.fromkeys(notes)), source.special_as_text)


class _Documents:
    """Cuts documents into batches, and counts what goes past. A base's plain added tokens are cut out everywhere."""

    def __init__(self, tokenizer: CoreTokenizer, special: bool) -> None:
        self._tokenizer, plain = tokenizer, tokenizer.plain_tokens
        self._others = tuple(token for token in tokenizer.special_tokens if token not in plain)
        self.special_tokens = (*plain, *(self._others if special else ()))
        self.documents = self.special_as_text = 0
        self.has_text = False

    def batches(self, documents: Iterable[Document], eos: str | None) -> Iterator[Batch]:
        tokenizer, before = self._tokenizer, CUT
        eos_closer = self.special_tokens.index(eos) if eos in self.special_tokens else None
        counted = self._counted(documents)
        for batch in in_batches(counted, tokenizer.pretokenizer, self.special_tokens, len(tokenizer.plain_tokens)):
            self.has_text = self.has_text or batch.characters > 0 or max(batch.closers) >= 0
            for index, closer in enumerate(batch.closers):
                # A text that ends with its own EOS gets no second one.
                if closer == END_OF_DOCUMENT and before == eos_closer and not batch.stretches[index]:
                    batch.closers[index] = CUT
                before = closer
            yield batch

    def _counted(self, documents: Iterable[Document]) -> Iterator[Document]:
        # A shard without a record comes as a document without chunks.
        for document in (document for document in documents if document.chunks):
            self.documents += 1
            if document.is_record:
                self.special_as_text += len(split_at_specials("".join(document.chunks), self._others)) // 2
            yield document


def _write_header(file: BinaryIO, out: Path, dtype: np.dtype, length: int) -> None:
    """NumPy pads the header so that it keeps its size when the array grows."""
    if out.suffix.lower() == ".npy":
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": (length,)})


class BatchEncoder:
    """Segments each distinct word once, in batches that were cut at `special_tokens`.

    A `cache_share` below 1 saves memory, and costs time on a text of very many distinct words.
    """

    def __init__(
        self, tokenizer: CoreTokenizer, special_tokens: Sequence[str], eos_id: int | None, cache_share: float = 1
    ) -> None:
        self._pretokenizer = tokenizer.pretokenizer
        # The id that follows a stretch, by its closer. The negative closers index from the end.
        self._separators = np.array([*map(tokenizer.special_ids.get, special_tokens), _NO_ID, _NO_ID], np.int32)
        if eos_id is not None:
            self._separators[END_OF_DOCUMENT] = eos_id
        self._cache = _WordCache(tokenizer.encoder.in_bulk(), np.array(tokenizer.ids, np.int32), cache_share)

    def encode(self, batch: Batch) -> Int32s:
        """The batch's ids, with `eos_id`, if there is one, at the end of each document."""
        data, stretch_ends = batch.packed()
        if self._pretokenizer.is_preset_pattern:
            ends = word_ends(data, stretch_ends, self._pretokenizer)
        else:
            ends = self._ends_by_pattern(batch.stretches)
        words = self._cache.add(data, ends)
        separators = self._separators[batch.closers]
        is_separated = separators != _NO_ID
        breaks = np.searchsorted(ends, stretch_ends[is_separated], "right")
        return _spell_out(words, self._cache.ids, self._cache.id_starts, breaks, separators[is_separated])

    def _ends_by_pattern(self, stretches: list[str]) -> Int64s:
        lengths = array.array("q")
        for stretch in stretches:
            words = itertools.chain.from_iterable(self._pretokenizer.split_in_batches(stretch))
            lengths.extend(map(len, words if stretch.isascii() else map(text_bytes, words)))
        return np.cumsum(lengths, dtype=np.int64)


class _WordCache(threading.local):
    """The words that one thread has met. The ids of word w are `ids[id_starts[w]:id_starts[w + 1]]`."""

    def __init__(self, segment_all: BulkEncoder, token_ids: Int32s, share: float) -> None:
        self._segment_all, self._token_ids, self._share = segment_all, token_ids, share
        self.table, self.ids, self.id_starts = WordTable(), np.zeros(0, np.int32), np.zeros(1, np.int64)

    def add(self, data: Bytes, ends: Int64s) -> Int32s:
        """Segment those of the words that are new, and return the numbers of all."""
        if max(len(self.table) / CACHED_WORDS, self.table.distinct_bytes / CACHED_BYTES) >= self._share:
            self.table = WordTable()
        known = len(self.table)
        words, used = self.table.add(data, ends), self.id_starts[known]
        tokens, starts = self._segment_all(self.table.data, self.table.starts[known : len(self.table) + 1])
        for held, first, new in ((self.ids, used, self._token_ids[tokens]), (self.id_starts, known, used + starts)):
            if len(held) < (end := first + len(new)):
                held.resize(end + end // 4, refcheck=False)
            held[first:end] = new
        return words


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
