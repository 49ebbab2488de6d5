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
        "document is followed by the EOS token, if there is one. The inputs are read as the run read its own.",
    )
    parser.add_argument("directory", metavar="DIR", help="a run's folder")
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="a file of text or records, compressed or not; a folder; or -"
    )
    parser.add_argument("--out", required=True, metavar="FILE", help="FILE.bin for the bare ids, or FILE.npy")
    parser.add_argument("--force", action="store_true", help="replace the file if it is there")
    parser.add_argument(
        "--no-special", action="store_true", help="in a text file too, a special token's spelling stays text"
    )
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="cores to use (default: 1)")
    parser.add_argument("--json", action="store_true", help="print the figures as JSON")
    add_reading_options(parser.add_argument_group("reading the input, where not as the run read its own"))
    parser.set_defaults(run=_run, raw=None)


def _run(args: argparse.Namespace) -> int:
    args.flags["counts"] = "solve's --counts"  # which the message about a table names
    reading = {name: getattr(args, name) for name in ("encoding", "raw", "field", "format")}
    options = {"special": not args.no_special, "force": args.force, "threads": args.threads, "progress": True}
    with opened_tokenizer(args.directory) as tokenizer:
        packed = tokenizer.pack(args.inputs, args.out, **reading, **options)
    tell("note", packed.notes, args)
    if args.json:
        print(json.dumps(packed._asdict(), indent=1))
    else:
        documents = f"{packed.documents:,} document{'' if packed.documents == 1 else 's'}"
        separator = "" if packed.eos_id is None else f", each followed by id {packed.eos_id},"
        print(show_text(f"Wrote {documents}{separator} to {args.out}: {packed.tokens:,} tokens as {packed.dtype}."))
        if places := packed.special_as_text:
            print(f"In {places:,} place{'s' * (places > 1)} a record spells a special token, which stayed text.")
    return 0
