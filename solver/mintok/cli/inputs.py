"""The options that say how a command reads its inputs."""

import argparse
import sys
from collections.abc import Sequence

from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import DEFAULT_PRETOKENIZER, PRESETS

INPUT_HELP = "a text file, a folder, a gzip file, - for standard input, or the built-in pride-and-prejudice"


def add_input_options(parser: argparse.ArgumentParser, default_pretokenizer: str = DEFAULT_PRETOKENIZER) -> None:
    group = parser.add_argument_group("reading the input")
    splitting = group.add_mutually_exclusive_group()
    splitting.add_argument(
        "--pretokenizer", choices=list(PRESETS), help=f"how text is split into words (default: {default_pretokenizer})"
    )
    splitting.add_argument("--pattern", metavar="REGEX", help="split by this regular expression instead")
    group.add_argument(
        "--special", action="append", default=[], metavar="TOKEN", help="a special token; may be given again"
    )
    group.add_argument("--encoding", metavar="NAME", help="the files' encoding (default: UTF-8, or what a BOM says)")
    group.add_argument("--raw", action="store_true", help="take the bytes as they are, with any BOM and CR")
    group.add_argument("--counts", action="store_true", help="the inputs are word<TAB>count tables")


def read_corpus(paths: Sequence[str], args: argparse.Namespace) -> Corpus:
    corpus = Corpus.from_files(
        paths,
        pretokenizer=args.pretokenizer or DEFAULT_PRETOKENIZER,
        pattern=args.pattern,
        special_tokens=args.special,
        encoding=args.encoding,
        raw=args.raw,
        counts=args.counts,
    )
    for note in corpus.notes:
        print(f"note: {note}", file=sys.stderr)
    return corpus
