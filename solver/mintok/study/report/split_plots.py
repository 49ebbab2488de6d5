"""The picture of why BPE falls short: bars at one size, and a panel for each text against size."""

import math
from collections.abc import Mapping, Sequence
from typing import Any

from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from mintok.problem.scope import FEWEST
from mintok.study.report import drawing
from mintok.study.report.chart import Chart, colour, new_chart
from mintok.study.report.page import Plot
from mintok.study.split import LOOK_UP, PLAIN, Split

_TITLE = "Why BPE falls short"
_GREEDY = colour(1)
_NAMES = {PLAIN: "best merge list", LOOK_UP: "best list with look-up", FEWEST: "optimum"}
_INKS = {PLAIN: colour(3), LOOK_UP: colour(2), FEWEST: colour(0)}
_PALE: dict[str, Any] = {"alpha": drawing.BAND_OPACITY, "linewidth": 0}


def split_plot(splits: Mapping[str, Sequence[Split]]) -> Plot:
    """By series, in order of size."""
    first, *others = [split for some in splits.values() for split in some]
    reference = next((split for split in others if not split.is_proved), first).reference
    if not others:
        caption = "A solid bar is a loss that no list avoids. The best list that there is ends within the pale part."
        return Plot("split", _TITLE, caption, _bars(first, f"tokens above {reference} (%)"))
    caption = (
        "No list gets below its solid line, and the best one found lies at the top of its band. What lies above that "
        "is lost by greedy training, and what lies below the line by the encoder."
    )
    return Plot("split", _TITLE, caption, _panels(splits, reference))


def _bars(split: Split, quantity: str) -> Chart:
    encoders, extra = split.list_encoders, split.extra_percent
    with drawing.bar_chart(["greedy BPE", *map(_NAMES.__getitem__, encoders)], quantity) as chart:
        chart.axes.barh(0, extra(split.bpe_tokens), 0.6, color=_GREEDY)
        drawing.write_beside_bar(chart.axes, f"{extra(split.bpe_tokens):.2f}", max(extra(split.bpe_tokens), 0), 0)
        for place, encoder in enumerate(encoders, 1):
            proved, found = max(extra(split.lower_bounds[encoder]), 0), extra(split.tokens[encoder])
            chart.axes.barh(place, proved, 0.6, color=_INKS[encoder])
            chart.axes.barh(place, found - proved, 0.6, proved, color=_INKS[encoder], **_PALE)
            drawing.write_beside_bar(chart.axes, f"{proved:.2f} to {found:.2f}", found, place)
        chart.axes.set_xlim(0, 1.4 * extra(max(split.bpe_tokens, *split.tokens.values())) or 1)
        grey = drawing.GREY
        chart.add_legend([(Patch(color=grey), "proved"), (Patch(color=grey, **_PALE), "up to the list found")])
    return chart


def _panels(splits: Mapping[str, Sequence[Split]], reference: str) -> Chart:
    columns = min(len(splits), 2)
    rows = math.ceil(len(splits) / columns)
    with new_chart(3.2 if columns == 1 else 0.4 + 2.2 * rows, panels=len(splits), columns=columns) as chart:
        for axes, (label, some) in zip(chart.figure.axes, splits.items(), strict=True):
            _draw_panel(axes, some)
            axes.set_title(label if len(splits) > 1 else "", size=10)
        chart.figure.supylabel(f"tokens above {reference} (%)", size=10)
        for axes in chart.figure.axes[-columns:]:
            axes.set_xlabel("vocabulary size (log scale)")
        shown = {encoder for some in splits.values() for split in some for encoder in split.tokens}
        bands = [
            (
                (Patch(color=_INKS[encoder], **_PALE), Line2D([], [], color=_INKS[encoder])),
                f"{name}: from proved to found",
            )
            for encoder, name in _NAMES.items()
            if encoder in shown
        ]
        chart.add_legend([(Line2D([], [], color=_GREEDY, linestyle="--", marker="x"), "greedy BPE"), *bands])
    return chart


def _draw_panel(axes: Axes, splits: Sequence[Split]) -> None:
    sizes = [split.vocab_size for split in splits]
    axes.plot(sizes, [split.extra_percent(split.bpe_tokens) for split in splits], "x--", color=_GREEDY)
    for encoder, ink in _INKS.items():
        if some := [split for split in splits if encoder in split.tokens]:
            at = [split.vocab_size for split in some]
            proved = [split.extra_percent(split.lower_bounds[encoder]) for split in some]
            found = [split.extra_percent(split.tokens[encoder]) for split in some]
            axes.fill_between(at, proved, found, color=ink, **_PALE)
            axes.vlines(at, proved, found, color=ink, alpha=drawing.BAND_OPACITY, linewidth=3)
            axes.plot(at, proved, "o-", color=ink, markersize=3)
    drawing.mark_sizes(axes, sizes)
    axes.grid()
