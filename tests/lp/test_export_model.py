"""The exported integer program, and the baseline that solves the same one."""

import json
from pathlib import Path

import pytest

import mintok
from brute_force import optimum, tiny_case
from experiments import baseline
from lp_points import file_optimum

TEXT = "<s>abab baab aabba<s>abc cab bca abab"
FORMATS = ["mps", "lp"]


def write_counts(corpus, factor=1):
    rows = zip(corpus.words, corpus.counts, strict=True)
    Path("counts.tsv").write_text("".join(f"{word.decode()}\t{count * factor}\n" for word, count in rows))


@pytest.mark.parametrize("suffix", FORMATS)
def test_the_files_optimum_is_that_of_brute_force(command, suffix):
    for seed in range(15):
        corpus, size = tiny_case(seed)
        write_counts(corpus)
        assert command(f"export-model counts.tsv --counts --vocab-size {size} --out m.{suffix} --force").text
        assert file_optimum(f"m.{suffix}") == optimum(corpus, size)


@pytest.mark.parametrize("suffix", FORMATS)
@pytest.mark.parametrize(
    ("flags", "scope"),
    [
        ("", {}),
        ("--max-token-length 2", {"max_token_length": 2}),
        ("--min-count 4", {"min_count": 4}),
        ("--max-token-length 1", {"max_token_length": 1}),
    ],
)
def test_special_tokens_are_counted_and_the_scope_is_kept(command, suffix, flags, scope):
    Path("text.txt").write_text(TEXT)
    assert command(f"export-model text.txt --vocab-size 260 --special <s> --out m.{suffix} {flags}").text
    assert file_optimum(f"m.{suffix}") == optimum(mintok.Corpus.from_text(TEXT, special_tokens=["<s>"]), 260, **scope)


@pytest.mark.parametrize("suffix", FORMATS)
def test_large_counts_keep_every_digit(command, suffix):
    corpus, size = tiny_case(1)
    write_counts(corpus, 10**11 + 1)
    assert command(f"export-model counts.tsv --counts --vocab-size {size} --out m.{suffix}").text
    assert f" {corpus.counts[0] * (10**11 + 1)}" in Path(f"m.{suffix}").read_text()


def test_a_required_token_takes_its_slot_though_only_a_source_of_no_weight_has_it(command):
    Path("one.txt").write_text("abab")
    Path("other.txt").write_text("xy")
    assert command("export-model one.txt other.txt --vocab-size 257 --weights 1,0 --require xy --out m.lp").text
    assert file_optimum("m.lp") == 4


def test_names_spell_the_tokens_and_lines_stay_short(command):
    Path("text.txt").write_text("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMN")
    assert command("export-model text.txt --vocab-size 257 --out m.lp").text
    lines = Path("m.lp").read_text().splitlines()
    assert {f" t_{b'abc'.hex()}", " t_at_0_0_40"} <= set(lines)
    assert max(map(len, lines)) <= 255
    assert file_optimum("m.lp") == 1


def test_bad_requests_are_refused_and_leave_nothing_behind(command):
    Path("text.txt").write_text(TEXT)
    Path("old.mps").write_text("mine")
    Path("folder.lp").mkdir()
    start = "export-model text.txt --vocab-size"
    assert ".mps or .lp" in command(f"{start} 260 --out m.txt").refusal
    assert "--force" in command(f"{start} 260 --out old.mps").refusal
    assert "cannot make the folder" in command(f"{start} 260 --out old.mps/m.mps").refusal
    assert "cannot write" in command(f"{start} 260 --out folder.lp --force").refusal
    assert "256" in command(f"{start} 10 --out m.mps").refusal
    assert sorted(path.name for path in Path().iterdir()) == ["folder.lp", "old.mps", "text.txt"]
    assert Path("old.mps").read_text() == "mine"


def test_the_baseline_reports_the_optimum_or_its_time_limit(tmp_path, capsys):
    book = tmp_path / "text.txt"
    book.write_text(TEXT)
    arguments = [str(book), "--vocab-size", "260", "--special", "<s>"]
    assert baseline.main(arguments) == 0
    result = json.loads(capsys.readouterr().out)
    best = optimum(mintok.Corpus.from_text(TEXT, special_tokens=["<s>"]), 260)
    assert (result["status"], result["tokens"], result["lower_bound"]) == ("optimal", best, best)

    assert baseline.main([*arguments, "--time-limit", "0"]) == 0
    result = json.loads(capsys.readouterr().out)
    assert (result["status"], result["tokens"], result["lower_bound"]) == ("time_limit", None, None)
    assert baseline.main([*arguments, "--time-limit", "-1"]) == 2
