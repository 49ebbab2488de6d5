"""What a report is made of, its HTML, and the table that those of a run and of a sweep both have."""

import base64
import functools
import hashlib
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import jinja2

import mintok
from mintok.display import show_text
from mintok.search.record import gap_percent
from mintok.study.report.chart import Chart
from mintok.study.report.tokens import Tokens
from mintok.tables import Column, Table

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


def warning_fact(warnings: Sequence[str]) -> dict[str, str]:
    return {"warning": show_text(". ".join(warnings)).replace("`", "")} if warnings else {}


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
