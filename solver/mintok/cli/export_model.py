"""`mintok export-model`: the textbook integer program as a file for another solver."""

import argparse
import contextlib
import os
from collections.abc import Iterable
from pathlib import Path

from mintok.cli.inputs import read_corpus
from mintok.cli.solve import add_task_options
from mintok.display import show_text
from mintok.errors import InputError
from mintok.files import PARTIAL_SUFFIX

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
        raise InputError(show_text(f"--out must end in {' or '.join(SUFFIXES)}, which chooses the format; got {path}"))
    if os.path.lexists(path) and not args.force:
        raise InputError(show_text(f"{path} is there already: choose another --out, or add --force"))
    corpus = read_corpus(args.inputs, args)
    from mintok.lp.flow import flow_names, flow_program
    from mintok.lp.formats import lp_lines, mps_lines
    from mintok.problem.task import Task

    problem = Task(corpus, args.vocab_size, args.max_token_length, args.min_count).build_problem()
    program = flow_program(problem, corpus.special_count)
    columns, rows = flow_names(problem, corpus.special_count)
    _stream_atomically(path, (mps_lines if suffix == ".mps" else lp_lines)(program, columns, rows))
    print(
        show_text(f"Wrote {path}: {len(columns):,} columns, {program.integers:,} of them binary, {len(rows):,} rows.")
    )
    return 0


def _stream_atomically(path: Path, lines: Iterable[str]) -> None:
    """A book's model can be gigabytes of text, too much to hold for `write_atomically`."""
    partial = path.with_name(f".{path.name}.{os.getpid()}{PARTIAL_SUFFIX}")
    try:
        with open(partial, "w", encoding="ascii", newline="\n") as file:
            file.writelines(f"{line}\n" for line in lines)
            file.flush()
            os.fsync(file.fileno())
        os.replace(partial, path)
    except OSError as error:
        raise InputError(show_text(f"cannot write {path}: {error.strerror}")) from error
    finally:
        with contextlib.suppress(OSError):
            partial.unlink()
