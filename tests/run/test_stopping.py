"""Signals, crashes, resuming, and folders that cannot be used."""

import errno
import json
import os
import random
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

import mintok
from brute_force import optimum, tiny_corpus
from lp_points import TRIANGLE
from mintok.cli import main
from mintok.run.folder import hold_folder
from mintok.search.clock import Clock
from mintok_check import check_run

FILES = {
    "result.json",
    "certificate.json.gz",
    "tokenizer.json",
    "tokenizer_config.json",
    "rounds.csv",
    "checkpoint.npz",
}
SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"
TEXT = "the theatre, then the other theatre\n" * 3


def start(folder, *flags, size=2048):
    command = [sys.executable, "-m", "mintok", "solve", "pride-and-prejudice", "--vocab-size", str(size)]
    return subprocess.Popen(
        [*command, "--out", folder, *flags], stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    )


def wait_for(process, words):
    assert any(words in line for line in process.stderr)


@pytest.mark.slow
@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize(
    ("number", "lp"), [(signal.SIGINT, "first-order"), (signal.SIGTERM, "highs"), (signal.SIGHUP, "first-order")]
)
def test_a_signal_saves_the_best_vocabulary_and_a_valid_certificate(tmp_path, number, lp):
    with start(tmp_path, "--lp", lp, "--json", size=2048 if lp == "first-order" else 330) as process:
        wait_for(process, "fractional")
        process.send_signal(number)
        output, errors = process.communicate()
    result = json.loads(output)
    assert process.returncode == 130 and "Traceback" not in errors
    assert result["status"] == "interrupted" and result["tokens"] <= result["bpe_tokens"]
    assert set(os.listdir(tmp_path)) == FILES
    assert check_run(tmp_path).lower_bound == result["lower_bound"]


def test_ctrl_c_before_there_is_a_result_leaves_nothing(tmp_path):
    command = [sys.executable, "-m", "mintok", "solve", "-", "--vocab-size", "300", "--out", tmp_path / "run"]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        # More than a pipe holds, so this returns only once the command is reading.
        process.stdin.write("word " * 100_000)
        process.stdin.flush()
        process.send_signal(signal.SIGINT)
        assert process.wait(60) == 130 and process.stderr.read().strip() == "interrupted"
    assert not list(tmp_path.iterdir())


def test_a_second_signal_goes_to_the_handler_that_was_there():
    clock = Clock(None, time.monotonic())
    before = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        with clock.catching_signals():
            signal.raise_signal(signal.SIGINT)
            assert clock.stop()
            with pytest.raises(KeyboardInterrupt):
                signal.raise_signal(signal.SIGINT)
    finally:
        signal.signal(signal.SIGINT, before)


@pytest.mark.usefixtures("terminal")
def test_the_second_hang_up_of_a_closing_terminal_does_not_end_the_saving():
    clock, passed_on = Clock(None, time.monotonic()), []
    signal.signal(signal.SIGHUP, lambda *_: passed_on.append(True))
    with clock.catching_signals():
        for _ in range(3):
            signal.raise_signal(signal.SIGHUP)
    assert clock.interrupted and not passed_on


@pytest.mark.usefixtures("terminal")
def test_a_hang_up_that_nohup_ignores_stays_ignored():
    signal.signal(signal.SIGHUP, signal.SIG_IGN)
    result = mintok.solve(TRIANGLE, 258, rounding=lambda _: signal.raise_signal(signal.SIGHUP) or [])
    assert result.status == "optimal" and result.rounds


@pytest.mark.slow
def test_kill_9_and_resume_end_at_the_same_optimum(tmp_path):
    rng = random.Random(0)
    for _ in range(2):
        with start(tmp_path, "--resume", size=512) as process:
            wait_for(process, "edges")
            time.sleep(rng.uniform(0.2, 1.2))
            process.kill()
        assert {name for name in os.listdir(tmp_path) if not name.startswith(".")} <= FILES
    with start(tmp_path, "--resume", size=512) as process:
        process.communicate()
    verdict = check_run(tmp_path, ["pride-and-prejudice"])
    assert verdict.tokens == verdict.lower_bound == 296_062
    assert set(os.listdir(tmp_path)) == FILES


@pytest.mark.slow
@pytest.mark.parametrize("method", [{"cuts": "none", "lp": "highs"}, {}])
def test_a_run_stopped_after_every_round_still_ends_at_the_optimum(tmp_path, time_for_rounds, method):
    most_nodes = 0
    for seed in range(12):
        corpus, folder, rounds = tiny_corpus(seed, words=(6, 10), lengths=(3, 5)), tmp_path / str(seed), ()
        best = optimum(corpus, 259)
        while True:
            time_for_rounds(1)
            result = mintok.solve(corpus, 259, out=folder, resume=True, **method)
            assert result.rounds[: len(rounds)] == rounds and check_run(folder).lower_bound <= best
            rounds, most_nodes = result.rounds, max(most_nodes, result.as_json()["nodes"])
            if result.status != "time_limit":
                break
        assert (result.status, result.tokens) == ("optimal", best)
    assert most_nodes > 2 or not method


def test_resume_with_no_checkpoint_starts_afresh_and_says_so(tmp_path, capsys):
    assert (
        mintok.solve(mintok.Corpus.from_text(TEXT), 259, out=tmp_path, resume=True, progress=True).status == "optimal"
    )
    assert "starts afresh" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("corpus", "options", "named"),
    [
        ({"text": TEXT + "more"}, {}, "another text"),
        ({}, {"vocab_size": 260}, "another vocabulary size: 259 there, and 260 here"),
        ({"pretokenizer": "gpt2"}, {}, "another pretokenizer"),
        ({"special_tokens": ["<s>"]}, {}, "special tokens"),
        ({}, {"max_token_length": 4}, "another `max_token_length`: None there, and 4 here"),
    ],
)
def test_resume_names_what_differs(tmp_path, corpus, options, named):
    mintok.solve(mintok.Corpus.from_text(TEXT), 259, out=tmp_path, time_limit=0)
    with pytest.raises(mintok.InputError, match=named):
        mintok.solve(
            mintok.Corpus.from_text(**{"text": TEXT} | corpus),
            **{"vocab_size": 259} | options,
            out=tmp_path,
            resume=True,
        )


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


def test_a_finished_run_is_replaced_only_by_force(tmp_path):
    corpus = mintok.Corpus.from_text(TEXT)
    mintok.solve(corpus, 259).save(tmp_path)
    before = contents(tmp_path)
    assert set(before) == FILES
    with pytest.raises(mintok.InputError, match="holds a finished run"):
        mintok.solve(corpus, 260, out=tmp_path)
    assert contents(tmp_path) == before
    mintok.solve(corpus, 260, out=tmp_path, force=True)
    assert check_run(tmp_path).vocab_size == 260


def test_a_second_run_on_a_folder_is_refused(tmp_path):
    with hold_folder(tmp_path, resume=False, force=False), pytest.raises(mintok.InputError, match="another mintok run"):
        mintok.solve(mintok.Corpus.from_text(TEXT), 259, out=tmp_path, force=True)


def test_a_folder_that_cannot_be_written_is_found_before_solving(tmp_path, monkeypatch, capsys):
    monkeypatch.delattr("mintok.problem.task.Task.build_index")
    (tmp_path / "file").write_text(TEXT)
    assert main(["solve", str(tmp_path / "file"), "--vocab-size", "259", "--out", str(tmp_path / "file" / "run")]) == 2
    assert "cannot make the folder" in capsys.readouterr().err


@pytest.mark.parametrize("writes", range(7))
def test_a_full_disk_damages_nothing(tmp_path, monkeypatch, writes):
    corpus = mintok.Corpus.from_text(TEXT)
    mintok.solve(corpus, 259, out=tmp_path, time_limit=0)
    before, room = contents(tmp_path), iter(range(writes))

    def fsync(_):
        if next(room, None) is None:
            raise OSError(errno.ENOSPC, "No space left on device")

    with monkeypatch.context() as patched, pytest.raises(mintok.InputError, match="No space left"):
        patched.setattr(os, "fsync", fsync)
        mintok.solve(corpus, 259, out=tmp_path, resume=True)
    assert contents(tmp_path) | {"checkpoint.npz": b""} == before | {"checkpoint.npz": b""}
    assert mintok.solve(corpus, 259, out=tmp_path, resume=True).status == "optimal"


def test_a_damaged_checkpoint_gets_a_message(tmp_path):
    corpus = mintok.Corpus.from_text(TEXT)
    mintok.solve(corpus, 259, out=tmp_path, time_limit=0)
    (tmp_path / "checkpoint.npz").write_bytes((tmp_path / "checkpoint.npz").read_bytes()[:500])
    with pytest.raises(mintok.InputError, match="is damaged"):
        mintok.solve(corpus, 259, out=tmp_path, resume=True)


def test_a_run_stored_in_format_1_verifies_loads_and_resumes(tmp_path):
    folder = shutil.copytree(SAMPLE, tmp_path / "run")
    table = folder / "counts.tsv"
    corpus, stored = mintok.Corpus.from_files([table], counts=True), check_run(folder, [str(table)])
    assert stored.lower_bound < stored.tokens
    tokenizer = mintok.Tokenizer.load(folder)
    assert (
        sum(n * len(tokenizer.encode(word)) for word, n in zip(corpus.words, corpus.counts, strict=True))
        == stored.tokens
    )
    result = mintok.solve(corpus, stored.vocab_size, out=folder, resume=True)
    assert (result.status, result.tokens) == ("optimal", optimum(corpus, stored.vocab_size))
