"""A sweep whose terminal closes, and one whose worker sleeps."""

import json
import os
import signal
import threading
from types import SimpleNamespace
from unittest import mock

import pytest

from mintok.study.sweep import cluster, remote
from sweeps import ENDLESS_CELL, wait_for, write_texts
from sweeps import python as python


@pytest.mark.usefixtures("terminal")
def test_a_closing_terminal_saves_the_running_cell(python, tmp_path):
    write_texts(tmp_path)
    (tmp_path / "sweep.toml").write_text(ENDLESS_CELL)
    window, line = os.openpty()
    sweep = python("mintok", "sweep", "sweep.toml", "--out", "out", cwd=tmp_path, stdout=line, stderr=line)
    os.close(line)
    (checkpoint,) = wait_for(lambda: list(tmp_path.glob("out/cells/*/checkpoint.npz")))
    os.close(window)
    sweep.send_signal(signal.SIGHUP)
    sweep.send_signal(signal.SIGHUP)
    assert sweep.wait() == 130
    assert json.loads((checkpoint.parent / "result.json").read_text())["status"] == "interrupted"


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
    endings = cluster.run_on_cluster({asleep: "a job", awake: "a job"}, "a mock", print)
    assert next(endings) == (awake, None) and asked.count("sleeper") == 1
    morning.set()
    assert list(endings) == [(asleep, None)] and not any(overslept)
