"""The benchmark's tables on large corpora. Each yields its header and then its rows."""

import functools
import importlib.util
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from experiments.bpe_trainers import LIBRARIES
from experiments.timed_run import Measured, measure
from mintok_check import read_word_counts

FILES = {"dictionary": "gcide.dict.dz", "NTREX": "ntrex", "Linux": "linux.txt"}
GROWTH_SHARES = (0.1, 0.3, 1.0)
TIME_LIMIT = 1200


class Case(NamedTuple):
    name: str
    size: int
    gap: float
    target: str

    @property
    def reading(self) -> tuple[str, ...]:
        return ("--encoding", "latin-1") if self.name == "dictionary" else ()


NTREX = Case("NTREX", 32768, 0.25, "3 min, 2 GB")
CASES = (
    Case("dictionary", 32768, 0.05, "2 × tokenizers, 0.8 GB"),
    Case("dictionary", 8192, 0.10, "2 min, 1 GB"),
    NTREX,
    Case("NTREX", 32768, 0.15, "20 min, 4 GB"),
    Case("NTREX", 131072, 0.10, "5 min, 2.5 GB"),
    Case("Linux", 32768, 0.02, "4 min, 2 GB"),
)


def _cost(run: Measured) -> str:
    return f"{run.seconds:.0f} s, {run.gigabytes:.2f} GB"


class Corpora:
    def __init__(self, sources: dict[str, Path], runs: Path) -> None:
        self.sources, self.runs = sources, runs
        self.solve, self.train = functools.cache(self._solve), functools.cache(self._train)

    def _solve(self, case: Case, source: Path, threads: int) -> tuple[Measured, Path]:
        folder = self.runs / f"{source.name}-{case.size}-{case.gap}-{threads}"
        limits = ("--gap", case.gap, "--time-limit", TIME_LIMIT, "--threads", threads)
        arguments = (source, "--vocab-size", case.size, *case.reading, *limits, "--out", folder, "--force", "--json")
        return measure("mintok", "solve", *arguments), folder

    def _train(self, library: str, source: Path, size: int, reading: tuple[str, ...]) -> str:
        if importlib.util.find_spec(library) is None:
            return "not installed"
        return _cost(measure("experiments.bpe_trainers", library, source, "--vocab-size", size, *reading))

    def corpora(self) -> Iterator[list[str]]:
        yield ["text", "size", "target", "tokens", "bound", "gap", "BPE", "mintok", "check", "certificate", *LIBRARIES]
        for case in CASES:
            if source := self.sources.get(case.name):
                run, folder = self.solve(case, source, 1)
                result, check = run.output, measure("mintok", "verify", folder, "--json")
                yield [
                    case.name,
                    f"{case.size:,}",
                    f"{case.gap:.2f}%, {case.target}",
                    *(f"{result[key]:,}" for key in ("tokens", "lower_bound")),
                    f"{result['gap_percent']:.3f}%",
                    f"+{100 * (result['bpe_tokens'] / result['tokens'] - 1):.1f}%",
                    _cost(run),
                    f"{check.seconds:.1f} s, {check.seconds / run.seconds:.0%}",
                    f"{(folder / 'certificate.json.gz').stat().st_size / 1e6:.0f} MB",
                    *(self.train(library, source, case.size, case.reading) for library in LIBRARIES),
                ]

    def growth(self) -> Iterator[list[str]]:
        yield ["share of NTREX", "positions", "gap", "time, memory", "µs per position", "bytes per position"]
        shares = GROWTH_SHARES if "NTREX" in self.sources else ()
        for share, (run, folder) in [(share, self.solve(NTREX, self._first_lines(share), 1)) for share in shares]:
            positions = sum(map(len, read_word_counts(folder / "certificate.json.gz")))
            rates = f"{run.seconds / positions * 1e6:.1f}", f"{run.gigabytes / positions * 1e9:.0f}"
            yield [f"{share:.0%}", f"{positions:,}", f"{run.output['gap_percent']:.3f}%", _cost(run), *rates]

    def threads(self) -> Iterator[list[str]]:
        yield ["NTREX at 32,768", "tokens", "bound", "time, memory", "speed"]
        runs = [self.solve(NTREX, self.sources["NTREX"], threads)[0] for threads in (1, 2) if "NTREX" in self.sources]
        for name, run in zip(("one thread", "two threads"), runs, strict=False):
            figures = (f"{run.output[key]:,}" for key in ("tokens", "lower_bound"))
            yield [name, *figures, _cost(run), f"{runs[0].seconds / run.seconds:.2f}×"]

    def _first_lines(self, share: float) -> Path:
        """A folder with this share of each language's lines."""
        if share == 1:
            return self.sources["NTREX"]
        (part := self.runs / f"ntrex-{share}").mkdir(exist_ok=True)
        for path in self.sources["NTREX"].iterdir():
            lines = path.read_bytes().splitlines(keepends=True)
            (part / path.name).write_bytes(b"".join(lines[: round(share * len(lines))]))
        return part
