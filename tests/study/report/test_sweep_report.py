"""The report of a sweep, from stored tables."""

import dataclasses
import shutil
from pathlib import Path

import pytest
from matplotlib.colors import to_hex

from mintok.study.report import drawing
from mintok.study.report.chart import colour
from mintok.study.report.sweep_page import sweep_page
from mintok.study.report.sweep_plots import sweep_plots
from mintok.study.sweep.manifest import Manifest
from mintok.study.sweep.table import read_results, results_csv
from pages import SCRIPT, Html, labels_in
from sweeps import read_table

SAMPLE = Path(__file__).parents[2] / "samples" / "sweep-v1"
WHITE = "#ffffff"


@pytest.fixture
def sweep(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "sweep")


@pytest.fixture
def rows():
    return read_results(SAMPLE / "results.csv")


def unproved(row, **changes):
    return dataclasses.replace(row, status="time_limit", verified=False, bpe_gap_percent_at_most=99.0, **changes)


def fills_in(chart):
    """Of each mark that has an inside, and each bar that is not a band."""
    marks = [line for line in chart.axes.lines if line.get_marker() in line.filled_markers]
    bars = [bar for bar in chart.axes.patches if bar.get_alpha() is None]
    return [*(to_hex(mark.get_markerfacecolor()) for mark in marks), *(to_hex(bar.get_facecolor()) for bar in bars)]


@pytest.mark.slow
def test_a_stored_sweep_opens_and_is_drawn(command, sweep, rows):
    Path("anew.csv").write_text(results_csv(rows), "utf-8")
    for old, new in zip(read_table(sweep / "results.csv"), read_table("anew.csv"), strict=True):
        assert (old | {"format_version": "3"}).items() <= new.items()
    assert command("report sweep").status == 0
    labels = {path.stem: labels_in(path.read_bytes()) for path in sweep.glob("report/*.svg")}
    assert set(labels) == {"gap", "held-out", "extra-slots", "bytes-per-token", "characters-per-token"}
    assert {"vocabulary size (log scale)", "BPE's extra tokens (%)", "English, gpt2"} <= set(labels["gap"])
    assert {"vocabulary size (log scale)", "best vocabulary", "BPE"} <= set(labels["bytes-per-token"])
    assert "optimum not proved" not in labels["gap"]
    assert all((sweep / "report" / f"{name}.pdf").read_bytes().startswith(b"%PDF") for name in labels)
    assert "8 optimal" in Html(sweep / "report.html").text


@pytest.mark.parametrize("sizes", [(260,), (260, 264)])
def test_each_plot_has_the_unproved_cells_hollow_and_each_series_in_its_colour(rows, sizes):
    """Of two series, the first is proved and the second is not."""
    english = [row for row in rows if row.text == "english" and row.vocab_size in sizes]
    label = f"=1+1 $x^$ 中文 {SCRIPT}"
    plots = sweep_plots([row if row.pretokenizer == "nanochat" else unproved(row, options=label) for row in english])
    assert len(plots) == 5
    for plot in plots:
        fills = fills_in(plot.chart)
        assert fills.count(colour(0)) == fills.count(WHITE) == len(fills) / 2 > 0, plot.name
    labels = labels_in(plots[0].chart.svg())
    assert "optimum not proved" in labels and any("=1+1 $x^$ 中文" in text for text in labels)


def test_losses_take_no_colour_of_a_series_and_are_hollow_until_proved():
    fills = fills_in(drawing.losses([drawing.Loss("a", 9, 8, 6, 6, True), drawing.Loss("b", 9, 8, 7, 6, False)]))
    assert fills[2:] == [WHITE, WHITE] and set(fills[:2]).isdisjoint([WHITE, *map(colour, range(30))])


@pytest.mark.slow
def test_statuses_are_words_and_an_error_stays_text(command, sweep, rows):
    label = f"=1+1 {SCRIPT}"
    failed = dataclasses.replace(rows[0], status="failed", verified=False, error=f"@{SCRIPT}")
    no_bpe = dict.fromkeys(["bpe_tokens", "bpe_gap_percent", "bpe_extra_slots", "held_out_bpe_gap_percent"])
    assert command("report sweep").status == 0 and (sweep / "report" / "gap.pdf").exists()
    (sweep / "results.csv").write_text(results_csv([unproved(rows[1], language=label, **no_bpe), failed]), "utf-8")
    assert read_table(sweep / "results.csv")[0]["language"] == f"'{label}"
    assert read_results(sweep / "results.csv")[0].language == label
    assert command("report sweep").status == 0
    page = Html(sweep / "report.html")
    assert "script" not in page.tags and f"@{SCRIPT}" in page.text and "verified" not in page.text
    assert "1 out of time, 1 failed" in page.text and "time_limit" not in page.text
    assert "& out of time &" in (sweep / "report" / "cells.tex").read_text("utf-8")
    assert read_table(sweep / "report" / "cells.csv")[0]["status"] == "time_limit"
    assert not (sweep / "report" / "gap.pdf").exists()


def test_a_sweep_with_no_result_yet_shows_which_cells_are_running(rows):
    waiting = [dataclasses.replace(row, status="pending", verified=False) for row in rows]
    page = sweep_page(Manifest(title="title", running=(rows[1].cell,)), waiting)
    assert "Cells: 7 pending, 1 running." in page.html()
    assert [status for _, status, _ in page.tables[0].rows[:2]] == ["pending", "running"]


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("results.csv", ",1\n", ",4\n", "format_version '4'"),
        ("results.csv", "lower_bound", "bound", "no column 'lower_bound'"),
        ("results.csv", ",260,", ",many,", "is damaged"),
        ("results.csv", ",260,", ",,", "is damaged"),
        ("sweep.json", ": 1", ": 2", "format_version 2"),
        ("sweep.json", '"title"', '"running": 3, "title"', "is damaged"),
    ],
)
def test_a_damaged_or_newer_sweep_gets_one_message(command, sweep, name, old, new, message):
    (sweep / name).write_text((sweep / name).read_text("utf-8").replace(old, new), "utf-8")
    assert message in command("report sweep").refusal


def test_a_folder_with_nothing_to_report(command):
    assert "is not a folder" in command("report nowhere").refusal
    assert "no finished run and no sweep" in command("report .").refusal


def test_a_stored_sweep_of_tokenizers(command):
    shutil.copytree(SAMPLE.with_name("sweep-v2"), "sweep")
    Path("anew.csv").write_text(results_csv(read_results(Path("sweep/results.csv"))), "utf-8")
    assert read_table("anew.csv") == [
        row | {"warnings": "", "format_version": "3"} for row in read_table("sweep/results.csv")
    ]
    assert command("report sweep").status == 0
    assert [row["tokenizer_tokens"] for row in read_table("sweep/report/tokenizers.csv")] == ["6"]
    assert [row["status"] for row in read_table("sweep/report/unsolved.csv")] == ["no_claim"]
