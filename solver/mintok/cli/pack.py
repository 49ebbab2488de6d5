"""`mintok pack`: documents to one file of token ids, for training."""

import argparse
import json

from mintok.cli.encode import opened_tokenizer
from mintok.cli.input_flags import add_reading_options
from mintok.cli.messages import tell
from mintok.display import show_text


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "pack",
        help="write documents as one file of token ids, for training",
        description="Write the ids of all documents as little-endian uint16, or uint32 past 65,536 tokens. Each "
        "document is followed by the EOS token, if there is one. A special token's spelling in a document stays text.",
    )
    parser.add_argument("directory", metavar="DIR", help="a run's folder")
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="a text, JSONL or Parquet file, compressed or not; a folder; or -"
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="FILE.bin for the bare ids, or FILE.npy")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="cores to use (default: 1)")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_reading_options(parser.add_argument_group("reading the input"))
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    reading = {name: getattr(args, name) for name in ("encoding", "raw", "field", "format")}
    with opened_tokenizer(args.directory) as tokenizer:
        packed = tokenizer.pack(args.inputs, args.out, **reading, threads=args.threads, progress=True)
    tell("note", packed.notes, args)
    if args.json:
        print(json.dumps(packed._asdict(), indent=1))
    else:
        documents = f"{packed.documents:,} document{'' if packed.documents == 1 else 's'}"
        separator = "" if packed.eos_id is None else f", each followed by id {packed.eos_id},"
        print(show_text(f"Wrote {documents}{separator} to {args.out}: {packed.tokens:,} tokens as {packed.dtype}."))
    return 0
