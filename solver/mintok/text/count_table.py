"""Reading word<TAB>count tables as people and spreadsheets save them."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from mintok.errors import InputError
from mintok.text.decoding import split_lines

# Data frames write whole numbers as 12.0. "12.000" is left out, for in much of Europe it is twelve thousand.
_COUNT = re.compile(r" *([0-9]{1,30})(?:\.00?)? *")
_QUOTED = re.compile(r'"(?:[^"]|"")+"')
_TOTAL_LABELS = ("total", "totals", "sum", "grand total")
_MAX_LINE_CHARACTERS = 2**26


class Row(NamedTuple):
    line: int
    word: str
    occurrences: int


def read_rows(chunks: Iterable[str], name: str, notes: list[str]) -> Iterator[Row]:
    """The rows of one table. Words are kept exactly, with their spaces; what is skipped goes into `notes`."""
    may_be_header = True
    last: Row | None = None
    total = rows = 0
    first_quoted: Row | None = None
    has_bare_quote = False
    for number, line in enumerate(split_lines(chunks, name, _MAX_LINE_CHARACTERS), 1):
        if not line.strip(" \t\r"):
            continue
        word, field = _two_columns(line, f"{name}, line {number}")
        count = _COUNT.fullmatch(field)
        if count is None and may_be_header and not re.search("[0-9]", field + word[:1]):
            notes.append(f"{name}, line {number}: took {_excerpt(line)} for a header row")
        elif count is None:
            raise InputError(f"{name}, line {number}: {_count_fault(word, field)}")
        elif not word:
            raise InputError(f"{name}, line {number}: the word before the tab is empty")
        else:
            last = Row(number, word, int(count[1]))
            total, rows = total + last.occurrences, rows + 1
            if _QUOTED.fullmatch(word):
                first_quoted = first_quoted or last
            elif '"' in word:
                has_bare_quote = True
            yield last
        may_be_header = False
    # A program that quotes its fields leaves no quotation mark bare, so one bare mark shows that they are all meant.
    if first_quoted and not has_bare_quote:
        raise InputError(
            f"{name}, line {first_quoted.line}: the quotation marks in {_excerpt(first_quoted.word)} may be part of "
            "the word or a spreadsheet's quoting. Save the table without quoting, or if the marks are meant, "
            'add the row "<TAB>0'
        )
    if last and rows > 2 and 2 * last.occurrences == total and last.word.strip(" :").lower() in _TOTAL_LABELS:
        raise InputError(
            f"{name}, line {last.line}: {_excerpt(last.word)} has the sum of the other counts, so it may be a row "
            "of totals. Delete it, or move it up if it is a word"
        )


def _two_columns(line: str, place: str) -> tuple[str, str]:
    fields = line.rstrip(" \t\r").split("\t")
    if len(fields) == 2:
        return fields[0], fields[1]
    if len(fields) > 2:
        fault = f"has {len(fields)} columns"
    elif "\t" in line:
        fault = "has no count"
    elif separator := re.search(r"([,;| ]) *[0-9]+ *$", line):
        fault = f"has {separator[1]!r} before its number, and no tab"
    else:
        fault = "has no tab"
    raise InputError(f"{place}: {_excerpt(line)} {fault}; with `counts=True`, each row must be word<TAB>count")


def _count_fault(word: str, field: str) -> str:
    if _COUNT.fullmatch(word):
        return f"the count {_excerpt(field)} is not a number; if the columns are swapped, put the word first"
    return (
        f"the count {_excerpt(field)} is not a whole number of at most 30 plain digits; "
        "write it with no sign, separator, quotation mark or exponent"
    )


def _excerpt(text: str) -> str:
    return repr(text if len(text) <= 40 else text[:40] + "...")
