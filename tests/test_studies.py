"""The studies' configs, their command, and the tables that it has written."""

import pytest

from experiments.run_study import EXPERIMENTS, STUDIES, main
from mintok.study.results import read_results
from mintok.study.sweep.config import read_config
from sweeps import write_texts


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_is_bounded_and_its_books_are_documented(study):
    config, page = read_config(STUDIES[study]), (EXPERIMENTS.parent / "docs" / "studies.md").read_text("utf-8")
    assert all(config.time_limit.at(size) for size in config.vocab_sizes)
    sources = [source for text in config.texts for source in (text.source, text.held_out) if source]
    assert all(f"`{path.rpartition('/')[2]}`" in page for source in sources for path in source.inputs)


def test_the_command_writes_a_table_and_its_plots(tmp_path):
    write_texts(tmp_path)
    (tmp_path / "tiny.toml").write_text('vocab_sizes = 260\ntexts.a.inputs = "english.txt"')
    assert main([str(tmp_path / "tiny.toml"), f"--runs={tmp_path}/runs", f"--results={tmp_path}/results"]) == 0
    (row,) = read_results(tmp_path / "results" / "tiny.csv")
    assert row.status == "optimal" and row.verified
    assert "BPE's extra tokens" in (tmp_path / "results" / "tiny-gap.svg").read_text("utf-8")


def test_each_published_optimum_was_verified():
    tables = [EXPERIMENTS / "results" / f"{study}.csv" for study in STUDIES]
    rows = [row for table in tables if table.exists() for row in read_results(table)]
    if not rows:
        pytest.skip("no study has been run")
    assert all(row.has_result and row.lower_bound <= row.tokens for row in rows)
    assert all(row.verified and row.tokens == row.lower_bound for row in rows if row.status == "optimal")
