"""Measuring and showing: `gap`, `compare`, `sweep` and `report`."""

import os
from argparse import ArgumentParser
from pathlib import Path
from typing import TYPE_CHECKING

from mintok.cli.command import INTERRUPTED, Call, CommandProgress, Commands, exiting_on_signals, labelled, show
from mintok.cli.input_flags import add_held_out_option, add_inputs, read_corpus, read_held_out
from mintok.cli.request_flags import add_flags, add_folder_options, add_task_options, given_options, take_request
from mintok.errors import InputError
from mintok.files import trying_to
from mintok.ownership import replace_files, require_free, unedited_report
from mintok.problem.goal import Goal
from mintok.problem.scope import ScopeOptions
from mintok.progress import Progress
from mintok.run.folder import RESULT_NAME
from mintok.search.options import SearchOptions
from mintok.study import DEFAULT_SECONDS
from mintok_check.listing import REPORT_FOLDER, REPORT_PAGE, report_files

if TYPE_CHECKING:
    from mintok.study.report.page import Page

_GAP_ARGUMENTS = (
    *("pretokenizer", "pattern", "encoding", "raw", "counts", "field", "format"),
    *("held_out", "lists", "out", "resume", "force"),
)


def register(commands: Commands) -> None:
    parser = commands.add_parser("gap", run=_gap, help="measure how far a tokenizer is from optimal")
    parser.add_argument(
        "tokenizer",
        metavar="TOKENIZER",
        help="hf:OWNER/NAME; a tokenizer.json, SentencePiece .model, vocab.json (with merges.txt beside it) or "
        "tiktoken file, or its folder; or a run's folder",
    )
    add_inputs(parser, default_pretokenizer="the tokenizer's own")
    add_held_out_option(parser)
    parser.add_json()
    _add_lists_flag(parser, "search for the best list of merges under a BPE tokenizer's own encoder")
    add_folder_options(parser, "keep the search as a run's folder, with its certificate")
    add_flags(parser, ScopeOptions, Goal, SearchOptions, without=["add", "encoder"], time_limit=DEFAULT_SECONDS)

    parser = commands.add_parser(
        "compare", run=_compare, help="set the optimum beside BPE, WordPiece, Unigram and others"
    )
    add_task_options(parser)
    add_held_out_option(parser)
    parser.add_json()
    _add_lists_flag(parser, "search under the other encoders, to show why BPE falls short")
    _add_report_flags(parser, "also write the tables and the picture as a report, into this folder")
    add_flags(parser, SearchOptions, time_limit=DEFAULT_SECONDS)

    parser = commands.add_parser("sweep", run=_sweep, help="solve a grid of texts, sizes, pretokenizers and options")
    parser.add_argument("config", type=Path, metavar="CONFIG.toml", help="the grid; docs/sweeps.md lists its keys")
    parser.add_output("DIR", "the sweep's folder", "another table there, and cells solved on another text")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, default=1, metavar="N", help="cells to solve here at once (default: 1)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="solve on this Dask cluster, on a network that you trust")

    parser = commands.add_parser("report", run=_report, help="draw a run or a sweep as one HTML page")
    parser.add_argument("folder", type=Path, metavar="DIR", help="the folder of a run or of a sweep")
    _add_report_flags(parser, "where to write (default: that folder)")


def _add_lists_flag(parser: ArgumentParser, meaning: str) -> None:
    parser.add_argument("--no-lists", dest="lists", action="store_false", help=f"do not {meaning}")


def _add_report_flags(parser: ArgumentParser, out_is: str) -> None:
    parser.add_argument("--out", type=Path, metavar="DIR", help=out_is)
    parser.add_argument(
        "--force", action="store_true", help="also replace files that mintok did not write, or that were edited"
    )


def _gap(args: Call) -> int:
    """Count the text with the tokenizer's own library. At its size and on its words, measure what its encoder and its
    vocabulary lose against a certified bound.
    """
    with exiting_on_signals():
        from mintok.study.gap import gap
        from mintok.study.measured.gap_record import facts, tables

        options = {name: getattr(args, name) for name in _GAP_ARGUMENTS} | given_options(args)
        found = gap(args.tokenizer, args.inputs, special_tokens=args.special, progress=CommandProgress(args), **options)
    return args.conclude(found, "\n\n".join([labelled(facts(found)), *map(str, tables(found))]))


def _compare(args: Call) -> int:
    """Train each method on the same pretokens at the same size, and measure it against the bound. Then show how much of
    BPE's gap any list of merges has. The time limit holds for the plain LP, each search and the held-out bound.
    """
    with exiting_on_signals():
        from mintok.formats.importing import tokenizers_among

        args.tell("warning", *tokenizers_among([*args.inputs, *(args.held_out or ())]))
        request = take_request(args)
        if args.out and os.path.lexists(args.out / REPORT_PAGE) and REPORT_PAGE not in unedited_report(args.out):
            require_free([args.out / REPORT_PAGE], args.force)
        corpus = read_corpus(args, request.goal.by_source)
        held_out = read_held_out(args, request.adopt(corpus))
        from mintok.study.compare import compare_under

        comparison = compare_under(request, corpus, args.vocab_size, held_out, args.lists, CommandProgress(args))
    status = args.conclude(comparison, str(comparison))
    if args.out:
        from mintok.study.report.comparison_page import comparison_page

        _write_report(comparison_page(comparison), args.out, args.force)
    return status


def _sweep(args: Call) -> int:
    """Solve each cell of a config's grid on one core, and write one table of results. Run it again to skip the
    finished cells and resume the rest.
    """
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
    show(f"Cells: {statuses}. The table is {args.out / RESULTS_NAME}, and mintok report draws it.")
    return 1 if failed else 0


def _report(args: Call) -> None:
    """Write report.html, which needs no other file. The folder report/ gets its plots as SVG and PDF, and its tables as
    CSV and LaTeX.
    """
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
        _write_report(page, out, args.force)
    show(str(out / REPORT_PAGE))


def _write_report(page: "Page", out: Path, force: bool) -> None:
    contents = {f"{REPORT_FOLDER}/{name}": content for name, content in page.files.items()}
    contents[REPORT_PAGE] = page.html().encode()
    with trying_to(f"read {out / REPORT_PAGE}"):
        # Nothing of an earlier report stays, since it could pass for current.
        replace_files(out, contents, report_files(out), unedited_report(out), force)
