"""Time both LP engines on growing excerpts, to set HIGHS_MAX_EDGES in mintok/lp/engine.py.

    python -m experiments.engines BOOKS_DIR [--books NAME...] [--lines N...] [--time-limit SECONDS]

Each figure is the CPU time of one whole `mintok.solve`, with the libraries and kernels already loaded. The size that
`--lp auto` goes by is the number of edges in the first working set.
"""

import argparse
import itertools
import math
import sys
import time
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

import mintok
from mintok.baselines.bpe import train_bpe
from mintok.lp.engine import HIGHS_MAX_EDGES
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.problem.task import Task
from mintok.search.state import SearchState
from mintok.text.decoding import Reading, decode_blocks
from mintok.text.listing import read_blocks

BOOKS = ("alice.txt", "pride_and_prejudice.txt")
LINES = (5, 10, 25, 50, 100, 200, 400)
VOCAB_SIZES = (280, 400)
ENGINES = ("highs", "first-order")


class Timing(NamedTuple):
    edges: int
    case: str
    seconds: tuple[float, ...]  # by engine
    finished: tuple[bool, ...]


def first_working_edges(task: Task) -> int:
    problem, corpus = Problem(task.build_index(), task.budget), task.corpus
    bpe = problem.index.colours_of(train_bpe(corpus.words, corpus.counts, task.budget).vocabulary)
    relaxation = SearchState.starting_from(problem, bpe, Workers()).tree.root.relaxation
    assert relaxation is not None
    return int(problem.index.occurrences(relaxation.colours).sum())


def measure(case: str, task: Task, time_limit: float) -> Timing:
    seconds, finished = [], []
    for engine in ENGINES:
        started = time.process_time()
        result = mintok.solve(task.corpus, task.vocab_size, lp=engine, time_limit=time_limit)
        seconds.append(time.process_time() - started)
        finished.append(result.status == "optimal")
    return Timing(first_working_edges(task), case, tuple(seconds), tuple(finished))


def best_threshold(timings: Sequence[Timing]) -> int:
    """The size up to which HiGHS should run, for the least geometric mean of the times."""

    def cost(threshold: int) -> float:
        return sum(math.log(max(timing.seconds[timing.edges > threshold], 1e-6)) for timing in timings)

    return min(sorted({0, *(timing.edges for timing in timings)}), key=cost)


def excerpts(book: Path, line_counts: Sequence[int]) -> list[tuple[str, Task]]:
    lines = "".join(decode_blocks(read_blocks(str(book)), Reading(), str(book))).splitlines(keepends=True)
    return [
        (f"{book.name}, {count} lines, size {size}", Task(mintok.Corpus.from_text("".join(lines[:count])), size))
        for count, size in itertools.product(line_counts, VOCAB_SIZES)
    ]


def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path, metavar="BOOKS_DIR")
    parser.add_argument("--books", nargs="+", default=BOOKS, metavar="NAME")
    parser.add_argument("--lines", nargs="+", type=int, default=LINES, metavar="N")
    parser.add_argument("--time-limit", type=float, default=5.0, metavar="SECONDS", help="for each run (default: 5)")
    args = parser.parse_args(argv)
    try:
        cases = [case for name in args.books for case in excerpts(args.folder / name, args.lines)]
        # A middling case is the quickest that loads every kernel.
        measure(*cases[len(cases) // len(args.books) // 2], args.time_limit)
        timings = sorted(measure(*case, args.time_limit) for case in cases)
    except mintok.InputError as error:
        print(f"error: {error}", file=sys.stderr)
        return 2
    print(f"| edges | case | {' | '.join(f'{engine}, s' for engine in ENGINES)} |\n| ---: | --- | ---: | ---: |")
    for timing in timings:
        cells = (f"{'' if done else '> '}{s:.3f}" for s, done in zip(timing.seconds, timing.finished, strict=True))
        print(f"| {timing.edges:,} | {timing.case} | {' | '.join(cells)} |")
    print(f"\nHiGHS pays up to {best_threshold(timings):,} edges. HIGHS_MAX_EDGES is {HIGHS_MAX_EDGES:,}.")
    return 0


if __name__ == "__main__":
    sys.exit(main())
