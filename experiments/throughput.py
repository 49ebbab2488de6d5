"""How fast mintok encodes a book beside Hugging Face's tokenizers, and what counting a large text costs.

    python -m experiments.throughput BOOK... [--vocab-size N] [--megabytes MB] [--python INTERPRETER]...

Each measurement is a fresh process on one thread. The vocabulary is the book's BPE vocabulary, and both encoders must
give the same ids. The large text is the books over and over, with a number added to some words of each copy, so that
the distinct words keep growing as they do in a real corpus.
"""

import argparse
import itertools
import json
import os
import platform
import re
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from mintok.errors import InputError
from mintok.text.corpus import Corpus
from mintok.text.decoding import Reading, decode_blocks
from mintok.text.sources import read_blocks
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.budget import learned_slots
from mintok.tokenizer.tokenizer import Tokenizer

ONE_THREAD = {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1"}
REPEATS = 5

# Each repeat loads the tokenizer anew, so that neither encoder starts with the book's words in its cache.
TIME_ENCODING = """
import hashlib, json, sys, time
library, folder, repeats = sys.argv[1:]
text = open(folder + "/book.txt", "rb").read().decode()
times = []
for _ in range(int(repeats)):
    if library == "mintok":
        from mintok.tokenizer.tokenizer import Tokenizer
        encode = Tokenizer.load(folder).encode
    else:
        import tokenizers
        library = "tokenizers " + tokenizers.__version__
        tokenizer = tokenizers.Tokenizer.from_file(folder + "/tokenizer.json")
        if hasattr(tokenizer, "compile"):
            tokenizers.set_max_threads(1)
            tokenizer = tokenizer.compile()
        encode = lambda text: tokenizer.encode(text).ids
    encode("warm")
    start = time.perf_counter()
    ids = encode(text)
    times.append(time.perf_counter() - start)
digest = hashlib.sha256(repr([int(token) for token in ids]).encode()).hexdigest()
print(json.dumps({"library": library, "seconds": min(times), "first": times[0], "ids": digest}))
"""

TIME_COUNTING = """
import json, resource, sys, time
from mintok.text.corpus import Corpus
start = time.perf_counter()
corpus = Corpus.from_files(sys.argv[1])
seconds = time.perf_counter() - start
peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
print(json.dumps({"seconds": seconds, "peak": peak, "bytes": corpus.total_bytes, "words": len(corpus.words)}))
"""


def measure(python: str, script: str, *arguments: object) -> dict[str, Any]:
    command = [python, "-c", script, *map(str, arguments)]
    done = subprocess.run(command, env=os.environ | ONE_THREAD, capture_output=True, text=True, check=False)
    if done.returncode:
        raise SystemExit(f"{python} failed:\n{done.stderr}")
    return json.loads(done.stdout)


def report_encoding(name: str, text: str, vocab_size: int, pythons: Sequence[str], folder: Path) -> None:
    corpus = Corpus.from_text(text)
    Tokenizer(train_bpe(corpus.words, corpus.counts, learned_slots(vocab_size, ())).vocabulary).save(folder)
    (folder / "book.txt").write_bytes(text.encode())
    ours = measure(sys.executable, TIME_ENCODING, "mintok", folder, REPEATS)
    for row in [ours, *(measure(python, TIME_ENCODING, "tokenizers", folder, REPEATS) for python in pythons)]:
        if row["ids"] != ours["ids"]:
            raise SystemExit(f"{row['library']} gives other ids than mintok on {name}")
        rate, ratio = corpus.total_bytes / 1e6 / row["seconds"], row["seconds"] / ours["seconds"]
        times = f"{row['first']:.3f} | {row['seconds']:.3f}"
        print(f"| {name} | {row['library']} | {times} | {rate:.1f} | {ratio:.2f} |", flush=True)


def write_large_text(texts: Sequence[str], size: int, path: Path) -> None:
    letters = str.maketrans("0123456789", "abcdefghij")
    with path.open("wb") as file:
        for copy, text in enumerate(itertools.cycle(texts)):
            # In letters, since a pretokenizer splits digits off a word.
            file.write(re.sub(r"(?<=\w{10})\b", str(copy).translate(letters), text).encode())
            if file.tell() >= size:
                break


def report_counting(texts: Sequence[str], megabytes: float, folder: Path) -> None:
    write_large_text(texts, int(megabytes * 1e6), folder / "large.txt")
    row = measure(sys.executable, TIME_COUNTING, folder / "large.txt")
    print("\n| MB counted | distinct words | seconds | peak MB |\n| ---: | ---: | ---: | ---: |")
    print(f"| {row['bytes'] / 1e6:.0f} | {row['words']:,} | {row['seconds']:.1f} | {row['peak'] / 1e6:.0f} |")


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("books", metavar="BOOK", nargs="+", help="a UTF-8 text file")
    parser.add_argument("--vocab-size", type=int, default=1024, metavar="N", help="default: %(default)s")
    parser.add_argument("--megabytes", type=float, default=400, metavar="MB", help="to count; 0 skips (default: 400)")
    parser.add_argument("--python", action="append", default=[], help="also time this interpreter's tokenizers")
    args = parser.parse_args(argv)
    try:
        texts = ["".join(decode_blocks(read_blocks(book), Reading(), book)) for book in args.books]
        print(f"{platform.platform()}, Python {platform.python_version()}, vocabulary size {args.vocab_size}\n")
        print("| book | encoder | first, s | best, s | MB/s | time / mintok's |\n| --- | --- |" + " ---: |" * 4)
        with tempfile.TemporaryDirectory() as folder:
            for book, text in zip(args.books, texts, strict=True):
                report_encoding(Path(book).name, text, args.vocab_size, [sys.executable, *args.python], Path(folder))
            if args.megabytes > 0:
                report_counting(texts, args.megabytes, Path(folder))
    except InputError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
