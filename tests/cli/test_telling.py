"""What a user must hear reaches them, wherever they work: warnings, a run with no end, and a lack of memory."""

import errno
import mmap
import threading
from pathlib import Path
from unittest import mock

import pytest

import mintok
from mintok.arrays import mapped_zeros
from mintok.run.round_table import on_slowing
from mintok.search.record import Round
from mintok.study.sweep import cell_process, job
from sweeps import in_process as in_process
from sweeps import read_table

RARE_WORDS = "alpha bravo charlie delta echo foxtrot golf hotel"


@pytest.fixture(autouse=True)
def text(command):
    Path("a.txt").write_text(RARE_WORDS)
    mintok.Tokenizer([b"al"]).save("tokenizer")


@pytest.mark.parametrize(
    "call",
    [
        lambda corpus: mintok.solve(corpus, 264),
        lambda corpus: mintok.compare(corpus, 264),
        lambda corpus: mintok.gap(mintok.Tokenizer(corpus.words), "a.txt"),
    ],
    ids=["solve", "compare", "gap"],
)
def test_each_warning_is_one_of_pythons_and_points_at_the_caller(call):
    with pytest.warns(mintok.RunWarning) as heard:
        warnings = call(mintok.Corpus.from_text(RARE_WORDS)).warnings
    assert [(str(each.message), each.filename) for each in heard] == [(warning, __file__) for warning in warnings]


@pytest.mark.slow
@pytest.mark.usefixtures("in_process")
def test_a_cells_warning_reaches_the_terminal_the_table_and_the_report(command):
    Path("sweep.toml").write_text('vocab_sizes = [257, 264]\ntexts.a.inputs = "a.txt"')
    first, again = (command("sweep sweep.toml --out out").errors for _ in range(2))
    assert first.count("warning: a_nanochat_264: 8 of the 8") == again.count("warning:") == 1
    assert "Ctrl-C keeps" in first and "Ctrl-C" not in again
    assert ["memorised" in row["warnings"] for row in read_table("out/results.csv")] == [False, True]
    assert command("report out").status == 0 and "memorised" in Path("out/report.html").read_text("utf-8")


@pytest.mark.parametrize("limit", ["", "--gap 1", "--time-limit 9"])
def test_only_a_run_with_no_limit_says_how_to_end_it(command, limit):
    errors = command(f"solve a.txt --vocab-size 257 {limit}").errors
    assert ("Ctrl-C keeps" in errors and "--gap 0.1" in errors) == (not limit)


@pytest.mark.parametrize(
    ("gaps", "step", "advice"),
    [([900, 40, 36, 34, 33], 5, "`gap=0.4`"), ([900, 400, 200, 90, 33], 5, None), ([40] * 5, 1, None)],
)
def test_it_says_so_again_only_once_the_gap_closes_slowly(gaps, step, advice):
    rounds = [Round(n, 1, 1, 10_000, 10_000 + gap, gap / 100, 0, 0, 0, 0, n * step) for n, gap in enumerate(gaps)]
    assert advice in on_slowing(rounds) if advice else on_slowing(rounds) is None


def test_the_advice_on_slowing_is_given_once(command, monkeypatch):
    monkeypatch.setattr("mintok.run.round_table.on_slowing", lambda _: "`gap=2` would do")
    Path("b.txt").write_text("aaaaaaa aaaaa abab " * 2)
    outcome = command("solve b.txt --vocab-size 257 --cuts none --json")
    assert outcome.json["rounds"] > 1 and outcome.errors.count("--gap 2 would do") == 1


@pytest.mark.parametrize("error", [MemoryError(), OSError(errno.ENOMEM, "Cannot allocate memory")])
@pytest.mark.parametrize(
    ("line", "flags"),
    [
        ("decode tokenizer a.txt", []),
        ("pack tokenizer a.txt --out a.bin --threads 2", ["--threads"]),
        ("solve a.txt --vocab-size 257 --start tokenizer --threads 1", ["--max-token-length"]),
    ],
)
def test_out_of_memory_is_one_line_with_the_commands_own_flags(command, monkeypatch, error, line, flags):
    def fail(*_):
        raise error

    monkeypatch.setattr(mintok.Tokenizer, "load", fail)
    outcome = command(line)
    assert (outcome.status, outcome.errors.count("\n")) == (1, 1) and "out of memory" in outcome.errors
    assert [word.rstrip(",") for word in outcome.errors.split() if word.startswith("--")] == flags


@pytest.mark.parametrize(("flag", "is_advised"), [("", False), ("--workers 1", False), ("--workers 2", True)])
def test_a_sweep_out_of_memory_is_advised_fewer_workers_only_if_it_has_several(command, monkeypatch, flag, is_advised):
    def solve_here(cell, folder, _):
        with turn, open(folder / job.LOG_NAME, "w") as log, mock.patch.object(cell_process, "sys", stderr=log):
            return cell_process.solve_job(cell, folder)

    Path("sweep.toml").write_text('vocab_sizes = [257, 258]\ntexts.a.inputs = "a.txt"')
    turn = threading.Lock()
    monkeypatch.setattr(job, "run_process", solve_here)
    monkeypatch.setattr("mintok.run.solving.Run.solve", mock.Mock(side_effect=MemoryError))
    in_a_cell = command(f"sweep sweep.toml --out out {flag}")
    monkeypatch.setattr(mintok.Corpus, "from_files", mock.Mock(side_effect=MemoryError))
    for outcome in (in_a_cell, command(f"sweep sweep.toml --out out {flag}")):
        assert outcome.status == 1 and "out of memory" in outcome.errors
        assert ("workers" in outcome.errors) == is_advised


def test_pages_that_cannot_be_mapped_are_a_lack_of_memory(monkeypatch):
    def fail(*_, **__):
        raise OSError(errno.ENOMEM, "Cannot allocate memory")

    monkeypatch.setattr(mmap, "mmap", fail)
    with pytest.raises(MemoryError):
        mapped_zeros(1 << 22, "u1")


def test_several_sizes_point_to_a_sweep(command, capsysbinary):
    with pytest.raises(SystemExit):
        command("solve a.txt --vocab-size 512,1024")
    assert b"mintok sweep" in capsysbinary.readouterr().err
    with pytest.raises(mintok.InputError, match="mintok sweep"):
        mintok.solve(mintok.Corpus.from_text("a"), [512, 1024])


def test_a_comparison_shows_as_the_commands_tables_and_a_name_stays_text(command):
    Path("<b>.txt").write_text(RARE_WORDS)
    comparison = mintok.compare(mintok.Corpus.from_files("<b>.txt"), 257, lists=False)
    assert repr(comparison) == str(comparison) == command("compare <b>.txt --vocab-size 257 --no-lists").text.strip()
    for shown in (comparison._repr_html_(), comparison.training._repr_html_()):
        assert (
            shown.count("<tr>") == 1 + len(comparison.training.rows) and "&lt;b&gt;.txt" in shown and "<b>" not in shown
        )
