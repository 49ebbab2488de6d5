"""From a text to a proof: `solve`, `count`, `verify` and `export-model`."""

import sys
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

import mintok_check.command
from mintok.cli.command import Call, CommandProgress, Commands, exiting_on_signals, labelled, show
from mintok.cli.input_flags import add_held_out_option, add_inputs, read_corpus, read_held_out, reading_of
from mintok.cli.request_flags import add_flags, add_folder_options, add_task_options, take_request
from mintok.display import show_text
from mintok.errors import InputError
from mintok.formats.roles import Roles
from mintok.ownership import require_free, require_no_input, writing_new
from mintok.parallel import thread_count
from mintok.problem.scope import FEWEST
from mintok.progress import Progress
from mintok.run.folder import default_folder, replaced_paths, require_nothing_to_lose, stored_scope
from mintok.search.options import SearchOptions
from mintok.text.counts_file import write_counts
from mintok.text.inputs import add_files, empty_tally, reading_notes
from mintok.text.listing import list_files, name_of, total_size
from mintok.text.opening import COUNTS_SUFFIX

if TYPE_CHECKING:
    from mintok.run.result import Result

_TO_SHARE = "mintok export writes the tokenizer alone; the certificate holds the text's words and their counts"


def register(commands: Commands) -> None:
    parser = commands.add_parser("solve", run=_solve, help="find the best vocabulary and prove it")
    add_task_options(parser)
    add_held_out_option(parser)
    parser.add_argument("--start", metavar="TOKENIZER", help="a first incumbent, in any format that gap reads")
    parser.add_json()
    add_folder_options(parser, "the run's folder (default: a new one under runs/)")
    add_flags(parser, SearchOptions, Roles)

    parser = commands.add_parser("count", run=_count, help="count a text's pretokens once, to solve at many sizes")
    add_inputs(parser)
    parser.add_output(f"FILE{COUNTS_SUFFIX}", "the file to write")
    where = parser.add_mutually_exclusive_group()
    mintok_check.command.add_threads_flag(where)
    where.add_argument("--scheduler", metavar="ADDRESS", help="count on the workers of this Dask scheduler")

    parser = commands.add_parser("verify", run=_verify, help="check a run's certificate")
    mintok_check.command.add_arguments(parser)

    parser = commands.add_parser(
        "export-model", run=_export_model, help="write the integer program as an MPS or LP file"
    )
    add_task_options(parser, without=["encoder"])
    parser.set_defaults(encoder=FEWEST)
    parser.add_output("FILE", "its name ends in .mps or .lp")


def _solve(args: Call) -> int:
    with exiting_on_signals():
        from mintok.formats.importing import load_ranked_vocabulary

        # Reading a corpus can take minutes, so what else can be wrong is found first.
        stored = stored_scope(_folder(args)) if args.resume else None
        request = take_request(args, stored)
        if args.out or args.resume:
            require_nothing_to_lose(_folder(args), args.resume, args.force, request.roles.chat_template)
            if replaced := replaced_paths(_folder(args)):
                require_no_input(replaced, list_files([*args.inputs, *(args.held_out or ())], []))
        start = [] if args.start is None else load_ranked_vocabulary(args.start)
        corpus = read_corpus(args, request.goal.by_source, stored)
        held_out = read_held_out(args, request.adopt(corpus))
        from mintok.run.solving import Run

        folder = _folder(args)
        run = Run(request, CommandProgress(args), folder, args.resume, args.force)
        result = run.solve(corpus, args.vocab_size, start, held_out)
    summary = summarise(result, folder, args.flags)
    if args.json:
        print(f"\n{summary}", file=sys.stderr)
    return args.conclude(result, summary)


def _folder(args: Call) -> Path:
    size = f"plus-{args.add}" if args.vocab_size is None else args.vocab_size
    return Path(args.out) if args.out else default_folder(name_of(args.inputs), size, args.resume)


def summarise(result: "Result", folder: Path, flags: Mapping[str, str]) -> str:
    from mintok.run.summary import facts, source_table

    figures = labelled(facts(result, flags) | {"to share": _TO_SHARE, "saved in": show_text(str(folder))})
    return f"{source_table(result)}\n\n{figures}" if result.sources else figures


def _count(args: Call) -> None:
    """Write the pretoken counts of the inputs, and how they were read and split, to a file that other commands take as
    an INPUT. Several such files add up.
    """
    if not args.out.name.lower().endswith(COUNTS_SUFFIX):
        raise InputError(f"--out must end in {COUNTS_SUFFIX}, by which other commands know the file, and is {args.out}")
    threads = thread_count(args.threads)
    notes: list[str] = []
    reading = reading_of(args)
    files = list_files(args.inputs, notes, reading)
    tally = empty_tally(files, args.pretokenizer, args.pattern, args.special, reading)
    tally.notes += notes
    progress = Progress(True)
    # Opened first, so that a file that cannot be written does not cost the time of counting.
    with writing_new(args.out, args.force, files) as file:
        with progress.phase("counting", total_size(files), "bytes") as advance:
            if args.scheduler is None:
                add_files(tally, files, threads, advance)
            else:
                from mintok.study.shard_counting import add_files_on_cluster

                add_files_on_cluster(tally, files, args.scheduler, advance, progress.say)
        if not tally.characters and not tally.special_counts.total():
            raise InputError(f"there is no text in {name_of(args.inputs)}")
        with progress.phase("writing"):
            distinct, pretokens = write_counts(tally, file)
    args.tell("note", *reading_notes(tally))
    show(f"{tally.characters:,} characters, {pretokens:,} pretokens, {distinct:,} distinct: saved in {args.out}")


def _verify(args: Call) -> int:
    with Progress(True).phase("checking the text and the certificate" if args.text else "checking the certificate"):
        status, output, remarks = mintok_check.command.answer(args)
    sys.stdout.write(output)
    sys.stderr.write(remarks)
    return status


def _export_model(args: Call) -> None:
    """Write the flow integer program over every candidate token. Its optimum is the least token count."""
    path, suffix = args.out, args.out.suffix.lower()
    if suffix not in (".mps", ".lp"):
        raise InputError(f"--out must end in .mps or .lp, which chooses the format; got {path}")
    require_no_input([path], args.inputs)
    require_free([path], args.force)
    request = take_request(args)
    if request.chooses_min_count:
        raise InputError("--min-count auto takes a search, and this command makes none: give the N that solve chose")
    task = request.task(read_corpus(args, request.goal.by_source), args.vocab_size)
    from mintok.lp.flow import flow_program
    from mintok.lp.formats import lp_lines, mps_lines
    from mintok.problem.limits import require_room_for_matrix

    require_room_for_matrix(task.size, "a whole model")
    program, columns, rows = flow_program(task)
    lines = (mps_lines if suffix == ".mps" else lp_lines)(program, columns, rows)
    with writing_new(path, args.force) as file:
        file.writelines(f"{line}\n".encode() for line in lines)
    show(f"Wrote {path}: {len(columns):,} columns, {program.integers:,} of them binary, {len(rows):,} rows.")
