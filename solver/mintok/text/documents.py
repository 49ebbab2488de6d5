"""Inputs as a stream of documents: a text file is one, and so is each record of any other."""

import itertools
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from mintok.errors import InputError
from mintok.progress import Advance
from mintok.text.builtin import BUILTIN_NAME, NEEDS_TEXT
from mintok.text.decoding import Reading, bytes_text, decode_blocks
from mintok.text.listing import short_name
from mintok.text.opening import COUNTS_MAGIC, COUNTS_SUFFIX, full_name, read_blocks
from mintok.text.records import RECORD_READERS, Texts
from mintok_check.listing import format_of

_JSON_OBJECT_LINE = re.compile(r'\s*\{ *"[^"\n]*" *:.*\} *(\n|\Z)')


class Document(NamedTuple):
    """The chunks join up to the text as read. They are to be taken before the next document is."""

    place: str
    chunks: Iterable[str]
    is_record: bool = False


def read_documents(
    files: Sequence[str], reading: Reading, notes: list[str], advance: Advance = bool
) -> Iterator[Document]:
    """The documents of files from `list_files`. `advance` hears of the bytes read from the disk."""
    has_noted = False
    for file in files:
        if file == BUILTIN_NAME:
            raise InputError(f"{BUILTIN_NAME} holds only counts, and here {NEEDS_TEXT}")
        name, format = full_name(file), format_of(file, reading.format)
        if format in ("parquet", "arrow"):
            from mintok.text.columns import column_texts

            yield from _records(column_texts(file, format, reading, advance), file, "record", reading, notes)
            continue
        chunks = decode_blocks(read_blocks(file, advance), reading, name, len(files) == 1)
        if format != "text":
            read, unit = RECORD_READERS[format]
            yield from _records(read(chunks, reading.text_field, name), file, unit, reading, notes)
            continue
        head = next(chunks, "")
        if reading.format is None and head.startswith(COUNTS_MAGIC):
            raise InputError(
                f"{name} holds counts and no text. Where counts will do, give them as a file named *{COUNTS_SUFFIX}"
            )
        if reading.format is None and not has_noted and _JSON_OBJECT_LINE.match(head):
            notes.append(f'{name} is read as plain text, braces and all. If it is JSONL, say `format="jsonl"`')
            has_noted = True
        yield Document(short_name(file), itertools.chain([head], chunks))


def given_documents(texts: Iterable[str | bytes | None], reading: Reading, advance: Advance) -> Iterator[Document]:
    """Documents that a program holds. Bytes are decoded as a file's are."""
    for number, text in enumerate(texts, 1):
        advance(1)
        place = f"document {number}"
        if isinstance(text, bytes):
            yield Document(place, ("".join(decode_blocks([text], reading, place)),), True)
        elif isinstance(text, str):
            yield _record(text, reading, place)
        elif text is not None:
            raise InputError(f"texts must give str, bytes or None, and {place} is of type {type(text).__name__}")


def _records(texts: Texts, file: str, unit: str, reading: Reading, notes: list[str]) -> Iterator[Document]:
    label, records, nulls = f"{short_name(file)}, {unit} ", 0, 0
    for number, text in texts:
        records += 1
        if text is None:
            nulls += 1
        else:
            yield _record(text, reading, f"{label}{number}")
    if nulls:
        notes.append(f"{nulls:,} of {records:,} records of {full_name(file)} have no text in {reading.text_field!r}")
    # A file with no text in it gives an empty document, so that the scope still says how it was read.
    if nulls == records:
        yield Document(label, (), True)


def _record(text: str, reading: Reading, place: str) -> Document:
    if not text.isascii():
        try:
            data = text.encode("utf-8", "surrogateescape" if reading.raw else "strict")
        except UnicodeEncodeError as error:
            raise InputError(
                f"{place} holds the lone surrogate {text[error.start]!a}, half of a character, which is not Unicode"
            ) from error
        text = bytes_text(data) if reading.raw else text.removeprefix("\ufeff")
    if "\r" in text and not reading.raw:
        text = text.replace("\r\n", "\n").replace("\r", "\n")
    return Document(place, (text,), True)
