"""Saved folders: round trips, old versions, and those that other software has touched."""

import json
from pathlib import Path

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from mintok import InputError, Tokenizer
from mintok.formats.saved import ChangedExport
from mintok.text.pretokenizer import PRESETS, unicode_version
from token_strategies import texts, with_tokens

SAMPLE = Path(__file__).parents[1] / "samples" / "tokenizer-v1"
ROLE = st.sampled_from([None, "<s>", "<é好>"])
TEXT = "the Gryphon<pad><e> the 驚 café"


@pytest.fixture
def theirs(command):
    from transformers import AutoTokenizer

    Tokenizer([b"the", b" the"], special_tokens=["<x>"], eos="<e>").save("run")
    return AutoTokenizer.from_pretrained("run", local_files_only=True)


def edit(path, **changes):
    Path(path).write_text(json.dumps(json.loads(Path(path).read_bytes()) | changes))


@settings(max_examples=30)
@given(with_tokens(texts("<s>", "<x>")), st.sampled_from(list(PRESETS)), ROLE, ROLE, st.none() | texts())
def test_what_is_saved_is_loaded(tmp_path_factory, case, preset, bos, eos, template):
    (text, vocabulary), folder = case, tmp_path_factory.mktemp("saved")
    saved = Tokenizer(vocabulary, preset, ["<x>"], bos=bos, eos=eos, chat_template=template)
    saved.save(folder)
    loaded = Tokenizer.load(folder)
    for name in ("vocabulary", "pretokenizer", "special_tokens", "bos", "eos", "pad", "chat_template"):
        assert getattr(loaded, name) == getattr(saved, name)
    assert loaded.encode(text) == saved.encode(text)


def test_the_stored_sample_opens_and_is_saved_the_same(tmp_path):
    tokenizer = Tokenizer.load(SAMPLE)
    assert tokenizer.encode("the the мир<|end|>\0\0") == [258, 257, 32, 260, 261, 256]
    assert tokenizer.save(tmp_path) == []
    assert (tmp_path / "tokenizer.json").read_bytes() == (SAMPLE / "tokenizer.json").read_bytes()
    config = json.loads((tmp_path / "tokenizer_config.json").read_bytes())
    # The sample is older than these two optional keys.
    del config["mintok"]["split_sha256"], config["mintok"]["scope"]["unicode"]
    assert config["mintok"]["format_version"] == 3
    config["mintok"]["format_version"] = 1
    assert config == json.loads((SAMPLE / "tokenizer_config.json").read_bytes())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"format_version": 99}, "format_version 99"),
        ({"vocabulary_hex": ["zz"]}, "damaged"),
        ({"scope": {}}, "damaged"),
        ({"format_version": 2, "lineage": {"mode": "extend"}}, "damaged"),
    ],
)
def test_a_damaged_record(tmp_path, change, message):
    record = json.loads((SAMPLE / "tokenizer_config.json").read_bytes())["mintok"]
    (tmp_path / "tokenizer_config.json").write_text(json.dumps({"mintok": record | change}))
    with pytest.raises(InputError, match=message):
        Tokenizer.load(tmp_path)


def test_a_harmless_save_opens_with_its_new_roles(theirs):
    theirs.pad_token, theirs.chat_template = theirs.eos_token, "{{ eos_token }}"
    theirs(["a", "b b"], padding=True, truncation=True, max_length=2)
    theirs.save_pretrained("saved")
    ours = Tokenizer.load("saved")
    assert (ours.pad, ours.chat_template) == ("<e>", "{{ eos_token }}")
    assert ours.encode(TEXT) == theirs(TEXT)["input_ids"]
    assert ours.encode(TEXT, special=False) == theirs(TEXT, split_special_tokens=True)["input_ids"]


def set_part(name, part):
    return lambda theirs: setattr(theirs.backend_tokenizer, name, part)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda theirs: theirs.add_tokens(["Gryphon"]), "adds the token 'Gryphon'"),
        (lambda theirs: theirs.add_tokens(["the"]), "adds the token 'the'"),
        (lambda theirs: theirs.add_special_tokens({"pad_token": "<pad>"}), "adds the token '<pad>'"),
        (lambda theirs: setattr(theirs, "pad_token", "the"), "adds the token 'the'"),
        (lambda theirs: theirs.add_tokens([tokenizers.AddedToken("<x>", lstrip=True)]), "changes the token '<x>'"),
        (lambda theirs: setattr(theirs, "add_eos_token", True), "post_processor"),
        (set_part("normalizer", tokenizers.normalizers.Lowercase()), "normalizer"),
        (set_part("pre_tokenizer", tokenizers.pre_tokenizers.Whitespace()), "pre_tokenizer"),
        (set_part("pre_tokenizer", tokenizers.pre_tokenizers.Split(tokenizers.Regex("h"), "isolated")), "pattern"),
        (set_part("model", tokenizers.models.BPE()), "model|token"),
    ],
)
def test_a_changed_folder_is_refused_by_name(theirs, change, message):
    change(theirs)
    theirs.save_pretrained("saved")
    with pytest.raises(ChangedExport, match=f"saved was changed .*: .*({message})"):
        Tokenizer.load("saved")


@pytest.mark.parametrize(
    "setting",
    [
        {"pad_token": {"content": "<pad>"}},
        {"extra_special_tokens": ["<x>", "<pad>"]},
        {"added_tokens_decoder": {"260": {"content": "<pad>"}}},
        {"split_special_tokens": True},
    ],
)
def test_a_run_with_an_edited_config_opens_only_as_it_was_solved(command, setting):
    Tokenizer([b"the"], special_tokens=["<x>"]).save("run")
    record = json.loads(Path("run/tokenizer_config.json").read_bytes())["mintok"]
    Path("run/result.json").write_text(json.dumps(record))
    Path("text").write_text("the")
    edit("run/tokenizer_config.json", **setting)
    for line in ("encode run text", "decode run text", "pack run text --out ids.bin"):
        assert "name run/result.json" in command(line).refusal
    assert command("encode run/result.json text").json == [256]


def test_tokens_that_are_no_keys_of_the_vocabulary_can_be_added(theirs):
    theirs.add_tokens([token for token in ["é", "café", "мир"] if token not in theirs.get_vocab()])
    assert [len(theirs(word)["input_ids"]) for word in ("café", "мир")] == [1, 1]
    assert theirs.decode(theirs("驚 é café мир")["input_ids"]) == "驚 é café мир"


def test_the_generic_class_loads_beside_a_qwen2_config(theirs):
    from transformers import PreTrainedTokenizerFast

    Path("run/config.json").write_text('{"model_type": "qwen2"}')
    assert PreTrainedTokenizerFast.from_pretrained("run")(TEXT)["input_ids"] == Tokenizer.load("run").encode(TEXT)


def test_another_unicode_version_is_named_with_this_one(command):
    Tokenizer([b"the"], unicode="9.0.0").save("run")
    Path("text").write_text("the")
    message = f"made under Unicode 9.0.0, and the regex package here has Unicode {unicode_version()}"
    for line in ("encode run text", "pack run text --out ids.bin"):
        outcome = command(line)
        assert (outcome.status, outcome.errors.count(message)) == (0, 1)
    with pytest.warns(UnicodeWarning, match=message):
        Tokenizer.load("run").encode("the")
    Tokenizer([b"the"]).save("run", force=True)
    assert Tokenizer.load("run").unicode == unicode_version()
    assert command("encode run text").errors == ""
