"""Take one part out of the search at a time, or put the published method's in its place, and time each run.

Prints the tables of docs/studies.md. A cell is the time of the whole command or, at the time limit, the tokens between
the best count and the bound.
"""

import argparse
from collections.abc import Sequence
from pathlib import Path

from experiments.benchmark import PRIDE, Row
from experiments.texts import find_text
from experiments.timed_run import CHECKOUT, solve_warm, warm_up
from mintok.search.options import DEFAULT_CUTS

NEVER = 10**9


def without(*families: str) -> str:
    return "--cuts " + ",".join(family for family in DEFAULT_CUTS if family not in families)


# By table: its cases, and the flags of each variant.
TABLES = {
    "parts": (
        [
            Row("emma_centred", 512),
            Row("fi_kalevala", 512),
            Row(PRIDE, 768),
            Row("treasure_island", 1024),
            Row(PRIDE, 2048, "--gap 0.03"),
        ],
        {
            "default": "",
            **{f"no `{family}`": without(family) for family in DEFAULT_CUTS},
            "neither of those two": without("cluster", "clique"),
            "no dives": f"--parameter dive.slow_min_fractional={NEVER}",
        },
    ),
    "projections": (
        [Row(PRIDE, 2048, "--time-limit 100"), Row(PRIDE, 4096, "--time-limit 60")],
        {"default": "", **{f"no `{family}`": without(family) for family in ("cluster", "clique")}},
    ),
    "ascents": (
        [
            Row("dictionary", 32768, "--gap 0.05"),
            Row("ntrex_10_percent", 32768, "--gap 0.25"),
            Row("ntrex", 32768, "--gap 0.25 --time-limit 130"),
        ],
        {"default": "", "no ascents": f"--parameter dive.min_fractional={NEVER}"},
    ),
    "published": (
        [Row("alice", 512), Row("pride_and_prejudice", 512)],
        {
            f"`{flags}`" if flags else "default": flags
            for flags in (
                "",
                "--rounding bpe",
                "--cuts cycle",
                "--cuts hull",
                "--cuts none --no-branch",
                "--lp highs --cuts cycle --rounding bpe",
            )
        },
    ),
}


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(prog="python -m experiments.ablation", description=__doc__)
    parser.add_argument("books", type=Path, help="the folder of the books that docs/studies.md lists")
    parser.add_argument("--large", type=Path, metavar="DIR", help="the folder of the corpora")
    parser.add_argument("--only", nargs="+", choices=TABLES, default=list(TABLES), help="the tables to print")
    parser.add_argument("--time-limit", type=float, default=40, metavar="SECONDS", help="for each run (default: 40)")
    parser.add_argument("--out", type=Path, default=Path("runs/ablation"), metavar="DIR", help="for the runs")
    args = parser.parse_args(argv)
    warm_up(CHECKOUT)
    for table in args.only:
        rows, variants = TABLES[table]
        found = {row: find_text(row.text, args.books, args.large or args.books, args.out / "texts") for row in rows}
        cases = {row: text for row, text in found.items() if text}
        headings = [f"{row.name} `{row.flags}`" if row.flags else row.name for row in cases]
        print(f"\n| | {' | '.join(headings)} |\n|{' --- |' * (1 + len(cases))}")
        for variant, flags in variants.items():
            cells = []
            for row, text in cases.items():
                task = [*text.arguments, "--vocab-size", row.size, "--time-limit", args.time_limit, *row.flags.split()]
                run = solve_warm(CHECKOUT, args.out / "run", *task, "--threads", 1, *flags.split())
                is_done = run.output["status"] in ("optimal", "gap_reached")
                apart = run.output["tokens"] - run.output["lower_bound"]
                cells.append(f"{run.seconds:.1f} s" if is_done else f"{apart:,} apart")
            print(f"| {variant} | {' | '.join(cells)} |", flush=True)


if __name__ == "__main__":
    main()
