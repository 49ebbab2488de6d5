"""Whole sweeps, on this machine and on a Dask cluster on loopback, with processes killed on the way."""

import json
import shutil
import signal
import socket
import subprocess
from pathlib import Path

import psutil
import pytest

import mintok
from foreign import sentencepiece_model
from mintok.cli import main
from mintok.study.sweep.folder import hold_sweep_folder
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.encoders import by_merges
from mintok_check import check_run
from sweeps import EIGHT_CELLS, ENDLESS_CELL, ENGLISH, UNSEEN, read_table, result_stamps, wait_for, write_texts
from sweeps import python as python

COUNTS = ("cell", "status", "verified", "tokens", "lower_bound", "bpe_tokens", "bpe_extra_slots")


def counts_in(sweep):
    return [[row[column] for column in COUNTS] for row in read_table(sweep / "results.csv")]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sweep")
    write_texts(folder)
    (folder / "sweep.toml").write_text(EIGHT_CELLS)
    assert main(["sweep", str(folder / "sweep.toml"), "--out", str(folder / "out"), "--workers", "2"]) == 0
    return folder


@pytest.fixture
def out(finished, tmp_path):
    """The folder of a copy of the finished sweep, which lies beside its config and texts."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    return tmp_path / "out"


def solver_of(process):
    """The process in which a sweep or a Dask worker is solving a cell."""
    try:
        children = psutil.Process(process.pid).children()
        return next((child for child in children if "mintok.study.sweep.solving" in child.cmdline()), None)
    except psutil.Error:
        return None


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def test_each_cell_is_a_run_that_verifies(out):
    rows = read_table(out / "results.csv")
    assert len(rows) == 8
    for row in rows:
        verdict = check_run(out / "cells" / row["cell"], [str(out.parent / f"{row['text']}.txt")])
        assert (row["status"], row["verified"]) == ("optimal", "true")
        assert int(row["tokens"]) == verdict.tokens == verdict.lower_bound
        assert f"mintok {mintok.__version__}" in row["versions"] and row["processor"]


def test_a_row_measures_bpe_and_the_held_out_text(out):
    row = read_table(out / "results.csv")[1]
    corpus, unseen = mintok.Corpus.from_text(ENGLISH), mintok.Corpus.from_text(UNSEEN + ENGLISH[:30])
    slots = int(row["vocab_size"]) - 256
    bpe = [train_bpe(corpus.words, corpus.counts, size) for size in range(40)]
    enough = next(size for size in range(40) if bpe[size].tokens <= int(row["tokens"]))
    assert int(row["bpe_extra_slots"]) == enough - slots > 0

    before = result_stamps(out)
    (out.parent / "unseen.txt").write_text(UNSEEN + ENGLISH[:30], "utf-8")
    assert main(["sweep", str(out.parent / "sweep.toml"), "--out", str(out)]) == 0
    assert result_stamps(out) == before
    row, encode = read_table(out / "results.csv")[1], by_merges(bpe[slots].merges)
    tokenizer = mintok.Tokenizer.load(out / "cells" / row["cell"])
    assert int(row["held_out_tokens"]) == len(tokenizer.encode(UNSEEN + ENGLISH[:30]))
    by_bpe = sum(len(encode(word)) * count for word, count in zip(unseen.words, unseen.counts, strict=True))
    assert int(row["held_out_bpe_tokens"]) == by_bpe


def test_a_failing_cell_does_not_stop_the_others(command, out):
    broken, *_, missing = sorted((out / "cells").iterdir())
    (broken / "result.json").unlink()
    (broken / "checkpoint.npz").write_bytes(b"torn")
    shutil.rmtree(missing)
    outcome = command("sweep sweep.toml --out out")
    assert outcome.status == 1 and f"error: {broken.name}: the checkpoint" in outcome.errors
    rows = {row["cell"]: row for row in read_table(out / "results.csv")}
    failed = rows.pop(broken.name)
    assert (failed["status"], failed["tokens"]) == ("failed", "") and "damaged" in failed["error"]
    assert {row["status"] for row in rows.values()} == {"optimal"}


def test_a_claim_that_does_not_verify_never_reaches_the_table(command, out):
    path = out / "cells" / "english_nanochat_260" / "result.json"
    result = json.loads(path.read_text())
    path.write_text(json.dumps(result | {"tokens": result["tokens"] - 1, "lower_bound": result["tokens"] - 1}))
    assert command("sweep sweep.toml --out out").status == 1
    row = read_table(out / "results.csv")[0]
    assert (row["status"], row["verified"]) == ("failed", "false") and "did not verify" in row["error"]


def test_a_changed_text_is_refused(command, out):
    (out.parent / "english.txt").write_text("another text")
    assert "was solved with another text" in command("sweep sweep.toml --out out").refusal


def test_a_folder_that_is_in_use_is_refused(command, out):
    with hold_sweep_folder(out, "first"):
        assert "another sweep is using" in command("sweep sweep.toml --out out").refusal
    assert "is not a sweep's folder" in command("sweep sweep.toml --out out/cells/english_gpt2_260").refusal
    assert "at least 1" in command("sweep sweep.toml --out out --workers 0").refusal


def test_only_a_longer_time_limit_reopens_a_cell(command, tmp_path):
    write_texts(tmp_path)
    stamps = []
    for seconds in (0, 0, 0.01):
        (tmp_path / "sweep.toml").write_text(f"time_limit = {seconds}{ENDLESS_CELL}")
        assert "1 time_limit" in command("sweep sweep.toml --out out").text
        stamps.append(result_stamps(tmp_path / "out"))
    assert stamps[0] == stamps[1] != stamps[2]
    assert "Resuming" in next(tmp_path.glob("out/cells/*/log.txt")).read_text()


def test_ctrl_c_saves_the_running_cell(python, tmp_path):
    write_texts(tmp_path)
    (tmp_path / "sweep.toml").write_text(ENDLESS_CELL)
    sweep = python("mintok", "sweep", "sweep.toml", "--out", "out", cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    (log,) = wait_for(lambda: [log for log in tmp_path.glob("out/cells/*/log.txt") if "%" in log.read_text()])
    sweep.send_signal(signal.SIGINT)
    assert "Traceback" not in sweep.communicate()[1] and sweep.returncode == 130
    assert json.loads((log.parent / "result.json").read_text())["status"] == "interrupted"
    assert [row["status"] for row in read_table(tmp_path / "out" / "results.csv")] == ["pending"]


def test_a_local_sweep_survives_kills(python, finished, out):
    for cell in sorted((out / "cells").iterdir())[:2]:
        shutil.rmtree(cell)
    arguments = ("mintok", "sweep", out.parent / "sweep.toml", "--out", out)
    sweep = python(*arguments)
    wait_for(lambda: solver_of(sweep)).kill()
    wait_for(lambda: len(result_stamps(out)) >= 7)
    sweep.kill()
    sweep.wait()
    before = result_stamps(out)
    assert python(*arguments).wait() == 0
    assert before.items() <= result_stamps(out).items()
    assert counts_in(out) == counts_in(finished / "out")


@pytest.fixture
def cluster(python, tmp_path_factory):
    """A scheduler's address and two workers, in a folder where the texts are not."""
    home = tmp_path_factory.mktemp("cluster")
    private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    python("dask", "scheduler", *private, "--port", "0", "--scheduler-file", "address.json", cwd=home)
    wait_for(lambda: (home / "address.json").exists() and (home / "address.json").read_text().endswith("}"))
    address = json.loads((home / "address.json").read_text())["address"]
    options = ("--nthreads", "1", "--no-nanny", "--local-directory", home)
    return address, [python("dask", "worker", address, *private, *options, cwd=home) for _ in range(2)]


def test_dask_gives_the_local_counts_through_kills(python, cluster, finished, tmp_path):
    address, workers = cluster
    write_texts(tmp_path)
    (tmp_path / "sweep.toml").write_text(EIGHT_CELLS)
    (tmp_path / "endless.toml").write_text(ENDLESS_CELL)

    # The cell of a sweep that has died must give its worker back.
    sweep = python("mintok", "sweep", "endless.toml", "--out", "endless", "--scheduler", address, cwd=tmp_path)
    orphan = wait_for(lambda: solver_of(workers[0]) or solver_of(workers[1]))
    sweep.kill()
    wait_for(lambda: has_ended(orphan))

    arguments = ("mintok", "sweep", "sweep.toml", "--out", "out", "--scheduler", address)
    sweep = python(*arguments, cwd=tmp_path)
    wait_for(lambda: result_stamps(tmp_path / "out"))
    sweep.kill()
    sweep.wait()
    before = result_stamps(tmp_path / "out")

    sweep = python(*arguments, cwd=tmp_path)
    wait_for(lambda: len(result_stamps(tmp_path / "out")) > len(before))
    victim = wait_for(lambda: next((worker for worker in workers if solver_of(worker)), None))
    victim.kill()
    assert sweep.wait() == 0
    assert before.items() <= result_stamps(tmp_path / "out").items()
    assert counts_in(tmp_path / "out") == counts_in(finished / "out")


def test_a_scheduler_that_is_not_there(command, out, monkeypatch):
    monkeypatch.setattr("mintok.study.sweep.cluster.CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = command(f"sweep sweep.toml --out new --scheduler tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert outcome.status == 2 and "cannot reach a Dask scheduler" in outcome.errors
    assert "unknown address scheme" in command("sweep sweep.toml --out new --scheduler tpc://127.0.0.1").errors


def test_tokenizers_are_an_axis(command):
    Path("a.jsonl").write_text(json.dumps({"body": ENGLISH}) + "\n")
    narrow = sentencepiece_model("narrow.model", "ab ab", 10, byte_fallback=False)
    wide = sentencepiece_model("wide.model", ENGLISH, 280)
    config = 'tokenizers = ["narrow.model", "wide.model"]\ntexts.a = { inputs = "a.jsonl", field = "body" }'
    Path("s.toml").write_text(config)
    assert "1 optimal, 1 no_claim" in command("sweep s.toml --out out").text
    row, unclaimed = read_table("out/results.csv")
    alone = command("gap wide.model a.jsonl --field body --json").json
    assert (row["tokenizer"], int(row["tokenizer_tokens"])) == ("wide", len(wide.encode(ENGLISH)))
    assert (int(row["lower_bound"]), int(row["learned_slots"])) == (alone["lower_bound"], alone["learned_slots"])
    assert f"has {narrow.encode(ENGLISH).count(narrow.unk_id())} unknown tokens" in unclaimed["error"]
    assert "0 to run" in command("sweep s.toml --out out").errors
    assert command("report out").status == command(f"report out/cells/{row['cell']}").status == 0
    assert Path("out/report/tokenizers.svg").exists() and Path(f"out/cells/{row['cell']}/report/losses.svg").exists()


def test_a_sweep_from_before_records_goes_on_reading_them_as_text(command):
    Path("a.jsonl").write_text('{"text": "ab"}')
    Path("s.toml").write_text('vocab_sizes = 256\ntexts.a.inputs = "a.jsonl"')
    Path("old").mkdir()
    Path("old/sweep.json").write_text('{"format_version": 1, "title": "s"}')
    for _ in range(2):
        assert "as plain text" in command("sweep s.toml --out old").errors
        assert read_table("old/results.csv")[0]["tokens"] == "14"
