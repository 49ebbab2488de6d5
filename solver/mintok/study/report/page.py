"""What a report is made of, and its HTML."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field

import jinja2

import mintok
from mintok.study.report.chart import Chart
from mintok.study.report.tables import Table
from mintok.study.report.tokens import Tokens

# A longer file is only beside the page, which then stays small enough to mail.
MOST_EMBEDDED_BYTES = 1_000_000
# By extension: the format's name and its media type.
_FORMATS = {
    "svg": ("SVG", "image/svg+xml"),
    "pdf": ("PDF", "application/pdf"),
    "csv": ("CSV", "text/csv;charset=utf-8"),
    "tex": ("LaTeX", "application/x-tex;charset=utf-8"),
}


@dataclass(frozen=True)
class Plot:
    name: str
    title: str
    caption: str
    chart: Chart

    @functools.cached_property
    def files(self) -> dict[str, bytes]:
        return {f"{self.name}.svg": self.chart.svg().encode(), f"{self.name}.pdf": self.chart.pdf()}


@dataclass(frozen=True)
class Page:
    title: str
    lead: str
    facts: dict[str, str] = field(default_factory=dict)
    plots: Sequence[Plot] = ()
    tables: Sequence[Table] = ()

    @property
    def files(self) -> dict[str, bytes]:
        parts: list[Plot | Table] = [*self.plots, *self.tables]
        return {name: content for part in parts for name, content in part.files.items()}

    def html(self) -> str:
        environment = jinja2.Environment(
            loader=jinja2.PackageLoader(__package__, ""),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
        )
        environment.tests["tokens"] = lambda value: isinstance(value, Tokens)
        environment.filters["base64"] = lambda content: base64.b64encode(content).decode()
        environment.filters["sha256"] = lambda content: hashlib.sha256(content).hexdigest()
        page = environment.get_template("page.html").render(
            page=self, version=mintok.__version__, formats=_FORMATS, most_embedded_bytes=MOST_EMBEDDED_BYTES
        )
        # By this, and by the files that the page holds or names, a later report knows what it may replace.
        return f"{page}\n<!-- {hashlib.sha256(page.encode()).hexdigest()} -->\n"
