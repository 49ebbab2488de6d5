"""`mintok report`: one HTML page for a run or a sweep."""

import argparse
from pathlib import Path

from mintok.display import show_text


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "report",
        help="draw a run or a sweep as one HTML page",
        description="Write report.html, which needs no other file. "
        "The folder report/ gets its plots as SVG and PDF, and its tables as CSV and LaTeX.",
    )
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder of a run or of a sweep")
    parser.add_argument("--out", type=Path, metavar="DIR", help="where to write (default: that folder)")
    parser.add_argument(
        "--force", action="store_true", help="also replace files that mintok did not write, or that were edited"
    )
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from mintok.study.report.writing import write_report

    print(show_text(str(write_report(args.folder, args.out or args.folder, args.force, progress=True))))
    return 0
