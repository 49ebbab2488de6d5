"""The file of `mintok count`: gzip of a line of JSON, and a line "HEX COUNT" for each word in ascending order."""

import dataclasses
import gzip
import itertools
import json
import operator
import re
from collections.abc import Iterable, Iterator
from typing import BinaryIO

from mintok.display import show_text
from mintok.errors import InputError
from mintok.text.decoding import Reading, split_lines
from mintok.text.foreign import FOREIGN
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.text.tally import Digest, Tally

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
        "record_sha256_sum": f"{tally.digest.records:064x}" if tally.has_records else None,
        "characters": tally.characters,
        "longest_place": tally.longest_place,
        "words": distinct,
        **({"is_rewritten": True} if tally.is_rewritten else {}),  # only in what a cluster's worker sends back
    }
    with gzip.GzipFile("", "wb", 3, file, mtime=0) as zipped:
        zipped.write(json.dumps(header).encode() + b"\n")
        for words, counts in parts:
            pretokens += sum(counts)
            rows = (f"{word.hex()} {count}\n" for word, count in zip(words, counts, strict=True))
            while part := "".join(itertools.islice(rows, _ROWS_AT_ONCE)):
                zipped.write(part.encode())
    return distinct, pretokens


def read_counts(blocks: Iterable[bytes], name: str, with_words: bool = True) -> Tally:
    """From the file's content, unzipped. Without its words, the tally still says how the text was read and split."""
    lines = split_lines((block.decode("latin-1") for block in blocks), name, 2**31)
    try:
        header = json.loads(next(lines))
        if (version := header["format_version"]) != FORMAT_VERSION:
            raise InputError(f"{name} has format version {version!r}, and this mintok reads {FORMAT_VERSION}")
        tokens, reading = checked_special_tokens(header["special_tokens"]), Reading.choose(**header["reading"])
        split = FOREIGN if header["pretokenizer"] == FOREIGN.name else Pretokenizer.choose("none", header["pattern"])
        tally = Tally(split, tokens, reading, show_text(header["unicode"]))
        tally.is_rewritten = "is_rewritten" in header
        characters, special_counts = header["characters"], header["special_counts"]
        if not all(type(number) is int and number >= 0 for number in (characters, *special_counts)):
            raise ValueError("a count is out of range")
        files, records = list(header["file_sha256"]), header["record_sha256_sum"]
        if not all(re.fullmatch("[0-9a-f]{64}", sha256) for sha256 in (*files, records or "0" * 64)):
            raise ValueError("a hash is not a SHA-256")
        digest = Digest(files, None if records is None else int(records, 16))
        tally.add_totals(zip(tokens, special_counts, strict=True), characters, digest)
        if with_words:
            tally.add_words(*_words(lines, header["words"]), show_text(header["longest_place"]))
    except InputError:
        raise
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError) as error:
        raise InputError(f"{name} is a damaged counts file ({error}): count the text again") from error
    return tally


def _words(lines: Iterator[str], expected: int) -> tuple[list[bytes], list[int]]:
    words, counts = [], []
    for line in filter(None, lines):
        word, count = line.split(" ")
        words.append(bytes.fromhex(word))
        counts.append(int(count))
    if len(words) != expected or not all(map(operator.lt, itertools.chain([b""], words), words)):
        raise ValueError("its words are incomplete or out of order")
    if min(counts, default=1) < 1:
        raise ValueError("a count is out of range")
    return words, counts
