"""CSV in which a user's text stays text when a spreadsheet opens it."""

import csv
import io
from collections.abc import Iterable, Sequence

# The apostrophe is here too, so that `unguarded` can tell a guard from the text's own.
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


def csv_text(header: Sequence[str], rows: Iterable[Iterable[object]]) -> str:
    """None is an empty field. A string that could be taken for a formula gets an apostrophe before it."""
    table = io.StringIO()
    writer = csv.writer(table, lineterminator="\n")
    writer.writerow(header)
    writer.writerows(map(_field, row) for row in rows)
    return table.getvalue()


def unguarded(field: str) -> str:
    return field.removeprefix("'")


def _field(value: object) -> object:
    if isinstance(value, bool):
        return str(value).lower()
    # Some spreadsheets trim a field before they look for a formula.
    if isinstance(value, str) and value.lstrip().startswith(_FORMULA_STARTS):
        return f"'{value}"
    return value
