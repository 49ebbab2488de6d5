"""Run studies, and write the table and the plots of each into experiments/results/.

    python -m experiments.run_study STUDY... [--workers N | --scheduler ADDRESS | --redraw]

A study is the name of a config in experiments/studies/, or the path of one. Its sweep is kept in runs/studies/, so
the same command carries on where it stopped; delete that folder to measure afresh.
"""

import shutil
import sys
from collections.abc import Sequence
from pathlib import Path

from experiments.study import EXPERIMENTS, RUNS, study_parser
from mintok import cli
from mintok.study.report.sweep_plots import sweep_plots
from mintok.study.sweep.table import read_results

STUDIES = {path.stem: path for path in sorted((EXPERIMENTS / "studies").glob("*.toml"))}
# The plots that docs/studies.md shows. Any other study gets all the plots of its report.
SHOWN_PLOTS = {
    "sizes": ("gap", "extra-slots", "held-out"),
    "encoders": ("split",),
    "languages": ("gap", "extra-slots", "bytes-per-token", "characters-per-token"),
    "pretokenizers": ("gap", "bytes-per-token"),
}


def main(argv: Sequence[str] | None = None) -> int:
    parser = study_parser(__doc__)
    parser.add_argument("studies", nargs="+", metavar="STUDY", help=f"{', '.join(STUDIES)}, or a config's path")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", default="1", metavar="N", help="as for mintok sweep")
    where.add_argument("--scheduler", metavar="ADDRESS", help="as for mintok sweep")
    where.add_argument("--redraw", action="store_true", help="solve nothing, and draw the tables that are there")
    parser.add_argument("--runs", type=Path, default=RUNS, metavar="DIR")
    args = parser.parse_args(argv)
    configs = [STUDIES.get(study, Path(study)) for study in args.studies]
    for config in configs:
        if not config.is_file():
            parser.error(f"{config} is neither a file nor one of the studies: {', '.join(STUDIES)}")
    workers = ["--workers", args.workers] if args.scheduler is None else ["--scheduler", args.scheduler]
    for config in configs:
        sweep, table = args.runs / config.stem, args.results / f"{config.stem}.csv"
        if not args.redraw:
            # A study with a failed cell leaves the last complete results as they are.
            if status := cli.main(["sweep", str(config), "--out", str(sweep), *workers]):
                return status
            args.results.mkdir(parents=True, exist_ok=True)
            shutil.copy(sweep / "results.csv", table)
        draw(table)
    return 0


def draw(table: Path) -> None:
    """Write a study's plots beside its table."""
    study = table.stem
    for plot in sweep_plots([row for row in read_results(table) if row.has_result]):
        if study not in SHOWN_PLOTS or plot.name in SHOWN_PLOTS[study]:
            table.with_name(f"{study}-{plot.name}.svg").write_text(plot.chart.svg(), "utf-8")


if __name__ == "__main__":
    sys.exit(main())
