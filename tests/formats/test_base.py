"""Under fewest, a tokenizer that extends or prunes a base has the base's ids, here and in other libraries."""

import base64
import json
import pickle
import random
from pathlib import Path

import numpy as np
import pytest
import tokenizers
from tokenizers import AddedToken, normalizers
from tokenizers import pre_tokenizers as steps

from bases import NEW_TEXT, OLD_TEXT, like_gpt2, like_pythia, like_roberta, like_smollm, save_base
from foreign import split_by, then_bytes, with_characters
from languages import awkward_strings
from mintok import Base, Corpus, InputError, Tokenizer, solve
from mintok.formats.roles import Roles
from mintok.text.alphabet import spell
from mintok.text.pretokenizer import PRESETS
from mintok.tokenizer.encoders import SINGLE_BYTES
from mintok.tokenizer.fewest import Fewest

NEW_TOKENS = [" мир".encode(), b"he truth", b"\x04 ", b"said"]
TEXTS = [OLD_TEXT, NEW_TEXT, "a<|end|> 12   b<s>", *awkward_strings(seed=2, count=40)]
KINDS = [like_gpt2, like_roberta, like_smollm, like_pythia]


def derived(base, vocabulary, special_tokens=()):
    base = base.under("fewest")
    corpus = Corpus.from_text(NEW_TEXT, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    roles = base.roles_under(Roles(*special_tokens))
    return base.derive(Fewest(vocabulary), roles.add_to(base.adopt(corpus)), roles)


def extended(source, **options):
    base = Base.choose(source, None, **options)
    return derived(base, [*base.learned, *NEW_TOKENS])


def exported(tokenizer, folder):
    """The export, once it is seen to give the ids that the saved tokenizer gives."""
    assert tokenizer.save(folder) == []
    theirs, ids = tokenizers.Tokenizer.from_file(f"{folder}/tokenizer.json"), tokenizer.encode_batch(TEXTS)
    encoded = [theirs.encode(text, add_special_tokens=False).ids for text in TEXTS]
    assert encoded == ids == Tokenizer.load(folder).encode_batch(TEXTS)
    assert [theirs.decode(row, skip_special_tokens=False) for row in ids] == TEXTS == tokenizer.decode_batch(ids)
    return theirs


@pytest.mark.parametrize("kind", KINDS)
def test_extending_keeps_every_id_and_gives_each_new_token_its_old_ids(kind, tmp_path):
    old = kind()
    ours = extended(save_base(old, tmp_path / "base"))
    new = exported(ours, tmp_path / "new")
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert new.encode(OLD_TEXT).ids == old.encode(OLD_TEXT).ids
    entries = json.loads((tmp_path / "new/new_tokens.json").read_bytes())
    assert [entry["id"] for entry in entries] == list(range(old.get_vocab_size(), ours.vocab_size))
    for entry in entries:
        spelling = spell(bytes.fromhex(entry["hex"]))
        assert new.id_to_token(entry["id"]) == spelling
        assert entry["old_ids"] == [token.id for token in old.model.tokenize(spelling)]


@pytest.mark.parametrize("kind", KINDS)
def test_pruning_maps_each_new_id_to_the_old_one(kind, tmp_path):
    old = kind()
    base = Base.choose(None, save_base(old, tmp_path / "base"))
    new = exported(derived(base, base.learned[::3], ["<new>"]), tmp_path / "new")
    id_map = json.loads((tmp_path / "new/id_map.json").read_bytes())
    assert id_map == [old.token_to_id(new.id_to_token(token_id)) for token_id in range(new.get_vocab_size())]
    assert set(old.get_added_tokens_decoder()) <= set(id_map)


@pytest.mark.slow
def test_a_run_keeps_a_token_that_is_spelt_like_an_added_one(tmp_path):
    old = like_pythia()
    base = Base.load(save_base(old, tmp_path / "base"))
    corpus = Corpus.from_text(NEW_TEXT, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    result = solve(corpus, base.vocab_size + 5, extend=base, encoder="fewest")
    new = exported(result.tokenizer, tmp_path / "new")
    assert old.get_vocab().items() <= new.get_vocab().items()
    assert (new.get_vocab_size(), len(new.encode(NEW_TEXT).ids)) == (base.vocab_size + 5, result.tokens)


def test_ties_go_the_way_of_the_base_and_never_cost_a_token(tmp_path):
    old = like_gpt2()
    base = Base.choose(save_base(old, tmp_path / "base"), None)
    ours, plain = derived(base, base.learned), Tokenizer(base.learned)
    rng = random.Random(0)
    words = [bytes(rng.choices(b"theinosra", k=6)) for _ in range(2000)]
    assert [len(ours.segment(word)) for word in words] == [len(plain.segment(word)) for word in words]
    tied = [word for word in words if len(base.encoder.segment(word)) == len(plain.segment(word))]
    assert sum(plain.segment(word) != base.encoder.segment(word) for word in tied) > 100
    # No score tells tt|t from t|tt.
    assert [sorted(ours.segment(word)) for word in tied] == [sorted(base.encoder.segment(word)) for word in tied]
    # Past 2**11 tokens the sums of scores are rounded, and both encoders must round alike.
    long = b"".join(words * 3).decode()
    assert exported(ours, tmp_path / "new").encode(long).ids == ours.encode(long)
    assert len(ours.encode(long)) == len(plain.encode(long))


def test_a_new_token_is_used_only_where_it_saves_one():
    base = Base.choose(Tokenizer([b"ab", b"cde"]), None)
    ours = derived(base, [b"ab", b"bc", b"cde"])
    assert [ours.segment(word) for word in (b"abc", b"xbc")] == [[b"ab", b"c"], [b"x", b"bc"]]


def test_the_shares_of_changed_pretokens(tmp_path):
    ranks = [*SINGLE_BYTES, b"bc", b"ab", b"cd"]
    base = Base.choose(save_ranks_at(tmp_path, enumerate(ranks)), None, "gpt2")
    corpus = Corpus.from_counts({"abcd": 1, "xy": 2, "abc": 7}, pretokenizer="gpt2")
    described = base.describe(base.derive(Fewest([*base.learned, b"xy"]), corpus, Roles()), corpus)
    expected = {"tokens": 3 + 4 + 14, "new_ids": 1, "changed_share": 0.3, "resplit_share": 0.1, "new_ascii_tokens": 1}
    assert {key: described[key] for key in expected} == expected


def save_ranks_at(folder, ranks):
    (folder / "base.tiktoken").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for rank, t in ranks))
    return folder / "base.tiktoken"


def test_unused_ids_go_to_the_given_special_tokens_and_are_otherwise_held(tmp_path):
    path = save_ranks_at(tmp_path, [*enumerate(SINGLE_BYTES[::-1]), (256, b"th"), (259, b"the")])
    ours = extended(path, pretokenizer="gpt2", special_tokens=["<|end|>"])
    theirs = exported(ours, tmp_path / "new")
    assert list(map(theirs.id_to_token, range(255, 260))) == ["Ā", "th", "<|end|>", "<|unused_258|>", "the"]
    assert Base.choose(None, path, "gpt2").special_tokens == ()
    with pytest.raises(InputError, match="carries no pattern"):
        Base.load(path)
    with pytest.raises(InputError, match="99,744 of its ids have no token"):
        Base.load(save_ranks_at(tmp_path, [*enumerate(SINGLE_BYTES), (100_000, b"th")]), "gpt2")


def test_a_vocabulary_with_merges_takes_its_added_tokens_from_the_files_beside_it(tmp_path):
    old = like_gpt2(["<s>"])
    old.model.save(str(tmp_path))
    (tmp_path / "added_tokens.json").write_text(json.dumps({"<|end|>": old.token_to_id("<|end|>")}))
    (tmp_path / "config.json").write_text('{"bos_token_id": 0}')
    ours = extended(tmp_path / "vocab.json", pretokenizer="gpt2")
    assert (ours.bos, ours.encode("<s> the<|end|>")) == ("<s>", old.encode("<s> the<|end|>").ids)


@pytest.mark.slow
def test_roles_and_ids_reach_transformers_and_a_later_generation(tmp_path):
    from transformers import AutoTokenizer

    model = {"model_type": "roberta"}
    config = {"pad_token": {"content": "<|end|>"}, "chat_template": "{{ bos_token }}", "model_max_length": 512}
    old = like_roberta()
    first = extended(save_base(old, tmp_path / "base", config=model, tokenizer_config=config))
    first.save(tmp_path / "first")
    AutoTokenizer.from_pretrained(tmp_path / "first", local_files_only=True).save_pretrained(tmp_path / "saved")
    base = Base.choose(tmp_path / "saved", None)
    second = derived(base, [*base.learned, b"zz"])
    second.save(tmp_path / "second")
    theirs = AutoTokenizer.from_pretrained(tmp_path / "second")
    roles = (theirs.bos_token_id, theirs.eos_token_id, theirs.pad_token, theirs.mask_token_id, theirs.chat_template)
    assert roles == (0, 2, "<|end|>", old.token_to_id("<mask>"), "{{ bos_token }}")
    assert theirs(OLD_TEXT)["input_ids"] == old.encode(OLD_TEXT).ids
    assert pickle.loads(pickle.dumps(second)).encode(NEW_TEXT + "zz") == [*first.encode(NEW_TEXT), first.vocab_size]


@pytest.mark.slow
def test_added_tokens_that_are_not_special_stay_part_of_the_text(tmp_path):
    ours, text = extended(save_base(like_pythia(), tmp_path / "base")), "the   мир<|end|>  "
    theirs = exported(ours, tmp_path / "new")
    assert theirs.decode(ours.encode(text)) == "the   мир  "
    theirs.encode_special_tokens = True
    assert ours.encode(text, special=False) == theirs.encode(text).ids
    (tmp_path / "text").write_text(text)
    ours.pack(tmp_path / "text", tmp_path / "ids.npy", special=False)
    assert np.load(tmp_path / "ids.npy").tolist() == theirs.encode(text).ids


@pytest.mark.parametrize(
    ("kind", "notes"),
    [(like_gpt2, []), (like_roberta, ["beside <mask>"]), (like_pythia, ["NFC", "lacks 2 of"])],
)
def test_what_is_not_carried_over_is_named(kind, notes, tmp_path):
    found = Base.load(save_base(kind(), tmp_path / "base")).under("fewest").notes
    assert all(part in note for part, note in zip(notes, found, strict=True))


@pytest.mark.parametrize("pre_tokenizer", [then_bytes(split_by(PRESETS["nanochat"])), then_bytes(split_by(r"\p{L}+"))])
def test_a_pattern_is_taken_from_a_split_step(pre_tokenizer, tmp_path):
    old = like_gpt2()
    old.pre_tokenizer = pre_tokenizer
    assert Base.load(save_base(old, tmp_path / "base")).pretokenizer.pattern in (PRESETS["nanochat"], r"\p{L}+")


def test_an_export_that_was_given_a_token_is_a_base(tmp_path):
    old = exported(Tokenizer([b"the"], "o200k"), tmp_path / "base")
    old.add_special_tokens(["<|end|>"])
    old.save(str(tmp_path / "base/tokenizer.json"))
    ours = extended(tmp_path / "base")
    assert (ours.pretokenizer.name, ours.encode("the<|end|>")) == ("o200k", [256, 257])


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda old: setattr(old, "normalizer", normalizers.Lowercase()), r"normalises text \(Lowercase\)"),
        (lambda old: setattr(old, "pre_tokenizer", steps.ByteLevel(add_prefix_space=True)), "add_prefix_space"),
        (lambda old: setattr(old, "pre_tokenizer", then_bytes(steps.Punctuation())), "no one pattern.*Punctuation"),
        (
            lambda old: setattr(old, "pre_tokenizer", then_bytes(split_by(" ", "merged_with_next"))),
            "no one pattern.*Split",
        ),
        (lambda old: setattr(old.model, "dropout", 0.1), "dropout"),
        (lambda old: setattr(old.model, "end_of_word_suffix", "</w>"), "</w>"),
        (lambda old: old.add_tokens([AddedToken("cat", single_word=True)]), "'cat' only as a whole word"),
        (None, "over characters"),
    ],
)
def test_a_base_that_cannot_be_carried_over_is_refused_by_its_cause(change, message, tmp_path):
    old = like_gpt2() if change else with_characters(text=OLD_TEXT)
    if change:
        change(old)
    with pytest.raises(InputError, match=f"cannot extend or prune .*base.*: .*{message}"):
        Base.load(save_base(old, tmp_path / "base")).under("fewest")


def test_arguments_that_contradict_the_base_are_refused(tmp_path):
    path = save_base(like_smollm(), tmp_path / "base")
    base = Base.choose(path, None)
    base.check_size(base.vocab_size + 3)
    for call, message in [
        (lambda: Base.choose(path, path), "not both"),
        (lambda: Base.load(path, "gpt2"), "its own pretokenizer"),
        (lambda: base.adopt(Corpus.from_text("a")), "its own pretokenizer"),
        (lambda: base.check_size(base.vocab_size + 3, ["<x>"]), f"at least {base.vocab_size + 4}"),
        (lambda: base.roles_under(Roles(eos="in")), "an ordinary token"),
        (lambda: base.adopt(Corpus.from_text("<|end|>", pretokenizer=base.pretokenizer)), "may spell it"),
    ]:
        with pytest.raises(InputError, match=message):
            call()


def test_a_stored_extension_opens_with_its_ids():
    folder = Path(__file__).parents[1] / "samples" / "tokenizer-v2"
    text, ids = "<s>the  мир!", [0, 258, 259, 260, 1]
    assert Tokenizer.load(folder).encode(text) == ids
    assert tokenizers.Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids == ids
