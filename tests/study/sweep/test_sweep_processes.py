"""Sweeps in processes of their own, on this machine and on a Dask cluster on loopback, stopped and killed."""

import contextlib
import dataclasses
import json
import os
import shutil
import signal
import subprocess
from pathlib import Path
from unittest import mock

import distributed
import psutil
import pytest

import mintok
from mintok.study.sweep.manifest import Manifest
from mintok.study.sweep.running import describe_running
from sweeps import ENDLESS_CELL, read_table, result_stamps, wait_for, write_texts
from sweeps import finished as finished
from sweeps import out as out
from sweeps import python as python

pytestmark = pytest.mark.slow

COUNTS = ("cell", "status", "verified", "tokens", "lower_bound", "bpe_tokens", "bpe_extra_slots")


def counts_in(sweep):
    return [[row[column] for column in COUNTS] for row in read_table(sweep / "results.csv")]


def solver_of(process):
    """The process in which a sweep or a Dask worker is solving a cell."""
    try:
        children = psutil.Process(process.pid).children()
        return next((child for child in children if "mintok.study.sweep.cell_process" in child.cmdline()), None)
    except psutil.Error:
        return None


def has_ended(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True


def forget_two_cells(sweep):
    for cell in sorted((sweep / "cells").iterdir())[:2]:
        shutil.rmtree(cell)


def test_ctrl_c_saves_the_running_cell(python, command, tmp_path):
    write_texts(tmp_path)
    (tmp_path / "sweep.toml").write_text(ENDLESS_CELL)
    sweep = python("mintok", "sweep", "sweep.toml", "--out", "out", cwd=tmp_path, stderr=subprocess.PIPE, text=True)
    (log,) = wait_for(lambda: [log for log in tmp_path.glob("out/cells/*/log.txt") if "fractional" in log.read_text()])
    assert command("report out").status == 0
    assert "Cells: 1 running." in (tmp_path / "out" / "report.html").read_text("utf-8")
    sweep.send_signal(signal.SIGINT)
    errors = sweep.communicate()[1]
    assert f"Started {log.parent.name}." in errors and "Traceback" not in errors and sweep.returncode == 130
    assert json.loads((log.parent / "result.json").read_text())["status"] == "interrupted"
    assert [row["status"] for row in read_table(tmp_path / "out" / "results.csv")] == ["pending"]
    assert Manifest.read(tmp_path / "out").running == ()
    gap = float(read_table(log.parent / "rounds.csv")[-1]["gap_percent"])
    assert describe_running([log.parent, tmp_path / "new"]) == f"running {log.parent.name} (gap {gap:.4f}%), new"


@pytest.mark.usefixtures("terminal")
def test_a_closing_terminal_saves_the_running_cell(python, tmp_path):
    write_texts(tmp_path)
    (tmp_path / "sweep.toml").write_text(ENDLESS_CELL)
    window, line = os.openpty()
    sweep = python("mintok", "sweep", "sweep.toml", "--out", "out", cwd=tmp_path, stdout=line, stderr=line)
    os.close(line)
    os.set_blocking(window, False)

    def checkpoints():
        with contextlib.suppress(BlockingIOError):
            os.read(window, 1 << 16)  # a terminal that is not read fills up
        return list(tmp_path.glob("out/cells/*/checkpoint.npz"))

    (checkpoint,) = wait_for(checkpoints)
    os.close(window)
    sweep.send_signal(signal.SIGHUP)
    sweep.send_signal(signal.SIGHUP)
    assert sweep.wait() == 130
    assert json.loads((checkpoint.parent / "result.json").read_text())["status"] == "interrupted"


def test_a_local_sweep_survives_kills(python, command, finished, out):
    forget_two_cells(out)
    sweep = python("mintok", "sweep", out.parent / "sweep.toml", "--out", out)
    wait_for(lambda: solver_of(sweep)).kill()
    wait_for(lambda: len(result_stamps(out)) >= 3)
    orphan = solver_of(sweep)
    sweep.kill()
    sweep.wait()
    wait_for(lambda: orphan is None or has_ended(orphan))
    before = result_stamps(out)
    assert command("sweep sweep.toml --out out --workers 2").status == 0
    assert before.items() <= result_stamps(out).items()
    assert counts_in(out) == counts_in(finished / "out")


@pytest.fixture
def dask_cluster(python, tmp_path_factory):
    """A scheduler's address and three workers, in a folder where the texts are not."""
    home = tmp_path_factory.mktemp("cluster")
    private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    python("dask", "scheduler", *private, "--port", "0", "--scheduler-file", "address.json", cwd=home)
    wait_for(lambda: (home / "address.json").exists() and (home / "address.json").read_text().endswith("}"))
    address = json.loads((home / "address.json").read_text())["address"]
    options = ("--nthreads", "1", "--no-nanny", "--local-directory", home)
    return address, [python("dask", "worker", address, *private, *options, cwd=home) for _ in range(3)]


def test_dask_gives_the_local_counts_through_kills(python, dask_cluster, finished, out):
    address, workers = dask_cluster
    (out.parent / "endless.toml").write_text(ENDLESS_CELL)

    def start(config, folder, **options):
        return python("mintok", "sweep", config, "--out", folder, "--scheduler", address, cwd=out.parent, **options)

    def busy_worker():
        return wait_for(lambda: next(filter(solver_of, workers), None))

    # A cell outlives its worker.
    sweep = start("endless.toml", "endless", stderr=subprocess.PIPE, text=True)
    wait_for(lambda: list(out.parent.glob("endless/cells/*/checkpoint.npz")))
    workers.remove(lost := busy_worker())
    lost.kill()
    assert any("lost its worker, and carries on from its last checkpoint" in line for line in sweep.stderr)

    # The cell of a sweep that has died must give its worker back.
    busy_worker()
    sweep.kill()
    wait_for(lambda: not any(map(solver_of, workers)))

    # A worker that sleeps holds up no cell but its own, which goes to another once it has died.
    forget_two_cells(out)
    before = result_stamps(out)
    sweep = start("sweep.toml", "out")
    (sleeper := busy_worker()).send_signal(signal.SIGSTOP)
    wait_for(lambda: len(result_stamps(out)) == 3)
    sleeper.kill()
    assert sweep.wait() == 0
    assert before.items() <= result_stamps(out).items()
    assert counts_in(out) == counts_in(finished / "out")


def test_a_cell_that_resumes_on_a_worker_keeps_its_ids(command):
    """Its checkpoint has another vocabulary that is just as good, and the template makes it resume."""
    Path("a.txt").write_text("ww\nzz\n")
    Path("chat.jinja").write_text("{{ messages }}")
    Path("sweep.toml").write_text('vocab_sizes = 257\ntexts.a = { inputs = "a.txt", chat_template = "chat.jinja" }')
    corpus, cell = mintok.Corpus.from_files("a.txt"), Path("out/cells/a_nanochat_257")
    result = mintok.solve(corpus, 257)
    kept = tuple({b"ww", b"zz"}.difference(result.vocabulary))
    dataclasses.replace(result, tokenizer=mintok.Tokenizer(kept)).save(cell)
    private = {"host": "127.0.0.1", "protocol": "tcp://", "dashboard_address": "127.0.0.1:0", "silence_logs": 50}
    with distributed.LocalCluster(
        n_workers=1, threads_per_worker=1, processes=False, scheduler_kwargs={"dashboard": False}, **private
    ) as cluster:
        assert command(f"sweep sweep.toml --out out --force --scheduler {cluster.scheduler_address}").status == 0
    resumed = mintok.Tokenizer.load(cell)
    assert (resumed.vocabulary, resumed.chat_template) == (kept, "{{ messages }}")


@pytest.mark.parametrize(
    ("address", "message"),
    [("tcp://127.0.0.1:1", "no answer"), ("tpc://127.0.0.1", "unknown address scheme"), ("127.0.0.1:0", "a port is")],
)
def test_a_scheduler_that_is_not_there(command, out, address, message):
    with mock.patch("distributed.Client", side_effect=OSError("no answer")):
        outcome = command(f"sweep sweep.toml --out new --scheduler {address}")
    assert outcome.status == 2 and "cannot reach a Dask scheduler" in outcome.errors and message in outcome.errors
