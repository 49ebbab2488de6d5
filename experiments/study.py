"""What the studies' scripts share: their options, their tables, and keeping finished work."""

import argparse
import csv
import json
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

EXPERIMENTS = Path(__file__).resolve().parent
RUNS = EXPERIMENTS.parent / "runs" / "studies"
Row = dict[str, Any]


def study_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--results", type=Path, default=EXPERIMENTS / "results", metavar="DIR")
    return parser


def add_limits(parser: argparse.ArgumentParser, gap: float, time_limit: float) -> None:
    for_each = "for each search (default: %(default)s)"
    parser.add_argument("--gap", type=float, default=gap, metavar="PERCENT", help=for_each)
    parser.add_argument("--time-limit", type=float, default=time_limit, metavar="SECONDS", help=for_each)


def kept(path: Path, measure: Callable[[], list[Row]]) -> list[Row]:
    """The rows that an earlier run left in this file, or else new ones."""
    if not path.exists():
        print(f"Measuring {path.stem}.", file=sys.stderr)
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(json.dumps(measure()))
    return json.loads(path.read_text())


def write_table(path: Path, rows: list[Row]) -> None:
    columns = list(dict.fromkeys(column for row in rows for column in row))
    path.parent.mkdir(parents=True, exist_ok=True)
    with open(path, "w", encoding="utf-8", newline="") as file:
        table = csv.DictWriter(file, columns, lineterminator="\n")
        table.writeheader()
        table.writerows(rows)


def read_table(path: Path) -> list[Row]:
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))
