"""The texts in one field of a JSONL, JSON, CSV or TSV file."""

import csv
import functools
import itertools
import json
import re
from collections.abc import Callable, Iterable, Iterator
from types import NoneType
from typing import Any

from mintok.errors import InputError
from mintok.text.decoding import split_lines

MAX_RECORD_CHARACTERS = 2**28
_JSON_KINDS = {dict: "an object", list: "a list", str: "a string", bool: "true or false", NoneType: "null"}
# Not strict: a tab that was left unescaped inside a string can only mean a tab.
_DECODER = json.JSONDecoder(strict=False)
_BLANKS = re.compile(r"[ \t\r\n\ufeff]*")
_AS_TEXT = '`format="text"` reads the file as plain text'

# Each record's number or line, and its text if it has one.
Texts = Iterator[tuple[int, str | None]]


def field_fault(field: str, kind: str | None, fields: Iterable[str]) -> str:
    """The end of a sentence about a record that has `kind` in the field, or lacks it."""
    names = [repr(name[:60]) for name in fields]
    listed = ", ".join(names[:30]) + (f" and {len(names) - 30} more" if len(names) > 30 else "")
    fault = f"has no field {field!r}" if kind is None else f"has {kind} in the field {field!r}, not text"
    return f"{fault}. Its fields are {listed}: choose one with `field`" if names else f"{fault}, and no other"


def column_of(field: str, header: list[str], name: str, advice: str = "") -> int:
    if header.count(field) > 1:
        raise InputError(f"{name} has several fields named {field!r}")
    if field not in header:
        raise InputError(f"{name} {field_fault(field, None, header)}{advice}")
    return header.index(field)


def _jsonl_texts(chunks: Iterable[str], field: str, name: str) -> Texts:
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
                f"each line; {_AS_TEXT}"
            ) from error
        if fault := _record_fault(record, field, "JSONL has one object on each line"):
            raise InputError(f"{name}, line {line} (record {number}) {fault}")
        yield line, record[field]


def _json_texts(chunks: Iterable[str], field: str, name: str) -> Texts:
    try:
        for number, record in enumerate(_JsonList(chunks), 1):
            if fault := _record_fault(record, field, "The list must hold one object for each document"):
                raise InputError(f"{name}, record {number} {fault}; {_AS_TEXT}")
            yield number, record[field]
    except InputError:
        raise
    except (ValueError, RecursionError) as error:
        raise InputError(
            f"{name} is not a JSON list of records ({getattr(error, 'msg', 'too large')}). "
            f'`format="jsonl"` reads one object from each line, and {_AS_TEXT}'
        ) from error


class _JsonList:
    """The items of a list, one in memory at a time. ijson would do this, but turns half a surrogate pair into "?"."""

    def __init__(self, chunks: Iterable[str]) -> None:
        self._chunks, self._text, self._at = iter(chunks), "", 0

    def __iter__(self) -> Iterator[Any]:
        self._pass("[")
        if self._next_sign() != "]":
            yield self._item()
            while self._next_sign() == ",":
                self._pass(",")
                yield self._item()
        self._pass("]")
        self._pass("")

    def _item(self) -> Any:
        self._next_sign()
        while True:
            try:
                item, self._at = _DECODER.raw_decode(self._text, self._at)
                return item
            except json.JSONDecodeError:
                if len(self._text) - self._at > MAX_RECORD_CHARACTERS or not self._read_on():
                    raise

    def _pass(self, sign: str) -> None:
        if self._next_sign() != sign:
            raise json.JSONDecodeError(f"Expecting {repr(sign) if sign else 'the end'}", "", 0)
        self._at += 1

    def _next_sign(self) -> str:
        while True:
            self._at = next(_BLANKS.finditer(self._text, self._at)).end()
            if self._at < len(self._text) or not self._read_on():
                return self._text[self._at : self._at + 1]

    def _read_on(self) -> bool:
        """At least double what is left, so that a long item is not parsed again for each chunk."""
        parts = [self._text[self._at :]]
        held = size = len(parts[0])
        for chunk in self._chunks:
            parts.append(chunk)
            if (size := size + len(chunk)) > 2 * held:
                break
        self._text, self._at = "".join(parts), 0
        return size > held


def _record_fault(record: Any, field: str, rule: str) -> str | None:
    if type(record) is not dict:
        return f"is {_JSON_KINDS.get(type(record), 'a number')}. {rule}"
    if field not in record:
        return field_fault(field, None, record)
    kind = type(record[field])
    return None if kind in (str, NoneType) else field_fault(field, _JSON_KINDS.get(kind, "a number"), record)


def _table_texts(delimiter: str, chunks: Iterable[str], field: str, name: str) -> Texts:
    """An empty cell is a null, since the format has no other."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_RECORD_CHARACTERS))
    lines = (f"{line}\n" for line in split_lines(chunks, name, MAX_RECORD_CHARACTERS))
    first = next(lines).removeprefix("\ufeff")  # which a raw reading has kept
    reader = csv.reader(itertools.chain([first], lines), delimiter=delimiter, strict=True)
    layout = f"The first row must name the columns, with {'commas' if delimiter == ',' else 'tabs'} between them"
    quoting = 'A cell that holds the delimiter or a line break, or begins with ", must be quoted, with each " doubled'
    try:
        rows = filter(any, reader)
        header = next(rows, [field])
        column = column_of(field, header, name, f". {layout}")
        for row in rows:
            if not column < len(row) <= len(header):
                raise csv.Error(f"the header has {len(header)} cells, and this row {len(row)}")
            yield reader.line_num, row[column] or None
    except csv.Error as error:
        raise InputError(f"{name}, line {reader.line_num}: {error}. {quoting}") from error


# By format: the reader, and what its numbers count.
RECORD_READERS: dict[str, tuple[Callable[[Iterable[str], str, str], Texts], str]] = {
    "jsonl": (_jsonl_texts, "line"),
    "json": (_json_texts, "record"),
    "csv": (functools.partial(_table_texts, ","), "line"),
    "tsv": (functools.partial(_table_texts, "\t"), "line"),
}
