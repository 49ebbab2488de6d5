"""`mintok bpe`: train the BPE baseline and save it in GPT-2's two files."""

import argparse
import json
from pathlib import Path

from mintok.cli.input_flags import INPUT_HELP, add_input_options, read_corpus
from mintok.cli.request_flags import add_flags, add_size_option, take_request
from mintok.display import show_text
from mintok.files import make_folder
from mintok.formats.export import BPE_FILES, bpe_files
from mintok.ownership import replace_files, require_free, require_no_input
from mintok.problem.goal import Goal
from mintok.problem.scope import ScopeOptions, learned_slots
from mintok.progress import Progress
from mintok.text.listing import list_files


def register(subparsers: "argparse._SubParsersAction[argparse.ArgumentParser]") -> None:
    parser = subparsers.add_parser(
        "bpe",
        help="save the BPE baseline as vocab.json and merges.txt",
        description="Train the BPE that solve compares with, and save it as vocab.json and merges.txt.",
    )
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help=INPUT_HELP)
    add_size_option(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="the folder for the two files")
    parser.add_argument("--force", action="store_true", help="replace the two files if they are there")
    parser.add_argument("--json", action="store_true", help="print the result as JSON")
    add_input_options(parser)
    # Two files of merges cannot hold a token that no merge makes, so the other constraints are not here.
    add_flags(parser, ScopeOptions, Goal, only=("forbid", "forbid_pattern", "weights", "fair"))
    parser.set_defaults(run=_run)


def _run(args: argparse.Namespace) -> int:
    from mintok.baselines.practices import goal_practices
    from mintok.run.summary import describe_request

    paths = [args.out / name for name in BPE_FILES]
    require_no_input(paths, list_files(args.inputs, []))
    require_free(paths, args.force)
    request = take_request(args)
    goal = request.goal
    corpus = goal.prepare(read_corpus(args, goal.by_source))
    slots = learned_slots(args.vocab_size, corpus.special_tokens)
    make_folder(args.out)
    with Progress(True).phase("training BPE"):
        (bpe,) = goal_practices(corpus, goal, request.scope, slots)
    replace_files(args.out, bpe_files(bpe.merges, corpus.special_tokens), force=args.force)
    size = args.vocab_size - slots + len(bpe.merges)
    scope = corpus.scope() | (request.scope.as_json() if request.scope.has_filters else {}) | goal.as_json(corpus)
    if args.json:
        print(json.dumps({"vocab_size": size, "tokens": bpe.tokens, "scope": scope}, indent=1))
    else:
        name = bpe.name[0].upper() + bpe.name[1:]
        print(f"{name} of size {size:,} writes {corpus.name} in {bpe.tokens:,} tokens.", *describe_request(scope))
        print(show_text(f"Saved vocab.json and merges.txt in {args.out}."))
        print(f"The two files carry no pattern: use them with the {corpus.pretokenizer.name} pretokenizer.")
    return 0
