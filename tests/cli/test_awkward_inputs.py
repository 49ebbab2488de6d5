"""Each kind of awkward input, through `mintok solve`. The expected counts come from arithmetic or enumeration."""

import itertools
import json
import os
import random
import subprocess
import sys
from pathlib import Path

import pytest
import tokenizers

import mintok
from languages import LANGUAGES
from mintok.text.pretokenizer import PRESETS

MENU = "A café’s crème brûlée,\nand a café’s “thé”.\n"


@pytest.fixture
def solve(command):
    def run(content, size, options="--json"):
        Path("input.txt").write_bytes(content.encode() if isinstance(content, str) else content)
        return command(f"solve input.txt --vocab-size {size} --out run --force {options}")

    return run


def optimum(outcome):
    result = outcome.json
    assert (result["status"], result["lower_bound"]) == ("optimal", result["tokens"])
    return result["tokens"], [bytes.fromhex(token) for token in result["vocabulary_hex"]]


def by_enumeration(text, learned):
    corpus = mintok.Corpus.from_text(text)
    candidates = {word[start:end] for word in corpus.words for end in range(len(word) + 1) for start in range(end - 1)}
    return min(len(mintok.Tokenizer(tokens).encode(text)) for tokens in itertools.combinations(candidates, learned))


def exported():
    return tokenizers.Tokenizer.from_file("run/tokenizer.json")


@pytest.mark.slow
def test_marks_line_ends_and_encodings_change_nothing(solve):
    clean = optimum(solve(MENU, 260))
    assert optimum(solve(MENU.replace("\n", "\r\n").encode("utf-8-sig"), 260)) == clean
    assert optimum(solve(MENU.encode("utf-16"), 260)) == clean
    assert optimum(solve(MENU.encode("cp1252"), 260, "--json --encoding cp1252")) == clean


def test_an_unnamed_encoding_is_refused_or_taken_as_bytes(solve):
    data = MENU.encode("cp1252")
    message = solve(data, 260).refusal
    assert all(part in message for part in ("input.txt", "offset 5", "--encoding"))
    tokens, _ = optimum(solve(data, 260, "--json --raw"))
    assert len(mintok.Tokenizer.load("run").encode(data)) == tokens


def test_an_empty_file(solve):
    assert "there is no text" in solve("", 300).refusal


def test_too_small_a_size(solve):
    assert "256" in solve("one two", 255).refusal
    assert "257" in solve("one two", 256, "--special <s>").refusal


def test_a_size_out_of_reach_leaves_slots_unused_and_says_so(solve):
    assert optimum(solve("one two two", 900)) == (3, [b" two", b"one"])
    assert "642" in next(line for line in solve("one two two", 900, "").text.splitlines() if "unused" in line)


def test_only_spaces(solve):
    assert optimum(solve("     ", 257)) == (1, [b"     "])


def test_overlapping_matches_count_once(solve):
    # "zzzz" saves 3, and "zz" seems to save 3 but saves 2. "xy" saves 4.
    assert optimum(solve("zzzz\n" + "xy\n" * 4, 257)) == (13, [b"xy"])


def test_a_trap_for_greedy_merging(solve):
    text = "".join(f"pq{end}\nq{end}\n" for end in "xyz")
    outcome = solve(text, 259)
    assert optimum(outcome)[0] == by_enumeration(text, 3) < outcome.json["bpe_tokens"]


@pytest.mark.slow
def test_ties_depend_on_neither_order_nor_hash_seed(solve):
    _, vocabulary = optimum(solve("ww\nzz\nxx\nyy\n", 258))
    Path("other.txt").write_text("yy\nxx\nww\nzz\n")
    script = "import sys; from mintok.cli import main; main(sys.argv[1:])"
    for seed in "12":
        line = [sys.executable, "-c", script, "solve", "other.txt", "--vocab-size", "258", "--json"]
        done = subprocess.run(line, env=os.environ | {"PYTHONHASHSEED": seed}, capture_output=True, check=True)
        assert json.loads(done.stdout)["vocabulary_hex"] == [token.hex() for token in vocabulary]


def test_nul_is_a_byte_like_any_other(solve):
    text = "-\0\0 " * 5 + "-\0"
    tokens, vocabulary = optimum(solve(text, 257))
    assert (tokens, vocabulary) == (by_enumeration(text, 1), [b" -\0\0"])
    ids = exported().encode(text).ids
    assert (len(ids), exported().decode(ids)) == (tokens, text)


def test_marks_joiners_and_emoji_are_not_normalised(solve):
    text = "e\u0301 \u00e9 \ufb01 می\u200cرود 👩\u200d🔬"
    tokens, vocabulary = optimum(solve(text, 300))
    words = mintok.Corpus.from_text(text).words
    assert tokens == len(words) and {word for word in words if len(word) > 1} <= set(vocabulary)
    assert exported().decode(exported().encode(text).ids) == text


def test_a_special_token_takes_a_slot_and_counts_once(solve):
    # With "<s>!" or "ab<s>" for a candidate, the count would be lower.
    assert optimum(solve("ab<s>!<s>" * 10, 258, "--json --special <s>")) == (40, [b"ab"])
    assert optimum(solve("ab<s>!<s>" * 10, 257, "--json --special <s>")) == (50, [])


def test_huge_counts_stay_exact(solve):
    table = "and\t7000000000001\nto\t9000000000003\nxj\t1\n"
    assert optimum(solve(table, 257, "--json --counts")) == (7000000000001 + 2 * 9000000000003 + 2, [b"and"])


@pytest.mark.slow
def test_ruled_lines_and_indents(solve):
    text = "".join(f"{'=' * rule}\n{' ' * indent}x\n" for rule, indent in [(7, 4), (12, 6), (17, 9)])
    assert optimum(solve(text, 258))[0] == by_enumeration(text, 2)


@pytest.mark.slow
@pytest.mark.parametrize("letters", ["ACGT", " "])
def test_a_long_run_is_refused_unless_tokens_are_limited(solve, command, letters):
    text = "a title\n" + "".join(random.Random(0).choices(letters, k=20_000))
    message = solve(text, 300).refusal
    assert "input.txt, line 2" in message
    assert "--max-token-length" in message
    result = solve(text, 300, "--json --max-token-length 8 --time-limit 0.5").json
    assert command("verify run --text input.txt --json").json["lower_bound"] == result["lower_bound"] > 0
    assert result["lower_bound"] <= result["tokens"] == len(exported().encode(text).ids)


@pytest.mark.slow
@pytest.mark.parametrize("preset", PRESETS)
def test_the_exported_count_is_the_result_s(solve, preset):
    text = "".join(LANGUAGES.values())
    result = solve(text, 280, f"--json --pretokenizer {preset} --max-token-length 12 --gap 2").json
    ids = exported().encode(text).ids
    assert (ids, len(ids)) == (mintok.Tokenizer.load("run").encode(text), result["tokens"])
