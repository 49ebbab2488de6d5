"""`mintok encode` and `mintok decode`: any bytes to token ids, and back unchanged."""

import argparse
import contextlib
import functools
import itertools
import re
import sys
import warnings
from collections.abc import Iterable, Iterator

from mintok.display import show_text, show_token
from mintok.formats.saved import Tokenizer
from mintok.text.listing import STANDARD_INPUT, full_name
from mintok.text.opening import read_blocks
from mintok.tokenizer.streaming import encode_blocks, listed_ids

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
        blocks = read_blocks(args.file, decompress=False)
        if _COMPRESSED.match(head := next(blocks, b"")):
            print(
                f"warning: {full_name(args.file)} looks compressed, and encode takes its bytes as they are. "
                "Decompress it first, or use mintok pack",
                file=sys.stderr,
            )
        parts = filter(None, encode_blocks(tokenizer, itertools.chain([head], blocks), not args.no_special))
        _write(map(str.encode, _marked_pieces(tokenizer, parts) if args.show else _json_list(tokenizer, parts)))
    return 0


def _decode(args: argparse.Namespace) -> int:
    tokenizer = Tokenizer.load(args.directory)
    _write(map(tokenizer.decode_bytes, listed_ids(read_blocks(args.file, decompress=False), full_name(args.file))))
    return 0


def _json_list(tokenizer: Tokenizer, parts: Iterable[list[int]]) -> Iterator[str]:
    numerals, before = list(map(str, range(len(tokenizer)))), "["
    for ids in parts:
        yield before + ", ".join(map(numerals.__getitem__, ids))
        before = ", "
    yield "[]\n" if before == "[" else "]\n"


def _marked_pieces(tokenizer: Tokenizer, parts: Iterable[list[int]]) -> Iterator[str]:
    """A bar follows each token, so that trailing spaces show. A token with a line feed also ends the printed line."""

    @functools.cache
    def shown(token_id: int) -> str:
        token = tokenizer.decode_bytes([token_id])
        return show_token(token).replace("|", r"\x7c") + ("|\n" if b"\n" in token else "|")

    text = ""
    for ids in parts:
        yield (text := "".join(map(shown, ids)))
    if not text.endswith("\n"):
        yield "\n"


def _write(parts: Iterable[bytes]) -> None:
    # Bytes, not text: the locale must not change what comes out.
    sys.stdout.buffer.writelines(parts)
    sys.stdout.buffer.flush()
