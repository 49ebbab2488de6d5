"""The `mintok` command. Each module of `COMMANDS` registers its own subcommands."""

import argparse
import importlib
import io
import os
import sys
from collections.abc import Sequence

from mintok import __version__
from mintok.errors import InputError, SolverError

COMMANDS = ("solve", "verify", "encode", "gap", "compare", "bpe", "export_model", "sweep", "report")
INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    # One core by default: a BLAS library would otherwise start a thread for each.
    for variable in ("OPENBLAS_NUM_THREADS", "VECLIB_MAXIMUM_THREADS", "OMP_NUM_THREADS"):
        os.environ.setdefault(variable, "1")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        args = _parser().parse_args(argv)
        status: int = args.run(args)
        sys.stdout.flush()
    except (InputError, SolverError) as error:
        print(f"error: {error}", file=sys.stderr)
        return 2 if isinstance(error, InputError) else 1
    except MemoryError:
        print("error: out of memory; --max-token-length makes the problem smaller", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("interrupted", file=sys.stderr)
        return INTERRUPTED
    except BrokenPipeError:
        # The reader has what it wanted. Python would complain again when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 0
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="mintok", description="Find the vocabulary that writes a text in the fewest tokens, and prove it."
    )
    parser.add_argument("--version", action="version", version=f"mintok {__version__}")
    subparsers = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    for name in COMMANDS:
        importlib.import_module(f"{__name__}.{name}").register(subparsers)
    return parser
