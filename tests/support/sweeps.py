"""Small sweeps, and the processes that run them. Import the fixtures by name."""

import contextlib
import csv
import json
import pickle
import random
import shutil
import subprocess
import sys
import time

import pytest

from mintok.cli import main
from mintok.study.sweep import cell_process, job, running

# Short words that recur, which the solver proves at once.
ENGLISH = "the cat sat on the mat and the rat ate the hat that the cat had and then the cat ate the rat\n" * 3
PERSIAN = "ما در باد و ما در آب و او با ما در باد\n" * 3
UNSEEN = "then the bat sat on that hat\n"
FOUR_CELLS = """
title = "Millers"
vocab_sizes = [260, 264]
time_limit = 30

[texts.english]
language = "English"
inputs = "english.txt"
held_out = "unseen.txt"

[texts.persian]
inputs = ["persian.txt"]
"""
# A cell that runs until it is stopped: random letters give a weak LP, which branching alone cannot close.
ENDLESS_CELL = """
vocab_sizes = 300
options = { cuts = "none" }
texts.noise = { inputs = "noise.txt" }
"""


def write_texts(folder):
    generator = random.Random(0)
    noise = " ".join("".join(generator.choices("abcd", k=12)) for _ in range(400))
    texts = {"english": ENGLISH, "persian": PERSIAN, "unseen": UNSEEN, "noise": noise}
    for name, text in texts.items():
        (folder / f"{name}.txt").write_text(text, "utf-8")


def read_table(path):
    with open(path, encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def result_stamps(sweep):
    """Of the finished cells. A stamp changes when its cell is solved again."""
    checked = (path for path in sweep.glob("cells/*/result.json") if json.loads(path.read_bytes())["checked"])
    return {path.parent.name: path.stat().st_mtime_ns for path in checked}


def wait_for(condition):
    """The deadline only keeps a broken test from hanging."""
    deadline = time.monotonic() + 240
    while not (value := condition()):
        assert time.monotonic() < deadline, "the awaited event never came"
        time.sleep(0.02)
    return value


def solve_in_this_process(monkeypatch):
    """Most of a tiny cell's time goes into starting Python."""

    def attempt(cell_job, folder, _):
        with open(folder / job.LOG_NAME, "a", encoding="utf-8") as log, contextlib.redirect_stderr(log):
            return cell_process.solve_job(pickle.loads(cell_job.pickled()), folder)

    def run_in_turn(jobs, _):
        for folder, cell_job in jobs.items():
            yield job.Started(folder)
            yield job.Ended(folder, job.run_job(cell_job, folder, lambda: True))

    monkeypatch.setattr(job, "run_process", attempt)
    monkeypatch.setattr(running, "run_locally", run_in_turn)


@pytest.fixture
def in_process(monkeypatch):
    solve_in_this_process(monkeypatch)


@pytest.fixture(scope="session")
def finished(tmp_path_factory):
    """A folder with the texts, FOUR_CELLS as sweep.toml, and that sweep in out/."""
    folder = tmp_path_factory.mktemp("sweep")
    write_texts(folder)
    (folder / "sweep.toml").write_text(FOUR_CELLS)
    with pytest.MonkeyPatch.context() as monkeypatch:
        solve_in_this_process(monkeypatch)
        assert main(["sweep", str(folder / "sweep.toml"), "--out", str(folder / "out")]) == 0
    return folder


@pytest.fixture
def out(finished, tmp_path):
    """The folder of a copy of the finished sweep, which lies beside its config and texts."""
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    return tmp_path / "out"


@pytest.fixture
def python():
    """Starts `python -m ...`, and kills whatever of that is left when the test ends."""
    started = []

    def start(*arguments, **options):
        started.append(subprocess.Popen([sys.executable, "-m", *map(str, arguments)], **options))
        return started[-1]

    yield start
    for process in started:
        process.kill()
        process.wait()
