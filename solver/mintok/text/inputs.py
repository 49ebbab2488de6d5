"""Counting a list of inputs of any kind, and settling how they are read where some were counted before."""

import itertools
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from mintok.errors import InputError
from mintok.progress import Advance
from mintok.text.builtin import BUILTIN_NAME, add_builtin
from mintok.text.count_table import read_rows
from mintok.text.counts_file import read_counts
from mintok.text.decoding import DEFAULT_FIELD, Reading, decode_blocks
from mintok.text.documents import read_documents
from mintok.text.listing import short_name
from mintok.text.opening import full_name, is_counts_file, read_blocks
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer, unicode_version
from mintok.text.specials import checked_special_tokens
from mintok.text.steps import Stepped
from mintok.text.tally import Tally
from mintok_check.listing import FIRST_RULES, format_of

if TYPE_CHECKING:
    from mintok.text.corpus import Corpus


def empty_tally(
    files: Sequence[str],
    pretokenizer: str | Pretokenizer | None,
    pattern: str | None,
    special_tokens: Iterable[str],
    reading: Reading,
) -> Tally:
    """A tally for `files`. What the arguments leave open is as the counts files among them record it."""
    splitter = Pretokenizer.choose(DEFAULT_PRETOKENIZER if pretokenizer is None else pretokenizer, pattern)
    specials = checked_special_tokens(special_tokens)
    counted = {
        file: read_counts(read_blocks(file), full_name(file), with_words=False)
        for file in filter(is_counts_file, files)
    }
    texts = [file for file in files if file not in counted and file != BUILTIN_NAME]
    if texts and reading.format != "text" and all(format_of(file) == reading.format for file in texts):
        reading = replace(reading, format=None, field=reading.text_field)  # so that one reading has one scope
    if not counted:
        return Tally(splitter, specials, reading)

    first = next(iter(counted.values()))
    if pretokenizer is None and pattern is None:
        splitter = first.pretokenizer
    if set(specials) <= set(first.special_tokens):
        specials = tuple(dict.fromkeys(specials + first.special_tokens))
    given = {key: value for key, value in vars(reading).items() if value != getattr(Reading(), key)}
    # A field and a format say nothing about counts that came from no record.
    plain = replace(first.reading, field=None, format=None)
    model = next((other.reading for other in counted.values() if other.has_records), plain)
    tally = Tally(splitter, specials, replace(model, **given), unicode_version() if texts else first.unicode)
    for file, other in counted.items():
        require_alike(tally, other, full_name(file))
    return tally


def require_alike(tally: Tally, other: "Tally | Corpus", name: str) -> None:
    """Counts add up only if their texts were read and split alike."""
    for (what, ours), theirs in zip(_settings(tally).items(), _settings(other).values(), strict=True):
        if ours != theirs and (other.has_records or what not in ("`field`", "`format`")):
            raise InputError(
                f"{name} was counted with {what} {theirs!r}, and here it is {ours!r}: count every text in one way"
            )


def _settings(tally: "Tally | Corpus") -> dict[str, object]:
    pretokenizer, reading = tally.pretokenizer, tally.reading
    return {
        "the pretokenizer": pretokenizer.pattern if pretokenizer.name == "custom" else pretokenizer.name,
        "the special tokens": sorted(tally.special_tokens),
        "the Unicode version": tally.unicode if pretokenizer.pattern else None,
        **{f"`{key}`": value for key, value in vars(reading).items()},
        "`field`": reading.text_field,
        "`format`": None if reading.format == FIRST_RULES else reading.format,
    }


def add_files(tally: Tally, files: Sequence[str], threads: int = 1, advance: Advance = bool) -> None:
    """Count files from `list_files`, in their order."""
    for is_text, group in itertools.groupby(files, lambda file: file != BUILTIN_NAME and not is_counts_file(file)):
        if is_text and not tally.reading.counts:
            tally.add_documents(read_documents(list(group), tally.reading, tally.notes, advance), threads)
            continue
        for file in group:
            if is_text:
                chunks = decode_blocks(read_blocks(file, advance), tally.reading, full_name(file), len(files) == 1)
                label = short_name(file)
                for line, word, count in read_rows(chunks, full_name(file), tally.notes):
                    tally.add_row(word, count, f"{label}, line {line}")
            elif file == BUILTIN_NAME:
                add_builtin(tally)
            else:
                counted = read_counts(read_blocks(file, advance), full_name(file))
                if isinstance(split := tally.pretokenizer, Stepped):
                    split.require_spared(counted.sorted_counts()[0], counted.special_counts.items(), full_name(file))
                tally.add_tally(counted)


def reading_notes(tally: Tally) -> list[str]:
    """What the user should hear about how the input was understood."""
    notes = list(dict.fromkeys(tally.notes))
    if not tally.has_records and tally.reading.text_field != DEFAULT_FIELD:
        notes.append(f"no input holds records, so the field {tally.reading.field!r} was not used")
    if tally.has_records and tally.digest.files:
        notes.append(f"besides the records, {len(tally.digest.files):,} of the files were read as plain text")
    if tally.pretokenizer.pattern is not None and tally.unicode != unicode_version():
        notes.append(f"the words were split under Unicode {tally.unicode}, and `regex` here has {unicode_version()}")
    return notes
