"""A report's tables: how a column is headed and written, on the page, as CSV and as LaTeX. Text stays text in each."""

import functools
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from mintok.display import show_text
from mintok.search.record import gap_percent
from mintok.study.report.tokens import Tokens
from mintok.study.spreadsheet import csv_text
from mintok.study.sweep.table import status_in_words

Value = str | int | float | Tokens | None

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
    "cost": "cost beside the cheapest",
    "memory_gib": "memory (GiB)",
    **dict.fromkeys(["own", "tokenizer_tokens"], "its encoder"),
    **dict.fromkeys(["best", "best_tokens"], "the best vocabulary"),
    **dict.fromkeys(
        ["fewest", "fewest_tokens", "bpe_fewest_tokens", "tokenizer_fewest_tokens"], "its vocabulary, fewest tokens"
    ),
}
_NUMBER_FORMATS = {
    "bytes_per_token": ".3f",
    "characters_per_token": ".3f",
    "seconds": ",.1f",
    "memory_gib": ",.0f",
    "tokens_saved": "+,",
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


class Column(NamedTuple):
    key: str  # the CSV's header
    heading: str | None  # None for a column that only the CSV has
    number_format: str | None = None

    def show(self, value: Value) -> str:
        """To a reader. The CSV has a string or a number as it is."""
        if value is None:
            return ""
        if isinstance(value, Tokens):
            return value.in_one_line
        if isinstance(value, str):
            return status_in_words(value) if self.key == "status" else show_text(value)
        return format(value, self.number_format or (".2f" if isinstance(value, float) else ","))


def _usual_column(key: str) -> Column:
    return Column(key, _HEADINGS.get(key, key.replace("_", " ")), _NUMBER_FORMATS.get(key))


@dataclass
class Table:
    name: str
    title: str
    caption: str
    keys: Sequence[str | Column]  # a key stands for its usual column
    rows: Sequence[Sequence[Value]]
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

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        rows = ([str(value) if isinstance(value, Tokens) else value for value in row] for row in self.rows)
        csv = csv_text([column.key for column in self.columns], rows)
        return {f"{self.name}.csv": csv.encode(), f"{self.name}.tex": self._latex().encode()}

    def _latex(self) -> str:
        def line(cells: Iterable[str]) -> str:
            return " & ".join(map(latex_escape, cells)) + r" \\"

        alignment = "".join("r" if column in self.numbers else "l" for column in self.shown_columns)
        lines = [
            f"% {show_text(self.title)}",
            r"% Needs \usepackage{booktabs}.",
            rf"\begin{{tabular}}{{{alignment}}}",
            r"\toprule",
            line(str(column.heading) for column in self.shown_columns),
            r"\midrule",
            *(line(column.show(value) for column, value in row) for row in self.shown_rows),
            r"\bottomrule",
            r"\end{tabular}",
        ]
        return "\n".join(lines) + "\n"


def latex_escape(text: str) -> str:
    return _LIGATURE.sub(r"\1\\/", show_text(text).translate(str.maketrans(_LATEX_ESCAPES)))


def table_of(name: str, title: str, caption: str, keys: Sequence[str | Column], records: Iterable[object]) -> Table:
    """With a row for each record, of the attributes that the keys name."""
    rows = [[getattr(record, key if isinstance(key, str) else key.key) for key in keys] for record in records]
    return Table(name, title, caption, keys, rows)


def bpe_gap(bpe_tokens: int | None, tokens: int) -> float | None:
    return None if bpe_tokens is None else round(gap_percent(bpe_tokens, tokens), 4)


def optimum_table(runs: Sequence[tuple[str, Any]]) -> Table:
    """For a paper, from each series' name and a run's result or a sweep's row. "Optimum" heads only proved counts."""
    keys = (
        Column("series", "text" if len({series for series, _ in runs}) > 1 else None),
        "vocab_size",
        Column("tokens", "optimum" if all(run.status == "optimal" for _, run in runs) else "best found"),
        "lower_bound",
        "bpe_tokens",
        Column("bpe_gap_percent", "gap (%)"),
    )
    rows = [
        (series, run.vocab_size, run.tokens, run.lower_bound, run.bpe_tokens, bpe_gap(run.bpe_tokens, run.tokens))
        for series, run in runs
    ]
    caption = "The gap is BPE's extra tokens, as a share of the best vocabulary's."
    return Table("optimum", "The optimum and BPE", caption, keys, rows)
