"""Reading untrusted JSON: every value is tested for its type and range before use."""

import contextlib
import gc
import gzip
import json
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

MAX_JSON_BYTES = 2**30
MAX_NUMBER = 2**128
# Real certificates unpack to less than ten times their size.
MAX_EXPANSION = 100


class Rejected(Exception):
    """The certificate does not prove its claim. The message gives the reason."""


class Refused(Rejected):
    """Checking the certificate would go past the budget. That says nothing of its claim."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Rejected(reason)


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


def read_json(path: Path) -> Any:
    """The content of a JSON file, gzipped or not."""
    limit = min(MAX_JSON_BYTES, MAX_EXPANSION * path.stat().st_size + 2**26)
    require(path.stat().st_size <= limit, f"{path.name} is too large: the limit is {limit:,} bytes")
    with open(path, "rb") as file:
        is_gzip = file.peek(2)[:2] == b"\x1f\x8b"
        try:
            content = (gzip.GzipFile(fileobj=file) if is_gzip else file).read(limit + 1)
            require(len(content) <= limit, f"{path.name} is too large: it unpacks to more than {limit:,} bytes")
            return json.loads(content)
        except (EOFError, gzip.BadGzipFile, zlib.error, ValueError, RecursionError) as error:
            raise Rejected(f"{path.name} is cut off or damaged: {error}") from None


def field(record: Any, key: str) -> Any:
    require(type(record) is dict and key in record, f"the field {key} is missing")
    return record[key]


def integer(value: Any, what: str, least: int = 0, most: int = MAX_NUMBER) -> int:
    if type(value) is not int:
        raise Rejected(f"{what} is not an integer")
    if not least <= value <= most:
        raise Rejected(f"{what} is negative" if value < 0 <= least else f"{what} is out of range")
    return value


def listed(value: Any, what: str, size: int | None = None) -> list[Any]:
    if type(value) is not list:
        raise Rejected(f"{what} is not a list")
    if size is not None and len(value) != size:
        raise Rejected(f"{what} has {len(value)} entries, not {size}")
    return value


def multipliers(value: Any, what: str, size: int) -> list[int]:
    return [integer(entry, what) for entry in listed(value, f"the list that holds {what}", size)]


def byte_string(value: Any, what: str, least_length: int) -> bytes:
    try:
        string = bytes.fromhex(value)
    except (TypeError, ValueError):
        raise Rejected(f"{what} is not a hex string") from None
    require(len(string) >= least_length, f"{what} is too short")
    return string
