"""mintok verify"""

from typing import Any

from mintok_check import command


def register(subparsers: Any) -> None:
    parser = subparsers.add_parser("verify", help="check a run's certificate")
    command.add_arguments(parser)
    parser.set_defaults(run=command.run)
