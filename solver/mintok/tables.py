"""A table, and its forms for a terminal, a notebook, a spreadsheet and a paper. A user's text stays text in each."""

import csv
import functools
import html
import io
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mintok.display import show_text

# By key. Any other column is headed by its key, and has whole numbers with commas and others with two decimals.
_HEADINGS = {
    "hex": None,
    "vocab_size": "size",
    "count": "occurs",
    "bpe_tokens": "BPE",
    "bpe_gap_percent": "BPE's gap (%)",
    "bpe_extra_slots": "BPE's extra slots",
    "held_out_bpe_gap_percent": "held out (%)",
    "tokenizer_gap_percent": "gap (%)",
    "encoder_loss": "encoder's loss",
    "vocabulary_loss": "vocabulary's loss",
    "gap_percent": "gap",
    "memory_gib": "memory (GiB)",
    **dict.fromkeys(["own", "tokenizer_tokens"], "its encoder"),
    **dict.fromkeys(["best", "best_tokens"], "the best vocabulary"),
    **dict.fromkeys(
        ["fewest", "fewest_tokens", "bpe_fewest_tokens", "tokenizer_fewest_tokens"], "its vocabulary, fewest tokens"
    ),
}
_FORMS = {
    **dict.fromkeys(["bytes_per_token", "characters_per_token", "tokens_per_word", "cost"], "{:.3f}".format),
    "gap_percent": "{:.3f}%".format,
    "seconds": "{:,.1f}".format,
    "memory_gib": "{:,.0f}".format,
    "tokens_saved": "{:+,}".format,
}

_LATEX_ESCAPES = {character: f"\\{character}" for character in "#$%&_{}"} | {
    "\\": r"\textbackslash{}",
    "^": r"\textasciicircum{}",
    "~": r"\textasciitilde{}",
    # LaTeX's default font encoding has other signs in the places of these.
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "'": r"\textquotesingle{}",
    "`": r"\textasciigrave{}",
    '"': r"\texttt{\char34}",
    # At the start of a row, these would be read as arguments of the line break before them.
    "[": "{[}",
    "*": "{*}",
    "␣": r"\textvisiblespace{}",
}
_LIGATURE = re.compile(r"([-,])(?=\1)")
# The apostrophe is here too, so that `unguarded` can tell a guard from the text's own.
_FORMULA_STARTS = ("=", "+", "-", "@", "'")


class Column(NamedTuple):
    key: str  # the CSV's header
    heading: str | None  # None for a column that only the CSV has
    form: Callable[[Any], str] | None = None

    def show(self, value: object) -> str:
        """To a reader. The CSV has a string or a number as it is."""
        if value is None:
            return ""
        if self.form:
            return self.form(value)
        return show_text(format(value, ".2f" if isinstance(value, float) else "," if isinstance(value, int) else ""))


def _usual_column(key: str) -> Column:
    return Column(key, _HEADINGS.get(key, key.replace("_", " ")), _FORMS.get(key))


@dataclass
class Table:
    name: str
    title: str
    caption: str
    keys: Sequence[str | Column]  # a key stands for its usual column
    rows: Sequence[Sequence[Any]]
    most_rows_shown: int | None = None  # on the page and in LaTeX; the CSV has them all
    is_wide: bool = True

    def __post_init__(self) -> None:
        self.columns = [_usual_column(key) if isinstance(key, str) else key for key in self.keys]
        self.shown_columns = [column for column in self.columns if column.heading]
        self.shown_rows = [
            [(column, value) for column, value in zip(self.columns, row, strict=True) if column.heading]
            for row in self.rows[: self.most_rows_shown]
        ]
        self.numbers = {column for row in self.shown_rows for column, value in row if isinstance(value, int | float)}

    @property
    def _cells(self) -> list[list[str]]:
        """As a reader sees them, with the headings first."""
        headings = [str(column.heading) for column in self.shown_columns]
        return [headings, *([column.show(value) for column, value in row] for row in self.shown_rows)]

    def __str__(self) -> str:
        """The first column to the left, and the others, which hold figures, to the right."""
        widths = [max(map(len, column)) for column in zip(*self._cells, strict=True)]
        lines = ("  ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in self._cells)
        return "\n\n".join(filter(None, [self.title, "\n".join(map(str.rstrip, lines)), self.caption]))

    def _repr_html_(self) -> str:
        def tagged(tag: str, texts: Iterable[str], style: str = "") -> str:
            return "".join(f"<{tag}{style}>{html.escape(text)}</{tag}>" for text in texts)

        rows = "".join(f"<tr>{tagged('td' if index else 'th', row)}</tr>" for index, row in enumerate(self._cells))
        title, caption = (tagged("p", [text], ' style="white-space: pre-wrap"') for text in (self.title, self.caption))
        # Jupyter would take text between two dollar signs for a formula, but for the two classes.
        return f'<div class="tex2jax_ignore mathjax_ignore">{title}<table>{rows}</table>{caption}</div>'

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        sheet = csv_text([column.key for column in self.columns], self.rows)
        return {f"{self.name}.csv": sheet.encode(), f"{self.name}.tex": self._latex().encode()}

    def _latex(self) -> str:
        headings, *rows = (" & ".join(map(latex_escape, row)) + r" \\" for row in self._cells)
        alignment = "".join("r" if column in self.numbers else "l" for column in self.shown_columns)
        preamble = [f"% {show_text(self.title)}", r"% Needs \usepackage{booktabs}."]
        body = [r"\toprule", headings, r"\midrule", *rows, r"\bottomrule"]
        return "\n".join([*preamble, rf"\begin{{tabular}}{{{alignment}}}", *body, r"\end{tabular}", ""])


def table_of(
    name: str, title: str, caption: str, keys: Sequence[str | Column], records: Iterable[Mapping[str, Any]]
) -> Table:
    """With a row for each record, of the values that the keys name."""
    rows = [[record[key if isinstance(key, str) else key.key] for key in keys] for record in records]
    return Table(name, title, caption, keys, rows)


def latex_escape(text: str) -> str:
    return _LIGATURE.sub(r"\1\\/", show_text(text).translate(str.maketrans(_LATEX_ESCAPES)))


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
    if isinstance(value, int | float | None):
        return value
    # Some spreadsheets trim a field before they look for a formula.
    return f"'{text}" if (text := str(value)).lstrip().startswith(_FORMULA_STARTS) else text
