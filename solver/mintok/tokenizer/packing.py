"""Documents to one file of token ids, as a training loop maps it into memory."""

import os
from collections import deque
from collections.abc import Iterable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO, NamedTuple

import numpy as np

from mintok.arrays import Int32s
from mintok.display import show_text
from mintok.errors import InputError, require_whole
from mintok.files import make_folder, writing_atomically
from mintok.progress import Progress
from mintok.text.batches import END_OF_DOCUMENT, Batch, in_batches
from mintok.text.decoding import Reading
from mintok.text.documents import read_documents
from mintok.text.listing import list_files, name_of, total_size
from mintok.tokenizer.batch_encoder import BatchEncoder

if TYPE_CHECKING:
    from mintok.tokenizer.tokenizer import Tokenizer

# One thread reads and writes, and cannot keep more than these busy. Each has a cache of its own.
_MOST_THREADS = 8


class Packed(NamedTuple):
    """`tokens` is the number of ids in the file, separators included."""

    documents: int
    tokens: int
    dtype: str
    eos_id: int | None
    notes: tuple[str, ...]


def pack(
    tokenizer: "Tokenizer", names: Sequence[str], out: Path, reading: Reading, threads: int, progress: bool
) -> Packed:
    notes: list[str] = []
    require_whole("threads", threads, 1)
    files = list_files(names, notes, exclude=out)
    _check_names(files, out)
    dtype = np.dtype("<u2" if tokenizer.vocab_size <= 1 << 16 else "<u4")
    eos_id = None if tokenizer.eos is None else tokenizer.special_ids[tokenizer.eos]
    documents = tokens = 0
    has_text = False
    make_folder(out.parent)
    with writing_atomically(out) as file, Progress(progress).phase("packing", total_size(files), "bytes") as advance:
        encoder = BatchEncoder(tokenizer)
        # A shard without a record comes as a document without chunks.
        read = (document for document in read_documents(files, reading, notes, advance) if document.chunks)
        _write_header(file, out, dtype, 0)
        batches = in_batches(read, tokenizer.pretokenizer, tokenizer.plain_tokens)
        for batch, ids in _encoded(batches, encoder, min(threads, _MOST_THREADS)):
            file.write(ids.astype(dtype).data)
            documents += batch.closers.count(END_OF_DOCUMENT)
            has_text = has_text or batch.characters > 0 or max(batch.closers) >= 0
            tokens += len(ids)
        if not has_text:
            raise InputError(f"there is no text in {name_of(names)}")
        _write_header(file, out, dtype, tokens)
    if eos_id is None and documents > 1:
        notes.append("the tokenizer has no EOS token, so nothing separates the documents")
    return Packed(documents, tokens, dtype.name, eos_id, tuple(dict.fromkeys(notes)))


def _check_names(files: Sequence[str], out: Path) -> None:
    if not files:
        raise InputError("there is no text: no input was given")
    if out.suffix.lower() not in (".bin", ".npy"):
        raise InputError(show_text(f"`out` must be a file named *.bin or *.npy, not {out}"))
    if os.path.exists(out) and any(os.path.exists(file) and os.path.samefile(file, out) for file in files):
        raise InputError(show_text(f"{out} is an input, and would be replaced: choose another `out`"))


def _write_header(file: BinaryIO, out: Path, dtype: np.dtype, length: int) -> None:
    """NumPy pads the header so that it keeps its size when the array grows."""
    if out.suffix.lower() == ".npy":
        file.seek(0)
        np.lib.format.write_array_header_1_0(file, {"descr": dtype.str, "fortran_order": False, "shape": (length,)})


def _encoded(batches: Iterable[Batch], encoder: BatchEncoder, threads: int) -> Iterator[tuple[Batch, Int32s]]:
    """Each batch with its ids, in order. Only a few are read ahead."""
    if threads == 1:
        yield from ((batch, encoder.encode(batch)) for batch in batches)
        return
    with ThreadPoolExecutor(threads) as pool:
        running: deque[Future[tuple[Batch, Int32s]]] = deque()
        for batch in batches:
            running.append(pool.submit(lambda batch: (batch, encoder.encode(batch)), batch))
            if len(running) > 2 * threads:
                yield running.popleft().result()
        yield from (future.result() for future in running)
