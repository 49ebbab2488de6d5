"""Using a tokenizer and handing it on: `encode`, `decode`, `pack`, `export` and `bpe`."""

import contextlib
import functools
import hashlib
import itertools
import json
import os
import re
import sys
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path

from mintok.cli.command import Call, Commands, show
from mintok.cli.input_flags import add_reading_options, read_corpus
from mintok.cli.request_flags import add_flags, add_task_options, take_request
from mintok.display import show_token
from mintok.errors import InputError
from mintok.files import make_folder
from mintok.formats.export import bpe_files
from mintok.formats.roles import Roles
from mintok.formats.saved import Tokenizer, export_folder, find_record, tokenizer_contents
from mintok.formats.tiktoken_export import encoding_arguments, rank_file
from mintok.formats.transformers_config import require_no_model
from mintok.options import options_of
from mintok.ownership import replace_files, require_free, require_no_input, run_files, tokenizer_files
from mintok.problem.goal import Goal
from mintok.problem.scope import ScopeOptions, learned_slots
from mintok.progress import Progress
from mintok.text.listing import STANDARD_INPUT, full_name, list_files
from mintok.text.opening import read_blocks
from mintok.tokenizer.encoders import PlainBpe
from mintok.tokenizer.streaming import encode_blocks, listed_ids
from mintok_check.command import add_threads_flag

# How gzip, zstd (also as pzstd writes it), xz, bzip2, zip and Parquet files begin.
_COMPRESSED = re.compile(rb"\x1f\x8b|\(\xb5/\xfd|P\*M\x18|\xfd7zXZ\0|BZh[1-9]1AY&SY|PK\x03\x04|PAR1\x15")


def register(commands: Commands) -> None:
    encode = commands.add_parser("encode", run=_encode, help="write a file with a run's tokenizer")
    decode = commands.add_parser("decode", run=_decode, help="turn token ids back into the bytes")
    for parser, content in ((encode, "the text"), (decode, "the ids")):
        parser.add_argument("directory", metavar="DIR", help="a run's folder")
        parser.add_argument(
            "file", metavar="FILE", nargs="?", default=STANDARD_INPUT, help=f"{content} (default: standard input)"
        )
    encode.add_argument("--show", action="store_true", help="print the tokens, with | between them, in place of ids")
    encode.add_argument("--no-special", action="store_true", help="a special token's spelling stays text")

    parser = commands.add_parser("pack", run=_pack, help="write documents as one file of token ids, for training")
    parser.add_argument("directory", metavar="DIR", help="a run's folder")
    parser.add_argument(
        "inputs", metavar="INPUT", nargs="+", help="a file of text or records, compressed or not; a folder; or -"
    )
    parser.add_output("FILE", "FILE.bin for the bare ids, or FILE.npy")
    parser.add_argument(
        "--no-special", action="store_true", help="in a text file too, a special token's spelling stays text"
    )
    add_threads_flag(parser)
    parser.add_json()
    add_reading_options(parser.add_argument_group("reading the input, where not as the run read its own"))
    parser.set_defaults(raw=None)

    parser = commands.add_parser("export", run=_export, help="write a run's tokenizer alone, to upload or share")
    parser.add_argument("directory", type=Path, metavar="RUN", help="a run's folder")
    parser.add_output("PATH", "the folder or the file to write", "another tokenizer or file that is there")
    formats = "a folder for Hugging Face's libraries (default), tiktoken's rank file, or a vocabulary for llama.cpp"
    parser.add_argument("--to", choices=list(_WRITERS), default="hf", help=formats)

    parser = commands.add_parser("bpe", run=_bpe, help="save the greedy BPE that solve compares with")
    # Two files of merges cannot hold a token that no merge makes, so the other constraints are not here.
    add_task_options(
        parser, without=options_of(ScopeOptions, Goal).keys() - {"forbid", "forbid_pattern", "weights", "fair"}
    )
    add_flags(parser, Roles)
    parser.add_output("DIR", "the folder for the tokenizer", "a tokenizer that is there")
    parser.add_json()


@contextlib.contextmanager
def _opened_tokenizer(args: Call) -> Iterator[Tokenizer]:
    """A tokenizer to encode with. Its warning about Unicode is printed as a command's warnings are."""
    tokenizer = Tokenizer.load(args.directory)
    if tokenizer.unicode_warning:
        args.tell("warning", tokenizer.unicode_warning)
    with warnings.catch_warnings(action="ignore", category=UnicodeWarning):
        yield tokenizer


def _encode(args: Call) -> None:
    """Print the token ids of a file as a JSON list. Its bytes are taken as they are."""
    with _opened_tokenizer(args) as tokenizer:
        blocks = read_blocks(args.file, decompress=False)
        if _COMPRESSED.match(head := next(blocks, b"")):
            advice = "encode takes its bytes as they are. Decompress it first, or use mintok pack"
            args.tell("warning", f"{full_name(args.file)} looks compressed, and {advice}")
        parts = filter(None, encode_blocks(tokenizer, itertools.chain([head], blocks), not args.no_special))
        _write(map(str.encode, _marked_pieces(tokenizer, parts) if args.show else _json_list(tokenizer, parts)))


def _decode(args: Call) -> None:
    """Print the bytes that a JSON list of token ids stands for."""
    tokenizer = Tokenizer.load(args.directory)
    _write(map(tokenizer.decode_bytes, listed_ids(read_blocks(args.file, decompress=False), full_name(args.file))))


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


def _pack(args: Call) -> None:
    """Write the ids of all documents as little-endian uint16, or uint32 past 65,536 tokens. Each document is followed
    by the EOS token, if there is one. The inputs are read as the run read its own.
    """
    args.flags["counts"] = "solve's --counts"  # which the message about a table names
    reading = {name: getattr(args, name) for name in ("encoding", "raw", "field", "format")}
    options = {"special": not args.no_special, "force": args.force, "threads": args.threads, "progress": True}
    with _opened_tokenizer(args) as tokenizer:
        packed = tokenizer.pack(args.inputs, args.out, **reading, **options)
    args.tell("note", *packed.notes)
    if args.json:
        print(json.dumps(packed._asdict(), indent=1))
    else:
        documents = f"{packed.documents:,} document{'' if packed.documents == 1 else 's'}"
        separator = "" if packed.eos_id is None else f", each followed by id {packed.eos_id},"
        show(f"Wrote {documents}{separator} to {args.out}: {packed.tokens:,} tokens as {packed.dtype}.")
        if places := packed.special_as_text:
            print(f"In {places:,} place{'s' * (places > 1)} a record spells a special token, which stayed text.")


def _export(args: Call) -> None:
    """Write the tokenizer without the certificate, which holds the words of the text."""
    tokenizer = Tokenizer.load(args.directory)
    args.flags.update(encoder="--encoder", pretokenizer="--pretokenizer")  # a refusal names these flags of solve
    usage = _WRITERS[args.to](tokenizer, args)
    show(f"Wrote a tokenizer of {len(tokenizer):,} ids to {args.out}. Of the text, it holds only its tokens.")
    print(usage, end="")


def _to_hugging_face(tokenizer: Tokenizer, args: Call) -> str:
    export_folder(tokenizer, args.directory, args.out, args.force)
    return ""


def _to_tiktoken(tokenizer: Tokenizer, args: Call) -> str:
    arguments = encoding_arguments(tokenizer)
    _write_file(content := rank_file(arguments["mergeable_ranks"]), args)
    # Without the hash, tiktoken would go on reading its copy of an earlier file at that path.
    return f"""The file has neither the pattern nor the special tokens, so load it like this:

import tiktoken
from tiktoken.load import load_tiktoken_bpe

encoding = tiktoken.Encoding(
    "mintok",
    pat_str={arguments["pat_str"]!r},
    mergeable_ranks=load_tiktoken_bpe({str(args.out)!r}, {hashlib.sha256(content).hexdigest()!r}),
    special_tokens={arguments["special_tokens"]!r},
)
"""


def _to_gguf(tokenizer: Tokenizer, args: Call) -> str:
    from mintok.formats.gguf_export import gguf_file

    content, name = gguf_file(tokenizer)
    _write_file(content, args)
    return f"llama.cpp calls its pre-tokenizer {name}.\n"


# By the value of --to. Each gives what the user must know besides.
_WRITERS = {"hf": _to_hugging_face, "tiktoken": _to_tiktoken, "gguf": _to_gguf}


def _write_file(content: bytes, args: Call) -> None:
    if os.path.isdir(args.out):
        raise InputError(f"{args.out} is a folder, and --to {args.to} writes one file: name that file as `out`")
    source = find_record(args.directory)[0].parent
    require_no_input([args.out], [str(source / name) for name in (*run_files(source), *tokenizer_files(source))])
    replace_files(args.out.parent, {args.out.name: content}, force=args.force)


def _bpe(args: Call) -> None:
    """Train the greedy BPE that solve compares with. Save it as a tokenizer, and as vocab.json and merges.txt."""
    from mintok.baselines.practices import goal_practices
    from mintok.run.summary import describe_request

    if run_files(args.out):
        raise InputError(f"{args.out} holds a run, which has a tokenizer of its own: choose another `out`")
    paths = [args.out / name for name in tokenizer_files(args.out)]
    require_no_input(paths, list_files(args.inputs, []))
    require_free(paths, args.force)
    require_no_model(args.out, args.force)
    request = take_request(args)
    goal = request.goal
    corpus = goal.prepare(request.roles.add_to(read_corpus(args, goal.by_source)))
    slots = learned_slots(args.vocab_size, corpus.special_tokens)
    make_folder(args.out)
    with Progress(True).phase("training BPE"):
        (bpe,) = goal_practices(corpus, goal, request.scope, slots)
    ranked = [left + right for left, right in bpe.merges]
    made_under = {"unicode": corpus.unicode, "reading": corpus.reading, **vars(request.roles)}
    tokenizer = Tokenizer(ranked, corpus.pretokenizer, corpus.special_tokens, encoder=PlainBpe.name, **made_under)
    contents, problems = tokenizer_contents(tokenizer)
    contents = bpe_files(bpe.merges, corpus.special_tokens) | contents
    replace_files(args.out, contents, tokenizer_files(args.out), force=args.force)
    args.tell("warning", *problems)
    size = len(tokenizer)
    scope = corpus.scope() | (request.scope.as_json() if request.scope.has_filters else {}) | goal.as_json(corpus)
    if args.json:
        print(json.dumps({"vocab_size": size, "tokens": bpe.tokens, "scope": scope}, indent=1))
    else:
        name = bpe.name[0].upper() + bpe.name[1:]
        print(f"{name} of size {size:,} writes {corpus.name} in {bpe.tokens:,} tokens.", *describe_request(scope))
        show(f"Saved it in {args.out}, also as vocab.json and merges.txt, which carry no pattern.")
