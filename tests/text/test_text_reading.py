"""Files, folders, gzip and standard input, as people save them."""

import bz2
import gzip
import io
import lzma
import sys

import pytest
from xopen import zstd

from mintok.display import show_token
from mintok.errors import InputError
from mintok.text import tally
from mintok.text.corpus import Corpus

TEXT = "The café’s owner said “no”.\n\nThe owner left.\n"
CLEAN = Corpus.from_text(TEXT)


@pytest.fixture
def read(tmp_path):
    def read(content, **options):
        (tmp_path / "book.txt").write_bytes(content)
        return Corpus.from_files(tmp_path / "book.txt", **options)

    return read


def table(corpus):
    return dict(zip(corpus.words, corpus.counts, strict=True))


SAVED_AS = {
    "bom and crlf": (TEXT.replace("\n", "\r\n").encode("utf-8-sig"), None),
    "cr": (TEXT.replace("\n", "\r").encode(), None),
    "utf-16": (TEXT.encode("utf-16"), None),
    "utf-16-be": (("\ufeff" + TEXT).encode("utf-16-be"), None),
    "utf-16 named": (TEXT.encode("utf-16-le"), "utf-16-le"),
    "utf-32": (TEXT.encode("utf-32"), None),
    "cp1252": (TEXT.encode("cp1252"), "windows-1252"),
    "mac roman": (TEXT.encode("mac-roman"), "mac-roman"),
    "gzip": (gzip.compress(TEXT.encode()), None),
    "zstd in two frames": (zstd.compress(TEXT.encode()[:8]) + zstd.compress(TEXT.encode()[8:]), None),
    "pzstd": (b"P*M\x18\4\0\0\0size" + zstd.compress(TEXT.encode()), None),
    "xz": (lzma.compress(TEXT.encode("utf-16")), None),
    "bzip2": (bz2.compress(TEXT.encode()), None),
    "a mark beats the option": (TEXT.encode("utf-8-sig"), "cp1252"),
    "gzip in two members": (gzip.compress(TEXT.encode()[:8]) + gzip.compress(TEXT.encode()[8:]), None),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_saved_forms_read_as_the_clean_file(read, form):
    content, encoding = SAVED_AS[form]
    corpus = read(content, encoding=encoding)
    assert (table(corpus), corpus.input_sha256) == (table(CLEAN), CLEAN.input_sha256)


REFUSED = {
    r"book\.txt.*0xe9 at offset 7.*`encoding`.*`raw=True`": TEXT.encode("cp1252"),
    "0x89 at offset 0": b"\x89PNG\r\n\x1a\n",
    "UTF-8 text .byte 0xff at offset 5": b"\xef\xbb\xbfab\xff",
    "UTF-16 text .byte 0x00 at offset 4": "a".encode("utf-16") + b"\x00\xdc",
    "damaged gzip, zstd": zstd.compress(TEXT.encode())[:-5],
    "damaged.*xz": lzma.compress(TEXT.encode())[:-20] + bytes(20),
    "damaged.*bzip2": bz2.compress(TEXT.encode())[:-20] + bytes(20),
    "damaged gzip": gzip.compress(TEXT.encode())[:-10],
    "there is no text": b"\xef\xbb\xbf",
}


@pytest.mark.parametrize("message", REFUSED)
def test_what_is_not_text_is_named(read, message):
    with pytest.raises(InputError, match=message):
        read(REFUSED[message])


@pytest.mark.parametrize("text", ["BZh is no archive", "a\0b\0", "\0\0\0a", "+/v8", "x"])
def test_a_text_is_not_taken_for_anything_else(tmp_path, text):
    (tmp_path / "unzipped.gz").write_text(text)
    assert Corpus.from_files(tmp_path / "unzipped.gz", pretokenizer="none").words == (text.encode(),)


def test_raw_keeps_every_byte(read):
    content = b"\xef\xbb\xbf%PDF\r\n\xff"
    assert read(content, raw=True, pretokenizer="none").words == (content,)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"encoding": "klingon"}, "unknown encoding"),
        ({"encoding": "base64"}, "unknown encoding"),
        ({"encoding": "latin-1", "raw": True}, "cannot go with"),
        ({"pretokenizer": "gpt5"}, "unknown pretokenizer"),
        ({"special_tokens": [""]}, "at least one character"),
    ],
)
def test_bad_options(read, options, message):
    with pytest.raises(InputError, match=message):
        read(b"text", **options)


def test_a_folder_is_its_visible_files_and_no_word_joins_two(tmp_path):
    for name, content in {"a.txt": "ab", "inner/b.txt": "ab", ".DS_Store": "hidden", ".git/c": "hidden"}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(content)
    (tmp_path / "loop").symlink_to(tmp_path)
    corpus = Corpus.from_files(tmp_path)
    assert table(corpus) == {b"ab": 2}
    assert f"left out links to folders: {tmp_path / 'loop'}." in corpus.notes[0]


def test_the_order_of_files_does_not_change_the_scope(tmp_path):
    paths = [tmp_path / "a", tmp_path / "b"]
    for path in paths:
        path.write_text(path.name)
    assert Corpus.from_files(paths).scope() == Corpus.from_files(paths[::-1]).scope()
    assert Corpus.from_files(paths).scope() != Corpus.from_files(paths[0]).scope()


def test_missing_file_and_empty_folder(tmp_path):
    with pytest.raises(InputError, match="no such file"):
        Corpus.from_files(tmp_path / "missing")
    with pytest.raises(InputError, match="holds no files"):
        Corpus.from_files(tmp_path)


def test_gzip_on_standard_input(monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(gzip.compress(TEXT.encode()))))
    assert table(Corpus.from_files("-")) == table(CLEAN)


def test_the_place_of_the_longest_word(read):
    assert read(b"one\ntwo\nthe longest\nfour").longest_place == "book.txt, line 3"


def test_too_many_distinct_words(read, monkeypatch):
    monkeypatch.setattr(tally, "MAX_DISTINCT_WORDS", 3)
    with pytest.raises(InputError, match="limit is 3 distinct"):
        read(b"one two three four")


def test_the_builtin_book():
    assert Corpus.from_files("pride-and-prejudice").total_bytes == 684_768
    with pytest.raises(InputError, match="text is needed"):
        Corpus.from_files("pride-and-prejudice", pretokenizer="gpt2")


@pytest.mark.parametrize(
    ("token", "shown"),
    [
        (" мир".encode(), " мир"),
        ("好".encode() + "好".encode()[:2], r"好\xe5\xa5"),
        (b"\x1b[0m\n\\", r"\x1b[0m\n\\"),
        ("\u0301a\u202e".encode(), r"\u0301a\u202e"),
    ],
)
def test_tokens_are_shown_safely(token, shown):
    assert show_token(token) == shown
