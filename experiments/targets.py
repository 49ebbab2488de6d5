"""The benchmark's tables of hard books, of branching and of constraints. Each row stands beside its target."""

import functools
import math
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatch
from pathlib import Path
from typing import NamedTuple

from experiments.derived_texts import DERIVED_BOOKS, derive_book
from experiments.timed_run import Measured, measure, read_rounds

PRIDE = "pride_and_prejudice_gutenberg"
LATIN_1_BOOKS = ("de_effi_briest", "es_don_quijote", "fi_kalevala")
BOOKS = (
    *("alice", "emma", "pride_and_prejudice", "treasure_island", "two_cities", "war_and_peace"),
    *(*LATIN_1_BOOKS, "fa_hafez", "ru_fathers_and_sons", "zh_rulin_waishi"),
)
GPT_2, GPT_2_SIZE = "hf:openai-community/gpt2", 50_257
FAIR = ("--fair", "--pretokenizer", "o200k")
LONG_SECONDS = 600
TWO_THREADS_SPEED = 1.5


class Target(NamedTuple):
    text: str  # a file's name without .txt, or a folder's
    size: int
    seconds: int
    gap: float | None = None  # in percent. None asks for a proof
    gigabytes: float | None = None
    flags: tuple[str, ...] = ()
    files: tuple[str, ...] = ()  # of the folder, if not all

    @property
    def name(self) -> str:
        return f"{self.text}{f'_{len(self.files)}' if self.files else ''}-{self.size}"

    @property
    def is_long(self) -> bool:
        return self.seconds > LONG_SECONDS

    @property
    def time_limit(self) -> int:
        """Past the target, so that a row which misses it shows by how much."""
        return max(self.seconds, min(3 * self.seconds, LONG_SECONDS))

    def describe(self) -> str:
        memory = f", {self.gigabytes:g} GB" if self.gigabytes else ""
        return f"{f'gap {self.gap:g}%' if self.gap else 'proof'} in {self.seconds:,} s{memory}"

    def is_met(self, run: Measured) -> bool:
        is_near = run.output["gap_percent"] <= (self.gap or 0) and run.output["checked"]
        is_ahead = "--fair" not in self.flags or run.output["tokens"] < run.output["bpe_tokens"]
        return is_near and is_ahead and run.seconds <= self.seconds and run.gigabytes <= (self.gigabytes or math.inf)


BRANCHING = Target(PRIDE, 1024, 120)
HARD = (
    Target(PRIDE, 512, 4),
    *(Target(book, 512, 30) for book in (*BOOKS, "emma_centred")),
    Target("kernel_c", 512, 120),
    Target("kernel_py", 512, 120),
    Target("kernel_rst", 512, 120, gap=0.03),
    *(Target(name, 512, 60, gigabytes=1) for name in DERIVED_BOOKS if name.startswith("alice")),
    BRANCHING,
    Target("treasure_island", 1024, 60),
    Target("two_cities", 1024, 60),
    Target("fi_kalevala", 1024, 300, gap=0.03),
    Target(PRIDE, 4096, 3600),
    Target(PRIDE, 2048, 1800, gap=0.01573),  # 30 tokens
)
CONSTRAINED = (
    Target("ru_fathers_and_sons", GPT_2_SIZE + 1000, 60, gap=0.05, flags=("--extend", GPT_2)),
    Target("war_and_peace", 8192, 60, gap=0.05, flags=("--prune", GPT_2)),
    Target("ntrex", 4096, 120, gap=0.5, flags=FAIR, files=("eng", "deu", "fin", "swa", "rus", "fas", "hin", "kor")),
    Target("ntrex", 65_536, 1200, gap=1.0, gigabytes=4, flags=FAIR),
)


class Targets:
    """Each table is a method that yields its header and then its rows. Those whose text is missing are left out."""

    def __init__(self, books: Path, large: Path | None, runs: Path, patterns: Sequence[str], long: bool) -> None:
        self.books, self.large, self.runs, self.patterns, self.long = books, large, runs, patterns, long
        self.solve = functools.cache(self._solve)

    def hard(self) -> Iterator[list[str]]:
        return self._table(HARD)

    def constrained(self) -> Iterator[list[str]]:
        return self._table(CONSTRAINED)

    def branching(self) -> Iterator[list[str]]:
        yield [BRANCHING.name, "target", "met", "status", "nodes", "time", "speed"]
        if self._inputs(BRANCHING):
            one, two = (self.solve(BRANCHING, threads)[0] for threads in (1, 2))
            speed, is_alike = one.seconds / two.seconds, one.output["status"] == two.output["status"] == "optimal"
            target = [f"{TWO_THREADS_SPEED}×", _yes_or_no(is_alike and speed >= TWO_THREADS_SPEED)]
            for name, run, beside in (("one thread", one, ["", ""]), ("two threads", two, target)):
                figures = [str(run.output["nodes"]), f"{run.seconds:.1f} s", f"{one.seconds / run.seconds:.2f}×"]
                yield [name, *beside, run.output["status"], *figures]

    def checkpoint(self) -> Iterator[list[str]]:
        """The branching search again, stopped where it had the most open nodes."""
        yield [BRANCHING.name, "nodes", "open", "checkpoint", "for each open node", "memory", "whole command"]
        if self._inputs(BRANCHING) and (rounds := read_rounds(self.solve(BRANCHING, 1)[1])):
            limit = math.ceil(max(rounds, key=lambda row: (row["open_nodes"], row["round"]))["seconds"])
            run, folder = self.solve(BRANCHING, 1, limit)
            last, megabytes = read_rounds(folder)[-1], (folder / "checkpoint.npz").stat().st_size / 1e6
            yield [
                f"stopped at {limit} s",
                *(f"{last[key]:.0f}" for key in ("nodes", "open_nodes")),
                *(f"{size:.1f} MB" for size in (megabytes, megabytes / max(last["open_nodes"], 1))),
                f"{run.gigabytes:.2f} GB",
                f"{run.seconds:.1f} s",
            ]

    def _table(self, targets: Iterable[Target]) -> Iterator[list[str]]:
        yield ["row", "target", "met", "status", "tokens", "bound", "gap", "BPE", "nodes", "time", "memory"]
        for target in targets:
            is_wanted = any(fnmatch(target.name, pattern) for pattern in self.patterns)
            if is_wanted and (self.long or not target.is_long) and self._inputs(target):
                run = self.solve(target, 1)[0]
                result = run.output
                yield [
                    " ".join([target.name, *target.flags[:1]]),
                    target.describe(),
                    _yes_or_no(target.is_met(run)),
                    result["status"],
                    *(f"{result[key]:,}" for key in ("tokens", "lower_bound")),
                    f"{result['gap_percent']:.3f}%",
                    f"{result['bpe_tokens'] / result['tokens'] - 1:+.1%}",
                    str(result["nodes"]),
                    f"{run.seconds:.1f} s",
                    f"{run.gigabytes:.2f} GB",
                ]

    def _solve(self, target: Target, threads: int, time_limit: int | None = None) -> tuple[Measured, Path]:
        time_limit = time_limit or target.time_limit
        folder = self.runs / f"{target.name}-{threads}-{time_limit}"
        flags = [*target.flags, "--threads", threads, "--time-limit", time_limit, "--out", folder, "--force", "--json"]
        flags += ["--gap", target.gap] * bool(target.gap) + ["--encoding", "latin-1"] * (target.text in LATIN_1_BOOKS)
        return measure("mintok", "solve", *self._inputs(target), "--vocab-size", target.size, *flags), folder

    def _inputs(self, target: Target) -> list[Path]:
        if target.text in DERIVED_BOOKS:
            return [path] if (path := derive_book(target.text, self.books, self.runs)) else []
        for folder in filter(None, (self.books, self.large)):
            if (path := folder / f"{target.text}.txt").exists():
                return [path]
            if (path := folder / target.text).is_dir():
                return [path / f"{file}.txt" for file in target.files] or sorted(path.glob("*.txt"))
        return []


def _yes_or_no(is_met: bool) -> str:
    return "yes" if is_met else "**no**"
