"""The checker's own reading of a text agrees with the solver's."""

import gzip
import io
import lzma
import random
import re
import sys

import pytest

from languages import awkward_strings
from mintok.errors import InputError
from mintok.text import pretokenizer
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS
from mintok_check import Refused, Rejected, origin, patterns
from mintok_check.text import check_text, documents, recount, splitting

TEXT = "It's 1813, the cat said.\r\n\r\n  Привет, мир!<s>می‌خواهم 你好。<s><s>x\rcafé  \n"
SCOPE = Corpus.from_text("a").scope()


def summary(corpus):
    return dict(zip(corpus.words, corpus.counts, strict=True)), corpus.special_count, corpus.input_sha256


def assert_agrees(paths, **options):
    corpus = Corpus.from_files(paths, **options)
    assert recount([str(path) for path in paths], corpus.scope()) == summary(corpus)


@pytest.mark.parametrize(
    ("content", "options"),
    [
        *((TEXT.encode(), {"pretokenizer": name}) for name in PRESETS),
        *((("\ufeff" + TEXT).encode(name), {}) for name in ("utf-8", "utf-16-le", "utf-16-be", "utf-32-le")),
        (TEXT.encode(), {"pattern": r"(\p{L})\p{L}|\d*"}),
        (TEXT.encode(), {"special_tokens": ["<s>", "<s><s>", "."]}),
        (TEXT.encode("cp1252", "ignore"), {"encoding": "cp1252"}),
        (b"\xef\xbb\xbf" + TEXT.encode("cp1252", "ignore"), {"raw": True}),
        (gzip.compress(TEXT.encode(), mtime=0), {}),
        (
            b"word\tcount\r\n\r\n the\t3\r\na<s>b\t 2.0 \t\r\n the\t4\nnever\t0",
            {"counts": True, "special_tokens": ["<s>"]},
        ),
    ],
    ids=lambda value: "" if isinstance(value, bytes) else ascii(value),
)
def test_one_file(tmp_path, content, options):
    (tmp_path / "input").write_bytes(content)
    assert_agrees([tmp_path / "input"], **options)


def test_random_bytes(tmp_path):
    generator = random.Random(0)
    symbols = [b"a", b"B", b" ", b"\n", b"\r", b"'s", b"1", b"<s>", b"<", b"\xff", b"\xd0", b"\xb0", b"."]
    for _ in range(100):
        (tmp_path / "input").write_bytes(b"x" + b"".join(generator.choices(symbols, k=30)))
        name = generator.choice(list(PRESETS))
        assert_agrees([tmp_path / "input"], raw=True, pretokenizer=name, special_tokens=["<s>"])


def test_folder_with_hidden_files_and_the_builtin_book(tmp_path):
    for name in ("a.txt", "inner/b.txt", ".DS_Store", ".git/c.txt"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(f"the text of {name}")
    assert_agrees([tmp_path])
    assert_agrees(["pride-and-prejudice"], special_tokens=["<|endoftext|>"])
    assert_agrees([tmp_path, "pride-and-prejudice"])


def test_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(TEXT.encode())))
    assert recount(["-"], SCOPE) == summary(Corpus.from_text(TEXT))


@pytest.mark.parametrize(
    ("content", "change", "message"),
    [
        (b"caf\xe9", {}, "not utf-8 text"),
        (gzip.compress(b"abc", mtime=0)[:-6], {}, "damaged gzip"),
        (b"a\t1\nb\tx", {"reading": SCOPE["reading"] | {"counts": True}}, "not word<TAB>count"),
        (b"a", {"reading": SCOPE["reading"] | {"encoding": "base64"}}, "scope"),
        (b"a", {"reading": None}, "scope"),
        (b"a", {"pattern": "("}, "scope"),
        (b"a", {"special_tokens": [3]}, "scope"),
    ],
)
def test_bad_input_is_a_value_error(tmp_path, content, change, message):
    (tmp_path / "input").write_bytes(content)
    with pytest.raises(ValueError, match=message):
        recount([str(tmp_path / "input")], SCOPE | change)


@pytest.mark.parametrize("change", [{"pattern": r"\w+"}, {"special_tokens": ["Darcy"]}])
def test_the_builtin_counts_do_not_stand_in_for_the_text(change):
    with pytest.raises(ValueError, match="needs the text"):
        recount(["pride-and-prejudice"], SCOPE | change)


@pytest.mark.parametrize("name", PRESETS)
def test_streaming_in_small_blocks(tmp_path, monkeypatch, name):
    (tmp_path / "input").write_bytes("".join(awkward_strings(seed=7, count=800)).encode())
    monkeypatch.setattr(documents, "BLOCK_BYTES", 23)
    monkeypatch.setattr(splitting, "HELD_BYTES", 100)
    monkeypatch.setattr(splitting, "HELD_PIECES", 100)
    assert PRESETS[name] == origin.PRESETS[name]
    assert_agrees([tmp_path / "input"], pretokenizer=name, special_tokens=["the", "the ", "e'"])


@pytest.mark.parametrize("pattern", [r"(?<=a)\S+|^.|\b\d|a*", r"\G\w|\s", r"\w+$|(?m:^ +)"])
def test_a_search_that_is_taken_up_again_finds_the_same(tmp_path, monkeypatch, pattern):
    (tmp_path / "input").write_bytes("".join(awkward_strings(seed=8, count=200)).encode())
    whole = Corpus.from_files(tmp_path / "input", pattern=pattern)
    monkeypatch.setattr(pretokenizer, "_BATCH_PRETOKENS", 1)
    monkeypatch.setattr(splitting, "MATCHES_AT_ONCE", 0)
    assert Corpus.from_files(tmp_path / "input", pattern=pattern) == whole
    assert recount([str(tmp_path / "input")], whole.scope()) == summary(whole)


def test_a_pattern_that_backtracks_without_end(tmp_path, monkeypatch):
    pattern, text = r"(?:.|.|..)+\d", "the cat and the dog and the hen and the fox"
    (tmp_path / "input").write_text(text)
    monkeypatch.setattr(pretokenizer, "PATIENCE_SECONDS", 0.05)
    monkeypatch.setattr(splitting, "FIRST_SECONDS", 0.05)
    for attempt in (
        lambda: Corpus.from_text(text, pattern=pattern),
        lambda: Corpus.from_iterator([text[:12]] * 10_000, pattern=pattern),
        lambda: pretokenizer.Pretokenizer.choose(pattern=pattern).split(text),
    ):
        with pytest.raises(InputError, match="backtracks too much"):
            attempt()
    with pytest.raises(Refused, match="backtracks too much"):
        recount([str(tmp_path / "input")], SCOPE | {"pattern": pattern})


def test_other_counts_under_another_unicode_version_name_both(tmp_path):
    (tmp_path / "input").write_text("a")
    inputs, scope = [str(tmp_path / "input")], SCOPE | {"unicode": "9.0.0"}
    assert re.fullmatch(r"\d+\.\d+\.\d+", SCOPE["unicode"])
    assert check_text(inputs, scope, {b"a": 1}, 0) == []
    with pytest.raises(Rejected, match=f"under Unicode 9.0.0, .* has Unicode {SCOPE['unicode']}"):
        check_text(inputs, scope, {b"a": 2}, 0)


def test_a_pattern_that_unrolls_without_end(monkeypatch):
    monkeypatch.setattr(patterns, "COMPILING_SECONDS", 0.05)
    with pytest.raises(Refused, match="too large to compile"):
        recount(["unread"], SCOPE | {"pattern": "((a{999}){999}){999}"})


def test_a_version_1_run_took_the_bytes_of_an_xz_file_as_they_are(tmp_path):
    (path := tmp_path / "text.xz").write_bytes(packed := lzma.compress(b"the theatre"))
    corpus = Corpus.from_files(path, raw=True)
    for version, content in ((1, packed), (2, b"the theatre")):
        counts, _, _ = recount([str(path)], corpus.scope(), version)
        assert sum(len(word) * count for word, count in counts.items()) == len(content)
