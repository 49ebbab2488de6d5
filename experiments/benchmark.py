"""Time whole runs of mintok, and print the tables of docs/benchmarks.md, a row as each run ends.

A row is named TEXT-SIZE. One whose text is in neither folder is skipped.
"""

import argparse
import functools
import importlib.util
import sys
from collections.abc import Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from experiments.texts import Text, find_text
from experiments.timed_run import CHECKOUT, Measured, measure, solve_cold, solve_warm, warm_up

TIME_LIMIT = 1200  # for a row that names none, but for a search for a list, which would use it all
PRIDE = "pride_and_prejudice_gutenberg"
GPT_2 = "hf:openai-community/gpt2"


class Row(NamedTuple):
    text: str
    size: int
    flags: str = ""

    @property
    def name(self) -> str:
        return f"{self.text}-{self.size}"


TABLES = {
    "proofs": [
        Row(PRIDE, 768, "--time-limit 120"),
        Row(PRIDE, 2048, "--gap 0.05 --time-limit 300"),
        Row(PRIDE, 4096, "--gap 0.05 --time-limit 300"),
        Row(PRIDE, 8192, "--time-limit 30"),
        Row("alice", 512, "--pretokenizer none --max-token-length 16 --gap 1 --time-limit 900"),
    ],
    "corpora": [
        Row("dictionary", 32768, "--gap 0.05"),
        Row("dictionary", 8192, "--gap 0.1"),
        Row("ntrex", 32768, "--gap 0.25"),
        Row("ntrex", 131072, "--gap 0.1"),
        Row("linux", 32768, "--gap 0.02"),
    ],
    "books": [
        Row(PRIDE, 512),
        Row("pride_and_prejudice", 512),
        Row("alice", 512),
        Row("emma", 512),
        Row("treasure_island", 512),
        Row("two_cities", 512),
        Row("war_and_peace", 512),
        Row("de_effi_briest", 512),
        Row("es_don_quijote", 512),
        Row("fi_kalevala", 512),
        Row("fa_hafez", 512),
        Row("ru_fathers_and_sons", 512),
        Row("zh_rulin_waishi", 512),
        Row(PRIDE, 1024),
        Row("treasure_island", 1024),
        Row("two_cities", 1024),
        Row("fi_kalevala", 1024, "--gap 0.03"),
    ],
    "long": [
        Row("ntrex", 32768, "--gap 0.1 --time-limit 300"),
        Row("fi_kalevala", 1024, "--time-limit 1800 --threads 2"),
        Row(PRIDE, 2048, "--time-limit 300 --threads 2"),
        Row("pride_and_prejudice", 512, "--pretokenizer none --max-token-length 16 --time-limit 240"),
    ],
    "awkward": [
        Row("kernel_c", 512),
        Row("kernel_py", 512),
        Row("kernel_rst", 512, "--gap 0.03"),
        Row("emma_centred", 512),
        Row("alice_plus_300_equals", 512),
        Row("alice_plus_10000_equals", 512),
        Row("alice_plus_3000_letters", 512),
        Row("alice_plus_10000_letters", 512),
    ],
    "constrained": [
        Row("ru_fathers_and_sons", 51257, f"--extend {GPT_2} --encoder fewest --gap 0.05 --time-limit 180"),
        Row("war_and_peace", 8192, f"--prune {GPT_2} --encoder fewest --gap 0.05"),
        Row("ntrex_8_languages", 4096, "--fair --pretokenizer o200k --gap 0.5"),
        Row("ntrex_all_languages", 65536, "--fair --pretokenizer o200k --gap 1"),
    ],
    "lists": [
        *(Row(PRIDE, size, f"--encoder {name}") for size in (512, 1024, 4096) for name in ("bpe", "plain-bpe")),
        Row("ru_fathers_and_sons", 51257, f"--extend {GPT_2}"),
        Row("dictionary", 32768, "--encoder bpe"),
        Row("ntrex", 32768, "--encoder bpe"),
    ],
    "scaling": [
        Row("ntrex_10_percent", 32768, "--gap 0.25"),
        Row("ntrex_30_percent", 32768, "--gap 0.25"),
        Row("ntrex", 32768, "--gap 0.25 --threads 2"),
        Row(PRIDE, 1024, "--threads 2"),
    ],
    "mip": [Row("alice", 512)],
    "first-run": [Row("pride_and_prejudice", 512), Row("pride_and_prejudice", 512, "--threads 2")],
}
# The libraries that get the same text and size, each in a column of its own.
RIVALS = {"corpora": ("tokenizers", "rustbpe"), "mip": ("highspy",)}


def run_row(table: str, row: Row, text: Text, args: argparse.Namespace) -> dict[str, str]:
    """The row's cells, by heading."""
    folder = args.out / table / row.name
    limit = [] if table == "lists" else ["--time-limit", TIME_LIMIT]
    arguments = [*text.arguments, "--vocab-size", row.size, "--threads", 1, *limit, *row.flags.split()]
    solve = solve_cold if table == "first-run" else solve_warm
    run = solve(CHECKOUT, folder, *arguments)
    result = run.output
    cells = {
        "row": row.name,
        "flags": row.flags and f"`{row.flags}`",
        "tokens": f"{result['tokens']:,}",
        "bound": f"{result['lower_bound']:,}",
        "gap": describe_gap(run),
        "BPE": f"{result['bpe_tokens'] / result['tokens'] - 1:+.1%}",
        "time": f"{run.seconds:.1f} s",
        "memory": f"{run.gigabytes:.2f} GB",
    }
    if args.against:
        other = solve(args.against, args.out / "against" / table / row.name, *arguments)
        cells["other's tokens"] = f"{other.output['tokens']:,}"
        cells["other's gap"] = describe_gap(other)
        cells["other's time"] = f"{other.seconds:.1f} s"
        cells["time / other's"] = f"{run.seconds / other.seconds:.2f}"
    if not args.solve_only:
        cells["certificate"] = f"{(folder / 'certificate.json.gz').stat().st_size / 1e6:.1f} MB"
        cells["verify"] = f"{measure('mintok', 'verify', folder, '--threads', 1, '--json').seconds:.1f} s"
        for library in RIVALS.get(table, ()):
            cells[library] = run_rival(library, text, row.size, result["scope"]["pattern"])
    return cells


def describe_gap(run: Measured) -> str:
    return "proved" if run.output["status"] == "optimal" else f"{run.output['gap_percent']:.3f}%"


@functools.cache
def run_rival(library: str, text: Text, size: int, pattern: str) -> str:
    if importlib.util.find_spec(library) is None:
        return "not installed"
    task = [*text.arguments, "--vocab-size", size]
    if library == "highspy":
        run = measure("experiments.baseline", *task, "--time-limit", TIME_LIMIT)
        outcome = f", proved {run.output['tokens']:,}" if run.output["status"] == "optimal" else ", no proof"
    else:
        run, outcome = measure("experiments.bpe_trainers", library, *task, "--pattern", pattern), ""
    return f"{run.seconds:.0f} s, {run.gigabytes:.2f} GB{outcome}"


def chosen_rows(table: str, args: argparse.Namespace) -> list[tuple[Row, Text]]:
    chosen = []
    for row in TABLES[table]:
        if any(fnmatch(row.name, pattern) for pattern in args.rows):
            if text := find_text(row.text, args.books, args.large or args.books, args.out / "texts"):
                chosen.append((row, text))
            else:
                print(f"Skipping {row.name}, whose text is missing.", file=sys.stderr)
    return chosen


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.benchmark", description=__doc__)
    parser.add_argument("books", type=Path, help="the folder of the books that docs/studies.md lists")
    parser.add_argument("--large", type=Path, metavar="DIR", help="the folder of the corpora and the kernel's samples")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES), help="the tables to print")
    parser.add_argument("--rows", nargs="+", default=["*"], metavar="PATTERN", help="their rows, such as '*-1024'")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT", help="also run each row with the mintok there")
    parser.add_argument("--solve-only", action="store_true", help="time no separate verify and no other library")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"), metavar="DIR", help="for the runs")
    args = parser.parse_args(argv)
    # Python would otherwise fall back on the installed mintok, and the benchmark would compare that with itself.
    if args.against and not (args.against / "solver" / "mintok" / "__init__.py").exists():
        parser.error(f"{args.against} is no checkout of mintok: it has no solver/mintok")
    tables = {table: rows for table in args.only if (rows := chosen_rows(table, args))}
    if not tables:
        parser.error("there is no row to run: none matches, or their texts are missing")

    for checkout in filter(None, (CHECKOUT, args.against)):
        print(f"Warming up the kernels of {checkout}.", file=sys.stderr)
        warm_up(checkout)
    for table, rows in tables.items():
        print(f"\n{table}\n", flush=True)
        for index, (row, text) in enumerate(rows):
            cells = run_row(table, row, text, args)
            if index == 0:
                print(f"| {' | '.join(cells)} |\n|{' --- |' * len(cells)}")
            print(f"| {' | '.join(cells.values())} |", flush=True)


if __name__ == "__main__":
    main()
