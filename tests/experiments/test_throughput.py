"""The throughput benchmark, in one process and on a text too small for its times to mean anything."""

import os

import pytest

from experiments import throughput
from languages import LANGUAGES
from mintok.tokenizer.packing import BatchEncoder


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    monkeypatch.setattr(throughput, "in_fresh_process", throughput.measured)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    (tmp_path / "book.txt").write_text("".join(LANGUAGES.values()))
    return [str(tmp_path / "book.txt"), "--vocab-size", "300"]


@pytest.mark.slow
def test_each_job_stands_beside_its_baseline_with_its_speed(arguments, monkeypatch, capsys):
    def in_a_microsecond(job, *arguments):
        return throughput.Measured(job(*arguments), 1e-6, 7e6)

    monkeypatch.setattr(throughput, "in_fresh_process", in_a_microsecond)
    throughput.main([*arguments, "--threads", "2"])
    rows = [line.strip("| ").split(" | ") for line in capsys.readouterr().out.splitlines() if line.startswith("| book")]
    assert [" ".join(row[1:4]) for row in rows] == [
        *("count mintok 1", "count mintok 2", "count regex 1"),
        *("pack mintok 1", "pack mintok 2", "pack tokenizers 1"),
        *("encode mintok 1", "decode mintok 1"),
    ]
    assert {(float(row[6]), row[7]) for row in rows} == {(os.path.getsize(arguments[0]), "7")}


@pytest.mark.slow
def test_wrong_counts_are_not_reported_as_a_speed(arguments, monkeypatch):
    texts = throughput._sample_texts
    monkeypatch.setattr(throughput, "_sample_texts", lambda folder: [*texts(folder), "more"])
    with pytest.raises(SystemExit, match="regex and mintok count the sample"):
        throughput.main(arguments)


@pytest.mark.slow
def test_wrong_ids_are_not_reported_as_a_speed(arguments, monkeypatch):
    encode = BatchEncoder.encode
    monkeypatch.setattr(BatchEncoder, "encode", lambda self, batch: encode(self, batch)[1:])
    with pytest.raises(SystemExit, match="tokenizers and mintok pack the sample"):
        throughput.main(arguments)
