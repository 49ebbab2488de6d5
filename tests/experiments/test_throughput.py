"""The throughput benchmark, in one process and on a text too small for its times to mean anything."""

import os

import pytest

from experiments import throughput
from languages import LANGUAGES
from mintok.tokenizer.batch_encoder import BatchEncoder


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    monkeypatch.setattr(throughput, "in_fresh_process", throughput.measured)
    monkeypatch.setattr(os, "environ", dict(os.environ))
    (tmp_path / "book.txt").write_text("".join(LANGUAGES.values()))
    return [str(tmp_path / "book.txt"), "--vocab-size", "300"]


def test_each_job_stands_beside_its_baseline(arguments, capsys):
    throughput.main([*arguments, "--threads", "2"])
    rows = [line.split(" | ")[1:4] for line in capsys.readouterr().out.splitlines() if line.startswith("| book")]
    assert list(map(" ".join, rows)) == [
        *("count mintok 1", "count mintok 2", "count regex 1"),
        *("pack mintok 1", "pack mintok 2", "pack tokenizers 1"),
    ]


def test_wrong_ids_are_not_reported_as_a_speed(arguments, monkeypatch):
    encode = BatchEncoder.encode
    monkeypatch.setattr(BatchEncoder, "encode", lambda self, batch: encode(self, batch)[1:])
    with pytest.raises(SystemExit, match="tokenizers and mintok pack the sample"):
        throughput.main(arguments)
