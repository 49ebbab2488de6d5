"""mintok verify"""

import argparse
import sys
from typing import Any

from mintok.progress import Progress
from mintok_check import command


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("verify", help="check a run's certificate")
    command.add_arguments(parser)
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    with Progress(enabled=True).phase(
        "checking the text and the certificate" if args.text else "checking the certificate"
    ):
        status, output, remarks = command.answer(args)
    sys.stdout.write(output)
    sys.stderr.write(remarks)
    return status
