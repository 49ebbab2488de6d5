"""The bytes of one input, decompressed."""

import contextlib
import io
import os
import re
import sys
from collections.abc import Iterator
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.progress import Advance

STANDARD_INPUT = "-"
BLOCK_BYTES = 1 << 20
COUNTS_SUFFIX = ".counts"
COUNTS_MAGIC = '{"format": "mintok counts"'


def full_name(path: str) -> str:
    """The input as the user gave it, for a message."""
    return "standard input" if path == STANDARD_INPUT else show_text(path)


class _Metered(io.RawIOBase):
    """A stream that reports the bytes taken from it. It has no name, so its content alone says how to open it."""

    def __init__(self, stream: Any, advance: Advance) -> None:
        # In one piece, however a pipe delivers it, so that a peek sees all of a compression's signature.
        self.head: bytes = stream.read(16)
        self._unread, self._stream, self._advance = io.BytesIO(self.head), stream, advance

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        size: int = self._unread.readinto(buffer) or self._stream.readinto1(buffer)
        self._advance(size)
        return size


def _decompressed(source: _Metered) -> Any:
    from xopen import xopen

    stream = io.BufferedReader(source, 1 << 16)
    # xopen takes every text that starts with "BZh" for bzip2, and misses the frame that pzstd writes first.
    if re.match(rb"BZh(?![1-9](1AY&SY|\x17rE8P))", source.head):
        return stream
    return xopen(stream, "rb", threads=0, format="zst" if source.head.startswith(b"P*M\x18") else None)


def _read_block(stream: Any) -> bytes:
    """In several calls: within one `read`, a Ctrl-C between two fills would wait until a stalled pipe closes."""
    parts, size = [], 0
    while size < BLOCK_BYTES and (part := stream.read1(BLOCK_BYTES - size)):
        parts.append(part)
        size += len(part)
    return b"".join(parts)


def read_blocks(path: str, advance: Advance = bool, decompress: bool = True) -> Iterator[bytes]:
    """The content of a plain, gzip, zstd, xz or bzip2 file. `advance` hears of the bytes read from the disk."""
    if path == STANDARD_INPUT and sys.stdin is None:
        raise InputError("cannot read standard input: it is closed")
    try:
        with contextlib.ExitStack() as stack:
            file = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
            stream = stack.enter_context(_decompressed(_Metered(file, advance))) if decompress else file
            while block := _read_block(stream):
                yield block
    except (MemoryError, ImportError):
        raise
    except Exception as error:  # Each decompressor has errors of its own, with no other base in common.
        if isinstance(error, OSError) and error.errno:
            raise InputError(f"cannot read {full_name(path)}: {error.strerror}") from error
        raise InputError(f"{full_name(path)} is a damaged gzip, zstd, xz or bzip2 file: {error}") from error


def is_counts_file(path: str) -> bool:
    """Whether `mintok count` wrote it. Other programs' files may have the same suffix."""
    if not path.lower().endswith(COUNTS_SUFFIX) or not os.path.isfile(path):
        return False
    return next(read_blocks(path), b"").startswith(COUNTS_MAGIC.encode())
