"""mintok pack and its compiled encoder, against the plain encoder."""

import gzip
import itertools
import json
import os
import random
from pathlib import Path

import numpy as np
import pytest

from languages import ENGLISH, LANGUAGES, awkward_strings
from mintok import InputError, Tokenizer
from mintok.text import batches
from mintok.text.decoding import Reading
from mintok.text.foreign import FOREIGN
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.tokenizer import packing
from mintok.tokenizer.core import CoreTokenizer
from mintok.tokenizer.encoders import Bpe, PlainBpe


def write_shard(path, texts, field="text"):
    Path(path).write_text("".join(json.dumps({field: text}) + "\n" for text in texts))


def plainly(tokenizer, texts):
    separator = tokenizer.encode(tokenizer.eos) if tokenizer.eos else []
    return [token for text in texts for token in tokenizer.encode(text, special=False) + separator]


def some_substrings(data, generator):
    return [data[start : start + generator.randint(2, 7)] for start in generator.choices(range(len(data)), k=300)]


@pytest.mark.parametrize("splitter", [*PRESETS, Pretokenizer.choose(pattern=r"\w+|(?<=a) ")], ids=str)
@pytest.mark.parametrize("threads", [1, 3])
def test_the_ids_are_those_of_the_plain_encoder(splitter, threads, tmp_path, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 300)
    monkeypatch.setattr(packing, "CACHED_WORDS", 200)
    texts = ["", *awkward_strings(threads, 100), "", "", "a<e>b", "a" * 2000, "".join(LANGUAGES.values()) * 3, ""]
    write_shard(tmp_path / "a.jsonl", texts)
    stray = b"\xff\xd0 a\r\n\xe5\xa5" * 100
    (tmp_path / "b.txt").write_bytes(stray)
    vocabulary = some_substrings("".join(texts).encode() + stray, random.Random(threads))
    tokenizer = Tokenizer(vocabulary, splitter, eos="<e>" if threads == 1 else None)
    packed = tokenizer.pack(
        [tmp_path / "a.jsonl", tmp_path / "b.txt"], tmp_path / "x.bin", raw=True, special=False, threads=threads
    )
    ids = np.fromfile(tmp_path / "x.bin", "<u2").tolist()
    assert ids == plainly(tokenizer, [*texts, stray])
    assert (packed.documents, packed.tokens) == (len(texts) + 1, len(ids))


@pytest.mark.parametrize("kind", [Bpe, PlainBpe])
def test_any_encoder_packs(kind, tmp_path):
    write_shard(tmp_path / "a.jsonl", texts := awkward_strings(3, 100))
    ranked = dict.fromkeys(token for token in some_substrings("".join(texts).encode(), random.Random(3)) if token[1:])
    tokenizer = CoreTokenizer(Pretokenizer.choose("gpt2"), kind(ranked), ["<e>"])
    options = {"eos": "<e>", "special": True, "force": False, "threads": 2, "progress": False}
    packing.pack(tokenizer, [str(tmp_path / "a.jsonl")], tmp_path / "ids.npy", Reading(raw=True), **options)
    assert np.load(tmp_path / "ids.npy").tolist() == tokenizer.encode("".join(f"{text}<e>" for text in texts))


@pytest.mark.parametrize("splitter", ["nanochat", "o200k", Pretokenizer.choose(pattern=r"\w+")], ids=str)
def test_a_long_text_encodes_as_its_words_do(splitter):
    part = "".join(awkward_strings(2, 200))
    tokenizer, text = Tokenizer(some_substrings(part.encode(), random.Random(2)), splitter), part * 100
    assert len(text) > 2**18
    words = tokenizer.pretokenizer.split(text)
    splits = {word: tokenizer.segment(word.encode()) for word in set(words)}
    assert [tokenizer.decode_bytes([n]) for n in tokenizer.encode(text)] == [t for word in words for t in splits[word]]


@pytest.mark.parametrize(("size", "dtype"), [(65_536, "<u2"), (65_537, "<u4")])
def test_ids_widen_only_past_65536_tokens(size, dtype, tmp_path):
    pairs = map(bytes, itertools.product(range(256), repeat=2))
    tokenizer = Tokenizer(itertools.islice(pairs, size - 257), eos="<e>")
    (tmp_path / "text").write_text(ENGLISH)
    tokenizer.pack(tmp_path / "text", tmp_path / "ids.npy")
    ids = np.load(tmp_path / "ids.npy", mmap_mode="r")
    assert (ids.dtype, ids[-1], tokenizer.decode(ids)) == (dtype, size - 1, ENGLISH + "<e>")


@pytest.fixture
def tokenizer(command):
    tokenizer = Tokenizer([b"ab"], eos="<e>")
    tokenizer.save("run")
    return tokenizer


def test_a_folder_is_read_as_solve_reads_it(command, tokenizer):
    os.mkdir("in")
    write_shard("in/1.jsonl", ["\ufeffab\r\n", None, ""], field="body")
    write_shard("in/2.jsonl", [])
    Path("in/3.txt.gz").write_bytes(gzip.compress("я<e>".encode("utf-16")))
    for _ in range(2):  # the second time, the output is in the folder
        figures = command("pack run in --field body --out in/ids.bin --no-special --force --json").json
        assert np.fromfile("in/ids.bin", "<u2").tolist() == plainly(tokenizer, ["ab\n", "", "я<e>"])
        assert (figures["documents"], figures["tokens"], figures["eos_id"]) == (3, 10, 257)


def test_the_runs_own_text_has_the_runs_tokens_and_no_second_eos(command):
    Path("text.txt").write_text("one<|e|>two<|e|>")
    assert command("solve text.txt --eos <|e|> --vocab-size 259 --out run --json").json["tokens"] == 4
    Path("open.txt").write_text("one<|e|>two")
    assert command("pack run text.txt open.txt --out ids.bin --json").json["documents"] == 2
    assert np.fromfile("ids.bin", "<u2").tolist() == [256, 258, 257, 258] * 2


def test_an_eos_at_the_end_of_a_batch_is_not_doubled(tokenizer, monkeypatch):
    monkeypatch.setattr(batches, "BATCH_CHARACTERS", 1)
    Path("text").write_text("ab<e>")
    assert tokenizer.pack(["text", "text"], "ids.bin").tokens == 4


def test_a_record_cannot_forge_a_separator_and_the_summary_counts_the_places(command, tokenizer):
    write_shard("a.jsonl", ["ab<e>", "<e><e>"])
    assert "In 3 places a record spells a special token" in command("pack run a.jsonl --out ids.bin").text
    assert np.fromfile("ids.bin", "<u2").tolist() == plainly(tokenizer, ["ab<e>", "<e><e>"])


@pytest.mark.parametrize(
    ("name", "content", "flags", "text", "other_flags", "other_text"),
    [
        ("a.jsonl", b'{"text": "title", "body": "prose"}', "--field body", "prose", "--field text", "title"),
        ("a.txt", b"caf\xc3\xa9", "--encoding latin-1", "cafÃ©", "--encoding utf-8", "café"),
        ("a.txt", b"a\r\nb", "--raw", "a\r\nb", "--encoding utf-8", "a\nb"),
        ("a.jsonl", b'{"text": "x"}', "--format text", '{"text": "x"}', "--format jsonl", "x"),
        ("a.json", b'{"text": "xy"}', "--format jsonl", "xy", "--format text", '{"text": "xy"}'),
        ("a.csv", b"id,text\n1,hello", "--field text", "hello", "--field id", "1"),
    ],
)
def test_inputs_are_read_as_the_run_read_its_own(command, name, content, flags, text, other_flags, other_text):
    Path(name).write_bytes(content)
    assert command(f"solve {name} {flags} --vocab-size 257 --out run").status == 0
    assert command("export run --out alone").status == 0
    for source, given, expected in (("run", "", text), ("alone", "", text), ("run", other_flags, other_text)):
        assert command(f"pack {source} {name} {given} --out ids.bin --force").status == 0
        assert Tokenizer.load("run").decode(np.fromfile("ids.bin", "<u2")) == expected


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("good.txt broken.jsonl --out old.bin", "broken.jsonl"),
        ("good.txt missing --out old.bin", "cannot read missing"),
        ("empty.txt --out old.bin", "no text"),
        ("old.bin --out old.bin", "is an input"),
        ("pride-and-prejudice --out old.bin", "only counts"),
        ("good.txt --out ids.json", "*.bin or *.npy"),
        ("good.txt --out old.bin --threads 0", "--threads"),
        ("good.txt --out good.txt/ids.bin", "cannot make the folder"),
    ],
)
def test_a_refusal_leaves_every_file_as_it_was(command, tokenizer, arguments, message):
    contents = {"good.txt": "ab", "broken.jsonl": '{"text": "a"}\n{"text', "empty.txt": "", "old.bin": "old"}
    for name, content in contents.items():
        Path(name).write_text(content)
    assert message in command(f"pack run {arguments} --force").errors
    assert {name: Path(name).read_text() for name in os.listdir() if name != "run"} == contents


def test_words_of_another_library_cannot_be_encoded(tmp_path):
    (warning,) = Tokenizer([b"ab"], FOREIGN).save(tmp_path)
    assert "mintok encode" not in warning
    tokenizer = Tokenizer.load(tmp_path)
    assert tokenizer.segment(b"abc") == [b"ab", b"c"]
    (tmp_path / "text").write_text("ab")
    for use in (lambda: tokenizer.encode("ab"), lambda: tokenizer.pack(tmp_path / "text", tmp_path / "ids.bin")):
        with pytest.raises(InputError, match="cannot encode text"):
            use()
