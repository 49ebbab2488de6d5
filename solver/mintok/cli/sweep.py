"""`mintok sweep`: solve a grid of texts, sizes, pretokenizers and options."""

import argparse
from pathlib import Path

from mintok.cli import INTERRUPTED
from mintok.display import show_text
from mintok.progress import Progress


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "sweep",
        help="solve a grid of texts, sizes, pretokenizers and options",
        description="Solve each cell of a config's grid on one core, and write one table of results. "
        "Run it again to skip the finished cells and resume the rest.",
    )
    parser.add_argument("config", type=Path, metavar="CONFIG.toml", help="the grid; docs/sweeps.md lists its keys")
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the sweep's folder")
    parser.add_argument(
        "--force", action="store_true", help="replace another table in the folder, and cells solved on another text"
    )
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, default=1, metavar="N", help="cells to solve here at once (default: 1)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="solve on this Dask cluster, on a network that you trust")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from mintok.study.sweep.running import run_sweep
    from mintok.study.sweep.table import FAILED, RESULTS_NAME, tally

    progress = Progress(True)
    try:
        rows = run_sweep(args.config, args.out, progress, args.workers, args.scheduler, args.force)
    except KeyboardInterrupt:
        progress.say("interrupted: the same command carries on from here")
        return INTERRUPTED
    failed = [row for row in rows if row.status == FAILED]
    for row in failed:
        progress.say(f"error: {row.cell}: {row.error}")
    statuses = tally(row.status for row in rows)
    print(show_text(f"Cells: {statuses}. The table is {args.out / RESULTS_NAME}, and mintok report draws it."))
    return 1 if failed else 0
