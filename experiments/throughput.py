"""The speed and peak memory of counting, packing, encoding and decoding, each beside what a user would otherwise run.

    python -m experiments.throughput INPUT... [--vocab-size N] [--threads N] [--sample-megabytes MB]

Each row is a fresh process, timed with its imports, after the kernels have been compiled. The baselines are slow, so
they get only a sample from the start of the input, on which they must give mintok's counts and ids. Counting's is the
`regex` module with a Counter, and packing's is Hugging Face's `tokenizers` on the exported file, both on one thread.
The vocabulary is that of BPE on the sample. `encode` and `decode` get the input's files end to end, and must give them
back; packing's baseline is theirs too.
"""

import argparse
import contextlib
import filecmp
import hashlib
import json
import multiprocessing
import os
import platform
import resource
import shutil
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import mintok

ONE_THREAD = {"RAYON_NUM_THREADS": "1", "TOKENIZERS_PARALLELISM": "false", "OMP_NUM_THREADS": "1"}
DOCUMENT_CHARACTERS = 10_000
SAMPLE, IDS = "sample.jsonl", "ids.bin"


class Measured(NamedTuple):
    outcome: Any
    seconds: float
    peak_bytes: int


def measured(job: Callable[..., Any], *arguments: Any) -> Measured:
    start = time.perf_counter()
    outcome = job(*arguments)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Measured(outcome, time.perf_counter() - start, peak)


def in_fresh_process(job: Callable[..., Any], *arguments: Any) -> Measured:
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(measured, job, *arguments).result()


def prepare(path: str, folder: Path, vocab_size: int, sample_bytes: float) -> tuple[int, str, str]:
    """Write the sample and the tokenizer, and return the sample's size and digests of mintok's counts and ids."""
    from mintok.baselines.bpe import train_bpe
    from mintok.problem.budget import learned_slots

    with open(folder / SAMPLE, "w") as sample:
        for text in _first_texts(path, sample_bytes):
            print(json.dumps({"text": text}), file=sample)
    corpus = mintok.Corpus.from_files(folder / SAMPLE)
    tokenizer = mintok.Tokenizer(train_bpe(corpus.words, corpus.counts, learned_slots(vocab_size, ())).vocabulary)
    tokenizer.save(folder)
    tokenizer.pack(folder / SAMPLE, folder / IDS)
    counts = _digest_of_counts(zip(corpus.words, corpus.counts, strict=True))
    return corpus.total_bytes, counts, hashlib.sha256((folder / IDS).read_bytes()).hexdigest()


def _first_texts(path: str, size: float) -> Iterator[str]:
    from mintok.text.decoding import Reading
    from mintok.text.documents import read_documents
    from mintok.text.listing import list_files

    for document in read_documents(list_files([path], []), Reading(), []):
        for chunk in document.chunks:
            for first in range(0, len(chunk), DOCUMENT_CHARACTERS):
                if size <= 0:
                    return
                text = chunk[first : first + DOCUMENT_CHARACTERS].replace("\ufeff", "")
                size -= len(text.encode())
                yield text


def _sample_texts(folder: Path) -> Iterator[str]:
    with open(folder / SAMPLE) as sample:
        yield from (json.loads(line)["text"] for line in sample)


def _digest_of_counts(counts: Iterable[tuple[bytes, int]]) -> str:
    return hashlib.sha256(repr(sorted(counts)).encode()).hexdigest()


def count_with_mintok(path: str, threads: int) -> int:
    return int(mintok.Corpus.from_files(path, threads=threads).total_bytes)


def count_with_regex(folder: Path) -> str:
    from mintok.text.pretokenizer import Pretokenizer

    counts, split = Counter[str](), Pretokenizer.choose().split
    for text in _sample_texts(folder):
        counts.update(split(text))
    return _digest_of_counts((word.encode(), count) for word, count in counts.items())


def pack_with_mintok(path: str, folder: Path, threads: int) -> None:
    mintok.Tokenizer.load(folder).pack(path, folder / IDS, force=True, threads=threads)


def pack_with_tokenizers(folder: Path) -> str:
    import numpy as np
    import tokenizers

    tokenizer, digest = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")), hashlib.sha256()
    dtype = "<u2" if tokenizer.get_vocab_size() <= 1 << 16 else "<u4"
    for text in _sample_texts(folder):
        digest.update(np.array(tokenizer.encode_batch_fast([text])[0].ids, dtype).tobytes())
    return digest.hexdigest()


def join_files(path: str, joined: Path) -> None:
    from mintok.text.listing import list_files

    with open(joined, "wb") as whole:
        for file in list_files([path], []):
            with open(file, "rb") as part:
                shutil.copyfileobj(part, whole)


def convert(command: str, folder: Path, source: Path, target: Path) -> None:
    from mintok.cli import main

    with open(target, "w") as output, contextlib.redirect_stdout(output):
        main([command, str(folder), str(source)])


def report(path: str, folder: Path, args: argparse.Namespace) -> None:
    def show(job: str, tool: str, threads: int, size: int, row: Measured) -> None:
        figures = (
            f"{size / 1e6:,.0f} | {row.seconds:.1f} | {size / 1e6 / row.seconds:.1f} | {row.peak_bytes / 1e6:,.0f}"
        )
        print(f"| {Path(path).name} | {job} | {tool} | {threads} | {figures} |", flush=True)

    def show_baseline(job: str, tool: str, row: Measured, expected: str) -> None:
        if row.outcome != expected:
            raise SystemExit(f"{tool} and mintok {job} the sample of {path} differently")
        show(job, tool, 1, sample_size, row)

    prepared = in_fresh_process(prepare, path, folder, args.vocab_size, args.sample_megabytes * 1e6)
    sample_size, counts, ids = prepared.outcome
    for threads in sorted({1, args.threads}):
        counted = in_fresh_process(count_with_mintok, path, threads)
        show("count", "mintok", threads, counted.outcome, counted)
    show_baseline("count", "regex", in_fresh_process(count_with_regex, folder), counts)
    for threads in sorted({1, args.threads}):
        show("pack", "mintok", threads, counted.outcome, in_fresh_process(pack_with_mintok, path, folder, threads))
    show_baseline("pack", "tokenizers", in_fresh_process(pack_with_tokenizers, folder), ids)
    text, listed, again = folder / "text", folder / "ids.json", folder / "text-again"
    join_files(path, text)
    encoded = in_fresh_process(convert, "encode", folder, text, listed)
    decoded = in_fresh_process(convert, "decode", folder, listed, again)
    if not filecmp.cmp(text, again, shallow=False):
        raise SystemExit(f"encode and decode do not give {path} back")
    show("encode", "mintok", 1, text.stat().st_size, encoded)
    show("decode", "mintok", 1, text.stat().st_size, decoded)


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help="a file or a folder, measured on its own")
    parser.add_argument("--vocab-size", type=int, default=32_768, metavar="N", help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="also measure mintok on this many")
    parser.add_argument("--sample-megabytes", type=float, default=30, metavar="MB", help="default: %(default)s")
    args = parser.parse_args(argv)
    os.environ.update(ONE_THREAD)
    print(f"{platform.platform()}, Python {platform.python_version()}, vocabulary size {args.vocab_size:,}\n")
    print("| text | job | tool | threads | MB | seconds | MB/s | peak MB |\n| --- | --- | --- |" + " ---: |" * 5)
    try:
        for path in args.inputs:
            with tempfile.TemporaryDirectory() as folder:
                report(path, Path(folder), args)
    except mintok.InputError as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
