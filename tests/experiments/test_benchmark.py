"""The benchmark's tables, on a stand-in for Alice. Nothing here asserts a time."""

import re

import pytest

from experiments import benchmark, texts, timed_run

STARS = "       ".join("*****")
# A stand-in for mintok, which notes each command and "compiles a kernel" at the first row.
OTHER_MINTOK = """
import json, pathlib, sys
here = pathlib.Path(__file__).parent
with open(here / "commands", "a") as log:
    print(*sys.argv[1:], file=log)
if "--time-limit" in sys.argv and not (here / "kernel.nbc").exists():
    (here / "kernel.nbc").touch()
print(json.dumps({"status": "time_limit", "tokens": 1234, "gap_percent": 0.5}))
"""


@pytest.fixture
def run(tmp_path, capsys, monkeypatch):
    """The benchmark's rows, each by heading. This checkout's kernels are not warmed, since that takes seconds."""
    (tmp_path / "alice.txt").write_text("down, down, down the rabbit hole\n")
    monkeypatch.setattr(benchmark, "warm_up", lambda path: path == timed_run.CHECKOUT or timed_run.warm_up(path))

    def run(*arguments):
        benchmark.main([str(tmp_path), "--out", str(tmp_path / "runs"), *arguments])
        headings, _, *rows = table_lines(capsys.readouterr().out)
        return [dict(zip(headings, row, strict=True)) for row in rows]

    return run


def table_lines(text):
    return [[cell.strip() for cell in line[1:-1].split("|")] for line in text.splitlines() if line.startswith("|")]


@pytest.mark.slow
def test_the_solver_and_the_mip_solver_agree(run):
    (row,) = run("--only", "mip")
    assert (row["row"], row["tokens"], row["gap"]) == ("alice-512", "9", "proved")
    assert row["highspy"].endswith("proved 9") and row["verify"].endswith(" s")


@pytest.mark.slow
def test_another_checkout_is_warmed_and_then_gets_the_same_row(run, tmp_path, monkeypatch):
    (package := tmp_path / "other" / "solver" / "mintok").mkdir(parents=True)
    (package / "__init__.py").touch()
    (package / "__main__.py").write_text(OTHER_MINTOK)
    monkeypatch.delenv("NUMBA_CACHE_DIR", raising=False)
    (row,) = run("--only", "books", "--rows", "a*", "emma*", "--solve-only", "--against", str(tmp_path / "other"))
    assert (row["tokens"], row["other's tokens"], row["other's gap"]) == ("9", "1,234", "0.500%")
    assert float(row["time / other's"]) > 0 and "verify" not in row
    *warm_ups, compiling, timed = (package / "commands").read_text().splitlines()
    assert warm_ups and not any("alice" in command for command in warm_ups)
    assert compiling == timed and "alice.txt --vocab-size 512" in timed


@pytest.mark.parametrize(
    ("arguments", "message"), [(["--rows", "emma*"], "no row to run"), (["--against", "nowhere"], "no checkout")]
)
def test_a_benchmark_that_would_measure_nothing_is_refused(run, capsys, arguments, message):
    with pytest.raises(SystemExit):
        run(*arguments)
    assert message in capsys.readouterr().err


@pytest.mark.slow
def test_a_bpe_trainer_reaches_the_size(tmp_path):
    (tmp_path / "text.txt").write_bytes("café au lait, café noir".encode("latin-1"))
    task = tmp_path / "text.txt", "--encoding", "latin-1", "--vocab-size", 260, "--pattern", r" ?\w+"
    assert timed_run.measure("experiments.bpe_trainers", "tokenizers", *task).output == {"vocab_size": 260}


def test_the_page_has_the_scripts_rows():
    page = table_lines((timed_run.CHECKOUT / "docs" / "benchmarks.md").read_text("utf-8"))
    shown = [(name, flags.strip("`")) for name, flags, *_ in page if re.fullmatch(r"\w+-\d+", name)]
    tables = ("books", "proofs", "corpora", "long", "awkward", "constrained")
    rows = [(row.name, row.flags) for table in tables for row in benchmark.TABLES[table]]
    told_in_prose = ("ru_fathers_and_sons-51257", "ntrex_all_languages-65536")
    assert shown == [(name, flags) for name, flags in rows if name not in told_in_prose]


def test_a_text_is_found_or_derived(tmp_path):
    (tmp_path / "ntrex").mkdir()
    for name in ("alice.txt", "fi_kalevala.txt", "ntrex/eng.txt", "ntrex/deu.txt"):
        (tmp_path / name).write_text("line\n" * 10)

    def find(name):
        return texts.find_text(name, tmp_path, tmp_path, tmp_path / "derived")

    assert find("fi_kalevala").arguments == [str(tmp_path / "fi_kalevala.txt"), "--encoding", "latin-1"]
    assert find("alice_plus_300_equals").inputs[0].read_text() == "line\n" * 10 + "\n" + "=" * 300 + "\n"
    assert (find("ntrex_30_percent").inputs[0] / "eng.txt").read_text() == "line\n" * 3
    assert (find("ntrex").inputs, len(find("ntrex_all_languages").inputs)) == ((tmp_path / "ntrex",), 2)
    assert find("emma") is find("emma_centred") is find("ntrex_8_languages") is None


def test_derived_texts_are_as_described(tmp_path):
    lines = texts.with_centred_headings("\n".join(["line"] * 200)).split("\n")
    assert [line.strip() for line in lines if line != "line"] == [STARS, "Chapter", STARS, STARS]
    for folder, pattern in texts.LINUX_SAMPLES.values():
        (tmp_path / folder / "a").mkdir(parents=True)
        for name in ("b", "a/z"):
            (tmp_path / folder / (name + pattern[1:])).write_text(name)
        (tmp_path / folder / "Makefile").write_text("all:")
    texts.main([str(tmp_path), str(tmp_path / "large")])
    assert [path.read_text() for path in (tmp_path / "large").iterdir()] == ["a/zb"] * 3
