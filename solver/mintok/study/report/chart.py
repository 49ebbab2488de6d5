"""One style for every plot, and a finished plot as SVG or PDF."""

import contextlib
import io
import math
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any

import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.colors import to_hex
from matplotlib.figure import Figure
from matplotlib.font_manager import get_font_names
from matplotlib.layout_engine import ConstrainedLayoutEngine

# First Okabe and Ito's colours, which readers with colour blindness can tell apart. No grey: that is for legends.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9"),
    *(to_hex(matplotlib.colormaps["tab20b"](4 * hue + shade)) for shade in (0, 2, 1, 3) for hue in range(5)),
)
_WIDTH_INCHES = 4.8
_LEGEND_CHARACTERS = 66  # across the figure
# A PDF embeds its fonts, and Matplotlib's own has no Chinese, for one. The first of these comes with macOS.
_WIDE_FONTS = ("Arial Unicode MS", "Noto Sans CJK JP", "Droid Sans Fallback")
_STYLE = {
    # Text stays text, so that the viewer's fonts draw every script and a paper's editor can restyle it.
    "svg.fonttype": "none",
    "svg.hashsalt": "mintok",
    "pdf.fonttype": 42,  # TrueType, since publishers refuse the default, Type 3
    "text.parse_math": False,
    "font.size": 10,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "#e3e6ea",
    "legend.frameon": False,
    "legend.fontsize": 9,
    "legend.handlelength": 2.6,
    "legend.columnspacing": 1.2,
}

Legend = Sequence[tuple[Any, str]]  # each entry's artist and label


def colour(number: int) -> str:
    return _COLOURS[number % len(_COLOURS)]


class Chart:
    """Make one with `new_chart`. `axes` is its first panel."""

    def __init__(self, height: float, panels: int, columns: int) -> None:
        self.figure = Figure(figsize=(_WIDTH_INCHES * (1 + (columns - 1) / 3), height), layout="constrained")
        for number in range(1, panels + 1):
            self.figure.add_subplot(math.ceil(panels / columns), columns, number)
        self.axes: Axes = self.figure.axes[0]

    def add_legend(self, entries: Legend) -> None:
        """Below the axes. The figure grows to make room."""
        if not entries:
            return
        artists, labels = [artist for artist, _ in entries], [textwrap.fill(label, 56) for _, label in entries]
        columns = max(1, min(3, _LEGEND_CHARACTERS // (max(map(len, labels)) + 7)))
        lines = sum(label.count("\n") + 1 for label in labels)
        self.figure.set_figheight(self.figure.get_figheight() + 0.2 * math.ceil(lines / columns))
        self.figure.legend(artists, labels, loc="outside lower center", ncols=columns)

    def svg(self) -> str:
        return self._saved_as("svg", {"Date": None, "Creator": None}).decode()

    def pdf(self) -> bytes:
        return self._saved_as("pdf", {"CreationDate": None, "Creator": None})

    def _saved_as(self, kind: str, metadata: dict[str, None]) -> bytes:
        file = io.BytesIO()
        with _styled():
            self.figure.savefig(file, format=kind, metadata=metadata)
        return file.getvalue()


@contextlib.contextmanager
def new_chart(height: float = 3.2, panels: int = 1, columns: int = 1) -> Iterator[Chart]:
    """Draw inside the block, and save after it. The height is in inches."""
    with _styled():
        chart = Chart(height, panels, columns)
        yield chart
        # Laid out once, the chart is the same in each format.
        ConstrainedLayoutEngine().execute(chart.figure)
        chart.figure.set_layout_engine(None)


@contextlib.contextmanager
def _styled() -> Iterator[None]:
    fonts = ["sans-serif", *(font for font in _WIDE_FONTS if font in get_font_names())]
    with matplotlib.style.context(["default", _STYLE | {"font.family": fonts}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield
