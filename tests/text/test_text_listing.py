"""Which files are read, in which format, and what is refused by its name."""

import json
import os
from pathlib import Path

import pytest

from mintok import Corpus
from mintok_check.text import recount

SHARD = '{"text": "one two"}\n{"text": "three"}\n'
SIDE_FILES = ["README.md", "LICENSE", "_SUCCESS", "_common_metadata", "_delta_log/0.json", "dataset_info.json", "a.png"]


def folder_of(files):
    for name, content in files.items():
        Path("in", name).parent.mkdir(parents=True, exist_ok=True)
        Path("in", name).write_text(content)


def read(**options):
    """The words and the notes, once the checker has found the same."""
    corpus = Corpus.from_files("in", **options)
    words = dict(zip(corpus.words, corpus.counts, strict=True))
    assert recount(["in"], corpus.scope()) == (words, 0, corpus.input_sha256)
    return words, " ".join(corpus.notes)


@pytest.mark.parametrize(("name", "options"), [("train/0.jsonl", {}), ("0.json.part", {"format": "jsonl"})])
def test_side_files_of_shards_are_skipped_and_named(command, name, options):
    folder_of({name: SHARD} | dict.fromkeys([*SIDE_FILES, "Icon\r"], "side"))
    words, notes = read(**options)
    assert words == {b"one": 1, b" two": 1, b"three": 1}
    assert all(name in notes for name in [*SIDE_FILES, r"Icon\r"])


def test_a_text_among_shards_and_a_side_file_that_is_named_are_read(command):
    folder_of({"0.jsonl": SHARD, "more.txt": "four", "__init__.py": "five", "README.md": "six"})
    assert {b"four", b"five"} <= read()[0].keys()
    assert b"six" in Corpus.from_files(["in", "in/README.md"]).words


def test_source_code_is_all_text(command):
    files = {"__init__.py": "a", "_private.py": "b", "README.md": "c", "_build/x": "d"}
    folder_of(files | {"__pycache__/x.pyc": "e"})
    assert read()[0].keys() == {text.encode() for text in files.values()}


def test_counts_with_a_readme_are_counts(command):
    Path("a.txt").write_text("one")
    folder_of({"README.md": "side"})
    command("count a.txt --out in/a.counts")
    assert read()[0] == {b"one": 1}


@pytest.mark.parametrize("link", [os.symlink, os.link])
def test_a_file_and_a_link_to_it_count_once(command, link):
    folder_of({"b.txt": "word"})
    link(os.path.abspath("in/b.txt"), "in/a.txt")
    words, notes = read()
    assert words == {b"word": 1} and "read already" in notes


@pytest.mark.parametrize(
    ("name", "named"),
    [("texts.tar.gz", "TAR"), ("a.tgz", "TGZ"), ("a.rtf", "RTF"), ("A.PDF", "PDF"), ("a.xlsx", "CSV")],
)
def test_what_is_no_text_is_refused_by_name_before_any_reading(command, name, named):
    folder_of({"0.jsonl": "broken", name: "it decodes"})
    for line in ("solve in --vocab-size 260", "count in --out a.counts", f"solve in/{name} --raw --vocab-size 260"):
        assert named in command(line).refusal
    assert command(f"count in/{name} --format text --out a.counts").status == 0


@pytest.mark.parametrize("name", ["a.csv", "a.tsv.gz"])
def test_a_table_needs_one_of_three_flags(command, name):
    Path(name).write_text("the\t500\n")
    refusal = command(f"count {name} --out a.counts").refusal
    assert all(flag in refusal for flag in ("--field", "--counts", "--format text"))
    assert "1,500 characters" in command(f"count {name} --counts --out a.counts").text
    assert "8 characters" in command(f"count {name} --format text --out b.counts").text


def test_one_bad_file_among_good_ones_is_to_be_converted(command):
    folder_of({"good.txt": "café"})
    Path("in/old.txt").write_bytes("café".encode("cp1252"))
    refusal = command("count in --out a.counts").refusal
    assert "old.txt" in refusal and "Convert that file" in refusal and "--encoding" not in refusal
    assert "--encoding" in command("count in/old.txt --out a.counts").refusal


def test_a_csv_run_verifies_against_its_text_and_its_counts(command):
    Path("a.csv").write_text('id,text\n1,"hello, hello"\n')
    command("count a.csv --field text --out a.counts")
    scope = command("solve a.counts --vocab-size 258 --out run --json").json["scope"]
    assert scope["reading"]["field"] == "text"
    assert command("verify run --text a.csv --json").json["text_checked"]
    assert json.loads(command("verify run --text a.counts --json").output)["valid"]
