"""The report of a run."""

import base64
import dataclasses
import json

import pytest

import mintok
from mintok.baselines.bpe import train_bpe
from mintok.progress import Progress
from mintok.study.report.run_page import run_page
from pages import SCRIPT, Html, labels_in
from sweeps import ENGLISH, PERSIAN, UNSEEN, read_table

WORDS = {SCRIPT: 9, "=SUM(A1)": 9, " دانه": 9, "磨坊主": 9, "a|\x1b": 9, "the": 20, "then": 3}


@pytest.fixture(scope="module")
def result():
    return mintok.solve(dataclasses.replace(mintok.Corpus.from_counts(WORDS), name=SCRIPT), 256 + len(WORDS))


@pytest.fixture
def run(result, tmp_path):
    result.save(tmp_path / "run")
    return tmp_path / "run"


@pytest.mark.slow
def test_a_runs_page_stands_alone_and_keeps_text_as_text(command, run, result):
    assert command("report run").text == "run/report.html\n"
    page = Html(run / "report.html")
    assert "script" not in page.tags and f"{SCRIPT} at vocabulary size" in page.text
    for shown in ("␣دانه", "磨坊主", r"a|\x1b", f"in {result.tokens} tokens", "every substring of a pretoken"):
        assert shown in page.text
    assert all(address.startswith("data:") for address in page.addresses)
    embedded = {base64.b64decode(address.partition(",")[2]) for address in page.addresses}
    assert embedded == {path.read_bytes() for path in (run / "report").iterdir()}
    assert {"time (seconds)", "tokens", "BPE", "lower bound"} <= set(
        labels_in((run / "report" / "bounds.svg").read_bytes())
    )


@pytest.mark.slow
def test_a_runs_tables_account_for_the_gap(command, run, result):
    assert command("report run --out elsewhere").status == 0
    tables = {path.stem: read_table(path) for path in run.parent.glob("elsewhere/report/*.csv")}
    assert sum(int(row["tokens_saved"]) for row in tables["words"]) == result.bpe_tokens - result.tokens
    corpus = mintok.Corpus.from_counts(WORDS)
    ours, bpe = set(result.vocabulary), set(train_bpe(corpus.words, corpus.counts, len(WORDS)).vocabulary)
    assert {bytes.fromhex(row["hex"]) for row in tables["only-optimum"]} == ours - bpe
    assert {bytes.fromhex(row["hex"]) for row in tables["only-bpe"]} == bpe - ours
    assert tables["longest-optimum"][0]["token"] == SCRIPT
    assert "'=SUM(A1)" in {row["optimum"] for row in tables["words"]}


@pytest.mark.slow
def test_an_unproved_run_is_not_called_optimal(tmp_path):
    mintok.solve(mintok.Corpus.from_counts(WORDS), 258, time_limit=0, out=tmp_path)
    page = run_page(tmp_path, Progress())
    text = page.html()
    assert "time_limit: not proved optimal" in text and "optimal vocabulary" not in text
    ends = [line for plot in page.plots for line in plot.chart.axes.lines if line.get_marker() == "o"]
    assert [end.get_markerfacecolor() for end in ends] == ["white"] * 3


@pytest.mark.parametrize("name", ["result.json", "certificate.json.gz", "rounds.csv"])
def test_a_damaged_run_gets_one_message(command, run, name):
    (run / name).write_bytes(b"torn\noff")
    assert "run" in command("report run").refusal
    (run / name).unlink()
    assert name in command("report run").refusal


def test_a_result_that_its_certificate_contradicts(command, run, result):
    (run / "result.json").write_text(json.dumps(result.as_json() | {"tokens": result.tokens - 1}))
    assert "disagree" in command("report run").refusal


@pytest.mark.slow
def test_long_tables_stay_out_of_the_page(command, run, monkeypatch):
    monkeypatch.setattr("mintok.study.report.token_tables.MOST_WORDS", 2)
    monkeypatch.setattr("mintok.study.report.page.MOST_EMBEDDED_BYTES", 0)
    assert command("report run").status == 0
    assert len(read_table(run / "report" / "words.csv")) == 2
    page = Html(run / "report.html")
    assert "The table leaves out" in page.text and "The CSV is report/words.csv" in page.text
    assert not any("text/csv" in address for address in page.addresses)


def facts_and_tables(folder, corpus, size, **arguments):
    result = mintok.solve(corpus, size, out=folder, **arguments)
    page = run_page(folder, Progress())
    return result, page, {table.name: table.rows for table in page.tables}


def test_a_constrained_run_states_its_constraints_and_its_rival(tmp_path):
    corpus, unseen = mintok.Corpus.from_text(ENGLISH), mintok.Corpus.from_text(UNSEEN)
    result, page, tables = facts_and_tables(tmp_path, corpus, 262, require="<b>", forbid="at", held_out=unseen)
    assert 'required token "<b>"' in page.facts["scope"] and 'forbidden token "at"' in page.facts["scope"]
    assert "<b>" not in page.html() and "Constrained BPE needs" in page.lead
    assert sum(row[-1] for row in tables["words"]) == result.bpe_tokens - result.tokens
    held_out = len(result.tokenizer.encode(UNSEEN))
    assert tables["held-out"][1][3:5] == (held_out, result.held_out["bpe_tokens"])
    assert page.facts["held out"].startswith(f"{held_out} tokens")


def test_a_fair_run_shows_each_source(tmp_path):
    texts = {"english": ENGLISH, "persian": PERSIAN}
    sources = {name: mintok.Corpus.from_text(text) for name, text in texts.items()}
    result, page, tables = facts_and_tables(tmp_path, mintok.Corpus.from_sources(sources), 257, fair=True)
    counts = {name: len(result.tokenizer.encode(text)) for name, text in texts.items()}
    assert tables["sources"] == [
        [name, 1, count, len(texts[name]) / count, count / min(counts.values()), sum(sources[name].counts)]
        for name, count in counts.items()
    ]
    assert f"largest count of any source to {max(counts.values())}" in page.lead and "Parity-aware BPE" in page.lead
    assert page.facts["tokens"].endswith(f"the whole text has {sum(counts.values())}")

    (tmp_path / "result.json").write_text(json.dumps(result.as_json() | {"tokens": 1, "status": "time_limit"}))
    with pytest.raises(mintok.InputError, match="disagree"):
        run_page(tmp_path, Progress())


def test_an_extension_shows_its_base_and_only_its_new_tokens(tmp_path):
    base = mintok.Tokenizer([b" the", b"zz"])
    result, page, tables = facts_and_tables(tmp_path, mintok.Corpus.from_text(ENGLISH), 260, extend=base)
    assert "Continued BPE" in page.lead and f"needs {len(base.encode(ENGLISH))} tokens" in page.facts["base"]
    assert {bytes.fromhex(row[1]) for row in tables["most-used"]} == set(result.vocabulary) - {b" the", b"zz"}


def test_a_run_with_no_bpe_practice(run, result):
    (run / "result.json").write_text(json.dumps(result.as_json() | {"bpe_tokens": None}))
    page = run_page(run, Progress())
    assert "BPE" not in page.lead and page.facts["BPE"].startswith("no BPE practice")
    assert "BPE" not in labels_in(page.plots[0].chart.svg())
