"""`mintok export-model`: the textbook integer program as a file for another solver."""

import argparse
from pathlib import Path

from mintok.cli.request_flags import add_task_options, read_task
from mintok.display import show_text
from mintok.errors import InputError
from mintok.ownership import require_free, require_no_input, writing_new

SUFFIXES = (".mps", ".lp")


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "export-model",
        help="write the textbook integer program as an MPS or LP file",
        description="Write the flow integer program over every candidate token. Its optimum is the least token count.",
    )
    add_task_options(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="its name ends in .mps or .lp")
    parser.add_argument("--force", action="store_true", help="replace the file if it is there")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    path, suffix = args.out, args.out.suffix.lower()
    if suffix not in SUFFIXES:
        raise InputError(f"--out must end in {' or '.join(SUFFIXES)}, which chooses the format; got {path}")
    require_no_input([path], args.inputs)
    require_free([path], args.force)
    task = read_task(args)
    from mintok.lp.flow import flow_program
    from mintok.lp.formats import lp_lines, mps_lines
    from mintok.problem.limits import require_room_for_matrix

    require_room_for_matrix(task.size, "a whole model")
    program, columns, rows = flow_program(task)
    lines = (mps_lines if suffix == ".mps" else lp_lines)(program, columns, rows)
    with writing_new(path, args.force) as file:
        file.writelines(f"{line}\n".encode() for line in lines)
    print(
        show_text(f"Wrote {path}: {len(columns):,} columns, {program.integers:,} of them binary, {len(rows):,} rows.")
    )
    return 0
