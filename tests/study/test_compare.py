"""mintok compare."""

import math
import sys
from pathlib import Path

import pytest

import mintok
from languages import ENGLISH, RUSSIAN
from mintok.study.compare import compare

TEXT = ENGLISH + RUSSIAN
METHODS = ["bytes", "BPE", "BPE, fewest tokens", "WordPiece", "Unigram", "greedy"]
METHODS += [*(f"LP, {name} rounding" for name in ("det", "bias", "int", "bpe")), "mintok"]


def test_every_method_keeps_to_the_size_and_the_bound(command):
    Path("text").write_text(TEXT + "<s>", encoding="utf-8")
    options = "text --vocab-size 280 --special <s> --json"
    result, solved = command(f"compare {options}").json, command(f"solve {options}").json
    rows = {row["method"]: row for row in result["training"]["rows"]}
    assert list(rows) == METHODS
    assert (result["status"], result["held_out"], result["warnings"]) == ("optimal", None, solved["warnings"])
    assert rows["mintok"]["tokens"] == result["training"]["lower_bound"] == solved["tokens"]
    assert rows["bytes"]["tokens"] == len(TEXT.encode()) + 1
    assert rows["BPE, fewest tokens"]["tokens"] <= rows["BPE"]["tokens"] == solved["bpe_tokens"]
    for name in METHODS[1:]:
        assert 257 < rows[name]["vocab_size"] <= 280
        assert solved["tokens"] <= rows[name]["tokens"] < rows["bytes"]["tokens"]


def test_the_columns_on_a_case_worked_by_hand():
    corpus = mintok.Corpus.from_counts({"ab": 3, "cd": 1, "<s>": 1}, special_tokens=["<s>"])
    plain, *_, ours = compare(corpus, 258).training.rows
    # The optimum writes "ab" three times, and "c", "d" and "<s>" once each.
    assert (ours.tokens, ours.gap_percent, ours.bytes_per_token, ours.tokens_per_word) == (6, 0, 8 / 5, 5 / 4)
    assert ours.renyi_efficiency == pytest.approx(math.log(0.5**2.5 + 3 / 6**2.5) / -1.5 / math.log(258))
    assert ours.vocabulary_used == 4 / 258
    assert (plain.tokens, plain.gap_percent, plain.vocab_size) == (9, 50, 257)


def test_a_loss_on_held_out_text_is_shown(command):
    Path("seen").write_text("abc\t3\nxy\t4\n")
    Path("unseen").write_text("xy\t5\n")
    line = "compare seen --counts --vocab-size 257 --held-out unseen"
    held_out = command(f"{line} --json").json["held_out"]
    ours = held_out["rows"][-1]
    assert (held_out["lower_bound"], ours["tokens"], ours["unused_tokens_hex"]) == (5, 10, [b"abc".hex()])
    shown = command(line).text
    assert "mintok loses to: BPE (by 5)" in shown
    assert 'never occur there: "abc"' in shown
    assert "no other method uses fewer" in command("compare seen --counts --vocab-size 257 --held-out seen").text


def test_a_held_out_text_that_is_too_large_to_bound(monkeypatch):
    monkeypatch.setattr("mintok.problem.limits.MAX_POSITIONS", 20)
    comparison = compare(mintok.Corpus.from_text("ab cd"), 257, mintok.Corpus.from_text("a" * 30))
    assert (comparison.held_out.ours.tokens, comparison.held_out.ours.gap_percent) == (30, None)
    assert "gets no bound" in comparison.warnings[0]


def test_without_the_library_the_other_rows_remain(monkeypatch):
    monkeypatch.setitem(sys.modules, "tokenizers", None)
    comparison = compare(mintok.Corpus.from_text(TEXT), 260)
    assert [row.method for row in comparison.training.rows] == METHODS[:3] + METHODS[5:]
    assert "pip install" in comparison.warnings[0]


@pytest.mark.parametrize(
    ("text", "size"), [("a", 256), ("a", 300), ("abab", 10**12), ("abab abab\0", 256), ("abab abab\0", 1000)]
)
def test_no_room_or_too_much(text, size):
    corpus = mintok.Corpus.from_text(text)
    rows = compare(corpus, size).training.rows
    assert all(row.vocab_size <= size and row.gap_percent >= 0 for row in rows)
    assert rows[-1].tokens == (len(text) if size == 256 else sum(corpus.counts))


def test_huge_counts_are_scaled_for_the_library(monkeypatch):
    monkeypatch.setattr("mintok.baselines.trainers.MOST_TRAINING_BYTES", 1000)
    comparison = compare(mintok.Corpus.from_counts({"the": 4 * 10**9, "of": 10**9}), 257)
    assert comparison.training.ours.tokens == 6 * 10**9
    assert "divided by 14,000,000" in comparison.warnings[0]


def test_with_no_time_ours_is_still_behind_no_rival():
    comparison = compare(mintok.Corpus.from_text(TEXT), 280, time_limit=0)
    assert comparison.training.ours.tokens == min(row.tokens for row in comparison.training.rows)
    assert "time limit" in comparison.warnings[0]


def test_bad_usage_is_refused_before_any_training(command):
    Path("text").write_text("ab")
    assert "256" in command("compare text --vocab-size 255").refusal
    assert "--time-limit" in command("compare text --vocab-size 300 --time-limit -1").refusal
    assert "missing" in command("compare text --vocab-size 300 --held-out missing").refusal
    assert "only once" in command("compare - --vocab-size 300 --held-out -").refusal
