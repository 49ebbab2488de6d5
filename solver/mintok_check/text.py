"""Rebuilding a certificate's word counts from the text, with none of the solver's code. Each input is read whole."""

import codecs
import gzip
import hashlib
import json
import os
import sys
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import regex

BUILTIN_NAME = "pride-and-prejudice"

# UTF-32's little-endian mark begins with UTF-16's, so it is tried first.
BYTE_ORDER_MARKS = (
    (codecs.BOM_UTF8, "utf-8"),
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
)


def recount(inputs: Sequence[str], scope: dict[str, Any]) -> tuple[dict[bytes, int], int, str]:
    """The word counts, the number of special tokens and the SHA-256 of `inputs`, read as `scope` says."""
    pattern, specials, reading = read_scope(scope)
    words: Counter[str] = Counter()
    special_count = 0
    hashes = []
    for name in list_files(inputs):
        if name == BUILTIN_NAME:
            book = load_builtin(scope)
            words.update(book["counts"])
            hashes.append(book["sha256"])
            continue
        text = read_text(name, reading)
        hashes.append(sha256(text))
        # A table's row is one word already. A text is like a single row, of count 1, that the pattern splits further.
        for row, count in table_rows(text, name) if reading["counts"] else [(text, 1)]:
            parts = specials.split(row) if specials else [row]
            special_count += count * (len(parts) - 1)
            for part in parts:
                for word in pretokens(part, None if reading["counts"] else pattern):
                    words[word] += count
    counts = {as_bytes(word): count for word, count in words.items() if count}
    if reading["counts"]:
        table = "".join(f"{word.hex()} {count}\n" for word, count in sorted(counts.items()))
        return counts, special_count, sha256(f"{table}{special_count}\n")
    return counts, special_count, hashes[0] if len(hashes) == 1 else sha256("".join(sorted(hashes)))


def read_scope(scope: dict[str, Any]) -> tuple[regex.Pattern[str] | None, regex.Pattern[str] | None, dict[str, Any]]:
    """The pattern of a pretoken, the pattern of a special token, and how to read a file."""
    try:
        pattern = None if scope["pattern"] is None else regex.compile(scope["pattern"])
        # Of two special tokens that start at one place, the longer wins.
        specials = "|".join(map(regex.escape, sorted(scope["special_tokens"], key=len, reverse=True)))
        reading = {key: scope["reading"][key] for key in ("encoding", "raw", "counts")}
        "a".encode(reading["encoding"] or "utf-8")  # Fails unless this names an encoding of text.
        return pattern, regex.compile(specials) if specials else None, reading
    except (LookupError, TypeError, ValueError, OverflowError, RecursionError, regex.error) as error:
        raise ValueError(f"the scope does not say how to read and split a text: {error!r}") from error


def list_files(inputs: Sequence[str]) -> Iterator[str]:
    """The inputs, with each folder replaced by the files under it that are not hidden."""
    for name in inputs:
        if name in ("-", BUILTIN_NAME) or not os.path.isdir(name):
            yield name
            continue
        for parent, folders, files in os.walk(name):
            folders[:] = [folder for folder in folders if not folder.startswith(".")]
            paths = (os.path.join(parent, file) for file in files if not file.startswith("."))
            yield from filter(os.path.isfile, paths)


def read_text(name: str, reading: dict[str, Any]) -> str:
    """Unzip; then, unless the reading is raw, decode, drop a byte order mark and turn CRLF and CR into LF."""
    data = sys.stdin.buffer.read() if name == "-" else Path(name).read_bytes()
    if data.startswith(b"\x1f\x8b\x08"):
        try:
            data = gzip.decompress(data)
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise ValueError(f"{name!r} is a damaged gzip file: {error}") from error
    if reading["raw"]:
        # Each byte that is not UTF-8 becomes a surrogate: one symbol that is no letter, digit or space.
        return data.decode("utf-8", "surrogateescape")
    marked = (entry for entry in BYTE_ORDER_MARKS if data.startswith(entry[0]))
    mark, encoding = next(marked, (b"", reading["encoding"] or "utf-8"))
    try:
        return data[len(mark) :].decode(encoding).replace("\r\n", "\n").replace("\r", "\n")
    except UnicodeError as error:
        raise ValueError(f"{name!r} is not {encoding} text, as the scope says it is: {error}") from error


def pretokens(text: str, pattern: regex.Pattern[str] | None) -> Iterator[str]:
    """The pattern's matches that are not empty, and the stretches between them."""
    done = 0
    for match in pattern.finditer(text) if pattern else ():
        start, end = match.span()
        if done <= start < end:
            if done < start:
                yield text[done:start]
            yield text[start:end]
            done = end
    if done < len(text):
        yield text[done:]


def table_rows(text: str, name: str) -> Iterator[tuple[str, int]]:
    """The word<TAB>count rows. Blank lines are skipped, and the first line may be a header."""
    lines = [line for line in text.split("\n") if line.strip(" \t\r")]
    for index, line in enumerate(lines):
        if row := regex.fullmatch(r"([^\t]+)\t *([0-9]{1,30})(?:\.00?)?[ \t\r]*", line):
            yield row[1], int(row[2])
        elif index > 0:
            raise ValueError(f"{name!r} has a row that is not word<TAB>count: {line[:40]!r}")


def load_builtin(scope: dict[str, Any]) -> dict[str, Any]:
    """The book's counts, which ship with mintok as data: inside the package in a wheel, at the root of a checkout."""
    packages = Path(__file__).resolve().parents[1]
    folder = packages / "mintok/data" if (packages / "mintok/data").is_dir() else packages.parent / "data"
    book = json.loads((folder / f"{BUILTIN_NAME}.json").read_bytes())
    alphabet = set("".join(book["counts"]))
    may_hold_special = any(alphabet.issuperset(token) for token in scope["special_tokens"])
    if scope["pattern"] != book["pattern"] or scope["reading"]["counts"] or may_hold_special:
        raise ValueError(f"{BUILTIN_NAME} holds only counts under the default pattern; this scope needs the text")
    return book


def as_bytes(text: str) -> bytes:
    return text.encode("utf-8", "surrogateescape")


def sha256(text: str) -> str:
    return hashlib.sha256(as_bytes(text)).hexdigest()
