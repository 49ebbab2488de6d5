"""The checker's own reading of a text agrees with the solver's."""

import gzip
import io
import random
import sys

import pytest

from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS
from mintok_check.text import recount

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
