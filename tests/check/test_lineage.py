"""No file of an extended or pruned run, or of a list, can be given other ids or scores unnoticed."""

import json
import shutil

import pytest
import tokenizers

import mintok
from bases import NEW_TEXT, OLD_TEXT, like_llama3, save_base
from mintok_check import Rejected, check_run

RECORDS = ("result.json", "tokenizer_config.json")


@pytest.fixture(scope="module")
def runs(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs")
    base = mintok.Tokenizer([b"ab", b"cd", b"zz"], "none", ["<s>"])
    corpus = mintok.Corpus.from_counts({"abcd": 3, "cdx": 2}, pretokenizer="none", special_tokens=["<s>"])
    for mode, size in (("extend", 261), ("prune", 258)):
        mintok.solve(corpus, size, max_token_length=4, out=folder / mode, **{mode: base})
        check_run(folder / mode)
    return folder


def swap(entries, one, other):
    entries[one], entries[other] = entries[other], entries[one]


def in_lineage(key, change):
    return lambda data: change(data.get("mintok", data)["lineage"][key])


def put(index, value):
    return lambda entries: entries.__setitem__(index, value)


@pytest.mark.parametrize(
    ("mode", "names", "change", "reason"),
    [
        ("extend", RECORDS[:1], in_lineage("ids", lambda ids: swap(ids, 0, 1)), "disagree on the lineage"),
        ("extend", RECORDS, in_lineage("ids", lambda ids: swap(ids, 0, 1)), "the vocabulary"),
        ("extend", RECORDS, in_lineage("ids", put(0, 1)), "an id of its own"),
        ("extend", RECORDS, in_lineage("ids", lambda ids: swap(ids, 256, 257)), "not a required one"),
        ("extend", RECORDS, in_lineage("bonuses", put(0, 2**42)), "a bonus is out of range"),
        ("extend", RECORDS, in_lineage("old_ids", put(0, [257, 256])), "do not spell it"),
        ("prune", RECORDS, in_lineage("old_ids", lambda old: swap(old, 0, 1)), "must rise"),
        ("prune", RECORDS, lambda data: data.get("mintok", data).pop("lineage"), "the vocabulary"),
        ("extend", ["tokenizer.json"], lambda data: swap(data["model"]["vocab"], 256, 257), "the vocabulary"),
        ("extend", ["tokenizer.json"], lambda data: put(1, -1.0)(data["model"]["vocab"][0]), "the vocabulary"),
        ("extend", ["tokenizer.json"], lambda data: data["added_tokens"][0].update(id=260), "the special tokens"),
        ("extend", ["new_tokens.json"], lambda data: data[0]["old_ids"].reverse(), "the old ids"),
        ("prune", ["id_map.json"], put(256, 256), "the old ids"),
    ],
)
def test_a_changed_file_is_rejected(runs, tmp_path, mode, names, change, reason):
    folder = shutil.copytree(runs / mode, tmp_path / "run")
    for name in names:
        change(data := json.loads((folder / name).read_bytes()))
        (folder / name).write_text(json.dumps(data))
    with pytest.raises(Rejected, match=reason):
        check_run(folder)


@pytest.fixture(scope="module")
def lists(tmp_path_factory):
    """Runs that merge: one from nothing, and two on a base that lists every split and has an unmerged token."""
    folder = tmp_path_factory.mktemp("lists")
    old = json.loads(like_llama3().to_str())
    for entry in ("zq", "zqj"):  # in the second, the only merge that could apply is missing
        old["model"]["vocab"][entry] = len(old["model"]["vocab"])
    old["model"]["merges"].append(["z", "q"])
    old = tokenizers.Tokenizer.from_str(json.dumps(old))
    old.normalizer = tokenizers.normalizers.NFC()
    base = mintok.Base.load(save_base(old, folder / "base"))
    text = OLD_TEXT + NEW_TEXT + " e\u0301"
    corpus = mintok.Corpus.from_text(text, pretokenizer=base.pretokenizer, special_tokens=base.special_tokens)
    mintok.solve(corpus, None, extend=base, add=5, local_search=False, gap=50, out=folder / "extend")
    mintok.solve(corpus, 300, prune=base, local_search=False, gap=50, out=folder / "prune")
    mintok.solve(mintok.Corpus.from_text(text), 290, encoder="bpe", local_search=False, gap=50, out=folder / "new")
    for mode in ("extend", "prune", "new"):
        check_run(folder / mode)
    return folder


def in_model(key, change):
    return lambda data: change(data["model"][key])


def in_record(change):
    return lambda data: change(data.get("mintok", data))


def swap_ids(vocab):
    swap(vocab, "a", "b")


@pytest.mark.slow
@pytest.mark.parametrize(
    ("modes", "name", "change", "reason"),
    [
        ("new extend prune", "tokenizer.json", in_model("merges", list.reverse), "the merges"),
        ("new extend prune", "tokenizer.json", in_model("merges", lambda merges: merges.pop(0)), "the merges"),
        ("new extend", "tokenizer.json", in_model("merges", lambda merges: merges.append(merges[0])), "the merges"),
        ("extend", "tokenizer.json", in_model("merges", lambda merges: merges.append(["zq", "j"])), "the merges"),
        ("new extend prune", "tokenizer.json", in_model("vocab", swap_ids), "the vocabulary"),
        ("new extend", "tokenizer.json", lambda data: data["model"].update(ignore_merges=False), "ignore_merges"),
        ("new extend", "tokenizer.json", lambda data: data["model"].update(dropout=0.1), "the model"),
        ("new extend", "tokenizer.json", lambda data: data.update(normalizer={"type": "NFD"}), "normalizer"),
        ("new extend", "tokenizer.json", lambda data: data["pre_tokenizer"]["pretokenizers"].pop(0), "was saved"),
        ("extend", "tokenizer.json", lambda data: data["added_tokens"][0].update(lstrip=True), "special tokens"),
        ("new extend", "result.json", lambda data: data.update(encoder="plain-bpe"), "the encoder"),
        ("new extend", "result.json", lambda data: swap(data["vocabulary_hex"], 0, 1), "vocabulary_hex"),
        ("extend", "result.json", lambda data: data.pop("unmerged_hex"), "the unmerged tokens"),
        ("new extend", RECORDS[1], in_record(lambda record: record["scope"].pop("encoder")), "the encoder"),
        ("new extend", RECORDS[1], in_record(lambda record: swap(record["vocabulary_hex"], 0, 1)), "the vocabulary"),
        ("extend", RECORDS[1], in_record(lambda record: record["unmerged_hex"].pop()), "the unmerged tokens"),
    ],
)
def test_a_list_s_files_cannot_give_other_ids(lists, tmp_path, modes, name, change, reason):
    for mode in modes.split():
        folder = shutil.copytree(lists / mode, tmp_path / mode)
        change(data := json.loads((folder / name).read_bytes()))
        (folder / name).write_text(json.dumps(data))
        with pytest.raises(Rejected, match=reason):
            check_run(folder)
