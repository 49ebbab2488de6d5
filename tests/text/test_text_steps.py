"""A base that changes a text on its way to words is read and encoded as the tokenizers library does it."""

import functools
import json
import tempfile
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st
from tokenizers import AddedToken, normalizers
from tokenizers import pre_tokenizers as steps

from bases import NEW_TEXT, OLD_TEXT, derived, like_gpt2, like_pythia, save_base
from foreign import split_by, then_bytes
from mintok import Base, Corpus, InputError, Result, Tokenizer
from mintok.run.held_out import count_tokens
from token_strategies import texts

ADDED = [
    AddedToken("<l>", lstrip=True, normalized=False),
    AddedToken("<r>", rstrip=True),
    AddedToken("cat", single_word=True),
    AddedToken("x<", normalized=True),
    AddedToken("a. b"),
    "  ",
]
KINDS = {
    "added tokens": {},
    "NFC": {"normalizer": normalizers.NFC()},
    "other normalisers": {"normalizer": normalizers.Sequence([normalizers.NFKC(), normalizers.Lowercase()])},
    "a prefix space": {"pre_tokenizer": steps.ByteLevel(add_prefix_space=True)},
    "several steps": {"pre_tokenizer": then_bytes(steps.Punctuation(), split_by(" ", "merged_with_next"))},
    "steps after the bytes": {"pre_tokenizer": steps.Sequence([steps.ByteLevel(False), steps.Digits(True)])},
}
PARTS = ("<l>", "<r>", "cat", "x<|end|>", "a. b", "e\u0301", "²")


@functools.cache
def made(kind):
    """The base, its extension, and that one's file in the library."""
    old = like_gpt2()
    for part, value in KINDS[kind].items():
        setattr(old, part, value)
    old.add_tokens(ADDED)
    with tempfile.TemporaryDirectory() as folder:
        base = Base.choose(save_base(old, f"{folder}/base"), None)
        derived(base).save(f"{folder}/new")
        return base, Tokenizer.load(f"{folder}/new"), tokenizers.Tokenizer.from_file(f"{folder}/new/tokenizer.json")


def counted(base, text, **options):
    return Corpus.from_text(text, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens, **options)


@settings(max_examples=150)
@given(st.sampled_from(list(KINDS)), texts(*PARTS))
def test_ids_and_counts_are_the_library_s(kind, text):
    base, ours, theirs = made(kind)
    assert ours.encode(text) == ours.encode(text.encode()) == theirs.encode(text).ids
    assert count_tokens(ours.encoder, counted(base, text + "z", raw=True)) == len(theirs.encode(text + "z").ids)


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS)
def test_a_long_text_and_records_are_packed_as_the_library_encodes_them(kind, tmp_path, monkeypatch):
    monkeypatch.setattr("mintok.text.batches.BATCH_CHARACTERS", 23)
    monkeypatch.setattr("mintok.text.steps._WINDOW", 4096)
    _, ours, theirs = made(kind)
    pieces = [*PARTS, *OLD_TEXT.split()[:20], *" " * 20, "\n"]
    text = "".join(np.random.default_rng(0).choice(pieces, 6000))
    (tmp_path / "a.txt").write_text(text)
    records = [NEW_TEXT, "cats  <l> e\u0301"]
    (tmp_path / "b.jsonl").write_text("".join(json.dumps({"text": record}) + "\n" for record in records))
    ours.pack([tmp_path / "a.txt", tmp_path / "b.jsonl"], tmp_path / "ids.npy")
    assert np.load(tmp_path / "ids.npy").tolist() == [n for each in (text, *records) for n in theirs.encode(each).ids]


def test_the_scope_names_the_library_only_where_it_changed_the_text():
    base = made("NFC")[0]
    same, changed = counted(base, "é cat"), counted(base, "e\u0301 cat")
    assert same.words == changed.words
    assert same.scope() == Corpus.from_text("é cat", pretokenizer="gpt2", special_tokens=base.special_tokens).scope()
    for corpus in (changed, Corpus.from_sources([same, changed]), counted(made("a prefix space")[0], " a")):
        scope = corpus.scope()
        assert (scope["pretokenizer"], scope["pattern"], scope["split_by"]["tokenizer"]) == ("foreign", None, "base")


@pytest.mark.parametrize("kind", ["NFC", "a prefix space"])
def test_bytes_that_are_not_utf_8_pass_through(kind):
    ours = made(kind)[1]
    assert ours.decode_bytes(ours.encode(b" \xff\xef\xbf\xbd \xc3  <l>")) == b" \xff\xef\xbf\xbd \xc3<l>"


def test_counts_made_without_the_steps_serve_only_if_those_change_nothing(command):
    base = Base.choose(save_base(like_pythia(), "base"), None)
    plain = functools.partial(Corpus.from_text, pretokenizer="gpt2", special_tokens=base.special_tokens)
    assert base.adopt(plain("café")).pretokenizer == base.pretokenizer
    with pytest.raises(InputError, match="counted without the normaliser NFC of base"):
        base.adopt(plain("cafe\u0301"))
    Path("a.txt").write_text("cafe\u0301")
    command("count a.txt --pretokenizer gpt2 --out a.counts")
    with pytest.raises(InputError, match="counted without the normaliser NFC"):
        Corpus.from_files("a.counts", pretokenizer=base.pretokenizer)
    # Under fewest the text stays as it is.
    assert base.under("fewest").adopt(counted(base, "café")).pretokenizer == plain("a").pretokenizer
    with pytest.raises(InputError, match="counted with the normaliser NFC"):
        base.under("fewest").adopt(counted(base, "cafe\u0301"))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["NFC", "a prefix space"])
def test_a_run_counts_as_its_file_does_and_verify_says_what_it_confirms(kind, command):
    old = like_gpt2()
    for part, value in KINDS[kind].items():
        setattr(old, part, value)
    save_base(old, "base", {"chat_template.jinja": "{{ 1 }}"})
    Path("a.txt").write_text(text := NEW_TEXT + "<e>cafe\u0301")
    Path("b.txt").write_text(other := "мир<|end|>e\u0301")
    solve = "solve a.txt --extend base --add 3 --eos <e> --held-out b.txt --no-local-search --gap 50 --out run --json"
    result = command(solve).json
    theirs = tokenizers.Tokenizer.from_file("run/tokenizer.json")
    assert (result["tokens"], result["held_out"]["tokens"]) == (len(theirs.encode(text)), len(theirs.encode(other)))
    assert command("encode run a.txt").json == theirs.encode(text).ids
    assert b"NOT recounted" in command("verify run --text a.txt").output
    assert command("verify run --text b.txt").status == 1
    assert command(f"{solve} --resume").json["vocabulary_hex"] == result["vocabulary_hex"]
    assert "tiktoken would give other ids" in command("export run --to tiktoken --out run.tiktoken").refusal
    Result.load("run").save("copy")
    assert all(Path("copy", file.name).read_bytes() == file.read_bytes() for file in Path("run").glob("[tc]*.j*"))
