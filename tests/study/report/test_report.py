"""Reports of a run and of a sweep, and the tables under them."""

import base64
import dataclasses
import json
import random
import shutil
from html.parser import HTMLParser
from pathlib import Path
from xml.etree import ElementTree

import pytest

import mintok
from mintok.study.baseline import BpeCurve
from mintok.study.report.tokens import BYTES_SHOWN, Tokens
from mintok.study.spreadsheet import csv_text
from mintok.study.sweep.table import read_results, results_csv
from mintok.tokenizer.bpe import train_bpe
from sweeps import read_table

SAMPLE = Path(__file__).parents[2] / "samples" / "sweep-v1"
SCRIPT = "<script>alert(1)</script>"
WORDS = {SCRIPT: 9, "=SUM(A1)": 9, " دانه": 9, "磨坊主": 9, "a|\x1b": 9, "the": 20, "then": 3}


class Html(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.addresses, self.text = set(), [], ""
        self.feed(path.read_text("utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.addresses += [value for name, value in attributes if name in ("src", "href")]

    def handle_data(self, data):
        self.text += data


def labels_in(svg):
    return [element.text for element in ElementTree.parse(svg).iter("{http://www.w3.org/2000/svg}text")]


@pytest.fixture(scope="module")
def result():
    return mintok.solve(dataclasses.replace(mintok.Corpus.from_counts(WORDS), name=SCRIPT), 256 + len(WORDS))


@pytest.fixture
def run(result, tmp_path):
    result.save(tmp_path / "run")
    return tmp_path / "run"


@pytest.fixture
def sweep(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "sweep")


def rewrite(sweep, change):
    rows = change(read_results(sweep / "results.csv"))
    (sweep / "results.csv").write_text(results_csv(rows), "utf-8")
    return rows


def test_a_runs_page_stands_alone_and_keeps_text_as_text(command, run, result):
    assert command("report run").text == "run/report.html\n"
    page = Html(run / "report.html")
    assert "script" not in page.tags and f"{SCRIPT} at vocabulary size" in page.text
    for shown in ("␣دانه", "磨坊主", r"a|\x1b", f"in {result.tokens} tokens", "every substring of a pretoken"):
        assert shown in page.text
    assert all(address.startswith("data:") for address in page.addresses)
    embedded = {base64.b64decode(address.partition(",")[2]) for address in page.addresses}
    assert embedded == {path.read_bytes() for path in (run / "report").iterdir()}
    assert {"time (seconds)", "tokens", "BPE", "lower bound"} <= set(labels_in(run / "report" / "bounds.svg"))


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


def test_an_unproved_run_is_not_called_optimal(command, tmp_path):
    mintok.solve(mintok.Corpus.from_counts(WORDS), 258, time_limit=0, out=tmp_path / "run")
    assert command("report run").status == 0
    text = Html(tmp_path / "run" / "report.html").text
    assert "not proved optimal" in text and "optimal vocabulary" not in text


@pytest.mark.parametrize("name", ["result.json", "certificate.json.gz", "rounds.csv"])
def test_a_damaged_run_gets_one_message(command, run, name):
    (run / name).write_bytes(b"torn\noff")
    assert "run" in command("report run").refusal
    (run / name).unlink()
    assert name in command("report run").refusal


def test_a_result_that_its_certificate_contradicts(command, run, result):
    (run / "result.json").write_text(json.dumps(result.as_json() | {"tokens": result.tokens - 1}))
    assert "disagree" in command("report run").refusal


def test_a_stored_sweep_opens_and_is_drawn(command, sweep):
    stored = read_table(sweep / "results.csv")
    rewrite(sweep, list)
    for old, new in zip(stored, read_table(sweep / "results.csv"), strict=True):
        assert (old | {"format_version": "2"}).items() <= new.items()
    shutil.copy(SAMPLE / "results.csv", sweep)
    assert command("report sweep").status == 0
    labels = {path.stem: labels_in(path) for path in sweep.glob("report/*.svg")}
    assert set(labels) == {"gap", "held-out", "extra-slots", "bytes-per-token", "characters-per-token"}
    assert {"vocabulary size (log scale)", "BPE's extra tokens (%)", "English, gpt2"} <= set(labels["gap"])
    assert "optimum not proved" not in labels["gap"]
    assert "8 optimal" in Html(sweep / "report.html").text


@pytest.mark.parametrize("sizes", [(260,), (260, 264)])
def test_a_sweep_with_open_cells_and_odd_names(command, sweep, sizes):
    label = f"=1+1 $x^$ 中文 {SCRIPT}"

    def change(rows):
        kept = [row for row in rows[:-1] if row.vocab_size in sizes]
        open_cell = {"status": "time_limit", "verified": False, "bpe_gap_percent_at_most": 99.0}
        kept = [dataclasses.replace(row, language=label, **open_cell) for row in kept]
        return [*kept, dataclasses.replace(rows[-1], status="failed", verified=False, error=f"@{SCRIPT}")]

    rewrite(sweep, change)
    assert read_table(sweep / "results.csv")[0]["language"] == f"'{label}"
    assert read_results(sweep / "results.csv")[0].language == label
    assert command("report sweep").status == 0
    page, labels = Html(sweep / "report.html"), labels_in(sweep / "report" / "gap.svg")
    assert "script" not in page.tags and f"@{SCRIPT}" in page.text and "verified" not in page.text
    assert "optimum not proved" in labels and any(text.startswith("=1+1 $x^$ 中文") for text in labels)


def test_a_sweep_with_no_result_yet(command, sweep):
    rewrite(sweep, lambda rows: [dataclasses.replace(row, status="pending", verified=False) for row in rows])
    assert command("report sweep").status == 0
    assert "8 pending" in Html(sweep / "report.html").text


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("results.csv", ",1\n", ",3\n", "format_version '3'"),
        ("results.csv", "lower_bound", "bound", "no column 'lower_bound'"),
        ("results.csv", ",260,", ",many,", "is damaged"),
        ("sweep.json", ": 1", ": 2", "format_version 2"),
    ],
)
def test_a_damaged_or_newer_sweep_gets_one_message(command, sweep, name, old, new, message):
    (sweep / name).write_text((sweep / name).read_text("utf-8").replace(old, new), "utf-8")
    assert message in command("report sweep").refusal


def test_a_folder_with_nothing_to_report(command):
    assert "is not a folder" in command("report nowhere").refusal
    assert "no finished run and no sweep" in command("report .").refusal


def test_only_text_is_guarded_against_formulas():
    assert csv_text(["a"], [["=1", " +x", "-y", "@z", "'q", "a=b", -1, None]]) == "a\n'=1,' +x,'-y,'@z,''q,a=b,-1,\n"


def test_tokens_for_a_reader():
    word = Tokens([b" \xd8", "اب".encode()[1:], b"\\x41|"])
    assert word.direction == "rtl"
    shown = [[part.shown for part in token] for token in word.parts]
    assert shown == [["␣", r"\xd8"], [r"\xa7", "ب"], ["\\", "x41|"]]
    assert str(word) == r" \xd8|\xa7ب|\\x41\x7c"
    whole_file = Tokens([b"ab"] * 10_000)
    assert whole_file.is_cut_short and len(whole_file.parts) == BYTES_SHOWN // 2


@pytest.mark.parametrize("seed", range(20))
def test_the_bpe_curve_equals_a_training_at_each_size(seed):
    generator = random.Random(seed)
    words = sorted({bytes(generator.choices(b"aab", k=generator.randint(1, 9))) for _ in range(12)})
    counts = [generator.randint(1, 5) for _ in words]
    trained = [train_bpe(words, counts, slots).tokens for slots in range(100)]
    curve = BpeCurve(words, counts)
    assert sum(len(curve.encoder(3)(word)) * count for word, count in zip(words, counts, strict=True)) == trained[3]
    for tokens in range(trained[-1], trained[0] + 1):
        assert curve.slots_to_reach(tokens) == next(slots for slots in range(100) if trained[slots] <= tokens)


def test_a_stored_sweep_of_tokenizers(command):
    shutil.copytree(SAMPLE.with_name("sweep-v2"), "sweep")
    assert results_csv(read_results(Path("sweep/results.csv"))) == Path("sweep/results.csv").read_text("utf-8")
    assert command("report sweep").status == 0
    assert [row["tokenizer_tokens"] for row in read_table("sweep/report/tokenizers.csv")] == ["6"]
    assert [row["status"] for row in read_table("sweep/report/unsolved.csv")] == ["no_claim"]


def test_long_tables_stay_out_of_the_page(command, run, monkeypatch):
    monkeypatch.setattr("mintok.study.report.run_page.MOST_WORDS", 2)
    monkeypatch.setattr("mintok.study.report.page.MOST_EMBEDDED_BYTES", 0)
    assert command("report run").status == 0
    assert len(read_table(run / "report" / "words.csv")) == 2
    page = Html(run / "report.html")
    assert "The table leaves out" in page.text and "The CSV is report/words.csv" in page.text
    assert not any("text/csv" in address for address in page.addresses)
