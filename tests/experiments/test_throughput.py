"""The throughput benchmark, in one process and on a text too small for its times to mean anything."""

import os

import pytest

from experiments import throughput
from languages import LANGUAGES


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    monkeypatch.setattr(throughput, "in_fresh_process", throughput.measured)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    (tmp_path / "book.txt").write_text("".join(LANGUAGES.values()))
    return [str(tmp_path / "book.txt"), "--vocab-size", "300"]


@pytest.mark.slow
def test_each_job_stands_beside_its_baseline_with_its_speed(arguments, monkeypatch, capsys):
    def in_a_microsecond(job, *arguments):
        return throughput.Measured(job(*arguments), 1e-6, 7e7)

    monkeypatch.setattr(throughput, "in_fresh_process", in_a_microsecond)
    throughput.main([*arguments, "--threads", "2"])
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| book")]
    speed = f"{os.path.getsize(arguments[0]):.1f} MB/s"
    assert [row[1:] for row in rows] == [
        *([job, speed, speed, "0.07 GB", speed] for job in ("count", "pack")),
        *([job, speed, "", "0.07 GB"] for job in ("encode", "decode")),
    ]


@pytest.mark.slow
@pytest.mark.parametrize(("job", "tool"), [("count", "regex"), ("pack", "tokenizers")])
def test_a_baseline_that_disagrees_is_not_reported_as_a_speed(arguments, monkeypatch, job, tool):
    monkeypatch.setattr(throughput, f"{job}_with_{tool}", lambda *_: "another digest")
    with pytest.raises(SystemExit, match=f"{tool} and mintok {job} the sample"):
        throughput.main(arguments)
