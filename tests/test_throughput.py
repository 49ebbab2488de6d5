"""The throughput benchmark runs, on a text too small for its times to mean anything."""

from experiments import throughput
from languages import ENGLISH


def test_both_tables_are_printed(tmp_path, capsys):
    (tmp_path / "book.txt").write_text(ENGLISH)
    throughput.main([str(tmp_path / "book.txt"), "--vocab-size", "300", "--megabytes", "0.01"])
    output = capsys.readouterr().out
    assert all(part in output for part in ("| book.txt | mintok |", "| book.txt | tokenizers ", "peak MB"))
