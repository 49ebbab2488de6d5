"""`mintok count`: count a text's pretokens once, for any number of later runs."""

import argparse
from pathlib import Path

from mintok.cli.input_flags import INPUT_HELP, add_input_options, reading_of
from mintok.cli.messages import tell
from mintok.display import show_text
from mintok.errors import InputError, require_whole
from mintok.ownership import writing_new
from mintok.progress import Progress
from mintok.text.counts_file import write_counts
from mintok.text.inputs import add_files, empty_tally, reading_notes
from mintok.text.listing import list_files, name_of, total_size
from mintok.text.opening import COUNTS_SUFFIX


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "count",
        help="count a text's pretokens once, to solve at many sizes",
        description="Write the pretoken counts of the inputs, and how they were read and split, to a file that "
        "other commands take as an INPUT. Several such files add up.",
    )
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help=INPUT_HELP)
    parser.add_argument("--out", metavar=f"FILE{COUNTS_SUFFIX}", required=True, help="the file to write")
    parser.add_argument("--force", action="store_true", help="replace the file if it is there")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--threads", type=int, default=1, metavar="N", help="to count with (default: 1)")
    where.add_argument("--scheduler", metavar="ADDRESS", help="count on the workers of this Dask scheduler")
    add_input_options(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    out, name = Path(args.out), show_text(args.out)
    if not args.out.lower().endswith(COUNTS_SUFFIX):
        raise InputError(f"--out must end in {COUNTS_SUFFIX}, by which other commands know the file, and is {name}")
    require_whole("threads", args.threads, 1)
    notes: list[str] = []
    reading = reading_of(args)
    files = list_files(args.inputs, notes, reading)
    tally = empty_tally(files, args.pretokenizer, args.pattern, args.special, reading)
    tally.notes += notes
    progress = Progress(True)
    # Opened first, so that a file that cannot be written does not cost the time of counting.
    with writing_new(out, args.force, files) as file:
        with progress.phase("counting", total_size(files), "bytes") as advance:
            if args.scheduler is None:
                add_files(tally, files, args.threads, advance)
            else:
                from mintok.study.shard_counting import add_files_on_cluster

                add_files_on_cluster(tally, files, args.scheduler, advance, progress.say)
        if not tally.characters and not tally.special_counts.total():
            raise InputError(f"there is no text in {name_of(args.inputs)}")
        with progress.phase("writing"):
            distinct, pretokens = write_counts(tally, file)
    tell("note", reading_notes(tally), args)
    print(f"{tally.characters:,} characters, {pretokens:,} pretokens, {distinct:,} distinct: saved in {name}")
    return 0
