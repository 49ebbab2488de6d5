"""A text as the solver sees it: its distinct pretokens and their counts."""

import dataclasses
import hashlib
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any

from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.count_table import read_rows
from mintok.text.decoding import Reading, bytes_text, decode_blocks, text_bytes
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer
from mintok.text.sources import PathName, full_name, list_files, read_blocks, short_name
from mintok.text.specials import checked_special_tokens
from mintok.text.tally import Tally

# Every token count then fits a float exactly, and a 64-bit integer with room for the bound's fixed point.
MAX_TOTAL_BYTES = 2**48


@dataclass(frozen=True)
class Corpus:
    """Build one with `from_files`, `from_text` or `from_counts`.

    `total_bytes` and `characters` measure the pretokens, so they leave out the special tokens. `notes` holds what
    the user should hear about how the input was understood.
    """

    words: tuple[bytes, ...] = field(repr=False)
    counts: tuple[int, ...] = field(repr=False)
    special_tokens: tuple[str, ...]
    special_count: int
    pretokenizer: Pretokenizer = field(repr=False)
    name: str
    longest_place: str = field(repr=False)
    total_bytes: int
    characters: int
    input_sha256: str = field(repr=False)
    reading: Reading = field(repr=False)
    notes: tuple[str, ...] = field(default=(), repr=False)
    count_by_special: tuple[int, ...] = field(default=(), repr=False)

    @classmethod
    def from_files(
        cls,
        paths: PathName | Iterable[PathName],
        *,
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
        encoding: str | None = None,
        raw: bool = False,
        counts: bool = False,
    ) -> "Corpus":
        """Read files, folders, gzip files, "-" or "pride-and-prejudice". With `counts`, they are count tables."""
        names = [os.fspath(path) for path in ([paths] if isinstance(paths, str | os.PathLike) else paths)]
        if not names:
            raise InputError("there is no text: no input was given")
        reading = Reading.choose(encoding, raw, counts)
        tally = Tally(Pretokenizer.choose(pretokenizer, pattern), checked_special_tokens(special_tokens))
        for file in list_files(names, tally.notes):
            if file == BUILTIN_NAME:
                if counts:
                    raise InputError(f"{BUILTIN_NAME} stands for a text: leave out --counts")
                tally.add_builtin()
                continue
            chunks, label = decode_blocks(read_blocks(file), reading, full_name(file)), short_name(file)
            if counts:
                for row in read_rows(chunks, full_name(file), tally.notes):
                    tally.add_word(row.word, row.occurrences, f"{label}, line {row.line}")
            else:
                tally.add_text(chunks, label)
        name = ", ".join(map(short_name, names[:3])) + (f" and {len(names) - 3} more" if len(names) > 3 else "")
        return cls._from_tally(tally, reading, name)

    @classmethod
    def from_text(
        cls,
        text: str | bytes,
        *,
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
        encoding: str | None = None,
        raw: bool = False,
    ) -> "Corpus":
        """Read `text` exactly as a file with that content is read; a str stands for its UTF-8."""
        if not isinstance(text, str | bytes):
            raise InputError(f"the text must be str or bytes, not {type(text).__name__}")
        if isinstance(text, str) and encoding is not None:
            raise InputError("an encoding applies to bytes, and this text is a str already")
        reading = Reading.choose(encoding, raw, counts=False)
        tally = Tally(Pretokenizer.choose(pretokenizer, pattern), checked_special_tokens(special_tokens))
        data = text_bytes(text) if isinstance(text, str) else text
        tally.add_text(decode_blocks([data], reading, "the text"), "the text")
        return cls._from_tally(tally, reading, "the text")

    @classmethod
    def from_counts(
        cls,
        counts: Mapping[str, int] | Mapping[bytes, int] | Mapping[str | bytes, int],
        *,
        pretokenizer: str | Pretokenizer = DEFAULT_PRETOKENIZER,
        pattern: str | None = None,
        special_tokens: Iterable[str] = (),
    ) -> "Corpus":
        """Take each word as one pretoken. The pretokenizer is the one that the resulting tokenizer will use."""
        tally = Tally(Pretokenizer.choose(pretokenizer, pattern), checked_special_tokens(special_tokens))
        for number, (word, count) in enumerate(counts.items(), 1):
            if not isinstance(word, str | bytes) or not word:
                raise InputError(f"a word must be a str or bytes that is not empty, not {word!r}")
            if isinstance(count, bool) or not isinstance(count, numbers.Integral) or count < 0:
                raise InputError(f"the count of {word!r} must be a whole number of at least 0, not {count!r}")
            data = text_bytes(word) if isinstance(word, str) else word
            tally.add_word(bytes_text(data), int(count), f"the counts, entry {number}")
        return cls._from_tally(tally, Reading(counts=True), "the counts")

    @classmethod
    def _from_tally(cls, tally: Tally, reading: Reading, name: str) -> "Corpus":
        rows = tally.sorted_counts()
        if not rows:
            besides = " besides special tokens" if tally.special_count else ""
            raise InputError(f"there is no text in {name}{besides}")
        total_bytes = sum(len(word) * count for word, count in rows)
        if total_bytes + tally.special_count > MAX_TOTAL_BYTES:
            raise InputError(
                f"the counts in {name} are too large: they stand for {total_bytes + tally.special_count:,} bytes of "
                f"text, and the limit is 2^48 ({MAX_TOTAL_BYTES:,}). Divide them all by one factor"
            )
        return cls(
            words=tuple(word for word, _ in rows),
            counts=tuple(count for _, count in rows),
            special_tokens=tally.special_tokens,
            special_count=tally.special_count,
            pretokenizer=tally.pretokenizer,
            name=name,
            longest_place=tally.longest_place,
            total_bytes=total_bytes,
            characters=sum(len(word) * count for word, count in tally.words.items()),
            input_sha256=_table_hash(rows, tally.special_count) if reading.counts else tally.text_hash(),
            reading=reading,
            notes=(*tally.notes, *(_split_words_note(tally) if reading.counts else ())),
            count_by_special=tuple(tally.special_counts[token] for token in tally.special_tokens),
        )

    def scope(self) -> dict[str, Any]:
        """What a claim about this corpus covers, as JSON data."""
        return {
            "input_sha256": self.input_sha256,
            "pretokenizer": self.pretokenizer.name,
            "pattern": self.pretokenizer.pattern,
            "reading": dataclasses.asdict(self.reading),
            "special_tokens": list(self.special_tokens),
        }


def _table_hash(rows: list[tuple[bytes, int]], special_count: int) -> str:
    """Of the summed and sorted table, so that the order of rows and the way it was saved do not matter."""
    lines = [f"{word.hex()} {count}\n" for word, count in rows]
    return hashlib.sha256(("".join(lines) + f"{special_count}\n").encode()).hexdigest()


def _split_words_note(tally: Tally) -> list[str]:
    split = [word for word in tally.words if len(tally.pretokenizer.split(word)) > 1]
    if not split:
        return []
    return [
        f"each word of the table counts as one pretoken, but in running text the {tally.pretokenizer.name} "
        f"pretokenizer splits {len(split):,} of them, such as {split[0][:40]!r}; "
        "there the saved tokenizer may use more tokens"
    ]
