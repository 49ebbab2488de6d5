"""Telling a run from a sweep, and writing its report."""

import os
from pathlib import Path

from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import make_folder, write_atomically
from mintok.progress import Progress
from mintok.run.folder import RESULT_NAME
from mintok.study.report.page import Page
from mintok.study.report.run_page import run_page
from mintok.study.report.sweep_page import sweep_page
from mintok.study.sweep.manifest import SWEEP_NAME, Manifest
from mintok.study.sweep.table import RESULTS_NAME, read_results

PAGE_NAME = "report.html"
FILES_NAME = "report"
# Only some runs and sweeps have these, so one from an earlier report could pass for current.
_OCCASIONAL_PLOTS = ("gap", "held-out", "extra-slots", "tokenizers", "losses")
_OCCASIONAL_TABLES = (
    *("unsolved", "tokenizers", "losing-words", "sources", "held-out"),
    *("most-used", "only-optimum", "only-bpe", "longest-bpe", "words"),
)
_OCCASIONAL_FILES = {
    *(f"{name}.{extension}" for name in _OCCASIONAL_PLOTS for extension in ("svg", "pdf")),
    *(f"{name}.{extension}" for name in _OCCASIONAL_TABLES for extension in ("csv", "tex")),
}


def write_report(folder: Path, out: Path, progress: bool = False) -> Path:
    """Returns the page's path."""
    reporter = Progress(progress)
    with reporter.phase("drawing"):
        page = _page_of(folder, reporter)
        files, beside = page.files, make_folder(out / FILES_NAME)
    for file in files:
        write_atomically(beside / file.name, file.content)
    for name in _OCCASIONAL_FILES - {file.name for file in files}:
        if (beside / name).is_file():
            (beside / name).unlink()
    write_atomically(out / PAGE_NAME, page.html())
    return out / PAGE_NAME


def _page_of(folder: Path, progress: Progress) -> Page:
    if os.path.exists(folder / SWEEP_NAME):
        return sweep_page(Manifest.read(folder), read_results(folder / RESULTS_NAME))
    if os.path.exists(folder / RESULT_NAME):
        return run_page(folder, progress)
    if not os.path.isdir(folder):
        raise InputError(show_text(f"{folder} is not a folder: give the folder of a run or of a sweep"))
    raise InputError(show_text(f"{folder} holds no finished run and no sweep: it has no result.json or {SWEEP_NAME}"))
