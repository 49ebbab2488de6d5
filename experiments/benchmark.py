"""Time whole runs on one core, and print the tables of docs/benchmarks.md.

python -m experiments.benchmark BOOKS_DIR [--quick] [--large DIR] [--only TABLE ...] [--rows PATTERN ...] [--long]
"""

import argparse
import compileall
import multiprocessing
import tempfile
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import NamedTuple

import mintok
import mintok_check
from experiments.corpora import FILES, Corpora
from experiments.derived_texts import LINUX_SAMPLES
from experiments.targets import Targets
from experiments.timed_run import Run, measure, solve_and_verify
from mintok.cuts import DEFAULT_FAMILIES, load_family
from mintok.lp.point import Point

PRIDE = "pride_and_prejudice_gutenberg.txt"
BUILT_IN = "pride-and-prejudice"
EARLY_SECONDS = 30
NEAR_GAP = 0.02
# The counts under GreedTok's vocabularies for the Gutenberg file, by size. They were measured outside this project.
GREEDTOK = {512: 311_340, 1024: 232_996, 2048: 193_218, 4096: 170_565, 8192: 157_821}


class Case(NamedTuple):
    name: str
    file: str
    size: int
    seconds: int  # the target, which is also the time limit
    gap: float | None = None  # None asks for a proof
    flags: tuple[str, ...] = ()
    quick: bool = True

    def arguments(self) -> list[str]:
        return [*self.flags, "--time-limit", str(self.seconds), *(["--gap", str(self.gap)] if self.gap else [])]


# What the table `hard` leaves out.
BOOKS = [
    Case("Pride and Prejudice", PRIDE, 768, 120),
    Case("Pride and Prejudice", PRIDE, 2048, 300, gap=0.05),
    Case("Pride and Prejudice", PRIDE, 4096, 300, gap=0.05),
    Case("Pride and Prejudice", PRIDE, 8192, 30),
    Case("Alice, unsplit", "alice.txt", 512, 900, 1.0, ("--pretokenizer", "none", "--max-token-length", "16"), False),
]


class Benchmark:
    """Each table is a method that yields its header and then its rows."""

    def __init__(self, books: Path, quick: bool, runs: Path) -> None:
        self.books, self.runs = books, runs
        self.cases = [case for case in BOOKS if (case.quick or not quick) and (books / case.file).exists()]

    def run(self, case: Case) -> Run:
        folder = self.runs / f"{Path(case.file).stem}-{case.size}-within-{case.seconds}"
        return solve_and_verify(self.books / case.file, case.size, case.arguments(), folder)

    def proofs(self) -> Iterator[list[str]]:
        header = "text,size,target,status,tokens,bound,gap,BPE,nodes,time,memory,certificate,verify"
        yield header.split(",")
        for case in self.cases:
            run = self.run(case)
            result = run.solve.output
            yield [
                case.name,
                f"{case.size:,}",
                f"{f'gap {case.gap:g}%' if case.gap else 'proof'} in {case.seconds:,} s",
                result["status"],
                *(f"{result[key]:,}" for key in ("tokens", "lower_bound")),
                f"{result['gap_percent']:.3f}%",
                f"+{100 * (result['bpe_tokens'] / result['tokens'] - 1):.1f}%",
                str(result["nodes"]),
                f"{run.solve.seconds:.1f} s",
                f"{run.solve.gigabytes:.2f} GB",
                f"{run.certificate_megabytes:.1f} MB",
                f"{run.verify.seconds:.1f} s",
            ]

    def early(self) -> Iterator[list[str]]:
        yield ["size", f"tokens within {EARLY_SECONDS} s", "GreedTok", f"gap of {NEAR_GAP}% after"]
        for size, greedy in GREEDTOK.items() if (self.books / PRIDE).exists() else ():
            rounds = self.run(Case("Pride and Prejudice", PRIDE, size, EARLY_SECONDS)).rounds
            rounds = [row for row in rounds if row["seconds"] <= EARLY_SECONDS]
            tokens = f"{rounds[-1]['tokens']:,.0f}" if rounds else "-"
            near = next((f"{row['seconds']:.0f} s" for row in rounds if row["gap_percent"] <= NEAR_GAP), "-")
            yield [f"{size:,}", tokens, f"{greedy:,}", near]

    def baseline(self) -> Iterator[list[str]]:
        yield ["Alice at 512", "status", "tokens", "time", "memory", "speed"]
        if (alice := self.books / "alice.txt").exists():
            ours = self.run(Case("Alice", alice.name, 512, 600)).solve
            mip = measure("experiments.baseline", alice, "--vocab-size", 512, "--time-limit", 600)
            for name, run in (("HiGHS MIP, flow ILP", mip), ("mintok solve", ours)):
                figures = [f"{run.output['tokens']:,}", f"{run.seconds:.1f} s", f"{run.gigabytes:.2f} GB"]
                yield [name, run.output["status"], *figures, f"{mip.seconds / run.seconds:.0f}×"]

    def compilation(self) -> Iterator[list[str]]:
        yield ["built-in book at 512", "time"]
        with tempfile.TemporaryDirectory() as cache:
            for name in ("first run", "second run"):
                arguments = ("solve", BUILT_IN, "--vocab-size", 512, "--out", self.runs / "first", "--force", "--json")
                yield [name, f"{measure('mintok', *arguments, cache=Path(cache)).seconds:.1f} s"]


def compile_kernels() -> None:
    """Reach every kernel of a default run, so that no timed run compiles one."""
    # As an install does. Python would otherwise compile the sources in every run, wherever it may not keep the result.
    compileall.compile_dir(Path(mintok.__file__).parent, quiet=1)
    compileall.compile_dir(Path(mintok_check.__file__).parent, quiet=1)

    def reach_families(point: Point) -> list[mintok.Cut]:
        for family in DEFAULT_FAMILIES:
            load_family(family)(point, 0.1)
        return []

    mintok.solve(mintok.Corpus.from_files(BUILT_IN), 400, cuts=["default", reach_families], gap=0.1)
    mintok.solve(mintok.Corpus.from_files(BUILT_IN), 2000, gap=0.3, threads=2)
    # The last token of a large count needs double precision, and a long text the compiled scanner.
    mintok.solve(mintok.Corpus.from_counts({"abc": 10**9, "bca": 10**9, "cab": 10**9 + 1}), 258, lp="first-order")
    mintok.Corpus.from_text("a long text " * 1_000_000)


BOOK_TABLES = ("proofs", "early", "baseline", "compilation")
QUICK_TABLES = ("hard", "proofs", "early", "baseline")
CORPUS_TABLES = ("corpora", "threads", "growth")
TARGET_TABLES = ("hard", "branching", "checkpoint", "constrained")
TABLES = (*BOOK_TABLES, *TARGET_TABLES, *CORPUS_TABLES)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description="Time whole runs on one core, beside a MIP solver and BPE trainers.")
    large_texts = ", ".join([*FILES.values(), *(f"{name}.txt" for name in LINUX_SAMPLES)])
    parser.add_argument("books", type=Path, help="a folder of the books in docs/studies.md; missing ones are skipped")
    parser.add_argument("--large", type=Path, metavar="DIR", help=f"a folder with any of {large_texts}")
    parser.add_argument("--dictionary", type=Path, help="gcide.dict.dz, from Debian's dict-gcide")
    parser.add_argument("--quick", action="store_true", help="the shorter cases on books")
    parser.add_argument("--only", nargs="+", choices=TABLES, metavar="TABLE", help=f"from {', '.join(TABLES)}")
    parser.add_argument("--rows", nargs="+", metavar="PATTERN", help="of hard and constrained, such as '*-1024'")
    parser.add_argument("--long", action="store_true", help="also their rows that may take more than ten minutes")
    parser.add_argument("--out", type=Path, default=Path("runs/benchmark"), help="where the runs are kept")
    args = parser.parse_args(argv)
    for path in (args.books, args.large, args.dictionary):
        if path and not path.exists():
            parser.error(f"{path} does not exist")
    args.out.mkdir(parents=True, exist_ok=True)
    sources = {name: args.large / file for name, file in FILES.items() if args.large and (args.large / file).exists()}
    corpora = Corpora(sources | ({"dictionary": args.dictionary} if args.dictionary else {}), args.out)
    books = Benchmark(args.books, args.quick, args.out)
    targets = Targets(args.books, args.large, args.out, args.rows or ["*-512" if args.quick else "*"], args.long)
    makers = dict.fromkeys(CORPUS_TABLES, corpora) | dict.fromkeys(TARGET_TABLES, targets)
    # A child's peak memory starts at its parent's, so this process stays small.
    compiler = multiprocessing.get_context("spawn").Process(target=compile_kernels)
    compiler.start()
    compiler.join()
    for name in args.only or (QUICK_TABLES if args.quick else TABLES):
        table: Callable[[], Iterator[list[str]]] = getattr(makers.get(name, books), name)
        print(f"\n{name}\n")
        for index, row in enumerate(table()):
            print(f"| {' | '.join(row)} |" + ("" if index else "\n|" + " --- |" * len(row)), flush=True)


if __name__ == "__main__":
    main()
