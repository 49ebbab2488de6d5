"""Reading inputs as a scope says, with none of the solver's code: a stream of documents, each a stream of text."""

import codecs
import contextlib
import io
import json
import os
import re
import sys
import tempfile
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from xopen import xopen

from mintok_check.run_files import RUN_FILES, RUN_MARKS

BUILTIN_NAME = "pride-and-prejudice"
BLOCK_BYTES = 1 << 20


def list_files(inputs: Sequence[str]) -> Iterator[str]:
    """The inputs, with each folder replaced by its files but for hidden ones, a run's, and counts among texts."""
    for name in inputs:
        if name in ("-", BUILTIN_NAME) or not os.path.isdir(name):
            yield name
            continue
        found: list[str] = []
        for parent, folders, files in os.walk(name):
            left_out = RUN_FILES if RUN_MARKS.intersection(files) else ()
            folders[:], files = ([n for n in names if n[0] != "." and n not in left_out] for names in (folders, files))
            found += filter(os.path.isfile, (os.path.join(parent, file) for file in files))
        yield from [file for file in found if not is_counts_file(file)] or found


def is_counts_file(name: str) -> bool:
    is_named_so = name.lower().endswith(".counts") and os.path.isfile(name)
    return is_named_so and next(read_blocks(name), b"").startswith(b'{"format": "mintok counts"')


def format_of(name: str, reading: dict[str, Any]) -> str:
    if reading["format"] != "extension":
        return str(reading["format"])
    match = re.search(r"\.(jsonl|ndjson|parquet)(\.(gz|gzip|zst|zstd|xz|bz2))?\Z", name.lower())
    return "text" if not match else "parquet" if match[1] == "parquet" else "jsonl"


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


def read_records(name: str, reading: dict[str, Any]) -> Iterator[str]:
    """The texts that are not null, each normalised as a file is."""
    values = parquet_values if format_of(name, reading) == "parquet" else jsonl_values
    errors = "surrogateescape" if reading["raw"] else "strict"
    for number, value in enumerate(values(name, reading), 1):
        if value is None:
            continue
        try:
            text = (value if type(value) is bytes else str.encode(value, "utf-8", errors)).decode("utf-8", errors)
        except (TypeError, UnicodeError):
            raise ValueError(f"record {number} of {name!r} has no text in the field {reading['field']!r}") from None
        yield text if reading["raw"] else text.removeprefix("\ufeff").replace("\r\n", "\n").replace("\r", "\n")


def jsonl_values(name: str, reading: dict[str, Any]) -> Iterator[Any]:
    decoder = json.JSONDecoder(strict=False)
    for number, line in enumerate(lines_of(read_chunks(name, reading)), 1):
        if line := line.lstrip("\ufeff").strip():
            try:
                yield decoder.decode(line)[reading["field"]]
            except (ValueError, KeyError, TypeError, RecursionError):
                fault = f"is no JSON object with the field {reading['field']!r}"
                raise ValueError(f"line {number} of {name!r} {fault}, as the scope says it is") from None


def parquet_values(name: str, reading: dict[str, Any]) -> Iterator[Any]:
    import pyarrow.parquet

    with contextlib.ExitStack() as stack:
        file: Any = stack.enter_context(open(name, "rb")) if name != "-" and os.path.isfile(name) else None
        if file is None or file.read(4) != b"PAR1":  # a pipe, or compressed as a whole
            file = stack.enter_context(tempfile.TemporaryFile())
            file.writelines(read_blocks(name))
        try:
            table = pyarrow.parquet.ParquetFile(file, buffer_size=BLOCK_BYTES, pre_buffer=False)
            for batch in table.iter_batches(128, columns=[reading["field"]], use_threads=False):
                yield from batch.column(reading["field"]).cast(pyarrow.large_binary()).to_pylist()
        except (pyarrow.ArrowException, KeyError, OSError) as error:
            fault = f"is no Parquet file with text in the field {reading['field']!r}"
            raise ValueError(f"{name!r} {fault}, as the scope says it is: {str(error)!r}") from error
