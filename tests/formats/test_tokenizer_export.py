"""Hugging Face's libraries give our ids from the exported files."""

import itertools
import json
import os
import random
import subprocess

import pytest
import regex
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from languages import LANGUAGES, awkward_strings
from mintok import InputError, Tokenizer
from mintok.baselines.bpe import train_bpe
from mintok.formats.byte_pattern import O200K_IN_ONE_PASS
from mintok.text.corpus import Corpus
from mintok.text.pretokenizer import PRESETS, Pretokenizer
from token_strategies import texts, with_tokens

PATTERNS = [r"\w+", r"(?i)[a-s]{1,2}+|\s+$|^.", r" ?\p{Lu}\p{Ll}*?(?=\s)|[^\d\n]{2}"]
TEXTS = [*LANGUAGES.values(), "", "a<|end|><|end|> b <|end", *awkward_strings(seed=0, count=300)]

RUN_IN_TOKENIZERS_1 = """
import json, sys, tokenizers
assert int(tokenizers.__version__.split(".")[0]) >= 1, tokenizers.__version__
tokenizer = tokenizers.Tokenizer.from_file(sys.argv[1]).compile()
batch = [[int(token) for token in tokenizer.encode(text).ids] for text in json.load(sys.stdin)]
json.dump([batch, [tokenizer.decode(ids, skip_special_tokens=False) for ids in batch]], sys.stdout)
"""


@pytest.fixture(scope="module")
def ranked():
    """It is learned unsplit, so a wrong split shows in the ids. Shuffled, it has tokens that no merge reaches."""
    corpus = Corpus.from_text("".join(TEXTS), pretokenizer="none", special_tokens=["<|end|>"], raw=True)
    return random.Random(0).sample(train_bpe(corpus.words, corpus.counts, 900).vocabulary, 900)


@pytest.fixture(
    scope="module",
    params=[*itertools.product([*PRESETS, *PATTERNS], ["fewest", "bpe"]), ("gpt2", "plain-bpe")],
    ids="-".join,
)
def exported(request, ranked, tmp_path_factory):
    """A folder, and our ids for TEXTS."""
    split, encoder = request.param
    splitter = Pretokenizer.choose(split) if split in PRESETS else Pretokenizer.choose(pattern=split)
    tokenizer = Tokenizer(ranked, splitter, ["<|end|>"], encoder=encoder)
    folder = tmp_path_factory.mktemp("exported")
    assert tokenizer.save(folder) == []
    return folder, tokenizer.encode_batch(TEXTS)


def test_tokenizers(exported):
    folder, ids = exported
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert [theirs.encode(text).ids for text in TEXTS] == ids
    assert [theirs.decode(row, skip_special_tokens=False) for row in ids] == TEXTS


@pytest.mark.parametrize("encoder", ["fewest", "bpe", "plain-bpe"])
@settings(max_examples=40)
@given(with_tokens(texts("<|end|>", "<|end")), st.sampled_from([*filter(None, PRESETS.values()), *PATTERNS, None]))
def test_tokenizers_on_any_vocabulary_and_text(tmp_path_factory, encoder, case, pattern):
    (text, vocabulary), folder = case, tmp_path_factory.mktemp("any")
    ours = Tokenizer(vocabulary, Pretokenizer.choose("none", pattern), ["<|end|>"], encoder=encoder)
    assert ours.save(folder) == []
    theirs = tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json"))
    assert theirs.encode(text).ids == ours.encode(text)
    assert theirs.decode(ours.encode(text), skip_special_tokens=False) == text


def test_transformers(exported, tmp_path):
    from transformers import AutoTokenizer

    folder, ids = exported
    theirs = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    assert [theirs(text)["input_ids"] for text in TEXTS] == ids
    assert [theirs.decode(row) for row in ids] == TEXTS
    theirs.save_pretrained(tmp_path)
    assert Tokenizer.load(tmp_path).encode_batch(TEXTS[:3]) == ids[:3]


def test_tokenizers_1(exported):
    python = os.environ.get("MINTOK_TOKENIZERS_1_PYTHON")
    if not python:
        pytest.skip("MINTOK_TOKENIZERS_1_PYTHON does not name an interpreter that has tokenizers 1.x")
    folder, ids = exported
    command = [python, "-c", RUN_IN_TOKENIZERS_1, folder / "tokenizer.json"]
    done = subprocess.run(command, input=json.dumps(TEXTS), stdout=subprocess.PIPE, text=True, check=True)
    assert json.loads(done.stdout) == [ids, TEXTS]


@pytest.mark.parametrize(
    ("pattern", "special"),
    [(r"(a)\1", "<s>"), (r"\bx", "<s>"), (r"(?<=a)b", "<s>"), (r"a*", "<s>"), (r"\w+", "a"), (r"\w+", "<é>")],
)
@pytest.mark.parametrize("encoder", ["fewest", "bpe"])
def test_what_cannot_be_carried_over_leaves_no_wrong_file(tmp_path, encoder, pattern, special):
    Tokenizer([b"old"], "none").save(tmp_path)
    tokenizer = Tokenizer([b"aa"], Pretokenizer.choose(pattern=pattern), [special], encoder=encoder)
    (warning,) = tokenizer.save(tmp_path, force=True)
    assert "tokenizer.json was not written" in warning
    assert not (tmp_path / "tokenizer.json").exists()
    assert Tokenizer.load(tmp_path).encode("aab x<s>") == tokenizer.encode("aab x<s>")


def test_the_exported_form_of_o200k_has_the_same_matches():
    ours, original = regex.compile(O200K_IN_ONE_PASS), regex.compile(PRESETS["o200k"])
    # A capital, a small letter, a letter without case, a mark, and what may stand around a word.
    for text in [*map("".join, itertools.product("As好\u0301' \n", repeat=5)), *awkward_strings(seed=1, count=2000)]:
        assert ours.findall(text) == original.findall(text)


def test_a_long_run_of_capitals_passes_the_engine_of_tokenizers(tmp_path):
    Tokenizer([b"AA"], "o200k").save(tmp_path)
    assert tokenizers.Tokenizer.from_file(str(tmp_path / "tokenizer.json")).encode("A" * 200_000).ids == [256] * 100_000


@pytest.mark.parametrize("pattern", [PRESETS["nanochat"], PRESETS["o200k"], PRESETS["llama3"].replace("{1,3}", "")])
def test_one_that_merges_is_an_ordinary_bpe_with_the_pattern_as_it_is_written(tmp_path, pattern):
    Tokenizer([b"abc", b" d", b"bc", b"xyz"], Pretokenizer.choose(pattern=pattern), encoder="bpe").save(tmp_path)
    saved = json.loads((tmp_path / "tokenizer.json").read_bytes())
    split, to_bytes = saved["pre_tokenizer"]["pretokenizers"]
    assert (saved["normalizer"], split["pattern"], to_bytes["type"]) == (None, {"Regex": pattern}, "ByteLevel")
    assert (saved["model"]["merges"], saved["model"]["ignore_merges"]) == ([["a", "bc"], ["Ġ", "d"], ["b", "c"]], True)
    saved["model"]["merges"].reverse()
    (tmp_path / "tokenizer.json").write_text(json.dumps(saved))
    with pytest.raises(InputError, match="differs in its model"):
        Tokenizer.load(tmp_path)
