"""Loading a result from its folder, and saving it to another."""

import json
import os
import pickle
import shutil
from pathlib import Path

import pytest

import mintok
from mintok_check import check_run

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"
TEXT = "the theatre, then the other theatre\n" * 3


@pytest.fixture
def corpus():
    return mintok.Corpus.from_text(TEXT, special_tokens=["<s>"])


def test_a_loaded_result_is_the_one_that_was_solved(corpus, tmp_path):
    solved = mintok.solve(corpus, 260, out=tmp_path)
    loaded = mintok.Result.load(tmp_path)
    assert loaded.as_json() == solved.as_json()
    assert (loaded.rounds, loaded.certificate) == (solved.rounds, solved.certificate)
    assert loaded.tokenizer.encode(f"{TEXT}<s>") == solved.tokenizer.encode(f"{TEXT}<s>")


def test_a_result_loads_as_solved_after_its_export_is_changed(corpus, tmp_path):
    solved = mintok.solve(corpus, 260, out=tmp_path)
    (tmp_path / "tokenizer.json").write_text("{}")
    assert mintok.Result.load(tmp_path).vocabulary == solved.vocabulary


def test_a_run_stored_in_format_1_loads_whole_and_its_copy_resumes(tmp_path):
    loaded = mintok.Result.load(SAMPLE)
    stored = json.loads((SAMPLE / "result.json").read_text())
    assert stored.pop("format_version") == 1 and stored.items() <= loaded.as_json().items()
    assert (loaded.status, loaded.tokens, loaded.rounds[-1].lp_value) == ("time_limit", 136, 136.0)
    assert loaded.save(tmp_path) == [] and check_run(tmp_path).lower_bound == 135
    corpus = mintok.Corpus.from_files([SAMPLE / "counts.tsv"], counts=True)
    assert mintok.solve(corpus, 259, out=tmp_path, resume=True).rounds[:8] == loaded.rounds


def test_a_stored_extension_loads_whole_with_its_ids_and_its_copy_resumes(tmp_path):
    sample, base = SAMPLE.with_name("run-v2-extended"), SAMPLE.with_name("tokenizer-v1")
    loaded, stored = mintok.Result.load(sample), json.loads((sample / "result.json").read_text())
    assert stored.pop("format_version") == 2 and stored.items() <= loaded.as_json().items()
    for text in ("the мир<|end|>", TEXT):
        assert loaded.tokenizer.encode(text) == mintok.Tokenizer.load(sample).encode(text)
    assert loaded.tokenizer.encode("the мир<|end|>") == mintok.Tokenizer.load(base).encode("the мир<|end|>")
    assert loaded.save(tmp_path) == [] and check_run(tmp_path).lower_bound == loaded.lower_bound
    corpus = mintok.Corpus.from_text(TEXT, pretokenizer=loaded.tokenizer.pretokenizer, special_tokens=["<|end|>"])
    resumed = mintok.solve(corpus, loaded.vocab_size, extend=base, out=tmp_path, resume=True)
    assert (resumed.status, resumed.tokens) == ("optimal", loaded.tokens)


def test_a_copy_gets_the_checkpoint_from_the_folder(corpus, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    result = mintok.solve(corpus, 260, out="first", time_limit=0)
    monkeypatch.chdir("first")
    assert result.save(".", force=True) == result.save("../copy") == []
    assert (tmp_path / "copy" / "checkpoint.npz").read_bytes() == Path("checkpoint.npz").read_bytes()
    loaded = mintok.Result.load(".")
    assert Path("checkpoint.npz").read_bytes() not in pickle.dumps(loaded)


@pytest.mark.parametrize("target", ["first", "other"])
def test_a_checkpoint_that_a_later_run_has_replaced_is_never_saved(corpus, tmp_path, target):
    mintok.solve(corpus, 262, out=tmp_path / "other")
    mintok.solve(corpus, 260, out=tmp_path / "first")
    result = mintok.Result.load(tmp_path / "first")
    mintok.solve(corpus, 261, out=tmp_path / "first", force=True)
    (warning,) = result.save(tmp_path / target, force=True)
    assert "cannot be resumed" in warning and "checkpoint.npz" not in os.listdir(tmp_path / target)
    assert check_run(tmp_path / target).vocab_size == 260


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("result.json", None, None, "its run is unfinished"),
        ("result.json", '"format_version": 1', '"format_version": 9', "format_version 9"),
        ("result.json", '"tokens": 136', '"tokens": "136"', "its tokens is missing or of the wrong type"),
        ("rounds.csv", "143", "many", "rounds.csv is damaged"),
        ("rounds.csv", ",0.061", "", "rounds.csv is damaged"),
        ("certificate.json.gz", None, None, "cannot read"),
    ],
)
def test_a_damaged_folder_gets_a_message(tmp_path, name, old, new, message):
    path = shutil.copytree(SAMPLE, tmp_path / "run") / name
    if old is None:
        path.unlink()
    else:
        path.write_text(path.read_text().replace(old, new))
    with pytest.raises(mintok.InputError, match=message):
        mintok.Result.load(path.parent)


def test_a_run_of_the_first_release_on_shards_with_a_readme_verifies_and_resumes(command):
    shutil.copytree(SAMPLE.with_name("run-v2-side-files"), ".", dirs_exist_ok=True)
    stored, resume = mintok.Result.load("run"), "solve shards --vocab-size 260 --out run --resume --json"
    assert command("verify run --text shards --json").json["text_checked"]
    same = command(f"{resume} --time-limit 0").json
    assert (same["held_out"], same["vocabulary_hex"]) == (stored.held_out, stored.as_json()["vocabulary_hex"])
    better = command(resume).json
    assert (better["status"], better["scope"]) == ("optimal", stored.scope) and "held_out" not in better
    assert f"needed {stored.held_out['tokens']} tokens on unseen.txt" in better["warnings"][0]
    assert command("verify run --text shards --json").json["optimal"]
    Path("shards/README.md").write_text("another")
    assert "another text" in command("verify run --text shards").errors


def test_resuming_changes_no_id_unless_it_saves_a_token(corpus, tmp_path, monkeypatch):
    with monkeypatch.context() as patched:  # as the first release left its spare slots
        patched.setattr("mintok.run.concluding.filled", lambda index, colours, *_: index.vocabulary(colours))
        first = mintok.solve(corpus, 270, out=tmp_path)
    assert first.unused_slots and mintok.solve(corpus, 270, out=tmp_path, resume=True).vocabulary == first.vocabulary
