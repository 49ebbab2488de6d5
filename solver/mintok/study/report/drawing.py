"""The kinds of plot in a report.

On a run's page, a colour stands for the best vocabulary, BPE, the bound or the gap. On a sweep's, it stands for one
series of cells, and the stroke says what was measured. Losses, which both pages show, are grey. Whatever is not proved
optimal is hollow.
"""

import contextlib
import textwrap
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.ticker import MaxNLocator

from mintok.study.report.chart import Chart, Legend, colour, new_chart

_BEST_COLOUR, _BPE_COLOUR, _BOUND_COLOUR, _GAP_COLOUR = map(colour, range(4))
_DARK_GREY, GREY = "#30343a", "#868d96"
_MARKERS = "osD^vPh"
BAND_OPACITY = 0.25
_TIME = "time (seconds)"
UNPROVED = "optimum not proved"
LOSSES_CAPTION = (
    "Extra tokens, as a share of the lower bound. The encoder's loss would go if the same vocabulary wrote each word "
    "in the fewest tokens. The vocabulary's would go with the best vocabulary found, and the rest may go too."
)


class Estimate(NamedTuple):
    """A figure at one size. Where the optimum is not proved, the true one lies from `low` to `high`."""

    size: int
    low: float
    high: float
    is_proved: bool = True


class Stroke(NamedTuple):
    """What sets apart the series of one colour."""

    label: str
    dashes: str = "-"
    hatch: str | None = None
    marker: str | None = None  # None for that of the colour


BEST = Stroke("best vocabulary")
BPE = Stroke("BPE", "--", "////", "x")
TRAINING = Stroke("training text")
HELD_OUT = Stroke("held-out text", ":", "|||")


class Series(NamedTuple):
    label: str
    points: Sequence[Estimate]
    style: int  # the number of its colour and marker
    stroke: Stroke = BEST

    @property
    def marker(self) -> str:
        return _MARKERS[self.style % len(_MARKERS)]


class Loss(NamedTuple):
    """A tokenizer's count by its encoder and at the fewest, beside the solver's two figures."""

    label: str
    tokens: int
    fewest: int
    best: int
    bound: int
    is_proved: bool

    def above_bound(self, count: int) -> float:
        """In percent."""
        return 100 * (count / self.bound - 1)


def bounds_over_time(
    seconds: Sequence[float], best: Sequence[int], bound: Sequence[int], bpe: int | None, is_proved: bool
) -> Chart:
    levels = [] if bpe is None else [bpe]
    with _line_chart(_TIME, "tokens") as (chart, axes):
        legend = [
            (_draw_steps(axes, seconds, best, _BEST_COLOUR, is_proved), "best vocabulary"),
            (_draw_steps(axes, seconds, bound, _BOUND_COLOUR, is_proved), "lower bound"),
            *((axes.axhline(level, color=_BPE_COLOUR, linestyle=BPE.dashes), "BPE") for level in levels),
        ]
        axes.fill_between(seconds, bound, best, step="post", color=_GAP_COLOUR, alpha=BAND_OPACITY, linewidth=0)
        # The first bounds can be so weak that showing them would flatten all the rest.
        top = max([*levels, *best])
        span = max(top - min([bound[-1], *levels]), 4)
        bottom = min(max(min([*levels, *bound]), top - 1.6 * span), top - 2)
        axes.set(xlim=(0, None), ylim=(bottom - 0.08 * span, top + 0.08 * span))
        axes.yaxis.set_major_locator(MaxNLocator(6, integer=True))
        chart.add_legend(legend if is_proved else [*legend, (hollow_mark(), UNPROVED)])
    return chart


def gap_over_time(seconds: Sequence[float], gaps: Sequence[int], is_proved: bool) -> Chart:
    with _line_chart(_TIME, "gap in tokens (log scale)") as (chart, axes):
        _draw_steps(axes, seconds, gaps, _GAP_COLOUR, is_proved)
        axes.set_yscale("symlog", linthresh=1, linscale=0.5)
        axes.set(xlim=(0, None), ylim=(-0.3, 2 * max(*gaps, 5)))
    return chart


def _draw_steps(axes: Axes, seconds: Sequence[float], counts: Sequence[int], ink: str, is_proved: bool) -> Line2D:
    """A step line with a mark at its end. Returns its sample for a legend."""
    fill = ink if is_proved else "white"
    axes.step(seconds, counts, where="post", color=ink, marker="o", markersize=5, markevery=[-1], markerfacecolor=fill)
    return Line2D([], [], color=ink)


def against_size(series: Sequence[Series], quantity: str, shows_zero: bool = True) -> Chart:
    """Lines with bands. At a single size there is no line to draw, so each series gets a bar."""
    sizes = sorted({point.size for one in series for point in one.points})
    if len(sizes) == 1:
        return _bars_at_one_size(series, f"{quantity}\nat vocabulary size {sizes[0]:,}")
    with _line_chart("vocabulary size (log scale)", quantity) as (chart, axes):
        for one in series:
            _draw_series(axes, one)
        if shows_zero:
            axes.axhline(0, color="black", linewidth=0.8)
        mark_sizes(axes, sizes)
        chart.add_legend(_legend_of_lines(series))
    return chart


def _draw_series(axes: Axes, series: Series) -> None:
    ink, marker = colour(series.style), series.stroke.marker or series.marker
    sizes, low, high, _ = zip(*sorted(series.points), strict=True)
    axes.fill_between(sizes, low, high, color=ink, alpha=BAND_OPACITY, linewidth=0)
    axes.vlines(sizes, low, high, color=ink, alpha=BAND_OPACITY, linewidth=3)
    axes.plot(sizes, low, color=ink, linestyle=series.stroke.dashes)
    for point in series.points:
        fill = ink if point.is_proved else "white"
        axes.plot(point.size, point.low, color=ink, marker=marker, markersize=5, markerfacecolor=fill, zorder=3)


def _legend_of_lines(series: Sequence[Series]) -> Legend:
    """Each colour once, and then in grey each stroke, if there are several."""
    strokes = list(dict.fromkeys(one.stroke for one in series))
    legend: list[tuple[Any, str]] = [
        (Line2D([], [], color=colour(one.style), marker=one.marker, markersize=5), one.label)
        for one in {(one.style, one.label): one for one in series}.values()
    ]
    if len(strokes) > 1:
        legend += [(Line2D([], [], color=GREY, ls=one.dashes, marker=one.marker), one.label) for one in strokes]
    if not _all_proved(series):
        legend.append(((Patch(color=GREY, alpha=BAND_OPACITY), hollow_mark()), UNPROVED))
    return legend


def mark_sizes(axes: Axes, sizes: Sequence[int]) -> None:
    """On a logarithmic axis, as many of them as have room for their labels."""
    share_of_axis = 0.022 * len(f"{sizes[-1]:,}") + 0.02
    least_ratio = (sizes[-1] / sizes[0]) ** share_of_axis
    ticks = [sizes[0]]
    for size in sizes[1:]:
        if size >= ticks[-1] * least_ratio:
            ticks.append(size)
    axes.set_xscale("log", base=2)
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.minorticks_off()


def _bars_at_one_size(series: Sequence[Series], quantity: str) -> Chart:
    """A row for each label, and in it a bar for each stroke."""
    labels = list(dict.fromkeys(one.label for one in series))
    strokes = list(dict.fromkeys(one.stroke for one in series))
    thickness = 0.75 / len(strokes)
    with bar_chart(labels, quantity, bars_in_row=len(strokes)) as chart:
        axes = chart.axes
        for one in series:
            point, ink = one.points[0], colour(one.style)
            place = labels.index(one.label) + thickness * (strokes.index(one.stroke) - (len(strokes) - 1) / 2)
            axes.barh(place, point.low, 0.85 * thickness, **_bar_style(ink, point.is_proved, one.stroke.hatch))
            if (rest := point.high - point.low) > 0:
                axes.barh(place, rest, 0.85 * thickness, point.low, color=ink, alpha=BAND_OPACITY)
            figure = f"{point.low:,}" if isinstance(point.low, int) else f"{point.low:,.2f}"
            write_beside_bar(axes, figure, max(point.high, 0), place)
        axes.margins(x=0.15)
        axes.axvline(0, color="black", linewidth=0.8)
        legend = [(Patch(**_bar_style(GREY, True, one.hatch)), one.label) for one in strokes if len(strokes) > 1]
        if not _all_proved(series):
            legend.append((Patch(**_bar_style(GREY, False)), UNPROVED))
        if any(one.points[0].high > one.points[0].low for one in series):
            legend.append((Patch(color=GREY, alpha=BAND_OPACITY), "up to the bound"))
        chart.add_legend(legend)
    return chart


def losses(entries: Sequence[Loss]) -> Chart:
    """Each tokenizer's gap as one bar: what is not settled, then the vocabulary's loss, then the encoder's."""
    unsettled: dict[str, Any] = {"color": GREY, "alpha": BAND_OPACITY, "linewidth": 0}
    with bar_chart([entry.label for entry in entries], "tokens above the bound (%)") as chart:
        for place, loss in enumerate(entries):
            best, fewest, total = map(loss.above_bound, (min(loss.best, loss.fewest), loss.fewest, loss.tokens))
            chart.axes.barh(place, best, 0.6, **unsettled)
            chart.axes.barh(place, fewest - best, 0.6, best, **_bar_style(GREY, loss.is_proved))
            chart.axes.barh(place, total - fewest, 0.6, fewest, **_bar_style(_DARK_GREY, loss.is_proved, "//"))
            write_beside_bar(chart.axes, f"{total:,.1f}", total, place)
        chart.axes.set_xlim(0, 1.16 * max(loss.above_bound(loss.tokens) for loss in entries) or 1)
        any_proved = any(loss.is_proved for loss in entries)
        legend = [
            (Patch(**_bar_style(GREY, any_proved)), "vocabulary"),
            (Patch(**_bar_style(_DARK_GREY, any_proved, "//")), "encoder"),
        ]
        if not all(loss.is_proved for loss in entries):
            legend += [(Patch(**unsettled), "not settled"), (Patch(visible=False), f"hollow: {UNPROVED}")]
        chart.add_legend(legend)
    return chart


def write_beside_bar(axes: Axes, figure: str, end: float, place: float) -> None:
    axes.annotate(figure, (end, place), (3, 0), textcoords="offset points", va="center", size=8)


def _bar_style(ink: str, is_proved: bool, hatch: str | None = None) -> dict[str, Any]:
    if is_proved:
        return {"facecolor": ink, "edgecolor": "white", "hatch": hatch, "linewidth": 0}
    return {"facecolor": "white", "edgecolor": ink, "hatch": hatch}


@contextlib.contextmanager
def _line_chart(across: str, quantity: str) -> Iterator[tuple[Chart, Axes]]:
    with new_chart() as chart:
        yield chart, chart.axes
        chart.axes.set(xlabel=across, ylabel=quantity)
        chart.axes.yaxis.set_major_formatter(_with_commas)
        chart.axes.grid()


@contextlib.contextmanager
def bar_chart(labels: Sequence[str], quantity: str, bars_in_row: int = 1) -> Iterator[Chart]:
    wrapped = [textwrap.fill(label, 26) for label in labels]
    lines = max(bars_in_row, *(label.count("\n") + 1 for label in wrapped))
    with new_chart(1.0 + len(labels) * (0.12 + 0.17 * lines)) as chart:
        chart.axes.set_yticks(range(len(labels)), wrapped)
        chart.axes.set_ylim(len(labels) - 0.4, -0.6)
        # Long labels leave the axes narrow, and a centred title would then run off the figure.
        chart.axes.set_xlabel(quantity, loc="right" if max(map(len, labels)) > 20 else "center")
        chart.axes.xaxis.set(major_locator=MaxNLocator(5, steps=[1, 2, 5, 10]), major_formatter=_with_commas)
        chart.axes.grid(axis="x")
        yield chart


def _all_proved(series: Sequence[Series]) -> bool:
    return all(point.is_proved for one in series for point in one.points)


def hollow_mark() -> Line2D:
    return Line2D([], [], color=GREY, marker="o", markerfacecolor="white", linestyle="")


def _with_commas(value: float, _: float) -> str:
    return f"{round(value, 8) + 0:,.15g}"  # adding 0 turns -0.0 into 0.0
