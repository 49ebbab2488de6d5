"""mintok gap: the counts, and each case in which it must claim nothing."""

import base64
import json
from pathlib import Path

import pytest
from tokenizers import AddedToken, models, normalizers
from tokenizers import pre_tokenizers as steps

import mintok
from foreign import saved, split_by, then_bytes, trained
from invoking import command as command
from languages import ENGLISH, RUSSIAN
from mintok.tokenizer.encoders import single_bytes
from mintok.tokenizer.importing import load_vocabulary

TEXT = ENGLISH + RUSSIAN


@pytest.fixture
def gap(command):
    def run(tokenizer, text=TEXT, options="--json"):
        Path("text").write_text(text, encoding="utf-8")
        return command(f"gap {saved(tokenizer, Path())} text {options}")

    return run


def test_a_bpe_trained_by_the_library(gap):
    theirs, text = trained(size=280, text=TEXT, special_tokens=["<|end|>"]), TEXT + "<|end|>"
    outcome = gap(theirs, text)
    optimum = mintok.solve(mintok.Corpus.from_text(text, special_tokens=["<|end|>"]), 280)
    fewest = mintok.Tokenizer(load_vocabulary("tokenizer.json"), special_tokens=["<|end|>"])
    expected = {
        "vocab_size": 280,
        "tokens": len(theirs.encode(text).ids),
        "fewest_tokens": len(fewest.encode(text)),
        "best_tokens": optimum.tokens,
        "lower_bound": optimum.tokens,
        "status": "optimal",
        "warnings": [],
    }
    assert {key: outcome.json[key] for key in expected} == expected
    assert expected["tokens"] > optimum.tokens


def test_the_two_losses_are_told_apart(command):
    # The encoder takes "bc" first and is left with a|bc|d. The optimum has "abcd".
    tokens = [*single_bytes(bytes(range(256))), b"bc", b"ab", b"cd"]
    Path("ranks").write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), rank) for rank, t in enumerate(tokens)))
    Path("counts").write_text("abcd\t10\n<s>\t1\n")
    assert "--pretokenizer" in command("gap ranks counts --counts").refusal
    outcome = command("gap ranks counts --counts --pretokenizer gpt4 --special <s>")
    assert "of size 260" in outcome.text
    assert "Its encoder loses 10 tokens, and its vocabulary loses 10." in outcome.text
    assert "the gap means little" in outcome.errors


def test_our_own_run_and_baseline(command):
    Path("text").write_text(TEXT + "<s>", encoding="utf-8")
    options = "text --pretokenizer o200k --special <s> --json"
    run = command(f"solve {options} --vocab-size 275 --out run").json
    own = command("gap run text --json").json
    assert {own[key] for key in ("tokens", "fewest_tokens", "best_tokens", "lower_bound")} == {run["tokens"]}
    command(f"bpe {options} --vocab-size 275 --out bpe")
    bpe = command(f"gap bpe {options} --out kept").json
    assert (bpe["vocab_size"], bpe["tokens"], bpe["lower_bound"]) == (275, run["bpe_tokens"], run["tokens"])
    assert command("verify kept --text text --json").json["lower_bound"] == run["tokens"]
    assert "has its own pretokenizer" in command("gap run text --pretokenizer gpt2").refusal
    assert "lists its own special tokens" in command("gap run text --special <t>").refusal


def test_a_start_is_the_first_incumbent(command):
    Path("text").write_text(TEXT, encoding="utf-8")
    best = command("solve text --vocab-size 275 --out run --json").json["tokens"]
    assert (
        command("solve text --vocab-size 275 --time-limit 0 --start run/tokenizer.json --json").json["tokens"] == best
    )
    assert command("gap run text --time-limit 0 --json").json["best_tokens"] == best


def test_a_pre_tokenizer_of_several_steps(gap):
    theirs = trained(steps.Sequence([steps.Digits(True), steps.ByteLevel(add_prefix_space=False)]), size=270)
    theirs.normalizer = normalizers.NFC()
    assert gap(theirs).json["tokens"] == len(theirs.encode(TEXT).ids)
    assert "leave out --out" in gap(theirs, options="--out run").refusal


def test_a_narrowed_bound_is_flagged(gap):
    outcome = gap(trained(size=290, text=TEXT), options="--max-token-length 1")
    assert "beats the best one in scope" in outcome.text
    assert "can lie below the bound" in outcome.errors


def test_a_normaliser_matters_only_if_it_changes_the_text(gap, command):
    theirs = trained(size=260)
    theirs.normalizer = normalizers.NFC()
    assert gap(theirs, "caf\u00e9").json["tokens"] == len(theirs.encode("caf\u00e9").ids)
    # The accent is a pretoken of its own, so each word alone is in normal form.
    assert "NFC normaliser changes this text" in gap(theirs, "cafe\u0301").refusal
    theirs.normalizer = normalizers.Lowercase()
    assert "Lowercase" in gap(theirs, "Word\t3", "--counts").refusal
    assert "Lowercase" in command("gap tokenizer.json pride-and-prejudice").refusal


def test_a_token_that_eats_spaces_matters_only_where_it_occurs(gap):
    theirs = trained(size=260, special_tokens=[AddedToken("<mask>", lstrip=True)])
    assert gap(theirs, "a b").json["tokens"] == 3
    assert "'<mask>'" in gap(theirs, "a <mask>").refusal


UNCOVERED = {
    "lacks 1 of the 256 bytes": lambda: trained(initial_alphabet=sorted(set(steps.ByteLevel.alphabet()) - {"~"})),
    "unknown token": lambda: trained(model=models.WordPiece(unk_token="?")),
    "not byte-level": lambda: trained(steps.Metaspace()),
    "add_prefix_space": lambda: trained(steps.ByteLevel(add_prefix_space=True)),
    "dropout": lambda: trained(model=models.BPE(dropout=0.1)),
    "place in a word": lambda: trained(end_of_word_suffix="</w>"),
    "Whitespace pre-tokenizer": lambda: trained(then_bytes(steps.Whitespace())),
    "does not match": lambda: trained(then_bytes(split_by(r"\w+", "removed", invert=True))),
    "MergedWithNext": lambda: trained(then_bytes(split_by(" ", "merged_with_next"))),
    "engines disagree": lambda: trained(then_bytes(split_by("[a-z&&[^x]]+"))),
}


@pytest.mark.parametrize("reason", UNCOVERED)
def test_nothing_is_claimed_where_the_bound_does_not_apply(gap, reason):
    message = gap(UNCOVERED[reason]()).refusal
    assert "no gap can be claimed" in message
    assert reason in message


def test_a_file_s_text_cannot_act_on_the_terminal(command):
    data = json.loads(trained(size=257).to_str()) | {"normalizer": {"type": "\x1b[2J\n"}}
    Path("tokenizer.json").write_text(json.dumps(data))
    assert r"its \x1b[2J\n normaliser" in command("gap tokenizer.json text").refusal
