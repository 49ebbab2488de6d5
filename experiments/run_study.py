"""Run studies, and write the table and the plots of each into experiments/results/.

    python -m experiments.run_study STUDY... [--workers N | --scheduler ADDRESS | --redraw]

A study is the name of a config in experiments/studies/, or the path of one. Its sweep is kept in runs/studies/, so
the same command carries on where it stopped; delete that folder to measure afresh.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from mintok import cli
from mintok.errors import InputError
from mintok.files import make_folder, read_file, write_atomically
from mintok.study.report.sweep_plots import sweep_plots
from mintok.study.sweep.table import RESULTS_NAME, read_results

EXPERIMENTS = Path(__file__).resolve().parent
STUDIES = {path.stem: path for path in sorted((EXPERIMENTS / "studies").glob("*.toml"))}
# The plots that docs/studies.md shows. Any other study gets all of its plots.
SHOWN_PLOTS = {
    "sizes": ("gap", "extra-slots", "held-out"),
    "languages": ("gap", "extra-slots", "bytes-per-token", "characters-per-token"),
    "pretokenizers": ("gap", "bytes-per-token"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="python -m experiments.run_study",
        description=__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("studies", nargs="+", metavar="STUDY", help=f"{', '.join(STUDIES)}, or a config's path")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", default="1", metavar="N", help="as for mintok sweep")
    where.add_argument("--scheduler", metavar="ADDRESS", help="as for mintok sweep")
    where.add_argument("--redraw", action="store_true", help="solve nothing, and draw the tables that are there")
    parser.add_argument("--runs", type=Path, default=EXPERIMENTS.parent / "runs" / "studies", metavar="DIR")
    parser.add_argument("--results", type=Path, default=EXPERIMENTS / "results", metavar="DIR")
    args = parser.parse_args(argv)
    configs = [STUDIES.get(study, Path(study)) for study in args.studies]
    for config in configs:
        if not config.is_file():
            parser.error(f"{config} is neither a file nor one of the studies: {', '.join(STUDIES)}")
    workers = ["--workers", args.workers] if args.scheduler is None else ["--scheduler", args.scheduler]
    for config in configs:
        sweep, table = args.runs / config.stem, args.results / f"{config.stem}.csv"
        # A study with a failed cell leaves the last complete results as they are.
        if not args.redraw and (status := cli.main(["sweep", str(config), "--out", str(sweep), *workers])):
            return status
        try:
            if not args.redraw:
                make_folder(args.results)
                write_atomically(table, read_file(sweep / RESULTS_NAME))
            draw(table)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
    return 0


def draw(table: Path) -> None:
    """Write a study's plots beside its table."""
    study = table.stem
    for plot in sweep_plots([row for row in read_results(table) if row.has_result]):
        if study not in SHOWN_PLOTS or plot.name in SHOWN_PLOTS[study]:
            path = table.with_name(f"{study}-{plot.name}.svg")
            write_atomically(path, plot.chart.svg())
            print(f"Wrote {path}.")


if __name__ == "__main__":
    sys.exit(main())
