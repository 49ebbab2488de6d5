"""Telling a run from a sweep, and writing its report."""

import os
from pathlib import Path

from mintok.errors import InputError
from mintok.ownership import replace_files, unedited_report
from mintok.progress import Progress
from mintok.run.folder import RESULT_NAME
from mintok.study.report.page import Page
from mintok.study.report.run_page import run_page
from mintok.study.report.sweep_page import sweep_page
from mintok.study.sweep.manifest import SWEEP_NAME, Manifest
from mintok.study.sweep.table import RESULTS_NAME, read_results
from mintok_check.listing import REPORT_FOLDER, REPORT_PAGE, report_files


def write_report(folder: Path, out: Path, force: bool = False, progress: bool = False) -> Path:
    """Returns the page's path. Nothing of an earlier report stays, since it could pass for current."""
    reporter = Progress(progress)
    with reporter.phase("drawing"):
        page = _page_of(folder, reporter)
        contents = {f"{REPORT_FOLDER}/{file.name}": file.content for file in page.files}
        contents[REPORT_PAGE] = page.html().encode()
    try:
        replace_files(out, contents, report_files(out), unedited_report(out), force)
    except OSError as error:
        raise InputError(f"cannot read {error.filename}: {error.strerror}") from error
    return out / REPORT_PAGE


def _page_of(folder: Path, progress: Progress) -> Page:
    if os.path.exists(folder / SWEEP_NAME):
        return sweep_page(Manifest.read(folder), read_results(folder / RESULTS_NAME))
    if os.path.exists(folder / RESULT_NAME):
        return run_page(folder, progress)
    if not os.path.isdir(folder):
        raise InputError(f"{folder} is not a folder: give the folder of a run or of a sweep")
    raise InputError(f"{folder} holds no finished run and no sweep: it has no result.json or {SWEEP_NAME}")
