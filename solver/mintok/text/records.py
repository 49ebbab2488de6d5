"""The texts in one field of a JSONL or Parquet file."""

import contextlib
import json
import os
import tempfile
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.decoding import Reading, split_lines
from mintok.text.opening import STANDARD_INPUT, Advance, full_name, read_blocks

MAX_RECORD_CHARACTERS = 2**28
_PARQUET_BATCH_BYTES = 1 << 22
_JSON_KINDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false", type(None): "null"}
# Not strict: a tab that was left unescaped inside a string can only mean a tab.
_DECODER = json.JSONDecoder(strict=False)


def jsonl_texts(chunks: Iterable[str], field: str, name: str) -> Iterator[tuple[int, str | None]]:
    """The line and the text of each record."""
    number = 0
    for line, content in enumerate(split_lines(chunks, name, MAX_RECORD_CHARACTERS), 1):
        # Files that were joined end to end keep their byte order marks.
        content = content.lstrip("\ufeff").strip()
        if not content:
            continue
        number += 1
        try:
            record = _DECODER.decode(content)
        except (ValueError, RecursionError) as error:
            cause = f"{error.msg}: column {error.colno}" if isinstance(error, json.JSONDecodeError) else "too large"
            raise InputError(
                f"{name}, line {line} (record {number}) is not valid JSON ({cause}). JSONL has one whole object on "
                'each line; `format="text"` reads the file as plain text'
            ) from error
        text = record.get(field, record) if type(record) is dict else record
        if type(record) is not dict or not (text is None or type(text) is str):
            raise InputError(f"{name}, line {line} (record {number}) {_record_fault(record, field)}")
        yield line, text


def _record_fault(record: Any, field: str) -> str:
    if type(record) is not dict:
        return f"is {_JSON_KINDS.get(type(record), 'a number')}. JSONL has one object on each line"
    return _field_fault(field, _JSON_KINDS.get(type(record[field]), "a number") if field in record else None, record)


def _field_fault(field: str, kind: str | None, fields: Iterable[str]) -> str:
    names = [repr(name[:60]) for name in fields]
    listed = ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")
    fault = f"has no field {field!r}" if kind is None else f"has {kind} in the field {field!r}, not text"
    return f"{fault}. Its fields are {listed}: choose one with `field`" if names else f"{fault}, and no other"


def parquet_texts(path: str, reading: Reading, advance: Advance) -> Iterator[tuple[int, str | None]]:
    """The number and the text of each row."""
    import pyarrow
    import pyarrow.parquet

    name, row = full_name(path), 0
    try:
        with _seekable(path, advance) as (file, size):
            table = pyarrow.parquet.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
            _check_column(table.schema_arrow, reading.field, name)
            groups = map(table.metadata.row_group, range(table.num_row_groups))
            widest = max((group.total_byte_size // max(group.num_rows, 1) for group in groups), default=0)
            rows = min(max(_PARQUET_BATCH_BYTES // (widest + 1), 1), 1024)
            for batch in table.iter_batches(rows, columns=[reading.field], use_threads=False):
                for value in batch.column(reading.field).cast(pyarrow.large_binary()).to_pylist():
                    row += 1
                    yield row, None if value is None else _cell_text(value, reading, name, row)
                advance(size * batch.num_rows / table.metadata.num_rows)
    except (pyarrow.ArrowException, OSError, UnicodeError) as error:
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {name}: {error.strerror}") from error
        place = f" after record {row}" if row else ""
        raise InputError(f"{name} is not a Parquet file, or is damaged{place}: {show_text(str(error))}") from error


@contextlib.contextmanager
def _seekable(path: str, advance: Advance) -> Iterator[tuple[BinaryIO, int]]:
    """Parquet's index is at its end, so a pipe or a compressed file is first copied. Gives the bytes left to report."""
    if path != STANDARD_INPUT and os.path.isfile(path):
        with open(path, "rb") as file:
            if file.read(4) == b"PAR1":
                yield file, os.path.getsize(path)
                return
    with tempfile.TemporaryFile() as copy:
        copy.writelines(read_blocks(path, advance))
        yield copy, 0


def _check_column(schema: Any, field: str, name: str) -> None:
    if schema.names.count(field) > 1:
        raise InputError(f"{name} has several fields named {field!r}")
    if field not in schema.names:
        raise InputError(f"{name}, record 1 {_field_fault(field, None, schema.names)}")
    from pyarrow import types

    kind = schema.field(field).type
    kind = kind.value_type if types.is_dictionary(kind) else kind
    # Some writers mark strings as binary, and a column of nulls alone has a type of its own.
    if str(kind).removeprefix("large_").removesuffix("_view") not in ("string", "binary", "null"):
        raise InputError(f"{name}, record 1 {_field_fault(field, show_text(str(kind)), schema.names)}")


def _cell_text(value: bytes, reading: Reading, name: str, row: int) -> str:
    try:
        return value.decode("utf-8", "surrogateescape" if reading.raw else "strict")
    except UnicodeDecodeError as error:
        raise InputError(
            f"{name}, record {row} is not valid UTF-8 text (byte 0x{value[error.start]:02x} at offset {error.start}); "
            "`raw=True` takes any bytes as they are"
        ) from error
