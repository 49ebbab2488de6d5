"""The NumPy encoder of long texts, against the plain one."""

import random

import pytest

from languages import LANGUAGES, SYMBOLS, awkward_strings
from mintok.errors import InputError
from mintok.text.decoding import text_bytes
from mintok.text.pretokenizer import PRESETS
from mintok.tokenizer import bulk, bulk_segmenter
from mintok.tokenizer.bulk import BulkEncoder
from mintok.tokenizer.tokenizer import Tokenizer

SPLITTING = [name for name, pattern in PRESETS.items() if pattern]
LONE_BYTES = ["\udc80", "\udcd0", "\udcff"]


def tokenizer_for(text, name, generator, **options):
    data = text_bytes(text)
    starts = generator.choices(range(len(data)), k=generator.randint(0, 60))
    return Tokenizer([data[start : start + generator.randint(2, 7)] for start in starts], name, **options)


def plainly(tokenizer, text):
    ids = {token: token_id for token_id, token in enumerate(tokenizer.vocabulary, 256)}
    words = map(text_bytes, tokenizer.pretokenizer.split(text))
    return [ids.get(token, token[0]) for word in words for token in tokenizer.segment(word)]


def in_bulk(tokenizer, text):
    """The ids, and how many characters were left to the plain encoder."""
    left = []
    encoder = BulkEncoder(tokenizer.vocabulary, tokenizer.pretokenizer)
    return encoder.encode(text, lambda rest: left.append(rest) or plainly(tokenizer, rest)), len("".join(left))


@pytest.mark.parametrize("name", SPLITTING)
@pytest.mark.parametrize(("block", "hash_bits"), [(10_000, 12), (10_000, 1), (120, 3)])
def test_the_ids_are_those_of_the_plain_encoder(name, block, hash_bits, monkeypatch):
    monkeypatch.setattr(bulk, "BLOCK_CHARACTERS", block)
    monkeypatch.setattr(bulk, "HASH_BITS", hash_bits)
    for seed in range(40):
        generator = random.Random(seed)
        # These differ only after their first 8, 16, 24 or 32 bytes.
        alike = [" " + "a" * length + last for length in (8, 16, 24, 32) for last in "bc"]
        parts = [*awkward_strings(seed, 8, 6), *SYMBOLS, *LONE_BYTES, *alike, "\ufeff"]
        text = "".join(generator.choices(parts, k=300)) + generator.choice(["", " ", *LANGUAGES.values()])
        tokenizer = tokenizer_for(text, name, generator)
        ids, left = in_bulk(tokenizer, text)
        assert ids == plainly(tokenizer, text)
        assert left == 0 or block < len(text)


def test_ties_fall_as_in_the_plain_encoder():
    generator = random.Random(0)
    for _ in range(100):
        text = "".join(generator.choices("aaaabbb ", k=200))
        tokenizer = tokenizer_for(text, "gpt2", generator)
        assert in_bulk(tokenizer, text) == (plainly(tokenizer, text), 0)


@pytest.mark.parametrize(
    "tokens",
    [[b"aa"], [b"a" * 2500], [b"a" * length for length in range(2, 40)]],
    ids=["a long piece", "a long token", "many matches"],
)
def test_a_long_run_goes_to_the_plain_encoder(tokens):
    tokenizer, text = Tokenizer(tokens), "b " + "a" * (bulk_segmenter.MAX_PIECE + 600)
    assert in_bulk(tokenizer, text) == (plainly(tokenizer, text), len(text))


def test_a_text_with_no_safe_cut_in_a_block(monkeypatch):
    monkeypatch.setattr(bulk, "BLOCK_CHARACTERS", 10)
    tokenizer, text = Tokenizer([b"ab"]), "ab ab " + "ab" * 20
    assert in_bulk(tokenizer, text) == (plainly(tokenizer, text), len(text) - len("ab ab"))


def test_a_long_text_takes_this_path(monkeypatch):
    text = "".join(LANGUAGES.values()) * 700
    tokenizer = tokenizer_for(text, "nanochat", random.Random(0), special_tokens=["<s>"])
    expected = plainly(tokenizer, text)
    monkeypatch.setattr(Tokenizer, "_encode_word_by_word", None)
    assert tokenizer.encode(text + "<s>" + text) == [*expected, tokenizer.vocab_size - 1, *expected]
    with pytest.raises(InputError, match="lone surrogate"):
        tokenizer.encode(text + "\ud800")
