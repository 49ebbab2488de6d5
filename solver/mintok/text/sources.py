"""Finding the inputs and reading their bytes: files, folders, gzip and standard input."""

import contextlib
import gzip
import io
import os
import sys
import zlib
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME

STANDARD_INPUT = "-"
BLOCK_BYTES = 1 << 20
_GZIP_MAGIC = b"\x1f\x8b\x08"

PathName = str | os.PathLike[str]


def short_name(path: str) -> str:
    """A label that gives away no folder of the user's machine."""
    return "standard input" if path == STANDARD_INPUT else show_text(os.path.basename(os.path.abspath(path)))


def full_name(path: str) -> str:
    """The input as the user gave it, for a message."""
    return "standard input" if path == STANDARD_INPUT else show_text(path)


def list_files(paths: Iterable[str], notes: list[str]) -> list[str]:
    """The inputs, with each folder replaced by the files under it that are not hidden."""
    files: list[str] = []
    for path in paths:
        if path in (STANDARD_INPUT, BUILTIN_NAME) or not os.path.isdir(path):
            files.append(path)
        elif found := _files_under(path, notes):
            files += found
        else:
            raise InputError(f"there is no text: the folder {full_name(path)} holds no files")
    if files.count(STANDARD_INPUT) > 1:
        raise InputError("standard input (-) can be read only once")
    for file in files:
        # Before any reading, so that a misspelt last name does not cost the time of counting the rest.
        if file not in (STANDARD_INPUT, BUILTIN_NAME) and not os.path.exists(file):
            raise InputError(f"cannot read {full_name(file)}: no such file or folder")
    return files


def _files_under(folder: str, notes: list[str]) -> list[str]:
    def refuse(error: OSError) -> None:
        raise InputError(f"cannot read {full_name(str(error.filename))}: {error.strerror}")

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse):
        folders[:] = [name for name in folders if not name.startswith(".")]
        # Following a link could loop, or count a text twice.
        links = filter(os.path.islink, (os.path.join(parent, name) for name in sorted(folders)))
        notes += [f"left out {full_name(link)}, a link to a folder; to read it, name it as an input" for link in links]
        found += [os.path.join(parent, name) for name in names if not name.startswith(".")]
    # Pipes and devices are left out, for reading one could block for ever. A broken link stays, to be reported.
    return sorted(file for file in found if Path(file).is_file() or not Path(file).exists())


class _Rewound(io.RawIOBase):
    """A stream with its first bytes put back, since a pipe cannot seek."""

    def __init__(self, head: bytes, rest: Any) -> None:
        self._head, self._rest = io.BytesIO(head), rest

    def read(self, size: int = -1) -> bytes:
        return self._head.read(size) or self._rest.read(size)


def _read_block(stream: Any) -> bytes:
    """In several calls: within one `read`, a Ctrl-C between two fills would wait until a stalled pipe closes."""
    block = bytearray()
    while len(block) < BLOCK_BYTES and (part := stream.read1(BLOCK_BYTES - len(block))):
        block += part
    return bytes(block)


def read_blocks(path: str) -> Iterator[bytes]:
    """The bytes of one input, unzipped if they start as gzip does."""
    try:
        with contextlib.ExitStack() as stack:
            stream: Any = sys.stdin.buffer if path == STANDARD_INPUT else stack.enter_context(open(path, "rb"))
            block = _read_block(stream)
            if block.startswith(_GZIP_MAGIC):
                stream = stack.enter_context(gzip.GzipFile(fileobj=_Rewound(block, stream), mode="rb"))
                block = _read_block(stream)
            while block:
                yield block
                block = _read_block(stream)
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{full_name(path)} is a damaged gzip file: {error}") from error
    except OSError as error:
        raise InputError(f"cannot read {full_name(path)}: {error.strerror}") from error
