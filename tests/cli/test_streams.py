"""Standard streams that are closed, full or missing."""

import json
import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from mintok_check import check_run

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"
SOLVE = ("solve", SAMPLE / "counts.tsv", "--counts", "--vocab-size", "257", "--json", "--time-limit", "0")


def mintok(*arguments, redirection="", **options):
    command = ["sh", "-c", f'exec "$@" {redirection}', "sh", sys.executable, "-m", "mintok", *arguments]
    return subprocess.run(command, **{"stdout": subprocess.PIPE, "stderr": subprocess.PIPE} | options, text=True)


@pytest.fixture
def closed_pipe():
    reader, writer = os.pipe()
    os.close(reader)
    yield writer
    os.close(writer)


def test_a_closed_pipe_changes_no_exit_status(tmp_path, closed_pipe):
    (tmp_path / "false.json").write_text('{"format_version": 1}')
    both = {"stdout": closed_pipe, "stderr": closed_pipe}
    assert mintok("verify", tmp_path / "false.json", "--json", **both).returncode == 1
    assert mintok("decode", tmp_path / "absent", **both).returncode == 2
    quiet = mintok("decode", SAMPLE, input="[97]", stdout=closed_pipe)
    assert (quiet.returncode, quiet.stderr) == (0, "")


@pytest.mark.slow
def test_a_closed_pipe_does_not_end_a_solve(tmp_path, closed_pipe):
    assert mintok(*SOLVE, "--out", tmp_path, stdout=closed_pipe, stderr=closed_pipe).returncode == 0
    assert check_run(tmp_path).vocab_size == 257 and json.loads((tmp_path / "result.json").read_text())["checked"]


def test_with_no_standard_error_the_output_is_still_json_alone():
    assert json.loads(mintok("verify", SAMPLE, "--json", redirection="<&- 2>&-").stdout)["valid"]


@pytest.mark.parametrize("arguments", [("--help",), ("decode", SAMPLE)])
def test_a_closed_or_full_standard_output_gets_one_message(tmp_path, arguments):
    closed = mintok(*arguments, input="[97]", redirection=">&-")
    assert (closed.returncode, closed.stderr) == (2, "error: cannot write to standard output: it is closed\n")
    with open(tmp_path / "full", "w") as file:
        no_room = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (0, 0))  # noqa: E731
        full = mintok(*arguments, input="[97]", stdout=file, preexec_fn=no_room)
    assert (full.returncode, full.stderr) == (2, "error: cannot write to standard output: File too large\n")
