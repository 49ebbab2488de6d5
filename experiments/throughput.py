"""The speed and peak memory of counting, packing, encoding and decoding, each beside what a user would otherwise run.

    python -m experiments.throughput INPUT... [--vocab-size N] [--threads N] [--sample-megabytes MB]

Each figure is from a fresh process, timed with its imports, after the kernels have been compiled. The baselines are
slow, so they get only the start of the input, on which they must give mintok's counts and ids. Counting's is the
`regex` module with a Counter, and packing's is Hugging Face's `tokenizers` on the exported file, both on one thread.
The vocabulary is BPE's on the sample. `encode` and `decode` get the input's files end to end, and must give them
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


def prepare(path: str, folder: Path, vocab_size: int, sample_bytes: float) -> tuple[int, str, str, str]:
    """Write the sample and the tokenizer. Return the sample's size, the pattern, and digests of the counts and ids."""
    with open(folder / SAMPLE, "w") as sample:
        for text in _first_texts(path, sample_bytes):
            print(json.dumps({"text": text}), file=sample)
    corpus = mintok.Corpus.from_files(folder / SAMPLE)
    result = mintok.solve(corpus, vocab_size, time_limit=0)  # with no time, the search keeps its start, which is BPE
    result.tokenizer.save(folder)
    result.tokenizer.pack(folder / SAMPLE, folder / IDS)
    counts = _digest_of_counts(zip(corpus.words, corpus.counts, strict=True))
    return corpus.total_bytes, result.scope["pattern"], counts, hashlib.sha256((folder / IDS).read_bytes()).hexdigest()


def _files(path: str) -> list[Path]:
    return sorted(Path(path).iterdir()) if Path(path).is_dir() else [Path(path)]


def _first_texts(path: str, size: float) -> Iterator[str]:
    for file in _files(path):
        with open(file, encoding="utf-8") as opened:
            while size > 0 and (text := opened.read(DOCUMENT_CHARACTERS).replace("\ufeff", "")):
                size -= len(text.encode())
                yield text


def _sample_texts(folder: Path) -> Iterator[str]:
    with open(folder / SAMPLE) as sample:
        yield from (json.loads(line)["text"] for line in sample)


def _digest_of_counts(counts: Iterable[tuple[bytes, int]]) -> str:
    return hashlib.sha256(repr(sorted(counts)).encode()).hexdigest()


def count_with_mintok(path: str, threads: int) -> int:
    return int(mintok.Corpus.from_files(path, threads=threads).total_bytes)


def count_with_regex(folder: Path, pattern: str) -> str:
    import regex

    counts, split = Counter[str](), regex.compile(pattern).findall
    for text in _sample_texts(folder):
        counts.update(split(text, concurrent=False))  # releasing the lock at each match would slow it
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
    with open(joined, "wb") as whole:
        for file in _files(path):
            with open(file, "rb") as part:
                shutil.copyfileobj(part, whole)


def convert(command: str, folder: Path, source: Path, target: Path) -> None:
    from mintok.cli import main

    with open(target, "w") as output, contextlib.redirect_stdout(output):
        main([command, str(folder), str(source)])


def report(path: str, folder: Path, args: argparse.Namespace) -> None:
    def speed(size: int, run: Measured) -> str:
        return f"{size / 1e6 / run.seconds:.1f} MB/s"

    def show(job: str, size: int, runs: list[Measured], baseline: str = "") -> None:
        speeds = [speed(size, run) for run in runs] + [""] * (len(threads) - len(runs))
        cells = [Path(path).name, job, *speeds, f"{runs[0].peak_bytes / 1e9:.2f} GB", baseline]
        print(f"| {' | '.join(cells)} |", flush=True)

    def checked(job: str, tool: str, baseline: Measured, expected: str) -> str:
        if baseline.outcome != expected:
            raise SystemExit(f"{tool} and mintok {job} the sample of {path} differently")
        return speed(sample_size, baseline)

    threads = sorted({1, args.threads})
    prepared = in_fresh_process(prepare, path, folder, args.vocab_size, args.sample_megabytes * 1e6)
    sample_size, pattern, counts, ids = prepared.outcome
    counted = [in_fresh_process(count_with_mintok, path, number) for number in threads]
    size = counted[0].outcome
    show("count", size, counted, checked("count", "regex", in_fresh_process(count_with_regex, folder, pattern), counts))
    packed = [in_fresh_process(pack_with_mintok, path, folder, number) for number in threads]
    show("pack", size, packed, checked("pack", "tokenizers", in_fresh_process(pack_with_tokenizers, folder), ids))
    text, listed, again = folder / "text", folder / "ids.json", folder / "text-again"
    join_files(path, text)
    encoded = in_fresh_process(convert, "encode", folder, text, listed)
    decoded = in_fresh_process(convert, "decode", folder, listed, again)
    if not filecmp.cmp(text, again, shallow=False):
        raise SystemExit(f"encode and decode do not give {path} back")
    show("encode", text.stat().st_size, [encoded])
    show("decode", text.stat().st_size, [decoded])


def main(argv: Sequence[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("inputs", metavar="INPUT", nargs="+", help="a UTF-8 text file, or a folder of them")
    parser.add_argument("--vocab-size", type=int, default=32_768, metavar="N", help="default: %(default)s")
    parser.add_argument("--threads", type=int, default=1, metavar="N", help="also measure mintok on this many")
    parser.add_argument("--sample-megabytes", type=float, default=30, metavar="MB", help="default: %(default)s")
    args = parser.parse_args(argv)
    os.environ.update(ONE_THREAD)
    print(f"{platform.platform()}, Python {platform.python_version()}, vocabulary size {args.vocab_size:,}\n")
    headings = ["text", "job", "1 thread", *([f"{args.threads} threads"] if args.threads > 1 else [])]
    headings += ["memory, 1 thread", "baseline"]
    print(f"| {' | '.join(headings)} |\n|{' --- |' * len(headings)}")
    try:
        for path in args.inputs:
            with tempfile.TemporaryDirectory() as folder:
                report(path, Path(folder), args)
    except (mintok.InputError, OSError, UnicodeError) as error:
        parser.exit(2, f"error: {error}\n")


if __name__ == "__main__":
    main()
