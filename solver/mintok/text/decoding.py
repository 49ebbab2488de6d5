"""From a file's bytes to its text as read, and what to tell the user when the bytes are not text."""

import codecs
import io
import itertools
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from mintok.errors import InputError

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
_BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)

_CONVERT = "save its text as a plain text file"
_UNPACK = "unpack it first (only gzip is read directly)"
_SIGNATURES = (
    (rb"%PDF-\d", "a PDF file", _CONVERT),
    (rb"PK\x03\x04.*application/epub\+zip", "an EPUB book", _CONVERT),
    (rb"PK\x03\x04.*(\[Content_Types\]\.xml|word/|xl/|opendocument)", "an office document", _CONVERT),
    (rb"PK(\x03\x04|\x05\x06)", "a ZIP archive", _UNPACK),
    (rb"\xd0\xcf\x11\xe0", "a Microsoft Office document", _CONVERT),
    (rb"\{\\rtf1", "an RTF document", _CONVERT),
    (rb".{60}BOOKMOBI", "a Kindle book", _CONVERT),
    (rb".{257}ustar(\x00|  \x00)", "a tar archive", _UNPACK),
    (rb"BZh\d1AY&SY", "a bzip2 file", _UNPACK),
    (rb"\xfd7zXZ\x00", "an xz file", _UNPACK),
    (rb"\x28\xb5\x2f\xfd", "a Zstandard file", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a", "a compressed archive", _UNPACK),
    (rb"\x1f\x8b\x08", "gzip data", _UNPACK),
    (rb"\x89PNG|\xff\xd8\xff|GIF8[79]a.{0,8}[\x00\x80-\xff]", "an image", "give a plain text file"),
    (rb"\x7fELF|\xcf\xfa\xed\xfe", "a program", "give a plain text file"),
    (rb"SQLite format 3\x00", "an SQLite database", _CONVERT),
    (rb"PAR1\x15", "a Parquet file", _CONVERT),
)
_HEAD_BYTES = 4096


@dataclass(frozen=True)
class Reading:
    """How inputs are read. `encoding` is None for UTF-8, and for what a byte order mark says."""

    encoding: str | None = None
    raw: bool = False
    counts: bool = False

    @classmethod
    def choose(cls, encoding: str | None, raw: bool, counts: bool) -> "Reading":
        if encoding is None:
            return cls(None, bool(raw), bool(counts))
        if raw:
            raise InputError("--raw takes the bytes as they are, so it cannot go with --encoding")
        try:
            "a".encode(encoding)  # Unlike lookup, this refuses codecs such as base64 that do not give text.
            return cls(codecs.lookup(encoding).name, False, bool(counts))
        except (LookupError, ValueError) as error:
            raise InputError(f"unknown encoding {encoding!r}: try utf-8, cp1252, latin-1 or utf-16-le") from error


def text_bytes(text: str) -> bytes:
    """UTF-8, with the stand-ins for undecodable bytes turned back into those bytes."""
    try:
        return text.encode("utf-8", "surrogateescape")
    except UnicodeEncodeError as error:
        raise InputError(f"the text holds the lone surrogate {text[error.start]!a}, which is not Unicode") from error


def bytes_text(data: bytes) -> str:
    """Each byte that is not UTF-8 becomes a surrogate: one symbol that is no letter, digit or space."""
    return data.decode("utf-8", "surrogateescape")


def decode_blocks(blocks: Iterable[bytes], reading: Reading, name: str) -> Iterator[str]:
    """The text as read, in chunks."""
    blocks = iter(blocks)
    if reading.raw:
        return codecs.iterdecode(blocks, "utf-8", "surrogateescape")
    head = b""
    while len(head) < _HEAD_BYTES and (block := next(blocks, b"")):
        head += block
    for mark, encoding in _BYTE_ORDER_MARKS:
        if head.startswith(mark):
            return _decode(itertools.chain([head[len(mark) :]], blocks), encoding, len(mark), name)
    _refuse_known_format(head[:_HEAD_BYTES], name)
    if reading.encoding is None:
        _refuse_unmarked_utf16(head[:_HEAD_BYTES], name)
    return _decode(itertools.chain([head], blocks), reading.encoding or "utf-8", 0, name)


def _decode(blocks: Iterable[bytes], encoding: str, offset: int, name: str) -> Iterator[str]:
    decoder = io.IncrementalNewlineDecoder(codecs.getincrementaldecoder(encoding)(), translate=True)
    for block in itertools.chain(blocks, [None]):
        offset += len(block or b"")
        try:
            yield decoder.decode(block or b"", final=block is None)
        except UnicodeDecodeError as error:
            place = offset - len(error.object) + error.start
            found = f"byte 0x{error.object[error.start]:02x} at offset {place}"
            if encoding == "utf-8" and b"\0" in error.object:
                found += "; it has NUL bytes too, so it looks like a binary file"
            raise InputError(
                f"{name} is not valid {encoding.upper()} text ({found}). Name its encoding with --encoding "
                "(such as cp1252 or latin-1), or take its bytes as they are with --raw"
            ) from error
        except UnicodeError as error:
            raise InputError(f"{name} cannot be read as {encoding}: {error}. Try another --encoding") from error


def _refuse_known_format(head: bytes, name: str) -> None:
    for signature, kind, advice in _SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            raise InputError(f"{name} is {kind}, not plain text: {advice}, or take its bytes as they are with --raw")


def _refuse_unmarked_utf16(head: bytes, name: str) -> None:
    """Latin, Cyrillic or Arabic UTF-16 can be valid UTF-8, with a control byte at every second place."""
    if len(head) < 16:
        return
    even, odd = (sum(byte < 9 for byte in half) / len(half) for half in (head[0::2], head[1::2]))
    if max(even, odd) > 0.8 and min(even, odd) < 0.1:
        guess = "utf-16-le" if odd > even else "utf-16-be"
        raise InputError(
            f"{name} looks like UTF-16 without a byte order mark: say --encoding {guess}, "
            "or --encoding utf-8 if its control bytes are meant"
        )
