"""Pretokenizers, whole and streaming."""

import random
import tracemalloc

import pytest

from languages import awkward_strings
from mintok.errors import InputError
from mintok.text import batches, opening, pretokenizer, tally
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.specials import mark_specials, split_at_specials

SAMPLE = "He'S 12345 camelCase!\n\n  x \n"


def random_chunks(text, generator):
    cuts = sorted(generator.choices(range(len(text) + 1), k=6))
    return [text[start:end] for start, end in zip([0, *cuts], [*cuts, len(text)], strict=True)]


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nanochat", "He|'S| |12|34|5| camelCase|!\n\n| | x| \n"),
        ("gpt2", "He|'|S| 12345| camelCase|!|\n\n | x| \n"),
        ("gpt4", "He|'S| |123|45| camelCase|!\n\n| | x| \n"),
        ("o200k", "He'S| |123|45| camel|Case|!\n\n| | x| \n"),
        ("none", SAMPLE),
    ],
)
def test_presets(name, expected):
    assert Pretokenizer.choose(name).split(SAMPLE) == expected.split("|")


@pytest.mark.parametrize("name", PRESETS)
def test_streaming_splits_as_the_whole_text_does(name):
    splitter, generator = Pretokenizer.choose(name), random.Random(1)
    for text in awkward_strings(seed=1, count=1000):
        whole = splitter.split(text)
        assert "".join(whole) == text
        assert [word for batch in splitter.split_stream(random_chunks(text, generator)) for word in batch] == whole


def test_special_tokens_may_straddle_chunks():
    generator, specials = random.Random(2), ("ab", "aba", "bb")
    for _ in range(500):
        text = "".join(generator.choices("abc", k=15))
        marked = mark_specials(random_chunks(text, generator), specials)
        expected = split_at_specials(text, specials)
        assert "".join(f"<{part}>" if is_special else part for is_special, part in marked) == "".join(
            f"<{part}>" if index % 2 else part for index, part in enumerate(expected)
        )


def test_a_pattern_keeps_what_it_does_not_match():
    assert Pretokenizer.choose(pattern=r"(\d)(\d)*|x*").split("a12, b3") == ["a", "12", ", b", "3"]


@pytest.mark.parametrize(("pattern", "message"), [("(", "not a valid"), ("", "empty"), ("(?r)a", "left to right")])
def test_bad_patterns(pattern, message):
    with pytest.raises(InputError, match=message):
        Pretokenizer.choose(pattern=pattern)


def test_a_byte_that_is_not_utf8_is_no_letter_digit_or_space():
    assert Corpus.from_text(b"ab\xe9\xe9. 1\xe9", raw=True).words == (b" ", b"1", b"ab", b"\xe9", b"\xe9\xe9.")


def test_block_size_changes_no_count(tmp_path, monkeypatch):
    text = "".join(awkward_strings(seed=3, count=600))
    (tmp_path / "text").write_bytes(text.encode())
    monkeypatch.setattr(opening, "BLOCK_BYTES", 7)
    streamed = Corpus.from_files(tmp_path / "text", special_tokens=["the"])
    whole = Corpus.from_text(text, special_tokens=["the"])
    assert (streamed.words, streamed.counts, streamed.scope()) == (whole.words, whole.counts, whole.scope())
    assert streamed.count_by_special == (text.count("the"),)


def test_memory_follows_the_words_and_not_the_file(tmp_path, monkeypatch):
    (tmp_path / "text").write_text("extraordinarily incomprehensible characteristics\n" * 200_000)
    monkeypatch.setattr(opening, "BLOCK_BYTES", 8192)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 8192)
    monkeypatch.setattr(tally, "SCANNER_CHARACTERS", 0)
    Corpus.from_text("compile the patterns")
    tracemalloc.start()
    try:
        corpus = Corpus.from_files(tmp_path / "text")
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < corpus.total_bytes / 4


def test_a_text_that_cannot_be_cut_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(pretokenizer, "MAX_UNCUT_CHARACTERS", 100)
    with pytest.raises(InputError, match="more than 100 characters"):
        Corpus.from_text("a" * 101)
