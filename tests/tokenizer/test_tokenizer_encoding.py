"""The fewest-tokens encoder, its saved form and BPE, each against a plain twin."""

import functools
import json
import pickle
import random
from collections import Counter
from itertools import pairwise
from pathlib import Path

import pytest

from languages import LANGUAGES
from mintok.errors import InputError
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.encoders import by_merges, single_bytes
from mintok.tokenizer.tokenizer import Tokenizer

SAMPLE = Path(__file__).parents[1] / "samples" / "tokenizer-v1"


def fewest(word, vocabulary):
    @functools.cache
    def from_offset(start):
        ends = (end for end in range(start + 1, len(word) + 1) if end == start + 1 or word[start:end] in vocabulary)
        return min((1 + from_offset(end) for end in ends), default=0)

    return from_offset(0)


def random_word(generator, longest):
    return bytes(generator.choices(b"aab\0", k=generator.randint(2, longest)))


def random_corpus(seed):
    generator = random.Random(seed)
    return Corpus.from_counts({random_word(generator, 9): generator.randint(1, 5) for _ in range(5)})


def test_segmentations_are_the_shortest():
    generator = random.Random(0)
    for _ in range(300):
        vocabulary, word = {random_word(generator, 5) for _ in range(8)}, random_word(generator, 20)
        tokens = Tokenizer(vocabulary).segment(word)
        assert b"".join(tokens) == word
        assert all(len(token) == 1 or token in vocabulary for token in tokens)
        assert len(tokens) == fewest(word, vocabulary)


@pytest.mark.parametrize("name", PRESETS)
def test_any_bytes_come_back(name):
    generator = random.Random(1)
    tokenizer = Tokenizer([b"\r\n", b"\xff\xfe", "好".encode()[:2]], name, ["<s>"])
    pieces = [*single_bytes(bytes(range(256))), *[b"<s>", b"\r\n", b"\xef\xbb\xbf", "好".encode()] * 20]
    for length in range(200):
        data = b"".join(generator.choices(pieces, k=length % 40))
        assert tokenizer.decode_bytes(tokenizer.encode(data)) == data


def test_ids_do_not_depend_on_the_order_given():
    for vocabulary in ([b"bc", b"ab"], [b"ab", b"bc", b"ab", b"c"]):
        assert Tokenizer(vocabulary, special_tokens=["<s>"]).encode("ab<s>abc") == [256, 258, ord("a"), 257]


def test_batches_and_pickling():
    tokenizer, texts = Tokenizer([b"the", "ль".encode()]), list(LANGUAGES.values())
    batch = pickle.loads(pickle.dumps(tokenizer)).encode_batch(texts)
    assert batch == [tokenizer.encode(text) for text in texts]
    assert tokenizer.decode_batch(batch) == texts


def test_a_very_long_word():
    assert Tokenizer([b"a" * 1000, b"aa"]).encode("a" * 100_002) == [256] + [257] * 100


@pytest.mark.parametrize("token_id", [-1, 256, "a"])
def test_an_unknown_id(token_id):
    with pytest.raises(InputError, match="ids run from 0 to 255"):
        Tokenizer([]).decode([token_id])


def test_the_stored_sample_opens_and_is_saved_the_same(tmp_path):
    tokenizer = Tokenizer.load(SAMPLE)
    assert tokenizer.encode("the the мир<|end|>\0\0") == [258, 257, 32, 260, 261, 256]
    assert tokenizer.save(tmp_path) == []
    assert (tmp_path / "tokenizer.json").read_bytes() == (SAMPLE / "tokenizer.json").read_bytes()
    config = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    # The sample is older than these two optional keys.
    del config["mintok"]["split_sha256"], config["mintok"]["scope"]["unicode"]
    assert config == json.loads((SAMPLE / "tokenizer_config.json").read_bytes())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format_version 99"),
        ({"vocabulary_hex": ["zz"]}, "damaged"),
        ({"scope": {}}, "damaged"),
    ],
)
def test_a_damaged_record(tmp_path, change, message):
    record = json.loads((SAMPLE / "tokenizer_config.json").read_bytes())["mintok"]
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"mintok": record | change}))
    with pytest.raises(InputError, match=message):
        Tokenizer.load(tmp_path)


def test_each_bpe_merge_is_of_a_most_frequent_pair():
    for seed in range(100):
        corpus = random_corpus(seed)
        bpe = train_bpe(corpus.words, corpus.counts, 6)
        for done in range(len(bpe.merges) + 1):
            words = list(zip(map(by_merges(bpe.merges[:done]), corpus.words), corpus.counts, strict=True))
            pairs = Counter(pair for tokens, count in words for pair in list(pairwise(tokens)) * count)
            if done < len(bpe.merges):
                assert pairs[bpe.merges[done]] == max(pairs.values())
        assert bpe.tokens == sum(len(tokens) * count for tokens, count in words)


def test_bpe_on_the_builtin_book_matches_the_library():
    corpus = Corpus.from_files("pride-and-prejudice")
    assert train_bpe(corpus.words, corpus.counts, 256).tokens == pytest.approx(312_543, rel=0.001)
