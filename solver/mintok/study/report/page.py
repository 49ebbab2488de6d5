"""What a report is made of, and its HTML."""

import base64
import functools
from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib import resources
from typing import NamedTuple

import jinja2

import mintok
from mintok.study.report.tokens import Tokens
from mintok.study.spreadsheet import csv_text

Value = str | int | float | Tokens | None
# A longer table is only beside the page, which then stays small enough to mail.
MOST_EMBEDDED_CHARACTERS = 1_000_000


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    svg: str


class Column(NamedTuple):
    key: str  # the CSV's header
    heading: str | None = None  # the page's; None for a column that only the CSV has
    number_format: str | None = None


@dataclass(frozen=True)
class Table:
    name: str
    title: str
    caption: str
    columns: Sequence[Column]
    rows: Sequence[Sequence[Value]]
    rows_shown: int | None = None  # on the page; the CSV has them all
    is_wide: bool = False

    @property
    def is_embedded(self) -> bool:
        return len(self.csv) <= MOST_EMBEDDED_CHARACTERS

    @functools.cached_property
    def csv(self) -> str:
        rows = ([str(value) if isinstance(value, Tokens) else value for value in row] for row in self.rows)
        return csv_text([column.key for column in self.columns], rows)


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    facts: dict[str, str] = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()

    def files(self) -> dict[str, str]:
        plots = {f"{plot.name}.svg": plot.svg for plot in self.plots}
        return plots | {f"{table.name}.csv": table.csv for table in self.tables}

    def html(self) -> str:
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
        )
        environment.filters["base64"] = lambda text: base64.b64encode(text.encode()).decode()
        environment.tests["tokens"] = lambda value: isinstance(value, Tokens)
        template = environment.from_string(resources.files(__package__).joinpath("page.html").read_text("utf-8"))
        return template.render(page=self, version=mintok.__version__, zip=zip, format=format)
