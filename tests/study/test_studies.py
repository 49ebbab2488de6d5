"""The studies' configs, their command, and the tables that it has written."""

import gzip
import re
import shutil

import pytest

from experiments import tokenizer_gaps
from experiments.run_study import SHOWN_PLOTS, STUDIES, main
from experiments.study import EXPERIMENTS
from foreign import sentencepiece_model
from mintok.study.sweep.config import limit_at, read_config
from mintok.study.sweep.table import read_results
from sweeps import ENGLISH, read_table, write_texts
from sweeps import in_process as in_process


@pytest.mark.parametrize("study", STUDIES)
def test_a_study_is_bounded_and_its_books_are_documented(study):
    config, page = read_config(STUDIES[study]), (EXPERIMENTS.parent / "docs" / "studies.md").read_text("utf-8")
    assert all(
        limit_at(config.time_limit, size) or limit_at(config.gap, size) is not None for size in config.vocab_sizes
    )
    sources = [source for text in config.texts.values() for source in (text, text.held_out) if source]
    assert all(f"`{path.rpartition('/')[2]}`" in page for source in sources for path in source.inputs)


@pytest.mark.usefixtures("in_process")
@pytest.mark.slow
def test_the_command_writes_a_table_and_its_plots(tmp_path):
    write_texts(tmp_path)
    (tmp_path / "tiny.toml").write_text('vocab_sizes = 260\ntexts.a.inputs = "english.txt"')
    assert main([str(tmp_path / "tiny.toml"), f"--runs={tmp_path}/runs", f"--results={tmp_path}/results"]) == 0
    (row,) = read_results(tmp_path / "results" / "tiny.csv")
    assert row.status == "optimal" and row.verified
    assert "BPE's extra tokens" in (tmp_path / "results" / "tiny-gap.svg").read_text("utf-8")


def test_each_stored_plot_is_on_a_page():
    root = EXPERIMENTS.parent
    pages = "".join(page.read_text("utf-8") for page in [root / "README.md", *root.glob("docs/*.md")])
    stored = {plot.name for plot in EXPERIMENTS.glob("results/*.svg")}
    assert stored == set(re.findall(r"experiments/results/([\w-]+\.svg)", pages))
    assert {f"{study}-{plot}.svg" for study, plots in SHOWN_PLOTS.items() for plot in plots} <= stored


@pytest.mark.slow
def test_a_stored_table_is_redrawn_with_the_plots_that_the_page_shows(tmp_path):
    shutil.copy(EXPERIMENTS / "results" / "pretokenizers.csv", tmp_path)
    assert main(["pretokenizers", "--redraw", f"--results={tmp_path}"]) == 0
    assert {plot.name for plot in tmp_path.glob("*.svg")} == {
        plot.name for plot in EXPERIMENTS.glob("results/pretokenizers-*.svg")
    }


def test_each_published_optimum_was_verified():
    tables = [EXPERIMENTS / "results" / f"{study}.csv" for study in STUDIES]
    rows = [row for table in tables if table.exists() for row in read_results(table)]
    if not rows:
        pytest.skip("no study has been run")
    assert all(row.has_result and row.lower_bound <= row.tokens for row in rows)
    assert all(row.verified and row.tokens == row.lower_bound for row in rows if row.status == "optimal")


@pytest.mark.slow
def test_the_study_of_tokenizers_leaves_out_a_language_with_unknown_tokens(tmp_path, monkeypatch):
    write_texts(tmp_path)
    (tmp_path / "noise.txt").unlink()
    (tmp_path / "words.dz").write_bytes(gzip.compress(ENGLISH.encode()))
    narrow = sentencepiece_model(
        tmp_path / "narrow.model",
        ENGLISH + "b",
        30,
        byte_fallback=False,
        character_coverage=1.0,
        normalization_rule_name="nmt_nfkc",
    )
    monkeypatch.setattr(tokenizer_gaps, "TOKENIZERS", {"narrow": str(tmp_path / "narrow.model")})
    monkeypatch.setattr(tokenizer_gaps, "TRAINED_SIZE", 280)
    places = [f"--runs={tmp_path}/runs", f"--results={tmp_path}/results"]
    tokenizer_gaps.main([str(tmp_path / "words.dz"), str(tmp_path), "--lines=1", *places])
    rows = {
        (row["tokenizer"], row["text"], row["language"]): row for row in read_table(tmp_path / "results/tokenizers.csv")
    }
    assert rows["narrow", "dictionary", ""]["tokens"] == str(len(narrow.encode(ENGLISH)))
    assert (rows["narrow", "NTREX", ""]["sources"], rows["narrow", "NTREX", "persian"]["status"]) == ("2", "no_claim")
    assert rows["SentencePiece BPE", "NTREX", ""]["sources"] == "3"
    assert "NTREX together" in (tmp_path / "results/tokenizers.svg").read_text("utf-8")
