"""A report can be handed on: it has no long stretch of the text and no folder of the machine, and a table to print."""

import base64
import dataclasses
import json
import re
import shutil
from pathlib import Path

import pytest

from bases import OLD_TEXT
from mintok.study.report.sweep_page import sweep_page
from mintok.study.report.tokens import BYTES_SHOWN, MOST_EXCERPTS
from mintok.study.sweep.manifest import Manifest
from mintok.study.sweep.table import read_results, results_csv
from sweeps import read_table

SAMPLES = Path(__file__).parents[2] / "samples"


def all_of_report(folder):
    """With the files inside the page, and with the marks between tokens taken out."""
    page = Path(folder, "report.html").read_bytes()
    files = [
        *map(base64.b64decode, re.findall(rb'base64,([^"]*)', page)),
        *map(Path.read_bytes, Path(folder).glob("report/*")),
    ]
    text = b"".join([re.sub(rb"<[^>]*>", b"", page), *files]).decode("utf-8", "ignore")
    return text.replace("|", "").replace("␣", " ")


@pytest.mark.slow
@pytest.mark.parametrize("flags", ["--pretokenizer none --max-token-length 4", "--pattern [^.]+"])
def test_a_long_word_or_token_is_cut_short_everywhere(command, flags):
    Path("a.txt").write_text(OLD_TEXT)
    command(f"solve a.txt {flags} --vocab-size 257 --time-limit 0.2 --out run")
    assert command("report run").status == 0
    report = all_of_report("run")
    stretches = [OLD_TEXT[first : first + BYTES_SHOWN + 1] for first in range(len(OLD_TEXT) - BYTES_SHOWN)]
    assert not any(stretch in report or stretch.encode().hex() in report for stretch in stretches)


@pytest.mark.slow
def test_many_short_documents_give_only_a_few_excerpts(command):
    Path("a.jsonl").write_text("".join(json.dumps({"text": f"abcd{number}"}) + "\n" for number in range(200)))
    command("solve a.jsonl --pretokenizer none --max-token-length 4 --vocab-size 257 --out run")
    assert command("report run").status == 0
    assert len(read_table("run/report/words.csv")) == MOST_EXCERPTS and "170 more words" in all_of_report("run")


@pytest.mark.slow
def test_an_error_names_no_folder_in_the_table_or_in_a_report_of_an_older_one(command):
    (row,) = read_results(SAMPLES / "sweep-v3" / "results.csv")
    error = "cannot run it in /Users/Jo Doe/secret project/cells/a: Not a directory; see '/Users/Jo Doe/log.txt'"
    table = results_csv([dataclasses.replace(row, status="failed", error=error)])
    assert "Jo" not in table and "cannot run it in …/a: Not a directory" in table
    shutil.copytree(SAMPLES / "sweep-v3", "sweep")
    Path("sweep/results.csv").write_text(table.replace("…/", "/Users/Jo Doe/"), "utf-8")
    assert command("report sweep").status == 0 and "Jo Doe" not in all_of_report("sweep")


def test_the_table_for_a_paper_calls_only_proved_counts_the_optimum():
    (row,) = read_results(SAMPLES / "sweep-v3" / "results.csv")
    smaller = dataclasses.replace(
        row, vocab_size=260, tokens=2000, lower_bound=1990, bpe_tokens=2100, status="time_limit"
    )

    def latex(rows):
        (table,) = (table for table in sweep_page(Manifest(title="title"), rows).tables if table.name == "optimum")
        return [line for line in table.files["optimum.tex"].decode().splitlines() if "&" in line]

    assert latex([row]) == [r"size & optimum & lower bound & BPE & gap (\%) \\", r"264 & 8 & 8 & 38 & 375.00 \\"]
    assert latex([row, smaller])[:2] == [
        r"size & best found & lower bound & BPE & gap (\%) \\",
        r"260 & 2,000 & 1,990 & 2,100 & 5.00 \\",
    ]
    assert latex([row, dataclasses.replace(row, text="a_b")])[2].startswith(r"a\_b & 264")
