"""No file of an extended or pruned run can be given other ids or scores unnoticed."""

import json
import shutil

import pytest

import mintok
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
