"""Run studies, and write the table and the plots of each into experiments/results/.

    python -m experiments.run_study STUDY... [--workers N | --scheduler ADDRESS]

A study is the name of a config in experiments/studies/, or the path of one. Its sweep is kept in runs/studies/, so
the same command carries on where it stopped; delete that folder to measure afresh.
"""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from mintok import cli
from mintok.errors import InputError
from mintok.files import make_folder, write_atomically
from mintok.study.report.sweep_plots import sweep_plots
from mintok.study.sweep.table import RESULTS_NAME, read_results, results_csv

EXPERIMENTS = Path(__file__).resolve().parent
STUDIES = {path.stem: path for path in sorted((EXPERIMENTS / "studies").glob("*.toml"))}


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
    parser.add_argument("--runs", type=Path, default=EXPERIMENTS.parent / "runs" / "studies", metavar="DIR")
    parser.add_argument("--results", type=Path, default=EXPERIMENTS / "results", metavar="DIR")
    args = parser.parse_args(argv)
    configs = [STUDIES.get(study, Path(study)) for study in args.studies]
    for config in configs:
        if not config.is_file():
            parser.error(f"{config} is neither a file nor one of the studies: {', '.join(STUDIES)}")
    workers = ["--workers", args.workers] if args.scheduler is None else ["--scheduler", args.scheduler]
    for config in configs:
        sweep = args.runs / config.stem
        # A study with a failed cell leaves the last complete results as they are.
        if status := cli.main(["sweep", str(config), "--out", str(sweep), *workers]):
            return status
        try:
            publish(sweep, args.results)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            return 2
    return 0


def publish(sweep: Path, results: Path) -> None:
    rows = read_results(sweep / RESULTS_NAME)
    files = {f"{sweep.name}.csv": results_csv(rows)}
    files |= {f"{sweep.name}-{plot.name}.svg": plot.chart.svg() for plot in sweep_plots(rows)}
    for name, content in files.items():
        write_atomically(make_folder(results) / name, content)
    print(f"Wrote {', '.join(files)} in {results}.")


if __name__ == "__main__":
    sys.exit(main())
