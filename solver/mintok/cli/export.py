"""`mintok export`: a run's tokenizer alone, to hand on."""

import argparse
from pathlib import Path

from mintok.display import show_text
from mintok.formats.saved import Tokenizer, export_folder

# By the value of --to. Each takes the tokenizer, the folder that it is from, `out` and `force`.
WRITERS = {"hf": export_folder}


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "export",
        help="write a run's tokenizer alone, to upload or share",
        description="Write the tokenizer without the certificate, which holds the words of the text.",
    )
    parser.add_argument("directory", type=Path, metavar="RUN", help="a run's folder")
    parser.add_argument("--out", type=Path, required=True, metavar="PATH", help="the folder to write")
    parser.add_argument("--to", choices=list(WRITERS), default="hf", help="the format: for Hugging Face's libraries")
    parser.add_argument("--force", action="store_true", help="replace another tokenizer that is there")
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    tokenizer = Tokenizer.load(args.directory)
    WRITERS[args.to](tokenizer, args.directory, args.out, args.force)
    print(
        show_text(f"Wrote a tokenizer of {len(tokenizer):,} ids to {args.out}. Of the text, it holds only its tokens.")
    )
    return 0
