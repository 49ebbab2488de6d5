"""From a file's bytes to its text as read."""

import codecs
import io
import itertools
import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mintok.errors import InputError
from mintok_check.listing import FIRST_RULES, RECORD_FORMATS

FORMATS = ("text", *RECORD_FORMATS)
DEFAULT_FIELD = "text"
_MARKED_ENCODINGS = ("utf-8-sig", "utf-16", "utf-32")


@dataclass(frozen=True)
class Reading:
    """How inputs are read.

    `encoding` is None for UTF-8, and for what a byte order mark says. `format` is None where each file's name decides,
    and `field` where none was named.
    """

    encoding: str | None = None
    raw: bool = False
    counts: bool = False
    field: str | None = None
    format: str | None = None

    @property
    def text_field(self) -> str:
        return DEFAULT_FIELD if self.field is None else self.field

    @classmethod
    def choose(
        cls, encoding: str | None, raw: bool, counts: bool, field: str | None = None, format: str | None = None
    ) -> "Reading":
        if format not in (None, FIRST_RULES, *FORMATS):
            raise InputError(f"unknown format {format!r}: choose from {', '.join(FORMATS)}")
        if field is not None and not isinstance(field, str):
            raise InputError(f"the field must be a name, not {field!r}")
        if counts and format in RECORD_FORMATS:
            raise InputError(f'`counts=True` reads word<TAB>count tables, so it cannot go with `format="{format}"`')
        if encoding is not None:
            if raw:
                raise InputError("`raw=True` takes the bytes as they are, so it cannot go with `encoding`")
            try:
                "a".encode(encoding)  # Unlike lookup, this refuses codecs such as base64 that do not give text.
                encoding = codecs.lookup(encoding).name
            except (LookupError, ValueError) as error:
                raise InputError(f"unknown encoding {encoding!r}: try utf-8, cp1252, latin-1 or utf-16-le") from error
        return cls(encoding, bool(raw), bool(counts), field, format)


def text_bytes(text: str) -> bytes:
    """UTF-8, with the stand-ins for undecodable bytes turned back into those bytes."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"the text holds the lone surrogate {text[error.start]!a}, which is not Unicode") from error


def bytes_text(data: bytes) -> str:
    """Each byte that is not UTF-8 becomes a surrogate: one symbol that is no letter, digit or space."""
    return data.decode("utf-8", "surrogateescape")


def decode_blocks(blocks: Iterable[bytes], reading: Reading, name: str, is_alone: bool = True) -> Iterator[str]:
    """The text as read, in chunks. Unless it `is_alone`, other files share its `reading`."""
    blocks = iter(blocks)
    if reading.raw:
        yield from codecs.iterdecode(blocks, "utf-8", "surrogateescape")
        return
    head = b""
    while len(head) < 4 and (block := next(blocks, b"")):
        head += block
    # The standard library's reader of byte order marks. What it guesses where there is none is not taken.
    marked = json.detect_encoding(head)
    encoding = marked if marked in _MARKED_ENCODINGS else reading.encoding or "utf-8"
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    offset = 0
    for part in itertools.chain([head], blocks, [None]):
        offset += len(part or b"")
        try:
            yield decoder.decode(part or b"", final=part is None)
        except UnicodeDecodeError as error:
            advice = (
                "If it is text, convert it to UTF-8, or name the encoding of every input with `encoding` (such as "
                "cp1252 or latin-1); `raw=True` takes any bytes as they are"
                if is_alone
                else "Convert that file to UTF-8, or leave it out: an encoding that you name applies to every file, "
                "and garbles those that have another"
            )
            raise InputError(
                f"{name} is not valid {encoding.upper().removesuffix('-SIG')} text (byte "
                f"0x{error.object[error.start]:02x} at offset {offset - len(error.object) + error.start}). {advice}"
            ) from error
        except UnicodeError as error:
            raise InputError(f"{name} cannot be read as {encoding}: {error}. Try another `encoding`") from error


def split_lines(chunks: Iterable[str], name: str, limit: int) -> Iterator[str]:
    """The lines of the joined chunks, which end at line feeds alone, and may have `limit` characters."""
    pending: list[str] = []
    held = 0
    for chunk in chunks:
        *lines, rest = chunk.split("\n")
        if lines:
            lines[0] = "".join([*pending, lines[0]])
            pending, held = [], 0
            yield from lines
        pending.append(rest)
        held += len(rest)
        if held > limit:
            raise InputError(f"{name} has a line of over {limit:,} characters, which is too long for a row or record")
    yield "".join(pending)
