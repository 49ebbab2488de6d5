"""The compiled scanner and word table, against the regular expressions and a Counter."""

import itertools
import random
import subprocess
import sys
from collections import Counter

import numpy as np
import pytest

from languages import LANGUAGES, SYMBOLS, awkward_strings
from mintok.errors import InputError
from mintok.text import batches, opening, tally, word_table
from mintok.text.batches import Batch
from mintok.text.corpus import Corpus
from mintok.text.decoding import bytes_text, text_bytes
from mintok.text.pretokenizer import Pretokenizer
from mintok.text.scanner import word_ends

PRESETS = ["nanochat", "gpt2", "gpt4", "o200k"]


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
def test_any_code_point_and_any_bytes(name):
    generator = random.Random(5)
    points = map(chr, [*range(0, 0xD800, 5), *range(0xE000, 0x34000, 17), *range(0x34000, 0x110000, 999), 0x10FFFF])
    texts = [generator.choice(SYMBOLS) + point + generator.choice(SYMBOLS) for point in points]
    edges = b"a 1\x80\x8f\x90\x9f\xa0\xaa\xbf\xc0\xc1\xc2\xdf\xe0\xe4\xed\xef\xf0\xf4\xf5\xff"
    texts += [bytes_text(bytes(generator.choices(edges, k=7))) for _ in range(6000)]
    assert_splits_as_the_pattern(name, texts)


def test_the_word_table_is_a_sorted_counter(monkeypatch):
    monkeypatch.setattr(word_table, "_FIRST_CAPACITY", 2)
    generator, table, expected = random.Random(6), word_table.WordTable(), Counter()
    assert list(table.sorted_parts()) == []
    for _ in range(20):
        stems = [b"", b"a" * 6, b"\0" * 13]
        tails = (bytes(generator.choices(b"\0a\xff", k=generator.randint(1, 5))) for _ in range(200))
        words = [generator.choice(stems) + tail for tail in tails]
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
