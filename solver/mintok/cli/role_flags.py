"""The options that give special tokens their roles, and the export a chat template."""

import argparse
from pathlib import Path

from mintok.formats.roles import Roles
from mintok.text.listing import list_files
from mintok.text.opening import is_counts_file


def add_role_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("for training a model")
    for role, purpose in (("bos", "begins a document"), ("eos", "ends a document"), ("pad", "pads a batch")):
        group.add_argument(f"--{role}", metavar="TOKEN", help=f"the special token that {purpose}")
    group.add_argument("--chat-template", type=Path, metavar="FILE", help="a Jinja template to store in the export")


def take_roles(roles: Roles, args: argparse.Namespace) -> None:
    """Call this before reading the inputs: it adds the roles to `args.special`, so that they are cut out of a text.

    A .counts file has its special tokens already. `Roles.add_to` then adds those that its text cannot spell.
    """
    if roles.tokens and not any(map(is_counts_file, list_files(args.inputs, []))):
        args.special = [*args.special, *roles.tokens]
