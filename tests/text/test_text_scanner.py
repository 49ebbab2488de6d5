"""The compiled scanner and word table, against the regular expressions and a Counter."""

import itertools
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from languages import LANGUAGES, SYMBOLS, awkward_strings
from mintok.errors import InputError
from mintok.text import batches, opening, tally, word_table
from mintok.text.batches import Batch
from mintok.text.corpus import Corpus
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.scanner import word_ends

PRESETS = ["nanochat", "gpt2", "gpt4", "llama3", "o200k"]
PIECES = (st.sampled_from(SYMBOLS) | st.characters(codec="utf-8")).map(str.encode) | st.binary(max_size=2)
# The sort takes seven bytes at a time, so these agree up to the end of one step or two.
TAILS = st.lists(st.sampled_from(b"\0a\xff"), min_size=1, max_size=5).map(bytes)
WORDS = st.tuples(st.sampled_from([b"", b"a" * 6, b"\0" * 13]), TAILS).map(b"".join)


def assert_splits_as_the_pattern(name, stretches):
    pretokenizer = Pretokenizer.choose(name)
    data, stretch_ends = Batch(stretches).packed()
    ends, content = word_ends(data, stretch_ends, pretokenizer).tolist(), data.tobytes()
    scanned = [content[start:end] for start, end in itertools.pairwise([0, *ends])]
    expected = [text_bytes(word) for stretch in stretches for word in pretokenizer.split(stretch)]
    assert next((pair for pair in itertools.zip_longest(scanned, expected) if pair[0] != pair[1]), None) is None


@pytest.mark.parametrize("name", PRESETS)
def test_every_short_text_of_one_symbol_from_each_class(name):
    texts = (itertools.product("sLl好\u03011 \u3000\n'/", repeat=length) for length in range(5))
    assert_splits_as_the_pattern(name, list(map("".join, itertools.chain.from_iterable(texts))))


@pytest.mark.parametrize("name", PRESETS)
def test_awkward_strings_and_contractions(name):
    letters = "sdmtlverSDMTLVERſKxé"
    contractions = [f"{word}'{a}{b}" for word in ("", "I") for a in letters for b in ("", *letters)]
    assert_splits_as_the_pattern(name, [*awkward_strings(4, 4000), *contractions, *LANGUAGES.values()])


@pytest.mark.parametrize("name", PRESETS)
def test_code_points_of_every_plane_and_the_edges_of_utf8(name):
    points = map(chr, [*range(0, 0xD800, 5), *range(0xE000, 0x34000, 17), *range(0x34000, 0x110000, 999), 0x10FFFF])
    texts = list(map("".join, zip(itertools.cycle(SYMBOLS), points, itertools.cycle(SYMBOLS[1:]))))
    sequences = itertools.product(
        b"\xc0\xc1\xc2\xdf\xe0\xe4\xed\xef\xf0\xf4\xf5\xff", *[b"a\x80\x8f\x90\x9f\xa0\xaa\xbf"] * 3
    )
    assert_splits_as_the_pattern(name, texts + [bytes_text(bytes([*sequence, *b"a"])) for sequence in sequences])


@pytest.mark.parametrize("name", PRESETS)
@given(stretches=st.lists(st.lists(PIECES).map(b"".join), max_size=20))
def test_any_bytes(name, stretches):
    assert_splits_as_the_pattern(name, list(map(bytes_text, stretches)))


@given(st.lists(st.lists(WORDS, min_size=1, max_size=60), max_size=5))
def test_the_word_table_is_a_sorted_counter(lists):
    table, expected = word_table.WordTable(capacity=2), Counter()
    for words in lists:
        ids = table.add(np.frombuffer(bytearray().join(words), np.uint8), np.cumsum(list(map(len, words))))
        expected.update(words)
        first_seen = list(expected)
        assert [first_seen[word] for word in ids] == words
    assert [pair for part in table.sorted_parts() for pair in zip(*part, strict=True)] == sorted(expected.items())


@pytest.mark.parametrize("name", PRESETS)
@pytest.mark.parametrize("threads", [1, 3])
def test_a_corpus_is_the_same_however_it_is_counted(tmp_path, monkeypatch, name, threads):
    for seed in range(3):
        (tmp_path / f"{seed}.txt").write_bytes("".join(awkward_strings(seed, 200)).encode())
    options = {"paths": [tmp_path, "pride-and-prejudice"] if name == "nanochat" and threads == 3 else tmp_path}
    options |= {"pretokenizer": name, "special_tokens": ["好\n", "Ġ"]}
    plain = Corpus.from_files(**options)
    monkeypatch.setattr(tally, "SCANNER_CHARACTERS", 0)
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 100)
    monkeypatch.setattr(opening, "BLOCK_BYTES", 61)
    assert Corpus.from_files(**options, threads=threads) == plain


def test_too_many_distinct_words_for_the_scanner(monkeypatch):
    monkeypatch.setattr(tally, "SCANNER_CHARACTERS", 0)
    monkeypatch.setattr(tally, "MAX_DISTINCT_WORDS", 3)
    with pytest.raises(InputError, match="limit is 3 distinct"):
        Corpus.from_iterator(["one two three four"], threads=2)


def test_a_short_text_waits_for_no_compiler():
    program = "import sys, mintok; mintok.Corpus.from_text('a b ' * 1000); sys.exit('numba' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
