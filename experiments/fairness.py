"""What fairness costs: the fewest tokens in all against the least largest count, on translations of one text.

    python -m experiments.fairness NTREX_FOLDER
    python -m experiments.fairness --redraw

Each size takes two searches, and each search has its BPE beside it.
"""

import argparse
import csv
import sys
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from matplotlib.lines import Line2D

import mintok
from mintok.baselines.practices import task_practices
from mintok.files import make_folder, write_atomically
from mintok.problem.goal import Goal
from mintok.problem.task import Task
from mintok.run.held_out import count_tokens
from mintok.study.report.chart import Chart, colour, new_chart
from mintok.study.spreadsheet import csv_text

LANGUAGES = ("eng", "deu", "fin", "swa", "rus", "fas", "hin", "kor")
SIZES = (4096, 16384)
FEWEST, FAIR, FLOOR = "fewest in all", "fair", "floor"
MARKERS = {"BPE": "x", FEWEST: "o", "parity-aware BPE": "+", FAIR: "s", FLOOR: "|"}
Row = dict[str, Any]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.fairness", description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("ntrex", type=Path, nargs="?", help="a folder with one .txt file for each language")
    parser.add_argument("--languages", nargs="+", default=LANGUAGES, metavar="NAME", help="the files, without .txt")
    parser.add_argument("--sizes", nargs="+", type=int, default=SIZES, metavar="N")
    parser.add_argument("--gap", type=float, default=1.0, metavar="PERCENT", help="for each search (default: 1)")
    parser.add_argument("--time-limit", type=float, default=900, metavar="SECONDS", help="the same (default: 900)")
    parser.add_argument("--redraw", action="store_true", help="measure nothing, and draw the table that is there")
    parser.add_argument("--results", type=Path, default=Path(__file__).resolve().parent / "results", metavar="DIR")
    args = parser.parse_args(argv)
    table = args.results / "fairness.csv"
    if not args.redraw:
        if args.ntrex is None:
            parser.error("give the folder of NTREX, or --redraw")
        files = [args.ntrex / f"{language}.txt" for language in args.languages]
        corpus = mintok.Corpus.from_files(files, pretokenizer="o200k", by_source=True)
        rows = [row for size in args.sizes for row in measure(corpus, size, args.gap, args.time_limit)]
        make_folder(args.results)
        write_atomically(table, csv_text(list(rows[0]), (row.values() for row in rows)))
    with open(table, encoding="utf-8", newline="") as file:
        write_atomically(table.with_suffix(".svg"), plot(list(csv.DictReader(file))).svg())
    return 0


def measure(corpus: mintok.Corpus, size: int, gap: float, time_limit: float) -> Iterator[Row]:
    """A search's `lower_bound` is that of its own objective: `total` for the one, and `largest` for the other."""

    def row(method: str, tokens: list[int], lower_bound: int | None = None) -> Row:
        figures = {"size": size, "method": method, "lower_bound": lower_bound}
        by_language = {source.name.removesuffix(".txt"): n for source, n in zip(corpus.sources, tokens, strict=True)}
        return figures | {"total": sum(tokens), "largest": max(tokens)} | by_language

    for method in (FEWEST, FAIR):
        (bpe,) = task_practices(Task(corpus, size, goal=Goal.choose(fair=method == FAIR)))
        yield row(bpe.name, [count_tokens(bpe.encoder, source) for source in corpus.sources])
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
    sys.exit(main())
