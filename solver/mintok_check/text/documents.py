"""Reading inputs as a scope says, with none of the solver's code: a stream of documents, each a stream of text."""

import codecs
import contextlib
import csv
import io
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from xopen import xopen

from mintok_check.listing import files_under

BUILTIN_NAME = "pride-and-prejudice"
BLOCK_BYTES = 1 << 20


def list_files(inputs: Sequence[str], format: str | None) -> Iterator[str]:
    """The inputs, with each folder replaced by its files."""
    for name in inputs:
        is_folder = name not in ("-", BUILTIN_NAME) and os.path.isdir(name)
        yield from files_under(name, format, is_counts_file)[0] if is_folder else [name]


def is_counts_file(name: str) -> bool:
    is_named_so = name.lower().endswith(".counts") and os.path.isfile(name)
    return is_named_so and next(read_blocks(name), b"").startswith(b'{"format": "mintok counts"')


class Nameless(io.RawIOBase):
    """A stream whose content alone says how it is compressed. A read fills its buffer, even from a pipe."""

    def __init__(self, file: Any) -> None:
        self.file = file

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        return int(self.file.readinto(buffer))


def read_blocks(name: str, gzip_only: bool = False) -> Iterator[bytes]:
    with contextlib.nullcontext(sys.stdin.buffer) if name == "-" else open(name, "rb") as file:
        stream: Any = io.BufferedReader(Nameless(file), 1 << 16)
        head = stream.peek()
        try:
            # xopen takes every text that starts with "BZh" for bzip2, and misses the frame that pzstd writes first.
            if not re.match(rb"(?!\x1f\x8b\x08)" if gzip_only else rb"BZh(?![1-9](1AY&SY|\x17rE8P))", head):
                stream = xopen(stream, "rb", threads=0, format="zst" if head.startswith(b"P*M\x18") else None)
            while block := stream.read(BLOCK_BYTES):
                yield block
        except Exception as error:  # Each decompressor has errors of its own.
            raise ValueError(f"{name!r} is a damaged gzip, zstd, xz or bzip2 file: {error}") from error


def read_chunks(name: str, reading: dict[str, Any]) -> Iterator[str]:
    """Unless the reading is raw: decode, drop a byte order mark, and turn CRLF and CR into LF."""
    blocks = read_blocks(name, reading["gzip_only"])
    if reading["raw"]:
        # Each byte that is not UTF-8 becomes a surrogate: one symbol that is no letter, digit or space.
        yield from codecs.iterdecode(blocks, "utf-8", "surrogateescape")
        return
    block = next(blocks, b"")
    encoding = json.detect_encoding(block)
    if encoding not in ("utf-8-sig", "utf-16", "utf-32"):  # there is no mark
        encoding = reading["encoding"] or "utf-8"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    try:
        while block:
            yield decoder.decode(block)
            block = next(blocks, b"")
        yield decoder.decode(b"", final=True)
    except UnicodeError as error:
        raise ValueError(f"{name!r} is not {encoding} text, as the scope says it is: {error}") from error


def lines_of(chunks: Iterable[str]) -> Iterator[str]:
    pending: list[str] = []
    for chunk in chunks:
        first, *others = chunk.split("\n")
        pending.append(first)
        if others:
            yield "".join(pending)
            pending = [others.pop()]
            yield from others
    yield "".join(pending)


def read_records(name: str, format: str, reading: dict[str, Any]) -> Iterator[str]:
    """The texts that are not null, each normalised as a file is."""
    values = column_values if format in ("parquet", "arrow") else record_values
    errors = "surrogateescape" if reading["raw"] else "strict"
    for number, value in enumerate(values(name, format, reading), 1):
        if value is None:
            continue
        try:
            text = (value if type(value) is bytes else str.encode(value, "utf-8", errors)).decode("utf-8", errors)
        except (TypeError, UnicodeError):
            raise ValueError(f"record {number} of {name!r} has no text in the field {reading['field']!r}") from None
        yield text if reading["raw"] else text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def record_values(name: str, format: str, reading: dict[str, Any]) -> Iterator[Any]:
    decode, chunks, field = json.JSONDecoder(strict=False).decode, read_chunks(name, reading), reading["field"]
    try:
        if format == "jsonl":
            lines = (line.lstrip("\ufeff").strip() for line in lines_of(chunks))
            yield from (decode(line)[field] for line in lines if line)
        elif format == "json":
            yield from (record[field] for record in decode("".join(chunks).lstrip("\ufeff")))
        else:
            csv.field_size_limit(2**31 - 1)
            lines = (line.removeprefix("\ufeff") if n == 0 else line for n, line in enumerate(lines_of(chunks)))
            rows = filter(any, csv.reader((f"{line}\n" for line in lines), "excel" if format == "csv" else "excel-tab"))
            column = next(rows, [field]).index(field)
            yield from (row[column] for row in rows)
    except (ValueError, LookupError, TypeError, RecursionError, csv.Error) as error:
        fault = f"is no {format.upper()} file with text in the field {field!r}"
        raise ValueError(f"{name!r} {fault}, as the scope says it is: {str(error)[:200]!r}") from None


def column_values(name: str, format: str, reading: dict[str, Any]) -> Iterator[Any]:
    import pyarrow.ipc
    import pyarrow.parquet

    with contextlib.ExitStack() as stack:
        file: Any = stack.enter_context(open(name, "rb")) if name != "-" and os.path.isfile(name) else None
        if file is None or file.read(4) not in (b"PAR1", b"ARRO", b"\xff" * 4):  # a pipe, or compressed as a whole
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(read_blocks(name))
        try:
            file.seek(0)
            if format == "parquet":
                table = pyarrow.parquet.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
                batches = table.iter_batches(16, columns=[reading["field"]], use_threads=False)
            elif file.read(6) == b"ARROW1":
                table = pyarrow.ipc.open_file(file)
                batches = map(table.get_batch, range(table.num_record_batches))
            else:
                file.seek(0)
                batches = pyarrow.ipc.open_stream(file)
            for column in (batch.column(reading["field"]) for batch in batches):
                for first in range(0, len(column), 16):
                    yield from column[first : first + 16].cast(pyarrow.large_binary()).to_pylist()
        except MemoryError:
            raise
        except (pyarrow.ArrowException, KeyError, OSError) as error:
            fault = f"is no {format.title()} file with text in the field {reading['field']!r}"
            raise ValueError(f"{name!r} {fault}, as the scope says it is: {str(error)!r}") from error
