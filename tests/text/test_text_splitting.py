"""Pretokenizers, whole and streaming."""

import itertools
import tracemalloc
from unittest import mock

import pytest
from hypothesis import given
from hypothesis import strategies as st

from languages import SYMBOLS, awkward_strings
from mintok.errors import InputError
from mintok.text import batches, opening, pretokenizer, tally
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.text.specials import mark_specials, split_at_specials

SAMPLE = "He'S 12345 camelCase!\n\n  x \n"
AWKWARD = st.lists(st.sampled_from(SYMBOLS) | st.characters(codec="utf-8"), min_size=20, max_size=200).map("".join)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("nanochat", "He|'S| |12|34|5| camelCase|!\n\n| | x| \n"),
        ("gpt2", "He|'|S| 12345| camelCase|!|\n\n | x| \n"),
        ("gpt4", "He|'S| |123|45| camelCase|!\n\n| | x| \n"),
        ("llama3", "He|'S| |123|45| camelCase|!\n\n| | x| \n"),
        ("o200k", "He'S| |123|45| camel|Case|!\n\n| | x| \n"),
        ("none", SAMPLE),
    ],
)
def test_presets(name, expected):
    assert Pretokenizer.choose(name).split(SAMPLE) == expected.split("|")


@pytest.mark.parametrize("name", PRESETS)
@given(text=AWKWARD, size=st.integers(1, 12))
def test_a_text_splits_in_parts_as_it_does_whole(name, text, size):
    splitter = Pretokenizer.choose(name)
    whole = splitter.split(text)
    assert "".join(whole) == text
    with mock.patch.object(pretokenizer, "PART_CHARACTERS", size):
        assert list(itertools.chain.from_iterable(splitter.split_in_batches(text))) == whole


@pytest.mark.parametrize("name", [name for name in PRESETS if PRESETS[name]])
def test_a_safe_cut_is_one_whatever_surrounds_it(name):
    splitter = Pretokenizer.choose(name)
    pairs = itertools.product(dict.fromkeys(SYMBOLS), repeat=2)
    for pair, (before, after) in itertools.product(pairs, [("", ""), ("a", "s"), ("1", "\n"), (" ", " "), ("'", "1")]):
        if cut := splitter.last_safe_cut(text := "".join(pair)):
            halves = splitter.split(before + text[:cut]) + splitter.split(text[cut:] + after)
            assert halves == splitter.split(before + text + after)


@given(st.lists(st.text("abc", max_size=5), max_size=8))
def test_special_tokens_may_straddle_chunks(chunks):
    specials = ("ab", "aba", "bb")
    marked = "".join(f"<{part}>" if is_special else part for is_special, part in mark_specials(chunks, specials))
    whole = split_at_specials("".join(chunks), specials)
    assert marked == "".join(f"<{part}>" if index % 2 else part for index, part in enumerate(whole))


@given(text=AWKWARD, pattern=st.sampled_from([r"\w+", r"\d*", r"(?<=a)\S+|^.", r"\s|$"]))
def test_the_pretokens_of_any_pattern_join_up_to_the_text(text, pattern):
    words = Pretokenizer.choose(pattern=pattern).split(text)
    assert "".join(words) == text and all(words)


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
        corpus = Corpus.from_files(tmp_path / "text", threads=1)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < corpus.total_bytes / 4


def test_a_text_that_cannot_be_cut_is_refused_at_the_limit(monkeypatch):
    monkeypatch.setattr(batches, "MAX_UNCUT_CHARACTERS", 100)
    with pytest.raises(InputError, match="more than 100 characters"):
        Corpus.from_text("a" * 101)
