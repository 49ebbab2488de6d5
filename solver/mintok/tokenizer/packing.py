"""Documents to one file of token ids, as a training loop maps it into memory."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from mintok.errors import InputError, require_whole
from mintok.ownership import writing_new
from mintok.progress import Progress
from mintok.text.batches import CUT, END_OF_DOCUMENT, Batch, in_batches, map_ahead
from mintok.text.decoding import Reading
from mintok.text.documents import Document, read_documents
from mintok.text.listing import list_files, name_of, total_size
from mintok.text.specials import split_at_specials
from mintok.tokenizer.batch_encoder import BatchEncoder

if TYPE_CHECKING:
    from mintok.tokenizer.tokenizer import Tokenizer

# One thread reads and writes, and cannot keep more than these busy. Each has a cache of its own.
_MOST_THREADS = 8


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
    tokenizer: "Tokenizer",
    names: Sequence[str],
    out: Path,
    reading: Reading,
    special: bool,
    force: bool,
    threads: int,
    progress: bool,
) -> Packed:
    notes: list[str] = []
    require_whole("threads", threads, 1)
    if out.suffix.lower() not in (".bin", ".npy"):
        raise InputError(f"`out` must be a file named *.bin or *.npy, not {out}")
    files = list_files(names, notes, reading, exclude=out)
    dtype = np.dtype("<u2" if tokenizer.vocab_size <= 1 << 16 else "<u4")
    eos_id = None if tokenizer.eos is None else tokenizer.special_ids[tokenizer.eos]
    source, tokens = _Documents(tokenizer, special), 0
    with (
        writing_new(out, force, files) as file,
        Progress(progress).phase("packing", total_size(files), "bytes") as advance,
    ):
        encoder = BatchEncoder(tokenizer, source.special_tokens, eos_id)
        _write_header(file, out, dtype, 0)
        batches = source.batches(read_documents(files, reading, notes, advance))
        for ids in map_ahead(encoder.encode, batches, min(threads, _MOST_THREADS)):
            file.write(ids.astype(dtype).data)
            tokens += len(ids)
        if not source.has_text:
            raise InputError(f"there is no text in {name_of(names)}")
        _write_header(file, out, dtype, tokens)
    if (encoding := reading.encoding) and encoding == tokenizer.reading.encoding:
        notes.append(f"the inputs were read as {encoding}, as the run's were; `encoding` names another")
    if eos_id is None and source.documents > 1:
        notes.append("the tokenizer has no EOS token, so nothing separates the documents")
    return Packed(source.documents, tokens, dtype.name, eos_id, tuple(dict.fromkeys(notes)), source.special_as_text)


class _Documents:
    """Cuts documents into batches, and counts what goes past. A base's plain added tokens are cut out everywhere."""

    def __init__(self, tokenizer: "Tokenizer", special: bool) -> None:
        self._tokenizer, plain = tokenizer, tokenizer.plain_tokens
        self._others = tuple(token for token in tokenizer.special_tokens if token not in plain)
        self.special_tokens = (*plain, *(self._others if special else ()))
        self.documents = self.special_as_text = 0
        self.has_text = False

    def batches(self, documents: Iterable[Document]) -> Iterator[Batch]:
        tokenizer, before = self._tokenizer, CUT
        eos = self.special_tokens.index(tokenizer.eos) if tokenizer.eos in self.special_tokens else None
        counted = self._counted(documents)
        for batch in in_batches(counted, tokenizer.pretokenizer, self.special_tokens, len(tokenizer.plain_tokens)):
            self.has_text = self.has_text or batch.characters > 0 or max(batch.closers) >= 0
            for index, closer in enumerate(batch.closers):
                # A text that ends with its own EOS gets no second one.
                if closer == END_OF_DOCUMENT and before == eos and not batch.stretches[index]:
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
