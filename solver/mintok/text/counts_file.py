"""The file of `mintok count`: gzip of a line of JSON, and a line "HEX COUNT" for each word in ascending order."""

import dataclasses
import gzip
import itertools
import json
import operator
import re
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.counting import Longest
from mintok.text.decoding import Reading, split_lines
from mintok.text.digest import Digest
from mintok.text.opening import Advance, full_name, is_counts_file, read_blocks
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.text.tally import Tally

__all__ = ["is_counts_file", "parse_counts", "read_counts", "write_counts"]

FORMAT_VERSION = 1
_ROWS_AT_ONCE = 1 << 16


def write_counts(tally: Tally, file: BinaryIO) -> tuple[int, int]:
    """Returns the number of distinct pretokens, and of all."""
    (distinct, parts), pretokens = tally.sorted_parts(), 0
    header = {
        "format": "mintok counts",
        "format_version": FORMAT_VERSION,
        "pretokenizer": tally.pretokenizer.name,
        "pattern": tally.pretokenizer.pattern,
        "unicode": tally.unicode,
        "reading": dataclasses.asdict(tally.reading) | {"field": tally.reading.text_field},
        "special_tokens": tally.special_tokens,
        "special_counts": [tally.special_counts[token] for token in tally.special_tokens],
        "file_sha256": sorted(tally.digest.files),
        "record_sha256_sum": None if tally.digest.records is None else f"{tally.digest.records:064x}",
        "characters": tally.characters,
        "longest_place": tally.longest.place,
        "words": distinct,
    }
    with gzip.GzipFile("", "wb", 3, file, mtime=0) as zipped:
        zipped.write(json.dumps(header).encode() + b"\n")
        for words, counts in parts:
            pretokens += sum(counts)
            rows = (f"{word.hex()} {count}\n" for word, count in zip(words, counts, strict=True))
            while part := "".join(itertools.islice(rows, _ROWS_AT_ONCE)):
                zipped.write(part.encode())
    return distinct, pretokens


def read_counts(path: str, advance: Advance = bool) -> Tally:
    return parse_counts(read_blocks(path, advance), full_name(path))


def read_settings(path: str) -> Tally:
    """A tally with no counts, that reads and splits as the file's did."""
    return parse_counts(read_blocks(path), full_name(path), settings_only=True)


def parse_counts(blocks: Iterable[bytes], name: str, settings_only: bool = False) -> Tally:
    lines = split_lines((block.decode("latin-1") for block in blocks), name, 2**31)
    try:
        header = json.loads(next(lines))
        if header["format_version"] != FORMAT_VERSION:
            raise InputError(
                f"{name} has format version {header['format_version']!r}, and this mintok reads {FORMAT_VERSION}"
            )
        pattern = header["pattern"]
        tally = Tally(
            Pretokenizer.choose("none", pattern),
            checked_special_tokens(header["special_tokens"]),
            Reading.choose(**header["reading"]),
        )
        tally.unicode = show_text(header["unicode"])
        tally.digest.records = None if header["record_sha256_sum"] is None else 0
        if not settings_only:
            _fill(tally, header, lines)
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is a damaged counts file ({show_text(str(error))}): count the text again") from error
    return tally


def _fill(tally: Tally, header: dict[str, Any], lines: Iterator[str]) -> None:
    words, counts = [], []
    for line in filter(None, lines):
        word, count = line.split(" ")
        words.append(bytes.fromhex(word))
        counts.append(int(count))
    if len(words) != header["words"] or not all(map(operator.lt, itertools.chain([b""], words), words)):
        raise ValueError("its words are incomplete or out of order")
    numbers = [header["characters"], *header["special_counts"]]
    if min(counts, default=1) < 1 or not all(type(number) is int and number >= 0 for number in numbers):
        raise ValueError("a count is out of range")
    records = header["record_sha256_sum"]
    if not all(re.fullmatch("[0-9a-f]{64}", sha256) for sha256 in [*header["file_sha256"], records or "0" * 64]):
        raise ValueError("a hash is not a SHA-256")
    tally.add_words(words, counts)
    tally.special_counts.update(dict(zip(tally.special_tokens, header["special_counts"], strict=True)))
    tally.characters = header["characters"]
    tally.longest = Longest(max(map(len, words), default=0), show_text(header["longest_place"]))
    tally.digest = Digest(list(header["file_sha256"]), None if records is None else int(records, 16))
