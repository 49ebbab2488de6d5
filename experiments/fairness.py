"""What fairness costs: the fewest tokens in all against the least largest count, on translations of one text.

    python -m experiments.fairness NTREX_FOLDER
    python -m experiments.fairness --redraw

Each size takes two searches, and each search has its BPE beside it.
"""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.lines import Line2D

import mintok
from experiments.study import Row, add_limits, read_table, study_parser, write_table
from experiments.texts import EIGHT_LANGUAGES
from mintok.study.report.chart import Chart, colour, new_chart

SIZES = (4096, 16384)
FEWEST, FAIR, FLOOR = "fewest in all", "fair", "floor"
MARKERS = {"BPE": "x", FEWEST: "o", "parity-aware BPE": "+", FAIR: "s", FLOOR: "|"}


def main(argv: Sequence[str] | None = None) -> None:
    parser = study_parser(__doc__)
    parser.add_argument("ntrex", type=Path, nargs="?", help="a folder with one .txt file for each language")
    parser.add_argument("--languages", nargs="+", default=EIGHT_LANGUAGES, metavar="NAME", help="files, without .txt")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, metavar="N")
    parser.add_argument("--redraw", action="store_true", help="measure nothing, and draw the table that is there")
    add_limits(parser, gap=1, time_limit=900)
    args = parser.parse_args(argv)
    table = args.results / "fairness.csv"
    if not args.redraw:
        if args.ntrex is None:
            parser.error("give the folder of NTREX, or --redraw")
        files = [args.ntrex / f"{language}.txt" for language in args.languages]
        corpus = mintok.Corpus.from_files(files, pretokenizer="o200k", by_source=True)
        write_table(table, [row for size in args.sizes for row in measure(corpus, size, args.gap, args.time_limit)])
    table.with_suffix(".svg").write_text(plot(read_table(table)).svg(), "utf-8")


def measure(corpus: mintok.Corpus, size: int, gap: float, time_limit: float) -> Iterator[Row]:
    """A search's `lower_bound` is that of its own objective: `total` for the one, and `largest` for the other."""

    def row(method: str, tokens: Sequence[int], lower_bound: int | None = None) -> Row:
        figures = {"size": size, "method": method, "lower_bound": lower_bound}
        by_language = {source.name.removesuffix(".txt"): n for source, n in zip(corpus.sources, tokens, strict=True)}
        return figures | {"total": sum(tokens), "largest": max(tokens)} | by_language

    # Only the rivals of this comparison are wanted, so its search gets no time.
    comparison = mintok.compare(corpus, size, fair=True, time_limit=0)
    rivals = {rival.method: rival.source_tokens or [] for rival in comparison.training.rows}
    for method, bpe in ((FEWEST, "BPE, unweighted"), (FAIR, "parity-aware BPE")):
        yield row(bpe.removesuffix(", unweighted"), rivals[bpe])
        result = mintok.solve(corpus, size, by_source=True, fair=method == FAIR, gap=gap, time_limit=time_limit)
        yield row(method, [source["tokens"] for source in result.as_json()["sources"]], result.lower_bound)
    yield row(FLOOR, [sum(source.counts) for source in corpus.sources])


def plot(rows: list[Row]) -> Chart:
    """Each language's count at the smallest size. A search's marks are hollow unless its optimum is proved."""
    sizes = sorted({int(row["size"]) for row in rows})
    size = sizes[0]
    by_method = {row["method"]: row for row in rows if int(row["size"]) == size}
    columns = list(rows[0])
    languages = sorted(columns[columns.index("largest") + 1 :], key=lambda name: int(by_method[FEWEST][name]))
    with new_chart(1.4 + 0.3 * len(languages)) as chart:
        legend: list[tuple[Any, str]] = []
        for method, row in by_method.items():
            ink = "black" if method == FLOOR else colour(0 if row["lower_bound"] else 1)
            is_proved = row["lower_bound"] == row["largest" if method == FAIR else "total"]
            fill = ink if is_proved else "white"
            style: dict[str, Any] = {"color": ink, "marker": MARKERS[method], "ls": "", "mfc": fill}
            chart.axes.plot([int(row[language]) / 1000 for language in languages], languages, **style)
            legend.append((Line2D([], [], **style), method))
        chart.axes.set(xlabel=f"thousands of tokens at vocabulary size {size:,}", xlim=(0, None))
        chart.axes.grid()
        chart.add_legend(legend)
    return chart


if __name__ == "__main__":
    main()
