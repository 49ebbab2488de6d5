"""Counting each input apart gives parts that add up to the same corpus."""

import dataclasses
import json
import pickle

import pytest

from mintok import Corpus, InputError
from mintok.text.listing import source_names

READING = {"pretokenizer": "gpt2", "special_tokens": ["<s>"]}


@pytest.fixture
def inputs(tmp_path, command):
    """A text file, a folder, JSONL and a counts file."""
    (tmp_path / "folder").mkdir()
    texts = {"a.txt": "the cat<s>the", "folder/1": "die Katze", "folder/2": "the é", "d.txt": "<s><s> cat"}
    for name, text in (texts | {"c.jsonl": json.dumps({"text": "le chat the"})}).items():
        (tmp_path / name).write_text(text, "utf-8")
    assert command("count d.txt --pretokenizer gpt2 --special <s> --out d.counts").status == 0
    return ["a.txt", "folder", "c.jsonl", "d.counts"]


def test_each_source_is_its_input_alone_and_the_whole_is_unchanged(inputs):
    apart, whole = Corpus.from_files(inputs, by_source=True, **READING), Corpus.from_files(inputs, **READING)
    assert apart.sources == tuple(Corpus.from_files(name, **READING) for name in inputs)
    assert [source.special_count for source in apart.sources] == [1, 0, 0, 2]
    assert whole.sources == () and dataclasses.replace(apart, sources=()) == whole
    assert Corpus.from_sources(apart.sources).scope() == whole.scope()


def test_a_corpus_that_kept_no_sources_reads_its_inputs_again(inputs, tmp_path, monkeypatch):
    apart, whole = Corpus.from_files(inputs, by_source=True, **READING), Corpus.from_files(inputs, **READING)
    monkeypatch.chdir(tmp_path / "folder")
    assert pickle.loads(pickle.dumps(whole)).by_source() == apart
    (tmp_path / "a.txt").write_text("another text")
    with pytest.raises(InputError, match="changed after it was counted"):
        whole.by_source()
    (tmp_path / "a.txt").unlink()
    with pytest.raises(InputError, match=r"a\.txt cannot be read again.*by_source=True"):
        whole.by_source()


def test_count_tables_are_sources_too(tmp_path):
    (tmp_path / "a").write_text("the\t3\ncat\t1\n")
    (tmp_path / "b").write_text("the\t4\n")
    corpus = Corpus.from_files([tmp_path / "a", tmp_path / "b"], counts=True, by_source=True)
    assert [source.counts for source in corpus.sources] == [(1, 3), (4,)]
    assert corpus.input_sha256 == Corpus.from_counts({"the": 7, "cat": 1}).input_sha256


def test_corpora_join_under_their_names_if_they_were_read_alike():
    english, german = Corpus.from_text("the cat"), Corpus.from_iterator(["die Katze", "the"])
    joined = Corpus.from_sources({"eng": english, "deu": german})
    assert [source.name for source in joined.sources] == ["eng", "deu"]
    assert joined.scope() == Corpus.from_iterator(["the cat", "die Katze", "the"]).scope()
    assert english.by_source().sources == (english,)
    with pytest.raises(InputError, match="the pretokenizer 'gpt2'"):
        Corpus.from_sources([english, Corpus.from_text("a", pretokenizer="gpt2")])
    for wrong in ([], english, ["the cat"], "ab"):
        with pytest.raises(InputError, match="`sources` must be"):
            Corpus.from_sources(wrong)


def test_an_empty_source_is_named(tmp_path):
    (tmp_path / "a").write_text("the cat")
    (tmp_path / "empty").write_text("")
    with pytest.raises(InputError, match="no text in empty"):
        Corpus.from_files([tmp_path / "a", tmp_path / "empty"], by_source=True)


def test_namesakes_are_told_apart_by_their_folders():
    paths = ["data/eng/train.txt", "data/other.txt", "data/deu/train.txt", "data/other.txt", "-"]
    assert source_names(paths) == ["eng/train.txt", "other.txt", "deu/train.txt", "other.txt", "standard input"]
