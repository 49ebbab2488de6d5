"""Reading a file's JSON a piece at a time, so that the cuts and the tree are never held whole."""

import contextlib
import gc
import gzip
import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any, BinaryIO

from mintok_check.errors import Rejected, require
from mintok_check.limits import MB, current_watch

_CHARACTERS_AT_ONCE = 2**20
_SPACE = re.compile(r"[ \t\n\r]*")


class Reader:
    """A cursor in one JSON text, gzipped or not. `json` parses each value; this only steps between them."""

    def __init__(self, file: BinaryIO, name: str) -> None:
        self.file, self.name = file, name
        self.text, self.at, self.unpacked = "", 0, 0
        self.decode = json.JSONDecoder(object_pairs_hook=self._object).raw_decode
        is_gzip = file.read(2) == b"\x1f\x8b"
        file.seek(0)
        stream: Any = gzip.GzipFile(fileobj=file) if is_gzip else file
        encoding = json.detect_encoding(self._guarded(stream.read, 4))
        stream.seek(0)
        self.source = io.TextIOWrapper(stream, encoding, newline="")

    def value(self) -> Any:
        self._next()
        while True:
            try:
                value, end = self.decode(self.text, self.at)
            except (ValueError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError) and self._read_more():
                    continue
                raise self._damaged(getattr(error, "msg", error)) from None
            # A number at the end of what has been read may go on.
            if end < len(self.text) or not self._read_more():
                self.at = end
                return value

    def keys(self) -> Iterator[str]:
        """The keys of the object that is the whole text. The caller reads each one's value."""
        require(self._next() == "{", f"{self.name} is cut off or damaged: its opening brace is missing")
        seen = set()
        for _ in self._entries("{", "}"):
            key = self.value()
            if type(key) is not str:
                raise self._damaged("a key is not a string")
            require(key not in seen, f"{self.name} has the key {key!a:.60} twice")
            seen.add(key)
            self._expect(":")
            yield key
        if self._next():
            raise self._damaged("there is more after its end")

    def elements(self, what: str) -> Iterator[Any]:
        require(self._next() == "[", f"{what} is not a list")
        for _ in self._entries("[", "]"):
            yield self.value()

    def _entries(self, opening: str, closing: str) -> Iterator[None]:
        self._expect(opening)
        if self._next() == closing:
            self.at += 1
            return
        yield
        while self._expect("," + closing) == ",":
            yield

    def _next(self) -> str:
        """The next character that is not white space, or "" at the end."""
        while (character := self.text[self.at : self.at + 1]) in " \t\n\r":
            if not character and not self._read_more():
                break
            self.at = _SPACE.match(self.text, self.at).end()  # type: ignore[union-attr]
        return character

    def _expect(self, characters: str) -> str:
        character = self._next()
        if not character or character not in characters:
            raise self._damaged(f"expecting one of {characters!r}")
        self.at += 1
        return character

    def _read_more(self) -> bool:
        """Double the unread text, so that parsing a long value afresh each time costs little in all."""
        more = self._guarded(self.source.read, max(_CHARACTERS_AT_ONCE, len(self.text) - self.at))
        if more:
            self.unpacked += len(more)
            current_watch().hold_to("unpacked", self.unpacked / MB)
            self.text, self.at = self.text[self.at :] + more, 0
            current_watch().look(_memory_to_parse(self.text))
        return bool(more)

    def _guarded(self, read: Callable[[int], Any], size: int) -> Any:
        try:
            return read(size)
        except (EOFError, gzip.BadGzipFile, zlib.error, UnicodeError) as error:
            raise self._damaged(error) from None

    def _object(self, pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        """Readers differ on which of two equal keys counts."""
        record = {}
        for key, value in pairs:
            if key in record:
                raise Rejected(f"{self.name} has the key {key!a:.60} twice")
            record[key] = value
        return record

    def _damaged(self, reason: object) -> Rejected:
        return Rejected(f"{self.name} is cut off or damaged: {reason}")


def _memory_to_parse(text: str) -> int:
    """About the most that it takes: the strings, and an object for each list, record and entry."""
    return 2 * len(text) + 90 * text.count("[") + 250 * text.count("{") + 24 * text.count(",")


def read_json(path: Path) -> dict[str, Any]:
    """The object in a JSON file, whole."""
    with open(path, "rb") as file:
        reader = Reader(file, path.name)
        return {key: reader.value() for key in reader.keys()}  # noqa: SIM118


@contextlib.contextmanager
def without_collection() -> Iterator[None]:
    """A certificate is millions of small lists and no cycle, which Python's collector would search again and again."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()
