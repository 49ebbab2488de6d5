"""The texts in one column of a Parquet or Arrow file."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from typing import Any, BinaryIO

import pyarrow
import pyarrow.ipc
import pyarrow.parquet

from mintok.errors import InputError
from mintok.progress import Advance
from mintok.text.decoding import Reading
from mintok.text.opening import STANDARD_INPUT, full_name, read_blocks
from mintok.text.records import Texts, column_of, field_fault

# A file states only the size of its encoded rows, and a repeated text is stored once. So few are decoded at a time.
_MOST_ROWS = 16
_BATCH_BYTES = 1 << 22
_ARROW_FILE = b"ARROW1"
# How Parquet, an Arrow file and an Arrow stream begin.
_SIGNATURES = (b"PAR1", _ARROW_FILE[:4], b"\xff\xff\xff\xff")


def column_texts(path: str, format: str, reading: Reading, advance: Advance) -> Texts:
    name, row, done = full_name(path), 0, 0.0
    try:
        with _seekable(path, advance) as (file, size):
            parts = _parquet_parts if format == "parquet" else _arrow_parts
            for column, share in parts(file, reading.text_field, name):
                for value in column.cast(pyarrow.large_binary()).to_pylist():
                    row += 1
                    yield row, None if value is None else _cell_text(value, reading, name, row)
                advance(size * (share - done))
                done = share
    except MemoryError:
        raise
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {name}: {error.strerror}") from error
        kind = "a Parquet" if format == "parquet" else "an Arrow"
        place = f" after record {row}" if row else ""
        raise InputError(f"{name} is not {kind} file, or is damaged{place}: {error}") from error


def _parquet_parts(file: BinaryIO, field: str, name: str) -> Iterator[tuple[Any, float]]:
    """The column in parts, each with the share of the file that is then read."""
    table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
    _check_column(table.schema_arrow, field, name)
    groups = map(table.metadata.row_group, range(table.num_row_groups))
    widest = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
    rows, done, total = min(max(_BATCH_BYTES // (widest + 1), 1), _MOST_ROWS), 0, table.metadata.num_rows
    for batch in table.iter_batches(rows, columns=[field], use_threads=False):
        done += batch.num_rows
        yield batch.column(field), done / total


def _arrow_parts(file: BinaryIO, field: str, name: str) -> Iterator[tuple[Any, float]]:
    """The format has two forms: Feather is its file, and `datasets` writes its stream."""
    size = file.seek(0, os.SEEK_END)
    file.seek(0)
    is_file = file.read(len(_ARROW_FILE)) == _ARROW_FILE
    file.seek(0)
    table = pyarrow.ipc.open_file(file) if is_file else pyarrow.ipc.open_stream(file)
    _check_column(table.schema, field, name)
    for batch in map(table.get_batch, range(table.num_record_batches)) if is_file else table:
        column, share = batch.column(field), file.tell() / size
        column.validate(full=True)  # Arrow trusts a file's offsets, so a damaged one could crash the process
        for first in range(0, len(column), _MOST_ROWS):
            yield column[first : first + _MOST_ROWS], share


@contextlib.contextmanager
def _seekable(path: str, advance: Advance) -> Iterator[tuple[BinaryIO, int]]:
    """The index is at the end, so a pipe or a compressed file is first copied. Gives the bytes left to report."""
    if path != STANDARD_INPUT and os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(4) in _SIGNATURES:
                yield file, os.path.getsize(path)
                return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(read_blocks(path, advance))
        yield copy, 0


def _check_column(schema: Any, field: str, name: str) -> None:
    kind = schema.field(column_of(field, schema.names, f"{name}, record 1")).type
    kind = kind.value_type if pyarrow.types.is_dictionary(kind) else kind
    # Some writers mark strings as binary, and a column of nulls alone has a type of its own.
    if str(kind).removeprefix("large_").removesuffix("_view") not in ("string", "binary", "null"):
        raise InputError(f"{name}, record 1 {field_fault(field, str(kind), schema.names)}")


def _cell_text(value: bytes, reading: Reading, name: str, row: int) -> str:
    try:
        return value.decode("utf-8", "surrogateescape" if reading.raw else "strict")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}, record {row} is not valid UTF-8 text (byte 0x{value[error.start]:02x} at offset {error.start}); "
            "`raw=True` takes any bytes as they are"
        ) from error
