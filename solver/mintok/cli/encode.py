"""`mintok encode` and `mintok decode`: any bytes to token ids, and back unchanged."""

import argparse
import contextlib
import json
import re
import sys
import warnings
from collections.abc import Iterator
from pathlib import Path

from mintok.display import show_text, show_token
from mintok.errors import InputError
from mintok.files import read_file
from mintok.text.listing import STANDARD_INPUT, full_name
from mintok.tokenizer.tokenizer import Tokenizer

# How gzip, zstd (also as pzstd writes it), xz, bzip2, zip and Parquet files begin.
_COMPRESSED = re.compile(rb"\x1f\x8b|\(\xb5/\xfd|P\*M\x18|\xfd7zXZ\0|BZh[1-9]1AY&SY|PK\x03\x04|PAR1\x15")


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    encode = subparsers.add_parser(
        "encode",
        help="write a file with a run's tokenizer",
        description="Print the token ids of a file as a JSON list. Its bytes are taken as they are.",
    )
    decode = subparsers.add_parser(
        "decode",
        help="turn token ids back into the bytes",
        description="Print the bytes that a JSON list of token ids stands for.",
    )
    for parser, content in ((encode, "the text"), (decode, "the ids")):
        parser.add_argument("directory", metavar="DIR", help="a run's folder")
        parser.add_argument(
            "file", metavar="FILE", nargs="?", default=STANDARD_INPUT, help=f"{content} (default: standard input)"
        )
    encode.add_argument("--show", action="store_true", help="print the tokens, with | between them, in place of ids")
    encode.add_argument("--no-special", action="store_true", help="a special token's spelling stays text")
    encode.set_defaults(run=_encode)
    decode.set_defaults(run=_decode)


@contextlib.contextmanager
def opened_tokenizer(directory: str) -> Iterator[Tokenizer]:
    """A tokenizer to encode with. Its warning about Unicode is printed as a command's warnings are."""
    tokenizer = Tokenizer.load(directory)
    if tokenizer.unicode_warning:
        print(f"warning: {show_text(tokenizer.unicode_warning)}", file=sys.stderr)
    with warnings.catch_warnings(action="ignore", category=UnicodeWarning):
        yield tokenizer


def _encode(args: argparse.Namespace) -> int:
    with opened_tokenizer(args.directory) as tokenizer:
        content = _read(args.file)
        if _COMPRESSED.match(content):
            print(
                f"warning: {full_name(args.file)} looks compressed, and encode takes its bytes as they are. "
                "Decompress it first, or use mintok pack",
                file=sys.stderr,
            )
        ids = tokenizer.encode(content, special=not args.no_special)
    _write((_marked_pieces(tokenizer, ids) if args.show else json.dumps(ids)).encode() + b"\n")
    return 0


def _decode(args: argparse.Namespace) -> int:
    tokenizer = Tokenizer.load(args.directory)
    content = _read(args.file)
    expected = f"{full_name(args.file)} must hold a JSON list of token ids, such as [72, 105]"
    try:
        ids = json.loads(content)
    except (ValueError, RecursionError) as error:
        raise InputError(f"{expected}: {error}") from error
    if not isinstance(ids, list):
        raise InputError(expected)
    for number, token_id in enumerate(ids, 1):
        if type(token_id) is not int:
            raise InputError(f"{expected}, but item {number} is not a whole number")
    _write(tokenizer.decode_bytes(ids))
    return 0


def _marked_pieces(tokenizer: Tokenizer, ids: list[int]) -> str:
    """A bar follows each token, so that trailing spaces show. A token with a line feed also ends the printed line."""
    shown = {}
    for token_id in set(ids):
        token = tokenizer.decode_bytes([token_id])
        shown[token_id] = show_token(token).replace("|", r"\x7c") + ("|\n" if b"\n" in token else "|")
    return "".join(map(shown.__getitem__, ids)).removesuffix("\n")


def _read(file: str) -> bytes:
    return sys.stdin.buffer.read() if file == STANDARD_INPUT else read_file(Path(file))


def _write(data: bytes) -> None:
    # Bytes, not text: the locale must not change what comes out.
    sys.stdout.buffer.write(data)
    sys.stdout.buffer.flush()
