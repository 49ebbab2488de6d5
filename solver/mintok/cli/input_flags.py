"""The options that say how a command reads its inputs."""

import argparse
import contextlib
import functools
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from mintok.cli.command import Call
from mintok.errors import InputError
from mintok.text.corpus import Corpus
from mintok.text.decoding import DEFAULT_FIELD, FORMATS, Reading
from mintok.text.listing import list_files, reads_otherwise, require_one_standard_input
from mintok.text.opening import STANDARD_INPUT
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, PRESETS
from mintok_check.listing import FIRST_RULES

_INPUT_HELP = (
    "a text, JSONL, JSON, CSV, Parquet, Arrow or .counts file, compressed or not; a folder; - for standard input; "
    "or the built-in pride-and-prejudice"
)


def add_inputs(parser: argparse.ArgumentParser, default_pretokenizer: str = DEFAULT_PRETOKENIZER) -> None:
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help=_INPUT_HELP)
    group = parser.add_argument_group("reading the input")
    splitting = group.add_mutually_exclusive_group()
    splitting.add_argument(
        "--pretokenizer", choices=list(PRESETS), help=f"how text is split into words (default: {default_pretokenizer})"
    )
    splitting.add_argument("--pattern", metavar="REGEX", help="split by this regular expression instead")
    group.add_argument(
        "--special", action="append", default=[], metavar="TOKEN", help="a special token; may be given again"
    )
    add_reading_options(group)
    group.add_argument("--counts", action="store_true", help="the inputs are word<TAB>count tables")


def add_reading_options(group: argparse._ActionsContainer) -> None:
    group.add_argument("--field", metavar="NAME", help=f"the field or column of records (default: {DEFAULT_FIELD})")
    group.add_argument("--format", choices=FORMATS, help="of every input (default: what its extension says)")
    group.add_argument("--encoding", metavar="NAME", help="the files' encoding (default: UTF-8, or what a BOM says)")
    group.add_argument("--raw", action="store_true", help="take the bytes as they are, with any BOM and CR")


def add_held_out_option(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--held-out", metavar="INPUT", nargs="+", action="extend", help="also measure on this text")


def reading_of(args: Call) -> Reading:
    return Reading.choose(args.encoding, args.raw, getattr(args, "counts", False), args.field, args.format)


def read_corpus(args: Call, by_source: bool = False, stored_scope: Mapping[str, Any] | None = None) -> Corpus:
    """`stored_scope` is that of a run to resume, whose inputs are read as they were then."""
    if held_out := getattr(args, "held_out", None):
        list_files(held_out, [], reading_of(args))  # a misspelt name should not cost the time of counting
        require_one_standard_input([*args.inputs, *held_out])
    splitting = {"pretokenizer": args.pretokenizer, "pattern": args.pattern, "special_tokens": args.special}
    read = functools.partial(_read, args.inputs, args, by_source=by_source, **splitting)
    if args.format is None and stored_scope and isinstance(stored_scope.get("reading"), dict):
        corpus = _as_stored(read, args.inputs, stored_scope)
    else:
        corpus = read(format=args.format)
    args.tell("note", *corpus.notes)
    return corpus


def _as_stored(read: Callable[..., Corpus], inputs: Sequence[str], scope: Mapping[str, Any]) -> Corpus:
    """A scope does not say which release read its text. The hash does."""
    format = "text" if "format" not in scope["reading"] and reads_otherwise(inputs, "text") else None
    if STANDARD_INPUT in inputs or not reads_otherwise(inputs, FIRST_RULES):
        return read(format=format)
    with contextlib.suppress(InputError):
        if (corpus := read(format=format)).input_sha256 == scope.get("input_sha256"):
            return corpus
    return read(format=FIRST_RULES)


def read_held_out(args: Call, training: Corpus) -> Corpus | None:
    """It is split as the training text was, which a .counts file may have decided."""
    if not args.held_out:
        return None
    splitting = {"pretokenizer": training.pretokenizer, "special_tokens": training.special_tokens}
    corpus = _read(args.held_out, args, format=args.format, **splitting)
    args.tell("note", *corpus.notes)
    return corpus


def _read(paths: Sequence[str], args: Call, **arguments: Any) -> Corpus:
    reading = {name: getattr(args, name) for name in ("encoding", "raw", "counts", "field")}
    return Corpus.from_files(paths, threads=getattr(args, "threads", "auto"), progress=True, **reading, **arguments)
