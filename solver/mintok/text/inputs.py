"""Counting a list of inputs of any kind, and settling how they are read where some were counted before."""

import dataclasses
import itertools
from collections.abc import Iterable, Sequence

from mintok.errors import InputError
from mintok.text.builtin import BUILTIN_NAME
from mintok.text.count_table import read_rows
from mintok.text.counts_file import read_counts, read_settings
from mintok.text.decoding import Reading, decode_blocks
from mintok.text.documents import read_documents
from mintok.text.listing import short_name
from mintok.text.opening import Advance, full_name, is_counts_file, read_blocks
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, Pretokenizer
from mintok.text.specials import checked_special_tokens
from mintok.text.tally import Tally
from mintok_check.listing import FIRST_RULES, format_of


def empty_tally(
    files: Sequence[str],
    pretokenizer: str | Pretokenizer | None,
    pattern: str | None,
    special_tokens: Iterable[str],
    reading: Reading,
) -> Tally:
    """A tally for `files`. What the arguments leave open is as the counts files among them record it."""
    is_split_given = pretokenizer is not None or pattern is not None
    splitter = Pretokenizer.choose(DEFAULT_PRETOKENIZER if pretokenizer is None else pretokenizer, pattern)
    specials = checked_special_tokens(special_tokens)
    counted = {file: read_settings(file) for file in files if is_counts_file(file)}
    texts = [file for file in files if file not in counted and file != BUILTIN_NAME]
    if texts and reading.format != "text" and all(format_of(file) == reading.format for file in texts):
        # So that the same reading has the same scope.
        reading = dataclasses.replace(reading, format=None, field=reading.text_field)
    if not counted:
        return Tally(splitter, specials, reading)

    first = next(iter(counted.values()))
    given = {key: value for key, value in vars(reading).items() if value != getattr(Reading(), key)}
    # A field and a format say nothing about counts that came from no record.
    models = [other.reading for other in counted.values() if other.digest.records is not None]
    model = models[0] if models else dataclasses.replace(first.reading, field=None, format=None)
    tally = Tally(
        splitter if is_split_given else first.pretokenizer,
        specials
        if set(specials) - set(first.special_tokens)
        else tuple(dict.fromkeys(specials + first.special_tokens)),
        dataclasses.replace(model, **given),
    )
    if not texts:
        tally.unicode = first.unicode
    for file, other in counted.items():
        require_alike(tally, other, full_name(file))
    return tally


def require_alike(tally: Tally, other: Tally, name: str) -> None:
    """Counts add up only if their texts were read and split alike."""
    for (what, ours), theirs in zip(_settings(tally).items(), _settings(other).values(), strict=True):
        if ours != theirs and (other.digest.records is not None or what not in ("`field`", "`format`")):
            raise InputError(
                f"{name} was counted with {what} {theirs!r}, and here it is {ours!r}: count every text in one way"
            )


def _settings(tally: Tally) -> dict[str, object]:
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
                for row in read_rows(chunks, full_name(file), tally.notes):
                    tally.add_row(row.word, row.occurrences, f"{label}, line {row.line}")
            elif file == BUILTIN_NAME:
                tally.add_builtin()
            else:
                tally.add_tally(read_counts(file, advance))
