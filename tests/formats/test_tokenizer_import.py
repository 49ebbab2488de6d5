"""Opening each format of tokenizer."""

import json
import shutil
from pathlib import Path

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models
from tokenizers import pre_tokenizers as steps

from foreign import TRAINING_TEXT, save_ranks, saved, sentencepiece_model, trained, with_characters
from mintok import Tokenizer
from mintok.baselines.bpe import train_bpe
from mintok.errors import InputError
from mintok.formats.importing import load_ranked_vocabulary, load_tokenizer, load_vocabulary
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import Pretokenizer

BYTE_LEVEL = steps.ByteLevel(add_prefix_space=False)


def save_bpe(command, pretokenizer, out):
    Path("text").write_text(TRAINING_TEXT, "utf-8")
    assert command(f"bpe text --pretokenizer {pretokenizer} --vocab-size 356 --out {out}").status == 0


def count(imported, text, pretokenizer=None):
    imported.complete(pretokenizer and Pretokenizer.choose(pretokenizer), ())
    return sum(len(imported.write(span).tokens) for span in imported.split(text))


def test_an_added_token_does_not_displace_the_ordinary_token_of_the_same_bytes(tmp_path):
    theirs = trained(BYTE_LEVEL, text="a b b b")
    theirs.add_tokens([" b"])
    imported = load_tokenizer(saved(theirs, tmp_path))
    assert (imported.learned_tokens, imported.vocab_size) == ([b" b"], theirs.get_vocab_size())


def test_an_early_file_with_no_model_type_and_merges_as_strings(tmp_path):
    theirs = trained(BYTE_LEVEL)
    data = json.loads(theirs.to_str())
    del data["model"]["type"], data["pre_tokenizer"]["use_regex"]
    data["model"]["merges"] = [" ".join(pair) for pair in data["model"]["merges"]]
    (tmp_path / "old.json").write_text(json.dumps(data), encoding="utf-8-sig")
    assert count(load_tokenizer(tmp_path / "old.json"), TRAINING_TEXT) == len(theirs.encode(TRAINING_TEXT))


def test_every_format_gives_the_same_vocabulary(command, tmp_path):
    corpus = Corpus.from_text(TRAINING_TEXT)
    bpe = train_bpe(corpus.words, corpus.counts, 100)
    save_bpe(command, "nanochat", "pair")
    shutil.copy(tmp_path / "pair/vocab.json", tmp_path / "encoder.json")
    (tmp_path / "vocab.bpe").write_bytes((tmp_path / "pair/merges.txt").read_bytes().replace(b"\n", b"\r\n"))
    save_ranks(tmp_path / "tokenizer.model", bpe.vocabulary)
    for path in ("pair", "pair/vocab.json", "pair/merges.txt", "encoder.json", "vocab.bpe", "tokenizer.model"):
        imported = load_tokenizer(tmp_path / path)
        assert (imported.learned_tokens, imported.pretokenizer is None) == (sorted(bpe.vocabulary), path != "pair")
        assert load_ranked_vocabulary(tmp_path / path) == list(bpe.vocabulary)
        assert count(imported, TRAINING_TEXT, "nanochat") == bpe.tokens
    ours = Tokenizer(bpe.vocabulary, "gpt4", ["<s>"])
    ours.save(tmp_path / "ours")
    shutil.copy(tmp_path / "ours/tokenizer.json", tmp_path / "alone.json")
    for path in ("ours", "ours/tokenizer.json", "ours/tokenizer_config.json", "alone.json"):
        imported = load_tokenizer(tmp_path / path)
        assert imported.learned_tokens == sorted(bpe.vocabulary)
        assert (imported.pretokenizer.name, imported.vocab_size) == ("gpt4", 357)
        assert count(imported, TRAINING_TEXT) == len(ours.encode(TRAINING_TEXT))


def test_a_start_loses_its_marks(tmp_path):
    theirs = with_characters(models.WordPiece(unk_token="<unk>"), steps.Whitespace(), text="abc abc xbc")
    assert b"bc" in load_vocabulary(saved(theirs, tmp_path))
    (tmp_path / "model").mkdir()
    sentencepiece_model(tmp_path / "model/spiece.model", "the the\n" * 9, 270)
    assert b" the" in load_vocabulary(tmp_path / "model")


def test_the_saved_baseline_works_in_the_library(command, tmp_path):
    corpus = Corpus.from_text(TRAINING_TEXT, pretokenizer="gpt2")
    bpe = train_bpe(corpus.words, corpus.counts, 100)
    save_bpe(command, "gpt2", ".")
    theirs = LibraryTokenizer(models.BPE.from_file(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt")))
    theirs.pre_tokenizer = BYTE_LEVEL
    assert len(theirs.encode(TRAINING_TEXT).ids) == bpe.tokens


def test_our_export_of_a_custom_pattern_with_and_without_its_record(tmp_path):
    Tokenizer([b"ab", b"b1"], Pretokenizer.choose(pattern="[a-z]+")).save(tmp_path)
    assert load_tokenizer(tmp_path / "tokenizer.json").pretokenizer.pattern == "[a-z]+"
    (tmp_path / "tokenizer_config.json").unlink()
    assert count(load_tokenizer(tmp_path), "ab b1") == 4


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no tokenizer"),
        ({"tokenizer.json": "plain text"}, "not a tokenizer"),
        ({"tokenizer.json": '{"model": {"ty'}, "not valid JSON"),
        ({"tokenizer.json": '{"model": {"type": "BPE"}}'}, "damaged"),
        ({"tokenizer.json": '{"model": {"type": "BPE", "vocab": 3}}'}, "damaged"),
        ({"tokenizer.json": '{"model": {"type": "BPE", "vocab": {}, "merges": []}}'}, "no tokens can be taken"),
        ({"vocab.json": '{"a": 0}'}, r"merges\.txt"),
        ({"vocab.json": '{"a": 0}', "merges.txt": "a b\n"}, "merge 1"),
        ({"vocab.json": '{"a": -1}', "merges.txt": ""}, "damaged"),
        ({"vocab.json": '{"a": 0}', "merges.txt": "a b</w>\n"}, "ends of words"),
        ({"a.tiktoken": "YQ== 0\nnot a row\n"}, "line 2"),
        ({"a.tiktoken": "YQ== 0\nYg== 0\n"}, "same rank"),
        ({"a.tiktoken": "YQ== 0", "b.tiktoken": "YQ== 0"}, "name one of them"),
        ({"spiece.model": "plain text"}, "sentencepiece cannot load it"),
    ],
)
def test_bad_files(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_vocabulary(tmp_path)
