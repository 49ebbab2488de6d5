"""The report's kinds of plot, as SVG in one style."""

import contextlib
import io
import itertools
import textwrap
import warnings
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import matplotlib
import matplotlib.style
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import FuncFormatter, MaxNLocator

# Okabe and Ito's colours, which readers with colour blindness can tell apart.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
_MARKERS = "osD^vP"
_WIDTH_INCHES = 4.8
_BAND_OPACITY = 0.25
_STYLE = {
    # Text stays text, so that the viewer's fonts draw every script and a paper's editor can restyle it.
    "svg.fonttype": "none",
    "svg.hashsalt": "mintok",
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


class Estimate(NamedTuple):
    """A figure at one size. Where the optimum is not proved, the true one lies from `low` to `high`."""

    size: int
    low: float
    high: float
    is_proved: bool = True


class Series(NamedTuple):
    label: str
    points: Sequence[Estimate]
    style: int
    is_dashed: bool = False


class Rate(NamedTuple):
    label: str
    best: float
    bpe: float


class Loss(NamedTuple):
    """A tokenizer's count by its encoder and at the fewest, beside the solver's two figures."""

    label: str
    tokens: int
    fewest: int
    best: int
    bound: int


class _Canvas:
    def __init__(self, height: float) -> None:
        self.figure = Figure(figsize=(_WIDTH_INCHES, height), layout="constrained")
        self.axes: Axes = self.figure.add_subplot()

    def svg(self, legend: Sequence[tuple[Any, str]]) -> str:
        if legend:
            handles, labels = [entry[0] for entry in legend], [textwrap.fill(entry[1], 56) for entry in legend]
            columns = max(1, min(3, 66 // (max(map(len, labels)) + 7)))
            lines = sum(label.count("\n") + 1 for label in labels)
            self.figure.set_figheight(self.figure.get_figheight() + 0.2 * -(-lines // columns))
            self.figure.legend(handles, labels, loc="outside lower center", ncols=columns)
        text = io.StringIO()
        self.figure.savefig(text, format="svg", metadata={"Date": None, "Creator": None})
        return text.getvalue()


@contextlib.contextmanager
def new_canvas(height: float = 3.2) -> Iterator[_Canvas]:
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", r"Glyph \d+|Matplotlib currently does not support")
        yield _Canvas(height)


def _grouped() -> FuncFormatter:
    return FuncFormatter(lambda value, _: f"{round(value, 8) + 0:,.15g}")


def bounds_over_time(seconds: Sequence[float], best: Sequence[int], bound: Sequence[int], bpe: int) -> str:
    with new_canvas() as canvas:
        axes = canvas.axes
        lines = [(axes.axhline(bpe, color=COLOURS[1], linestyle="--"), "BPE")]
        for counts, colour, label in ((best, COLOURS[0], "best vocabulary"), (bound, COLOURS[2], "lower bound")):
            (line,) = axes.step(seconds, counts, where="post", color=colour, marker="o", markersize=4, markevery=[-1])
            lines.append((line, label))
        axes.fill_between(seconds, bound, best, step="post", color=COLOURS[0], alpha=0.1, linewidth=0)
        # The first bounds can be so weak that showing them would flatten all the rest.
        top = max(bpe, *best)
        span = max(top - min(bound[-1], bpe), 4)
        bottom = min(max(min(bpe, *bound), top - 1.6 * span), top - 2)
        axes.set(xlabel="time (seconds)", ylabel="tokens", ylim=(bottom - 0.08 * span, top + 0.08 * span))
        axes.set_xlim(left=0)
        axes.yaxis.set(major_locator=MaxNLocator(6, integer=True), major_formatter=_grouped())
        axes.grid()
        return canvas.svg(lines)


def gap_over_time(seconds: Sequence[float], gaps: Sequence[int]) -> str:
    with new_canvas(2.8) as canvas:
        axes = canvas.axes
        axes.step(seconds, gaps, where="post", color=COLOURS[0], marker="o", markersize=4, markevery=[-1])
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        axes.set(xlabel="time (seconds)", ylabel="gap in tokens (log scale)", ylim=(-0.3, 2 * max(*gaps, 5)))
        axes.set_xlim(left=0)
        axes.yaxis.set_major_formatter(_grouped())
        axes.grid()
        return canvas.svg([])


def against_size(series: Sequence[Series], quantity: str) -> str:
    """Lines with bands. At a single size there is no line to draw, so each series gets a bar."""
    sizes = sorted({point.size for one in series for point in one.points})
    if len(sizes) == 1:
        return _bars_at_one_size(series, f"{quantity}\nat vocabulary size {sizes[0]:,}")
    with new_canvas() as canvas:
        axes = canvas.axes
        legend: list[tuple[Any, str]] = [(_draw_series(axes, one), one.label) for one in series]
        axes.axhline(0, color="black", linewidth=0.8)
        axes.set_xscale("log", base=2)
        ticks = _spaced(sizes)
        axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
        axes.minorticks_off()
        axes.set(xlabel="vocabulary size (log scale)", ylabel=quantity)
        axes.yaxis.set_major_formatter(_grouped())
        axes.grid()
        if not all(point.is_proved for one in series for point in one.points):
            hollow = Line2D([], [], color="grey", marker="o", markerfacecolor="white", linestyle="")
            legend.append(((Patch(color="grey", alpha=_BAND_OPACITY), hollow), "optimum not proved"))
        return canvas.svg(legend)


def _draw_series(axes: Axes, series: Series) -> Line2D:
    colour, marker = COLOURS[series.style % len(COLOURS)], _MARKERS[series.style % len(_MARKERS)]
    sizes, low, high, _ = zip(*sorted(series.points), strict=True)
    axes.fill_between(sizes, low, high, color=colour, alpha=_BAND_OPACITY, linewidth=0)
    axes.vlines(sizes, low, high, color=colour, alpha=_BAND_OPACITY, linewidth=3)
    (line,) = axes.plot(sizes, low, color=colour, marker=marker, markersize=5, ls="--" if series.is_dashed else "-")
    for point in series.points:
        if not point.is_proved:
            axes.plot(point.size, point.low, color=colour, marker=marker, markersize=5, markerfacecolor="white")
    return line


def _spaced(sizes: Sequence[int]) -> list[int]:
    """As many of the sizes as have room for their labels."""
    room = (sizes[-1] / sizes[0]) ** (0.022 * len(f"{sizes[-1]:,}") + 0.02)
    ticks = [sizes[0]]
    for size in sizes[1:]:
        if size >= ticks[-1] * room:
            ticks.append(size)
    return ticks


def _bars_at_one_size(series: Sequence[Series], quantity: str) -> str:
    labels, points = [one.label for one in series], [one.points[0] for one in series]
    with _bar_canvas(labels, quantity) as canvas:
        for place, one, point in zip(itertools.count(), series, points):
            colour = COLOURS[one.style % len(COLOURS)]
            fill = colour if point.is_proved else "white"
            hatch = "//" if one.is_dashed else None
            canvas.axes.barh(place, point.low, 0.6, color=fill, edgecolor="white" if hatch else colour, hatch=hatch)
            canvas.axes.barh(place, point.high - point.low, 0.6, point.low, color=colour, alpha=_BAND_OPACITY)
        canvas.axes.use_sticky_edges = False
        canvas.axes.axvline(0, color="black", linewidth=0.8)
        unproved = [
            (Patch(facecolor="white", edgecolor="grey"), "optimum not proved"),
            (Patch(color="grey", alpha=_BAND_OPACITY), "up to the bound"),
        ]
        return canvas.svg([] if all(point.is_proved for point in points) else unproved)


def rates(entries: Sequence[Rate], quantity: str) -> str:
    with _bar_canvas([entry.label for entry in entries], quantity) as canvas:
        places = range(len(entries))
        best = canvas.axes.barh([at - 0.19 for at in places], [one.best for one in entries], 0.38, color=COLOURS[0])
        bpe = canvas.axes.barh([at + 0.19 for at in places], [one.bpe for one in entries], 0.38, color=COLOURS[1])
        for bars in (best, bpe):
            canvas.axes.bar_label(bars, fmt="%.2f", padding=2, fontsize=7)
        canvas.axes.margins(x=0.14)
        return canvas.svg([(best, "best vocabulary"), (bpe, "BPE")])


def losses(entries: Sequence[Loss]) -> str:
    parts = (
        ("encoder", {"color": COLOURS[1]}, lambda one: (one.fewest, one.tokens)),
        ("vocabulary", {"color": COLOURS[0]}, lambda one: (one.best, one.fewest)),
        (
            "not settled",
            {"color": COLOURS[0], "alpha": _BAND_OPACITY},
            lambda one: (one.bound, min(one.best, one.fewest)),
        ),
    )
    with _bar_canvas([entry.label for entry in entries], "tokens above the bound (%)") as canvas:
        legend = []
        for label, style, ends in parts:
            spans = [[100 * (count / one.bound - 1) for count in ends(one)] for one in entries]
            widths, lefts = [max(high - low, 0) for low, high in spans], [low for low, _ in spans]
            legend.append((canvas.axes.barh(range(len(entries)), widths, 0.6, lefts, **style), label))
        totals = [100 * (one.tokens / one.bound - 1) for one in entries]
        for place, total in enumerate(totals):
            canvas.axes.text(total, place, f" {total:,.1f}", va="center", fontsize=8)
        canvas.axes.set_xlim(0, 1.16 * max(totals) or 1)
        return canvas.svg(legend[::-1])


@contextlib.contextmanager
def _bar_canvas(labels: Sequence[str], quantity: str) -> Iterator[_Canvas]:
    wrapped = [textwrap.fill(label, 26) for label in labels]
    lines = max(label.count("\n") for label in wrapped) + 1
    with new_canvas(1.0 + len(labels) * (0.12 + 0.17 * lines)) as canvas:
        canvas.axes.set_yticks(range(len(labels)), wrapped)
        canvas.axes.set_ylim(len(labels) - 0.4, -0.6)
        # Long labels leave the axes narrow, and a centred title would then run off the figure.
        canvas.axes.set_xlabel(quantity, loc="right" if max(map(len, labels)) > 20 else "center")
        canvas.axes.xaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]), major_formatter=_grouped())
        canvas.axes.grid(axis="x")
        yield canvas
