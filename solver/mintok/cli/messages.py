"""Errors, warnings and notes on standard error, with the command's flags where Python would name arguments."""

import argparse
import sys
from collections.abc import Iterable

from mintok.display import show_text
from mintok.errors import with_flags
from mintok.progress import Progress

# The arguments whose flag is not simply their name with hyphens.
_ARGUMENTS_OF = {"--special": ("special_tokens",), "INPUT": ("paths", "corpus")}


def prepare_messages(command: argparse.ArgumentParser) -> None:
    """Give the command's arguments what `tell` needs: its flags by the name of the Python argument."""
    flags: dict[str, str] = {}
    for action in command._actions:
        flag = action.option_strings[-1] if action.option_strings else str(action.metavar)
        flags |= dict.fromkeys((action.dest, *_ARGUMENTS_OF.get(flag, ())), flag)
    command.set_defaults(flags=flags, told=set())


def tell(kind: str, messages: Iterable[str], args: argparse.Namespace) -> None:
    """Each message is told once."""
    for message in messages:
        if message not in args.told:
            args.told.add(message)
            print(f"{kind}: {show_text(with_flags(message, args.flags))}", file=sys.stderr)


class CommandProgress(Progress):
    """Its lines name flags too."""

    def __init__(self, args: argparse.Namespace) -> None:
        super().__init__(enabled=True)
        self._flags = args.flags

    def say(self, message: str) -> None:
        super().say(with_flags(message, self._flags))
