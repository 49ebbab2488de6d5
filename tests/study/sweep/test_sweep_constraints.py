"""Constraints, sources and the search's parameters as keys of a sweep."""

import json
from pathlib import Path

import pytest

import mintok
from mintok.study.sweep.table import read_results
from sweeps import ENGLISH, PERSIAN, UNSEEN, result_stamps, write_texts
from sweeps import in_process as in_process

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]


@pytest.fixture
def sweep(command, tmp_path):
    """Runs a sweep at one size, with these keys in its one text's table. A second run must find all finished."""
    write_texts(tmp_path)

    def run(keys, size=262):
        Path("s.toml").write_text(f'vocab_sizes = {size}\n[texts.a]\nheld_out = "unseen.txt"\n{keys}')
        assert command("sweep s.toml --out out").status == 0
        stamps = result_stamps(Path("out"))
        assert "0 to run" in command("sweep s.toml --out out").errors and result_stamps(Path("out")) == stamps
        return read_results(Path("out/results.csv"))

    return run


def assert_is_the_run(row, corpus, **arguments):
    unseen = mintok.Corpus.from_text(UNSEEN, pretokenizer=corpus.pretokenizer)
    alone = mintok.solve(corpus, row.vocab_size, held_out=unseen, **arguments)
    assert row.verified and (row.tokens, row.bpe_tokens) == (alone.tokens, alone.bpe_tokens)
    assert row.held_out_bpe_tokens == alone.held_out["bpe_tokens"]
    assert row.held_out_tokens == len(mintok.Tokenizer.load(f"out/cells/{row.cell}").encode(UNSEEN))


def test_a_constraint_is_an_axis(sweep, command):
    Path("more.json").write_text('[" cat"]')
    free, constrained = sweep(
        'inputs = "english.txt"\nforbid = [[], [" the", "../A b"]]\n[options]\nparameters.cuts.idle_rounds = 7'
    )
    assert constrained.options == 'forbid=[" the","../A b"] cuts.idle_rounds=7' and free.options == "cuts.idle_rounds=7"
    assert_is_the_run(constrained, mintok.Corpus.from_text(ENGLISH), forbid=[" the", "../A b"])
    assert constrained.tokens > free.tokens
    assert constrained.bpe_extra_slots is None and free.bpe_extra_slots is not None
    assert mintok.Result.load(f"out/cells/{free.cell}").options["parameters"] == {"cuts.idle_rounds": 7}

    keys = 'require = "zz"\nforbid_file = "more.json"\nforbid_pattern = "h"\nwhole_characters = true'
    (row,) = sweep(f'inputs = "english.txt"\n{keys}')
    arguments = {"require": "zz", "forbid": " cat", "forbid_pattern": "h", "whole_characters": True}
    assert_is_the_run(row, mintok.Corpus.from_text(ENGLISH), **arguments)
    Path("more.json").write_text("[]")
    assert "another set of forbidden tokens" in command("sweep s.toml --out out").refusal


def test_weights_and_fairness_are_axes(sweep):
    rows = sweep('inputs = ["english.txt", "persian.txt"]\nweights = [[], [3, 0.5]]\nfair = [false, true]', 257)
    assert [row.options for row in rows] == ["", "fair=true", "weights=3,0.5", "weights=3,0.5 fair=true"]
    corpus = mintok.Corpus.from_files(["english.txt", "persian.txt"], by_source=True)
    for row, arguments in zip(rows[1:3], ({"fair": True}, {"weights": [3, 0.5]}), strict=True):
        assert_is_the_run(row, corpus, **arguments)
        tokenizer = mintok.Tokenizer.load(f"out/cells/{row.cell}")
        tokens = len(tokenizer.encode(ENGLISH)) + len(tokenizer.encode(PERSIAN))
        assert row.bytes_per_token == round(corpus.total_bytes / tokens, 4)


@pytest.mark.parametrize(("key", "tokens"), [("extend", 2), ("prune", 9)])
def test_a_base_brings_its_pretokenizer(sweep, key, tokens):
    learned = [b"zz", b" the", b"at", b" c", b"he", b" a", b"nd", b" r", b" h"][:tokens]
    mintok.Tokenizer(learned, "gpt2").save("base")
    plain, row = sweep(f'inputs = "english.txt"\n{key} = [false, "base"]')
    assert (plain.cell, row.cell) == ("a_nanochat_262", f"a_gpt2_262_{key}=base")
    assert_is_the_run(row, mintok.Corpus.from_text(ENGLISH, pretokenizer="gpt2"), **{key: "base"})


def test_a_chosen_minimum_count_counts_as_finished(sweep):
    Path("long.txt").write_text(ENGLISH * 20)
    (row,) = sweep('inputs = "long.txt"\nmin_count = "auto"')
    assert json.loads(Path(f"out/cells/{row.cell}/result.json").read_text())["options"]["min_count"] == "auto"
