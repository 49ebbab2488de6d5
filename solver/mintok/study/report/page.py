"""What a report is made of, and its HTML."""

import base64
import functools
import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import NamedTuple

import jinja2

import mintok
from mintok.display import show_text
from mintok.study.report import latex
from mintok.study.report.chart import Chart
from mintok.study.report.tokens import Tokens
from mintok.study.spreadsheet import csv_text

Value = str | int | float | Tokens | None
# A longer file is only beside the page, which then stays small enough to mail.
MOST_EMBEDDED_BYTES = 1_000_000
_FORMATS = {
    "svg": ("SVG", "image/svg+xml"),
    "pdf": ("PDF", "application/pdf"),
    "csv": ("CSV", "text/csv;charset=utf-8"),
    "tex": ("LaTeX", "application/x-tex;charset=utf-8"),
}


class File(NamedTuple):
    """A plot or a table in one format."""

    stem: str
    extension: str
    content: bytes

    @property
    def name(self) -> str:
        return f"{self.stem}.{self.extension}"

    @property
    def format_name(self) -> str:
        return _FORMATS[self.extension][0]

    @property
    def is_embedded(self) -> bool:
        return len(self.content) <= MOST_EMBEDDED_BYTES

    @property
    def sha256(self) -> str:
        return hashlib.sha256(self.content).hexdigest()

    @property
    def data_url(self) -> str:
        return f"data:{_FORMATS[self.extension][1]};base64,{base64.b64encode(self.content).decode()}"


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    chart: Chart

    @functools.cached_property
    def files(self) -> tuple[File, File]:
        return File(self.name, "svg", self.chart.svg().encode()), File(self.name, "pdf", self.chart.pdf())


class Column(NamedTuple):
    key: str  # the CSV's header
    heading: str | None = None  # None for a column that only the CSV has
    number_format: str | None = None
    in_words: Callable[[str], str] = show_text  # how a reader sees a string, which the CSV has as it is

    def show(self, value: Value) -> str:
        if value is None:
            return ""
        if isinstance(value, Tokens):
            return value.in_one_line
        return self.in_words(value) if isinstance(value, str) else format(value, self.number_format or "")


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    most_rows_shown: int | None = None  # on the page and in LaTeX; the CSV has them all
    is_wide: bool = False

    @property
    def shown_columns(self) -> list[Column]:
        return [column for column in self.columns if column.heading]

    @property
    def shown_rows(self) -> list[list[tuple[Column, Value]]]:
        return [
            [(column, value) for column, value in zip(self.columns, row, strict=True) if column.heading]
            for row in self.rows[: self.most_rows_shown]
        ]

    @functools.cached_property
    def files(self) -> tuple[File, File]:
        return File(self.name, "csv", self._csv().encode()), File(self.name, "tex", self._latex().encode())

    def _csv(self) -> str:
        rows = ([str(value) if isinstance(value, Tokens) else value for value in row] for row in self.rows)
        return csv_text([column.key for column in self.columns], rows)

    def _latex(self) -> str:
        alignment = "".join("r" if column.number_format else "l" for column in self.shown_columns)
        rows = ([column.show(value) for column, value in row] for row in self.shown_rows)
        return latex.tabular(self.title, alignment, [str(column.heading) for column in self.shown_columns], rows)


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    facts: dict[str, str] = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()

    @property
    def files(self) -> list[File]:
        parts: list[Plot | Table] = [*self.plots, *self.tables]
        return [file for part in parts for file in part.files]

    def html(self) -> str:
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        environment.tests["tokens"] = lambda value: isinstance(value, Tokens)
        template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
        page = template.render(page=self, version=mintok.__version__, format=format)
        # By this, and by the files that the page holds or names, a later report knows what it may replace.
        return f"{page}\n<!-- {hashlib.sha256(page.encode()).hexdigest()} -->\n"
