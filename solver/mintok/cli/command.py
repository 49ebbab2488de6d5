"""What every command shares: how it is declared, how it ends, and its messages, which name flags and not arguments."""

import argparse
import contextlib
import functools
import json
import os
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeAlias

from mintok.display import show_text
from mintok.errors import with_flags
from mintok.progress import Progress
from mintok.signals import on_stop_signal

Commands: TypeAlias = "argparse._SubParsersAction[Command]"

INTERRUPTED = 130
_LABEL_WIDTH = 17
# The arguments whose flag is not simply their name with hyphens.
_ARGUMENTS_OF = {"--special": ("special_tokens",), "INPUT": ("paths", "corpus")}


class Command(argparse.ArgumentParser):
    """`run` returns the exit status, or None for 0. Its docstring describes the command under --help."""

    def __init__(self, run: Callable[["Call"], int | None], **settings: Any) -> None:
        super().__init__(**settings)
        self.description = run.__doc__
        self.set_defaults(run=run, actions=self._actions)

    def add_output(self, metavar: str, out_is: str, replaces: str = "the file if it is there") -> None:
        self.add_argument("--out", type=Path, required=True, metavar=metavar, help=out_is)
        self.add_argument("--force", action="store_true", help=f"replace {replaces}")

    def add_json(self) -> None:
        self.add_argument("--json", action="store_true", help="print the result alone on standard output, as JSON")


class Call(argparse.Namespace):
    """The arguments of one command, and its way of speaking."""

    def __init__(self) -> None:
        self.actions: list[argparse.Action] = []
        self._told: set[str] = set()

    @functools.cached_property
    def flags(self) -> dict[str, str]:
        """By the name of the Python argument."""
        flags: dict[str, str] = {}
        for action in self.actions:
            flag = action.option_strings[-1] if action.option_strings else str(action.metavar)
            flags |= dict.fromkeys((action.dest, *_ARGUMENTS_OF.get(flag, ())), flag)
        return flags

    def tell(self, kind: str, *messages: str) -> None:
        """On standard error, each only once."""
        for message in messages:
            if message not in self._told:
                self._told.add(message)
                print(f"{kind}: {show_text(with_flags(message, self.flags))}", file=sys.stderr)

    def conclude(self, found: Any, summary: str) -> int:
        """Print a `Result`, a `Gap` or a `Comparison`, and then its warnings. Returns the exit status."""
        print(json.dumps(found.as_json()) if self.json else f"\n{summary}", flush=True)
        self.tell("warning", *found.warnings)
        return INTERRUPTED if found.status == "interrupted" else 0


class CommandProgress(Progress):
    """Its lines name flags too."""

    def __init__(self, args: Call) -> None:
        super().__init__(enabled=True)
        self._flags = args.flags

    def say(self, message: str) -> None:
        super().say(with_flags(message, self._flags))


def show(line: str) -> None:
    print(show_text(line))


def labelled(facts: Mapping[str, str]) -> str:
    return "\n".join(f"{label:<{_LABEL_WIDTH}}{line}" for label, line in facts.items())


def exiting_on_signals() -> contextlib.AbstractContextManager[None]:
    """Before the search, and at a second signal, end the process at once.

    KeyboardInterrupt would not do: Numba's compiler can swallow it. Files appear whole or not at all in any case.
    """

    def leave() -> None:
        with contextlib.suppress(OSError):
            os.write(2, b"\ninterrupted\n")
        os._exit(INTERRUPTED)

    return on_stop_signal(leave)
