"""Imported tokenizers write text as their own libraries do."""

import base64
import json
import random
import shutil

import pytest
from tokenizers import Tokenizer as LibraryTokenizer
from tokenizers import models
from tokenizers import pre_tokenizers as steps

from foreign import TRAINING_TEXT, saved, split_by, then_bytes, trained
from languages import awkward_strings
from mintok.errors import InputError
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from mintok.tokenizer.alphabet import BYTE_ALPHABET, spell
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.bpe_files import save_bpe
from mintok.tokenizer.encoders import by_longest_match, by_ranks, single_bytes
from mintok.tokenizer.importing import load_tokenizer, load_vocabulary
from mintok.tokenizer.tokenizer import Tokenizer

TEXTS = [TRAINING_TEXT, *awkward_strings(seed=6, count=150)]
BYTE_LEVEL = steps.ByteLevel(add_prefix_space=False)
PRE_TOKENIZERS = {
    "byte level": BYTE_LEVEL,
    **{name: then_bytes(split_by(pattern)) for name, pattern in PRESETS.items() if pattern},
    "matches kept": then_bytes(split_by(PRESETS["nanochat"], "removed", invert=True)),
    "single digits": steps.Sequence([steps.Digits(individual_digits=True), BYTE_LEVEL]),
    "three steps": steps.Sequence([steps.Punctuation("contiguous"), steps.Digits(), BYTE_LEVEL]),
    "a string": then_bytes(steps.Split(".", "isolated")),
    "dialect": then_bytes(split_by(r"^.|.$|\h{2}?s|\d{1,2}+|\s\Z|.\z")),
}


def words_of(imported, text):
    return [word.encode() for word in imported.pretokenizer.split(text)]


def assert_same_tokens(imported, theirs):
    for text in TEXTS:
        words = words_of(imported, text)
        assert list(map(spell, words)) == [word for word, _ in theirs.pre_tokenizer.pre_tokenize_str(text)]
        assert [spell(token) for word in words for token in imported.encode_word(word)] == theirs.encode(text).tokens


@pytest.mark.parametrize("name", PRE_TOKENIZERS)
def test_bpe_behind_each_pre_tokenizer(tmp_path, name):
    theirs = trained(PRE_TOKENIZERS[name], special_tokens=["<|end|>"])
    imported = load_tokenizer(saved(theirs, tmp_path))
    assert (imported.vocab_size, imported.obstacles) == (theirs.get_vocab_size(), ())
    assert_same_tokens(imported, theirs)


def test_an_added_token_does_not_displace_the_ordinary_token_of_the_same_bytes(tmp_path):
    theirs = trained(BYTE_LEVEL, text="a b b b")
    theirs.add_tokens([" b"])
    imported = load_tokenizer(saved(theirs, tmp_path))
    assert (imported.learned_tokens, imported.vocab_size) == ([b" b"], theirs.get_vocab_size())


def test_unigram(tmp_path):
    theirs = trained(model=models.Unigram())
    assert_same_tokens(load_tokenizer(saved(theirs, tmp_path)), theirs)


@pytest.mark.parametrize("ignore_merges", [False, True])
def test_a_word_that_is_a_token_which_the_merges_miss(tmp_path, ignore_merges):
    ids = {entry: number for number, entry in enumerate([*BYTE_ALPHABET, "th", "he", "the"])}
    theirs = LibraryTokenizer(models.BPE(ids, [("h", "e"), ("t", "h"), ("th", "e")], ignore_merges=ignore_merges))
    theirs.pre_tokenizer = BYTE_LEVEL
    imported = load_tokenizer(saved(theirs, tmp_path))
    assert imported.encode_word(b"the") == ([b"the"] if ignore_merges else [b"t", b"he"])
    assert_same_tokens(imported, theirs)


def test_an_early_file_with_no_model_type_and_merges_as_strings(tmp_path):
    theirs = trained(BYTE_LEVEL)
    data = json.loads(theirs.to_str())
    del data["model"]["type"], data["pre_tokenizer"]["use_regex"]
    data["model"]["merges"] = [" ".join(pair) for pair in data["model"]["merges"]]
    (tmp_path / "old.json").write_text(json.dumps(data), encoding="utf-8-sig")
    assert_same_tokens(load_tokenizer(tmp_path / "old.json"), theirs)


def test_every_format_gives_the_same_vocabulary(tmp_path):
    corpus = Corpus.from_text(TRAINING_TEXT)
    bpe = train_bpe(corpus.words, corpus.counts, 100)
    save_bpe(bpe, tmp_path / "pair")
    shutil.copy(tmp_path / "pair/vocab.json", tmp_path / "encoder.json")
    (tmp_path / "vocab.bpe").write_bytes((tmp_path / "pair/merges.txt").read_bytes().replace(b"\n", b"\r\n"))
    ranked = enumerate([*single_bytes(bytes(range(256))), *bpe.vocabulary])
    (tmp_path / "x.tiktoken").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for rank, t in ranked))
    for path in ("pair", "pair/vocab.json", "pair/merges.txt", "encoder.json", "vocab.bpe", "x.tiktoken"):
        imported = load_tokenizer(tmp_path / path)
        assert (imported.learned_tokens, imported.pretokenizer) == (sorted(bpe.vocabulary), None)
        lengths = (len(imported.encode_word(word)) for word in corpus.words)
        assert sum(length * count for length, count in zip(lengths, corpus.counts, strict=True)) == bpe.tokens
    Tokenizer(bpe.vocabulary, "gpt4", ["<s>"]).save(tmp_path / "ours")
    shutil.copy(tmp_path / "ours/tokenizer.json", tmp_path / "alone.json")
    for path in ("ours", "ours/tokenizer.json", "ours/tokenizer_config.json", "alone.json"):
        assert load_vocabulary(tmp_path / path) == sorted(bpe.vocabulary)
        imported = load_tokenizer(tmp_path / path)
        assert (imported.pretokenizer.name, imported.vocab_size) == ("gpt4", 357)


def test_the_saved_baseline_works_in_the_library(tmp_path):
    corpus = Corpus.from_text(TRAINING_TEXT, pretokenizer="gpt2")
    bpe = train_bpe(corpus.words, corpus.counts, 100)
    save_bpe(bpe, tmp_path)
    theirs = LibraryTokenizer(models.BPE.from_file(str(tmp_path / "vocab.json"), str(tmp_path / "merges.txt")))
    theirs.pre_tokenizer = BYTE_LEVEL
    assert len(theirs.encode(TRAINING_TEXT).ids) == bpe.tokens


def test_our_export_of_a_custom_pattern_needs_its_folder(tmp_path):
    Tokenizer([b"ab"], Pretokenizer.choose(pattern="[a-z]+")).save(tmp_path)
    assert load_tokenizer(tmp_path / "tokenizer.json").pretokenizer.pattern == "[a-z]+"
    (tmp_path / "tokenizer_config.json").unlink()
    assert "give the run's folder" in load_tokenizer(tmp_path).obstacles[0]
    assert load_vocabulary(tmp_path) == [b"ab"]


def test_rank_merging_agrees_with_its_plain_twin():
    generator = random.Random(0)
    for _ in range(300):
        ranks = {bytes(generator.choices(b"ab", k=generator.randint(2, 4))): rank for rank in range(10)}
        word = bytes(generator.choices(b"ab", k=12))
        tokens = single_bytes(word)
        while ranked := [(ranks[t], i) for i in range(len(tokens) - 1) if (t := tokens[i] + tokens[i + 1]) in ranks]:
            place = min(ranked)[1]
            tokens[place : place + 2] = [tokens[place] + tokens[place + 1]]
        assert by_ranks(ranks)(word) == tokens


def test_longest_match_agrees_with_the_library_s_wordpiece():
    learned = [b"ab", b"abb", b"bbab", b"ba"]
    ids = {spell(token): number for number, token in enumerate([b"a", b"b", *learned])}
    theirs, generator = models.WordPiece(ids, continuing_subword_prefix=""), random.Random(0)
    for _ in range(100):
        word = "".join(generator.choices("ab", k=12))
        assert by_longest_match(learned)(word.encode()) == [token.value.encode() for token in theirs.tokenize(word)]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({}, "holds no tokenizer"),
        ({"tokenizer.json": "plain text"}, "not a tokenizer"),
        ({"tokenizer.json": '{"model": {"ty'}, "not valid JSON"),
        ({"tokenizer.json": '{"model": {"type": "BPE"}}'}, "damaged: it has no 'vocab'"),
        ({"tokenizer.json": '{"model": {"type": "BPE", "vocab": 3}}'}, "damaged"),
        ({"tokenizer.json": '{"model": {"type": "WordPiece", "vocab": {}}}'}, "no tokens can be taken.*WordPiece"),
        ({"vocab.json": '{"a": 0}'}, r"merges\.txt"),
        ({"vocab.json": '{"a": 0}', "merges.txt": "a b\n"}, "merge 1"),
        ({"vocab.json": '{"a": 0}', "merges.txt": "a b</w>\n"}, "ends of words"),
        ({"a.tiktoken": "YQ== 0\nnot a row\n"}, "line 2"),
        ({"a.tiktoken": "YQ== 0", "b.tiktoken": "YQ== 0"}, "name one of them"),
    ],
)
def test_bad_files(tmp_path, files, message):
    for name, content in files.items():
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=message):
        load_vocabulary(tmp_path)
