"""`mintok solve` and `mintok.solve` as a user meets them."""

import csv
import json
import os
import unicodedata
from pathlib import Path

import pytest

import mintok
from mintok.cli import main
from mintok.search.tree import Tree
from mintok_check import check_run

TEXT = "the theatre, then the other theatre; they gather there\n" * 3


@pytest.fixture
def text(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "play.txt").write_text(TEXT)
    return "play.txt"


def test_json_is_the_result_and_the_rounds_are_on_file(command, text):
    outcome = command(f"solve {text} --vocab-size 262 --out run --json")
    assert outcome.json == json.loads(Path("run/result.json").read_text())
    assert "fractional" in outcome.errors and "every substring" in outcome.errors
    with open("run/rounds.csv") as file:
        bounds = [int(row["lower_bound"]) for row in csv.DictReader(file)]
    assert bounds == sorted(bounds) and bounds[-1] == outcome.json["tokens"]


@pytest.mark.slow
def test_a_seed_gives_one_result_and_threads_give_a_valid_one():
    corpus = mintok.Corpus.from_files("pride-and-prejudice")
    first, second, shared = (mintok.solve(corpus, 700, gap=0.1, seed=5, threads=threads) for threads in (1, 1, 2))
    assert first.status == shared.status == "gap_reached" and 0 < first.gap_percent <= 0.1
    assert first.certificate == second.certificate
    assert max(first.lower_bound, shared.lower_bound) <= min(first.tokens, shared.tokens)


def test_each_run_without_out_gets_a_new_folder(text, capsys):
    for folder in ("runs/play-260", "runs/play-260-2"):
        assert main(["solve", text, "--vocab-size", "260"]) == 0
        assert capsys.readouterr().out.rstrip().endswith(folder) and check_run(folder).vocab_size == 260


def test_a_name_in_nfc_or_nfd_finds_the_same_default_run(command, tmp_path):
    composed, decomposed = (unicodedata.normalize(form, "Les-Misérables") for form in ("NFC", "NFD"))
    for name in (composed, decomposed):
        (tmp_path / f"{name}.txt").write_text(TEXT)
    command(f"solve {decomposed}.txt --vocab-size 260 --time-limit 0")
    assert os.listdir("runs") == [f"{composed}-260"]
    assert "Resuming" in command(f"solve {composed}.txt --vocab-size 260 --time-limit 0 --resume").errors
    # A copy through another file system may respell the folder. The first release turned the accent into a hyphen.
    for folder, out in ((f"{decomposed}-260", ""), ("Les-Mise-rables-260", "--out runs/Les-Mise-rables-260")):
        next((tmp_path / "runs").iterdir()).rename(tmp_path / "runs" / folder)
        assert "Resuming" in command(f"solve {decomposed}.txt --vocab-size 260 --time-limit 0 --resume {out}").errors
        assert os.listdir("runs") == [folder]


def test_a_folder_in_use_is_refused_before_the_text_is_read(command, text):
    command(f"solve {text} --vocab-size 260 --out run")
    assert "holds a finished run" in command("solve absent.txt --vocab-size 260 --out run").refusal


def test_a_run_that_read_records_as_plain_text_resumes_as_it_began(command, tmp_path):
    (tmp_path / "shard.jsonl").write_text(json.dumps({"text": TEXT}))
    first = command("solve shard.jsonl --vocab-size 260 --time-limit 0 --format text --json").json
    assert command("solve shard.jsonl --vocab-size 260 --resume --json").json["scope"] == first["scope"]


def test_roles_and_a_template_reach_the_export_and_outlive_a_resume(command, tmp_path):
    (tmp_path / "play.txt").write_text(f"{TEXT}</s>")
    (tmp_path / "chat.jinja").write_text("{{ messages }}")
    solve = "solve play.txt --vocab-size 262 --out run --json --bos <s>"
    first = command(f"{solve} --eos </s> --pad </s> --chat-template chat.jinja --time-limit 0").json
    assert first["scope"]["special_tokens"] == ["<s>", "</s>"] and first["text"]["special_count"] == 1
    command(f"{solve} --eos </s> --resume")
    kept = mintok.Tokenizer.load("run")
    assert (kept.bos, kept.eos, kept.pad, kept.chat_template) == ("<s>", "</s>", "</s>", "{{ messages }}")

    # As save_pretrained leaves them.
    (tmp_path / "run" / "chat_template.jinja").write_text("{{ old }}")
    (tmp_path / "run" / "special_tokens_map.json").write_text('{"eos_token": "</s>"}')
    mintok.solve(mintok.Corpus.from_text(TEXT), 262, out="run", force=True, eos="<end>", chat_template="{{ new }}")
    new = mintok.Tokenizer.load("run")
    assert (new.special_tokens, new.eos, new.pad, new.chat_template) == (("<end>",), "<end>", None, "{{ new }}")


def test_a_run_in_its_input_folder_is_no_part_of_the_text(command, text):
    first = command("solve . --vocab-size 260 --time-limit 0 --out inside --json").json
    again = command("solve . --vocab-size 260 --out inside --resume --json").json
    assert first["scope"] == again["scope"] and again["text"]["bytes"] == len(TEXT)


def test_no_time_still_gives_bpe_and_a_bound(text):
    result = mintok.solve(mintok.Corpus.from_files(text), 262, time_limit=0)
    assert result.status == "time_limit" and 0 < result.lower_bound < result.tokens <= result.bpe_tokens


def test_the_summary_explains_a_narrowed_scope_in_which_bpe_wins(text, capsys):
    main(["solve", text, "--vocab-size", "275", "--max-token-length", "2"])
    summary = capsys.readouterr().out
    assert "at most 2 bytes" in summary and "the bound does not cover it" in summary


def test_a_start_becomes_the_incumbent_and_one_too_large_is_trimmed(text):
    corpus = mintok.Corpus.from_files(text)
    best = mintok.solve(corpus, 260)
    assert mintok.solve(corpus, 260, time_limit=0, start=best.tokenizer).tokens == best.tokens < best.bpe_tokens
    assert len(mintok.solve(corpus, 258, time_limit=0, start=[*best.vocabulary, b"absent"]).vocabulary) <= 2


def test_a_start_may_be_a_result_or_a_path(text, tmp_path):
    corpus = mintok.Corpus.from_files(text)
    best = mintok.solve(corpus, 260, out="best")
    for start in (best, "best", tmp_path / "best" / "tokenizer.json"):
        assert mintok.solve(corpus, 260, time_limit=0, start=start).tokens == best.tokens < best.bpe_tokens
    for start in (7, b"the", ["the"]):
        with pytest.raises(mintok.InputError, match="`start` must be"):
            mintok.solve(corpus, 260, start=start)


def test_a_full_certificate_ends_the_search_with_its_bound(monkeypatch):
    monkeypatch.setattr(Tree, "is_full", lambda _: True)
    corpus = mintok.Corpus.from_counts({"a" * 7: 3, "a" * 5: 2, "abab": 2})
    result = mintok.solve(corpus, 257, cuts="none")
    assert result.status == "stalled" and result.lower_bound < result.tokens


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--vocab-size", "255"], "at least 256"),
        (["--time-limit", "-1"], "--time-limit must"),
        (["--time-limit", "nan"], "--time-limit must"),
        (["--gap", "-2"], "--gap must"),
        (["--threads", "0"], "threads"),
        (["--seed", "-1"], "--seed must"),
        (["--cuts", "pair,magic"], "unknown cut family 'magic'"),
        (["--min-count", "0"], "--min-count"),
        (["--pretokenizer", "none"], "needs --max-token-length"),
        (["--start", "nowhere"], "nowhere"),
    ],
)
def test_a_bad_option_gets_one_message_and_no_folder(text, tmp_path, capsys, flags, message):
    assert main(["solve", text, "--vocab-size", "260", *flags]) == 2
    errors = capsys.readouterr().err
    assert message in errors and errors.count("\n") == 1
    assert not (tmp_path / "runs").exists()
