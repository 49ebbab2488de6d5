"""`mintok report`: one HTML page for a run or a sweep."""

import argparse
import os
from pathlib import Path

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import trying_to
from mintok.ownership import replace_files, unedited_report
from mintok.progress import Progress
from mintok.run.folder import RESULT_NAME
from mintok_check.listing import REPORT_FOLDER, REPORT_PAGE, report_files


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
    folder, out, progress = args.folder, args.out or args.folder, Progress(True)
    with progress.phase("drawing"):
        from mintok.study.report.run_page import run_page
        from mintok.study.report.sweep_page import sweep_page
        from mintok.study.sweep.manifest import SWEEP_NAME, Manifest
        from mintok.study.sweep.table import RESULTS_NAME, read_results

        if os.path.exists(folder / SWEEP_NAME):
            page = sweep_page(Manifest.read(folder), read_results(folder / RESULTS_NAME))
        elif os.path.exists(folder / RESULT_NAME):
            page = run_page(folder, progress)
        elif os.path.isdir(folder):
            raise InputError(f"{folder} holds no finished run and no sweep: it has no {RESULT_NAME} or {SWEEP_NAME}")
        else:
            raise InputError(f"{folder} is not a folder: give the folder of a run or of a sweep")
        contents = {f"{REPORT_FOLDER}/{name}": content for name, content in page.files.items()}
        contents[REPORT_PAGE] = page.html().encode()
    with trying_to(f"read {out / REPORT_PAGE}"):
        # Nothing of an earlier report stays, since it could pass for current.
        replace_files(out, contents, report_files(out), unedited_report(out), args.force)
    print(show_text(str(out / REPORT_PAGE)))
    return 0
