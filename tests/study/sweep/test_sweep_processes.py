"""Sweeps in processes of their own, on this machine and on a Dask cluster on loopback, stopped and killed."""

import contextlib
import json
import os
import shutil
import signal
import socket
import subprocess
import threading
from types import SimpleNamespace
from unittest import mock

import psutil
import pytest

from mintok.study.sweep import cluster, remote
from mintok.study.sweep.job import Ended, Job, Started
from mintok.study.sweep.manifest import Manifest
from mintok.study.sweep.status import describe_running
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
    """A scheduler's address and two workers, in a folder where the texts are not."""
    home = tmp_path_factory.mktemp("cluster")
    private = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")
    python("dask", "scheduler", *private, "--port", "0", "--scheduler-file", "address.json", cwd=home)
    wait_for(lambda: (home / "address.json").exists() and (home / "address.json").read_text().endswith("}"))
    address = json.loads((home / "address.json").read_text())["address"]
    options = ("--nthreads", "1", "--no-nanny", "--local-directory", home)
    return address, [python("dask", "worker", address, *private, *options, cwd=home) for _ in range(2)]


def test_dask_gives_the_local_counts_through_kills(python, dask_cluster, finished, out):
    address, workers = dask_cluster
    (out.parent / "endless.toml").write_text(ENDLESS_CELL)

    # The cell of a sweep that has died must give its worker back.
    sweep = python("mintok", "sweep", "endless.toml", "--out", "endless", "--scheduler", address, cwd=out.parent)
    orphan = wait_for(lambda: solver_of(workers[0]) or solver_of(workers[1]))
    sweep.kill()
    wait_for(lambda: has_ended(orphan))

    forget_two_cells(out)
    before = result_stamps(out)
    sweep = python("mintok", "sweep", "sweep.toml", "--out", "out", "--scheduler", address, cwd=out.parent)
    wait_for(lambda: next((worker for worker in workers if solver_of(worker)), None)).kill()
    assert sweep.wait() == 0
    assert before.items() <= result_stamps(out).items()
    assert counts_in(out) == counts_in(finished / "out")


def test_a_scheduler_that_is_not_there(command, out, monkeypatch):
    monkeypatch.setattr(cluster, "CONNECT_SECONDS", 0.3)
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        outcome = command(f"sweep sweep.toml --out new --scheduler tcp://127.0.0.1:{deaf.getsockname()[1]}")
    assert outcome.status == 2 and "cannot reach a Dask scheduler" in outcome.errors
    assert "unknown address scheme" in command("sweep sweep.toml --out new --scheduler tpc://127.0.0.1").errors


def test_a_sleeping_worker_holds_up_no_other(tmp_path, monkeypatch):
    """The sleeper has finished one cell and cannot hand it over. The other cell ends once its checkpoint is home."""
    asleep, awake = tmp_path / "asleep", tmp_path / "awake"
    morning, overslept, asked = threading.Event(), [], []

    def sleep():
        overslept.append(not morning.wait(20))
        return {}, None

    def run(_, name, stamps, workers=("sleeper", "waker"), **__):
        asked.extend(workers)
        if "sleeper" in workers:
            sleep()
        return {"waker": {"awake": remote.Snapshot("attempt", len(asked), b"%d" % asked.count("waker"))}}

    def has_third_checkpoint():
        return (awake / "checkpoint.npz").exists() and int((awake / "checkpoint.npz").read_text()) >= 3

    client = mock.MagicMock(run=run, nthreads=lambda: {"sleeper": 1, "waker": 1})
    client.__enter__.return_value, client.__exit__.return_value = client, False
    client.submit.side_effect = [
        SimpleNamespace(key="asleep", done=lambda: True, result=sleep, release=list),
        SimpleNamespace(key="awake", done=has_third_checkpoint, result=lambda: ({}, None), release=list),
    ]
    monkeypatch.setattr(cluster, "connect", lambda _: client)
    monkeypatch.setattr(cluster, "FETCH_SECONDS", 0)
    events = cluster.run_on_cluster(dict.fromkeys([asleep, awake], Job("a text", 300, {})), "a mock", print)
    assert next(events) == Started(awake)
    assert next(events) == Ended(awake, None) and asked.count("sleeper") == 1
    morning.set()
    assert list(events) == [Ended(asleep, None)] and not any(overslept)
