"""Under a base's own encoder, the new tokenizer is the base's files with only the vocabulary and the merges changed."""

import json
import pickle
import shutil
from pathlib import Path

import pytest
import tokenizers
from hypothesis import given, settings
from hypothesis import strategies as st

from bases import NEW_TEXT, OLD_TEXT, derived, like_gpt2, like_llama3, like_pythia, like_roberta, like_smollm, save_base
from languages import awkward_strings
from mintok import Base, Corpus, InputError, Tokenizer
from mintok.formats.roles import Roles
from mintok.formats.saved import ChangedExport
from mintok.text.alphabet import BYTE_ALPHABET, unspell
from mintok.tokenizer.fewest import Fewest

TEXTS = [OLD_TEXT, NEW_TEXT, "a<|end|> 12   b<s> <mask> e\u0301<|tool|>", *awkward_strings(seed=2, count=30)]
END = {"eos_token": "<|end|>", "tokenizer_class": "TokenizersBackend"}
CHAT = "{% for m in messages %}{{ m.role }}: {{ m.content }}{{ eos_token }}{% endfor %}"
TOOLS = "{% generation %}of the truth{% endgeneration %}{{ tools | length }}"


def like_whisper():
    """It has an empty entry."""
    tokenizer = like_gpt2(last=[""])
    tokenizer.add_special_tokens(["<|endoftext|>", "<|startoftranscript|>", "<|notimestamps|>"])
    tokenizer.add_tokens(["<|0.00|>"])
    return tokenizer


def like_deepseek():
    """Bytes that it lacks are spelt as its added tokens are."""
    tokenizer = like_gpt2(without="ÿÀ")
    tokenizer.add_tokens(["ÿ", "À"])
    return tokenizer


def padded():
    tokenizer = like_gpt2()
    tokenizer.enable_padding(direction="left", pad_id=tokenizer.token_to_id("<|end|>"), pad_token="<|end|>")
    return tokenizer


def listing(token_id, token):
    return {str(token_id): {"content": token, "special": True, "normalized": False}}


# By the way in which the base could be misread: its tokenizer, and the files beside that.
FOLDERS = {
    "tokens in the config alone": (like_gpt2, {"tokenizer_config": END | {"additional_special_tokens": ["<|tool|>"]}}),
    "tokens in added_tokens.json": (like_gpt2, {"tokenizer_config": END, "added_tokens": {"<|tool|>": 341}}),
    "a default token of the class": (like_gpt2, {"tokenizer_config": {"tokenizer_class": "GPTNeoXTokenizer"}}),
    "a stale map": (
        lambda: like_gpt2(["<s>"]),
        {
            "tokenizer_config": END | {"added_tokens_decoder": listing(0, "<s>")},
            "special_tokens_map": {"eos_token": "<s>"},
        },
    ),
    "a map that counts": (
        like_gpt2,
        {"tokenizer_config": END, "special_tokens_map": {"pad_token": {"content": "<p>"}}},
    ),
    "a token of the template": (
        like_gpt2,
        {"tokenizer_config": END | {"image_token": "<|img|>", "chat_template": "{{ image_token }}" + CHAT}},
    ),
    "named templates": (
        like_gpt2,
        {
            "tokenizer_config": END,
            "templates": {"chat_template.jinja": CHAT, "additional_chat_templates/tool_use.jinja": TOOLS},
        },
    ),
    "a list of templates": (
        like_gpt2,
        {
            "tokenizer_config": END
            | {"chat_template": [{"name": "default", "template": CHAT}, {"name": "tool_use", "template": TOOLS}]}
        },
    ),
    "sides": (
        like_gpt2,
        {"tokenizer_config": END | {"pad_token": "<|end|>", "padding_side": "left", "truncation_side": "left"}},
    ),
    "padding in the file": (padded, {"tokenizer_config": END}),
    "the model's type, RoBERTa": (like_roberta, {"config": {"model_type": "roberta"}}),
    "the model's type, GPT-2": (lambda: like_gpt2(["<|endoftext|>"]), {"config": {"model_type": "gpt2"}}),
    "the model's type, Whisper": (like_whisper, {"config": {"model_type": "whisper"}}),
    "a type that overrules the class": (
        like_llama3,
        {"config": {"model_type": "phi3"}, "tokenizer_config": {"tokenizer_class": "GPT2Tokenizer"}},
    ),
    "a prefix space in the config": (
        like_roberta,
        {"config": {"model_type": "roberta"}, "tokenizer_config": {"add_prefix_space": True}},
    ),
}


def behaviour(folder, by_id):
    """What a user of `transformers` sees. A pruning has other ids and merges, so it is seen by its tokens."""
    from transformers import AutoTokenizer

    theirs = AutoTokenizer.from_pretrained(folder, local_files_only=True)
    shown = list if by_id else theirs.convert_ids_to_tokens
    pair = theirs(*(("a man's truth", " is known") if by_id else ("?", "!")), return_offsets_mapping=True)
    seen = [shown(pair["input_ids"]), pair["offset_mapping"], shown(theirs.all_special_ids), theirs.special_tokens_map]
    seen += [theirs.padding_side, theirs.truncation_side, theirs.chat_template, theirs.add_prefix_space]
    if theirs.pad_token:
        seen += map(shown, theirs(["?", "?1!"], padding=True)["input_ids"])
    if theirs.chat_template:
        chat = [{"role": "user", "content": "?"}]
        seen += [shown(theirs.apply_chat_template(chat, tools=tools)["input_ids"]) for tools in (None, [{}])]
    return [*seen, type(theirs), theirs.get_added_vocab() if by_id else set(theirs.get_added_vocab())]


@pytest.mark.slow
@pytest.mark.parametrize("case", FOLDERS)
def test_transformers_sees_the_base_in_what_is_made_of_it(case, tmp_path):
    kind, files = FOLDERS[case]
    path = save_base(kind(), tmp_path / "base", **files)
    for base in (Base.choose(path, None), Base.choose(None, path)):
        derived(base, "мир и миру").save(tmp_path / base.mode)
        assert behaviour(tmp_path / base.mode, base.mode == "extend") == behaviour(path, base.mode == "extend")
    # A second generation needs nothing but the first, as a folder or in memory.
    expected = behaviour(path, True)
    shutil.rmtree(path)
    for first in (tmp_path / "extend", pickle.loads(pickle.dumps(Tokenizer.load(tmp_path / "extend")))):
        derived(Base.choose(first, None), "война").save(tmp_path / "second", force=True)
        assert behaviour(tmp_path / "second", True) == expected


@pytest.mark.slow
@pytest.mark.parametrize(
    "case", [case for case in FOLDERS if not case.startswith(("a prefix", "the model's type, W", "a default"))]
)
def test_under_fewest_all_but_the_class_is_kept(case, tmp_path):
    kind, files = FOLDERS[case]
    base = Base.choose(path := save_base(kind(), tmp_path / "base", **files), None).under("fewest")
    corpus = Corpus.from_text("мир", pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    base.derive(Fewest([*base.learned, "мир".encode()]), corpus, base.roles_under(Roles())).save(tmp_path / "new")
    (*ours, _, our_added), (*theirs, _, their_added) = behaviour(tmp_path / "new", False), behaviour(path, False)
    assert (ours, our_added) == (theirs, their_added)
    assert Tokenizer.load(tmp_path / "new").encode("мир") == [base.vocab_size]


@pytest.mark.parametrize("mode", ["extend", "prune"])
@pytest.mark.parametrize(
    "kind", [like_gpt2, like_roberta, like_smollm, like_pythia, like_llama3, like_whisper, like_deepseek]
)
def test_only_the_vocabulary_and_the_merges_change(kind, mode, tmp_path):
    path = save_base(old := kind(), tmp_path / "base")
    ours = derived(Base.choose(*((path, None) if mode == "extend" else (None, path))))
    assert ours.save(tmp_path / "new") == []
    new = tokenizers.Tokenizer.from_file(str(tmp_path / "new/tokenizer.json"))
    encoded = [new.encode(text, add_special_tokens=False).ids for text in TEXTS]
    assert encoded == ours.encode_batch(TEXTS) == Tokenizer.load(tmp_path / "new").encode_batch(TEXTS)
    assert sorted(new.get_vocab().values()) == list(range(len(ours)))
    assert new.encode("", "").ids == list(map(new.token_to_id, old.encode("", "").tokens))

    before, after = (json.loads((tmp_path / name / "tokenizer.json").read_bytes()) for name in ("base", "new"))
    merges, new_merges = before["model"].pop("merges"), after["model"].pop("merges")
    vocab, new_vocab = before["model"].pop("vocab"), after["model"].pop("vocab")
    if mode == "extend":
        assert (after, new_merges[: len(merges)], len(new_merges)) == (before, merges, len(merges) + 12)
        assert vocab.items() <= new_vocab.items()
    else:
        assert new_merges == [pair for pair in merges if {*pair, "".join(pair)} <= new_vocab.keys()]
        assert all(after[part] == before[part] for part in ("normalizer", "pre_tokenizer", "decoder", "model"))


PAIRS = st.lists(st.tuples(st.text("ab", min_size=1, max_size=3), st.text("ab", min_size=1, max_size=3)), max_size=25)


@settings(max_examples=40)
@given(PAIRS, st.booleans(), st.lists(st.text("ab", min_size=1, max_size=12), min_size=10))
def test_any_merges_are_a_list_in_rank_order(tmp_path_factory, pairs, looks_up, words):
    """Merges may repeat, come before their parts, share a token, or never apply."""
    entries = dict.fromkeys([*BYTE_ALPHABET, *(entry for a, b in pairs for entry in (a, b, a + b))])
    old = like_gpt2()
    data = json.loads(old.to_str()) | {"added_tokens": []}
    data["model"] |= {
        "vocab": {entry: n for n, entry in enumerate(entries)},
        "merges": pairs,
        "ignore_merges": looks_up,
    }
    (folder := tmp_path_factory.mktemp("any")).joinpath("tokenizer.json").write_text(json.dumps(data))
    old, base = tokenizers.Tokenizer.from_str(json.dumps(data)), Base.load(folder)
    assert base.ranked.name == ("bpe" if looks_up else "plain-bpe")
    for word in words:
        assert [token.decode() for token in base.ranked.segment(word.encode())] == old.encode(word).tokens
    for base in (Base.choose(folder, None), Base.choose(None, folder)):
        (ours := derived(base, " ".join(words))).save(folder / base.mode)
        new = tokenizers.Tokenizer.from_file(str(folder / base.mode / "tokenizer.json"))
        assert [new.encode(word).ids for word in words] == ours.encode_batch(words)


def test_a_template_s_tokens_are_those_of_its_fixed_text(tmp_path):
    template = "{% if messages[0]['man'] == 'the' %}{{ raise_exception('in') }}{% endif %}{{ ' of' }}<|end|>"
    files = {"additional_chat_templates/other.jinja": " truth"}
    base = Base.load(
        save_base(old := like_gpt2(), tmp_path / "base", files, tokenizer_config={"chat_template": template})
    )
    words = (" of", " truth", "system", "user", "assistant", "tool")
    written = {unspell(token) for word in words for token in old.encode(word).tokens}
    assert base.template_tokens == {token for token in written if len(token) > 1} > {b" of"}
    assert Base.load(save_base(old, tmp_path / "bare")).template_tokens == frozenset()


@pytest.mark.slow
@pytest.mark.parametrize("case", ["named templates", "a list of templates"])
def test_the_user_s_roles_go_over_the_base_s(case, tmp_path):
    from transformers import AutoTokenizer

    base = Base.choose(save_base(like_gpt2(), tmp_path / "base", **FOLDERS[case][1]), None)
    (ours := derived(base, roles=Roles(eos="<e>", pad="<|end|>", chat_template="{{ 1 }}"))).save(tmp_path / "new")
    theirs, loaded = AutoTokenizer.from_pretrained(tmp_path / "new"), Tokenizer.load(tmp_path / "new")
    assert (theirs.eos_token_id, theirs.pad_token_id) == (len(ours) - 1, base.vocab_size - 1)
    assert (theirs.chat_template, loaded.roles) == ({"default": "{{ 1 }}", "tool_use": TOOLS}, ours.roles)


def test_no_other_file_of_a_model_and_no_path_is_copied(command, tmp_path):
    config = {"name_or_path": "/secret", "special_tokens_map_file": "/secret", "vocab_size": 341}
    files = {"model.safetensors": "", "chat_template.jinja": CHAT, "normalizer.json": "{}"}
    path = save_base(like_gpt2(), "base", files, config={"model_type": "x"}, tokenizer_config=config)
    (ours := derived(Base.choose(path, None))).save("new")
    assert command("export new --out shared").status == 0
    names = ["chat_template.jinja", "new_tokens.json", "normalizer.json", "tokenizer.json", "tokenizer_config.json"]
    assert sorted(file.name for file in Path("shared").iterdir()) == names
    written = Path("shared/tokenizer_config.json").read_text()
    assert ("secret" in written, json.loads(written)["vocab_size"]) == (False, len(ours))


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data["model"]["merges"].reverse(), "has other merges"),
        (lambda data: data["model"].update(ignore_merges=True), "its model"),
        (lambda data: data["model"]["vocab"].update(a=1), "its model"),
        (lambda data: data.update(normalizer=None), "its normalizer"),
        (lambda data: data["pre_tokenizer"].update(add_prefix_space=True), "its pre_tokenizer"),
        (lambda data: data["added_tokens"][0].update(lstrip=True), "changes the token"),
        (lambda data: data["added_tokens"].pop(), "its added_tokens"),
    ],
)
def test_an_edited_file_is_refused(change, message, tmp_path):
    derived(Base.choose(save_base(like_pythia(), tmp_path / "base"), None)).save(tmp_path / "new")
    change(data := json.loads((tmp_path / "new/tokenizer.json").read_bytes()))
    (tmp_path / "new/tokenizer.json").write_text(json.dumps(data))
    with pytest.raises(ChangedExport, match=message):
        Tokenizer.load(tmp_path / "new")


def test_a_record_cannot_name_a_file_elsewhere(tmp_path):
    derived(Base.choose(save_base(like_gpt2(), tmp_path / "base"), None)).save(tmp_path / "new")
    config = json.loads((tmp_path / "new/tokenizer_config.json").read_bytes())
    config["mintok"]["lineage"]["files"] = {"../other.jinja": ""}
    (tmp_path / "new/tokenizer_config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="does not fit"):
        Tokenizer.load(tmp_path / "new")


@pytest.mark.parametrize("token", [tokenizers.AddedToken("er", single_word=True), "Ġthe", "é"])
def test_an_added_token_whose_id_the_model_also_writes_is_refused(token, tmp_path):
    (old := like_gpt2()).add_tokens([token])
    with pytest.raises(InputError, match="has an id that its model also gives to"):
        Base.load(save_base(old, tmp_path / "base")).under("plain-bpe")


def test_merges_may_make_and_use_a_token_that_is_cut_out_first(tmp_path):
    (old := like_gpt2()).add_tokens(["er", "th", "a"])
    (ours := derived(Base.choose(save_base(old, tmp_path / "base"), None), "мир")).save(tmp_path / "new")
    new = tokenizers.Tokenizer.from_file(str(tmp_path / "new/tokenizer.json"))
    assert ours.encode(OLD_TEXT) == new.encode(OLD_TEXT).ids == old.encode(OLD_TEXT).ids


def test_a_stored_extension_with_its_base_s_files_opens_and_is_saved_the_same(tmp_path):
    sample = Path(__file__).parents[1] / "samples" / "tokenizer-v3"
    stored, text = Tokenizer.load(sample), "<s>the  <m>e\u0301 xyz"
    assert (stored.encoder.name, stored.unmerged, stored.bos) == ("bpe", {b" xyz"}, "<s>")
    theirs = tokenizers.Tokenizer.from_file(str(sample / "tokenizer.json"))
    assert stored.encode(text) == theirs.encode(text).ids == [259, 257, 260, 261, 258]
    stored.save(tmp_path)
    for name in ("tokenizer.json", "chat_template.jinja", "new_tokens.json"):
        assert (tmp_path / name).read_bytes() == (sample / name).read_bytes()
