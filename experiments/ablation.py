"""Vary the engine, the cuts and the rounding one at a time, and compare them with the published method.

    python -m experiments.ablation BOOKS_DIR --time-limit SECONDS [--books NAME...] [--vocab-size N] [--out DIR]

Each run is a fresh `mintok solve` on one core, whose certificate the checker has accepted. Writes the table
ablation.md, and ablation.svg, which plots the bounds against time.
"""

import argparse
import csv
import io
import json
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import matplotlib
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter, StrMethodFormatter

from mintok.errors import InputError, SolverError
from mintok.files import make_folder, write_atomically
from mintok.study.sweep.machine import describe_machine
from mintok.text.corpus import Corpus

BOOKS = ("alice.txt", "pride_and_prejudice.txt")
PLAIN = "--cuts none --no-branch"
PLOTTED = (
    "",
    "--lp highs",
    "--cuts cycle",
    "--cuts hull",
    "--cuts cycle --no-branch",
    PLAIN,
    "--lp highs --cuts cycle --rounding bpe",
)
# A rounding hardly moves the bound, so these would only hide the default's line.
VARIANTS = (*PLOTTED, "--rounding bpe", "--rounding bias", "--rounding int")
HEADINGS = ("options", "status", "bound", "best", "rounding alone", "gap closed", "rounds", "nodes", "seconds")


class Run(NamedTuple):
    flags: str
    result: dict[str, Any]
    rounds: list[dict[str, str]]


def solve(book: Path, vocab_size: int, time_limit: float, flags: str) -> Run:
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch, "run")
        arguments = [str(book), f"--vocab-size={vocab_size}", f"--time-limit={time_limit}", f"--out={folder}"]
        command = [sys.executable, "-m", "mintok", "solve", *arguments, "--json", *flags.split()]
        done = subprocess.run(command, capture_output=True, text=True)
        if done.returncode:
            failure = InputError if done.returncode == 2 else SolverError
            raise failure(f"{book.name} {flags}: {done.stderr.strip().rpartition(chr(10))[2].removeprefix('error: ')}")
        return Run(flags, json.loads(done.stdout), list(csv.DictReader((folder / "rounds.csv").read_text().split())))


def gap_closed(run: Run, runs: Sequence[Run]) -> str:
    """The share of the way from the plain relaxation's bound to the best count of any run."""
    plain = next(other.result for other in runs if other.flags == PLAIN)
    gap = min(other.result["tokens"] for other in runs) - plain["lower_bound"]
    if plain["status"] != "stalled" or gap == 0:
        return ""
    return f"{(run.result['lower_bound'] - plain['lower_bound']) / gap:.1%}"


def table(runs: Sequence[Run]) -> str:
    rows: list[Sequence[str]] = [HEADINGS, ["---"] * 2 + ["---:"] * (len(HEADINGS) - 2)]
    for run in runs:
        result = run.result
        counts = (
            "" if result[key] is None else f"{result[key]:,}" for key in ("lower_bound", "tokens", "rounding_tokens")
        )
        effort = (str(result["rounds"]), str(result["nodes"]), f"{result['seconds']:.1f}")
        rows.append(
            [f"`{run.flags}`" if run.flags else "default", result["status"], *counts, gap_closed(run, runs), *effort]
        )
    return "".join(f"| {' | '.join(row)} |\n" for row in rows)


def plot(books: dict[str, list[Run]], vocab_size: int) -> Figure:
    figure = Figure(figsize=(max(5.0 * len(books), 8.0), 6.5), layout="constrained")
    panels = figure.subplots(2, len(books), sharex="col", squeeze=False)
    for (name, runs), (above, below) in zip(books.items(), panels.T, strict=True):
        best = min(run.result["tokens"] for run in runs)
        for run in (run for run in runs if run.flags in PLOTTED):
            seconds = [float(record["seconds"]) for record in run.rounds]
            style = {"drawstyle": "steps-post", "marker": "o", "markersize": 4, "markevery": slice(-1, None)}
            above.plot(seconds, [int(r["tokens"]) - best for r in run.rounds], label=run.flags or "default", **style)
            below.plot(seconds, [best - int(r["lower_bound"]) for r in run.rounds], **style)
        above.set(title=f"{name} at {vocab_size}: best {best:,}", ylabel="incumbent, tokens above the best")
        below.set(xlabel="seconds", ylabel="bound, tokens below the best", xscale="log")
        below.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
        below.xaxis.set_minor_formatter(NullFormatter())
        below.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
        for panel in (above, below):
            panel.set_yscale("symlog", linthresh=1, linscale=0.5)
            panel.yaxis.set_major_formatter(StrMethodFormatter("{x:,.0f}"))
            panel.set_ylim(-0.3, 2 * max(panel.get_ylim()[1], 1))
            panel.grid(alpha=0.3)
        below.invert_yaxis()
    figure.legend(*panels[0, 0].get_legend_handles_labels(), loc="outside lower center", ncols=3, frameon=False)
    return figure


def write_results(books: dict[str, list[Run]], vocab_size: int, time_limit: float, folder: Path) -> str:
    machine = describe_machine()
    page = (
        f"# Ablation\n\nFrom `python -m experiments.ablation BOOKS_DIR --time-limit {time_limit:g}`, at size "
        f"{vocab_size}, on one core of {machine['processor']} ({machine['system']}; {machine['versions']}).\n\n"
        "*Rounding alone* is the count of the root's last rounding, before local search. *Gap closed* is the share "
        "of the way from the plain relaxation's bound to the best count. Seconds include the final check.\n"
    )
    page += "".join(f"\n## {name}\n\n{table(runs)}" for name, runs in books.items())
    drawing = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "mintok"}):
        plot(books, vocab_size).savefig(drawing, format="svg", metadata={"Date": None})
    write_atomically(folder / "ablation.svg", drawing.getvalue())
    write_atomically(folder / "ablation.md", page + "\n![The bounds against time](ablation.svg)\n")
    return page


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="BOOKS_DIR")
    parser.add_argument("--time-limit", type=float, required=True, metavar="SECONDS", help="for each run")
    parser.add_argument("--books", nargs="+", default=BOOKS, metavar="NAME")
    parser.add_argument("--vocab-size", type=int, default=512, metavar="N")
    parser.add_argument("--out", type=Path, default=Path(__file__).parent / "results", metavar="DIR")
    args = parser.parse_args(argv)
    books: dict[str, list[Run]] = {}
    try:
        for name in args.books:
            Corpus.from_files(args.folder / name)  # so that a missing book is found before any run
        make_folder(args.out)
        # Neither engine's first run should pay for compiling kernels.
        for engine in ("first-order", "highs"):
            solve(args.folder / args.books[0], args.vocab_size, min(args.time_limit, 5.0), f"--lp {engine}")
        for name in args.books:
            for flags in VARIANTS:
                print(f"{name} {flags}", file=sys.stderr)
                books.setdefault(name, []).append(solve(args.folder / name, args.vocab_size, args.time_limit, flags))
        print(write_results(books, args.vocab_size, args.time_limit, args.out))
    except (InputError, SolverError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
