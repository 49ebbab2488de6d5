"""`mintok encode` and `mintok decode`: any bytes to token ids, and back unchanged."""

import argparse
import json
import sys
from pathlib import Path

from mintok.display import show_token
from mintok.errors import InputError
from mintok.files import read_file
from mintok.text.sources import STANDARD_INPUT, full_name
from mintok.tokenizer.tokenizer import Tokenizer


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
    encode.set_defaults(run=_encode)
    decode.set_defaults(run=_decode)


def _encode(args: argparse.Namespace) -> int:
    tokenizer = Tokenizer.load(args.directory)
    ids = tokenizer.encode(_read(args.file))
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
