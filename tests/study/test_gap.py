"""mintok gap: the counts, what it keeps, and each case in which it must claim nothing."""

import dataclasses
import json
import shutil
from pathlib import Path

import pytest
import tiktoken
from tokenizers import AddedToken, Tokenizer, models, normalizers
from tokenizers import pre_tokenizers as steps

import mintok
from foreign import save_ranks, saved, sentencepiece_model, split_by, then_bytes, trained, with_characters
from languages import ENGLISH, RUSSIAN
from mintok.formats.importing import load_vocabulary
from mintok.run.solving import Run
from mintok.text.alphabet import BYTE_ALPHABET
from mintok.text.pretokenizer import PRESETS
from sweeps import read_table

TEXT = ENGLISH + RUSSIAN
SAMPLE = Path(__file__).parents[1] / "samples" / "gap-v1"
QUICKLY = "--json --gap 1000"


@pytest.fixture
def gap(command):
    def run(tokenizer, text=TEXT, options=QUICKLY):
        Path("text").write_text(text, encoding="utf-8")
        return command(f"gap {saved(tokenizer, Path())} text {options}")

    return run


def by_hand(pre_tokenizer, *merges):
    entries = [*BYTE_ALPHABET, *map("".join, merges)]
    tokenizer = Tokenizer(models.BPE({entry: number for number, entry in enumerate(entries)}, list(merges)))
    tokenizer.pre_tokenizer = pre_tokenizer
    return tokenizer


def word_pieces(*entries):
    ids = {entry: number for number, entry in enumerate(["[UNK]", *entries])}
    tokenizer = Tokenizer(models.WordPiece(ids, unk_token="[UNK]"))
    tokenizer.normalizer, tokenizer.pre_tokenizer = normalizers.BertNormalizer(), steps.BertPreTokenizer()
    return tokenizer


def test_a_bpe_trained_by_the_library(gap):
    theirs, text = trained(size=280, text=TEXT, special_tokens=["<|end|>"]), TEXT + "<|end|>"
    outcome = gap(theirs, text, "--json")
    optimum = mintok.solve(mintok.Corpus.from_text(text, special_tokens=["<|end|>"]), 280)
    fewest = mintok.Tokenizer(load_vocabulary("tokenizer.json"), special_tokens=["<|end|>"])
    expected = {
        "vocab_size": 280,
        "learned_slots": 23,
        "tokens": len(theirs.encode(text).ids),
        "fewest_tokens": len(fewest.encode(text)),
        "best_tokens": optimum.tokens,
        "lower_bound": optimum.tokens,
        "status": "optimal",
        "warnings": list(optimum.warnings),
        "covers": "text as read, split by the nanochat pattern",
    }
    assert {key: outcome.json[key] for key in expected} == expected
    assert expected["tokens"] > optimum.tokens


def test_the_two_losses_are_told_apart(command):
    # The encoder takes "bc" first and is left with a|bc|d. The optimum has "abcd".
    save_ranks("ranks", [b"bc", b"ab", b"cd"])
    Path("counts").write_text("abcd\t10\n<s>\t1\n")
    assert "--pretokenizer" in command("gap ranks counts --counts").refusal
    outcome = command("gap ranks counts --counts --pretokenizer gpt4 --special <s> --out run")
    assert "of size 260" in outcome.text and "3 learned slots" in outcome.text
    assert "Its encoder loses 10 tokens, and its vocabulary loses 10." in outcome.text
    assert "the gap means little" in outcome.errors
    assert command("report run").status == 0
    (word,) = read_table("run/report/losing-words.csv")
    assert list(word.values())[2:] == ["a|bc|d", "ab|cd", "abcd", "10", "10", "10"]
    assert "Its encoder loses 10 tokens" in Path("run/report.html").read_text("utf-8")


def test_our_own_run_and_baseline(command):
    Path("text").write_text(TEXT + "<s>", encoding="utf-8")
    options = "text --pretokenizer o200k --special <s> --json"
    run = command(f"solve {options} --vocab-size 265 --out run").json
    own = command("gap run text --json --time-limit 0").json
    assert {own[key] for key in ("tokens", "fewest_tokens", "best_tokens")} == {run["tokens"]}
    command(f"bpe {options} --vocab-size 265 --out bpe")
    bpe = command(f"gap bpe {options} --out kept").json
    assert (bpe["vocab_size"], bpe["tokens"], bpe["lower_bound"]) == (265, run["bpe_tokens"], run["tokens"])
    assert command("verify kept --text text --json").json["lower_bound"] == run["tokens"]
    assert "has its own pretokenizer" in command("gap run text --pretokenizer gpt2").refusal
    assert "lists its own special tokens" in command("gap run text --special <t>").refusal
    started = command(f"solve {options} --vocab-size 265 --time-limit 0 --start run/tokenizer.json --out kept --force")
    assert started.json["tokens"] == run["tokens"] and not Path("kept/gap.json").exists()


@pytest.mark.parametrize(
    ("pre_tokenizer", "merges", "text", "tokens"),
    [
        (then_bytes(split_by(r"(?=(\d{3})+(?!\d))")), [("1", "2"), ("12", "3"), ("123", "4")], "1234", 4),
        (then_bytes(split_by(r"\w+|[^\w\s]+|\s+")), [("Â", "²"), ("m", "Â²")], "m² m² m²", 5),
        (then_bytes(split_by(r"[\x{4e00}-\x{9fa5}]+")), [("Ġ", "a"), ("Ġa", "b")], "a你好 ab", 8),
    ],
)
def test_the_library_s_regular_expressions_decide(gap, pre_tokenizer, merges, text, tokens):
    found = gap(by_hand(pre_tokenizer, *merges), text, "--json").json
    assert found["lower_bound"] <= found["tokens"] == tokens
    assert (found["scope"]["pretokenizer"], found["scope"]["pattern"]) == ("foreign", None)


def test_our_export_with_tokens_added_since(command):
    mintok.Tokenizer([b"ab"], special_tokens=["<s>"]).save("ours")
    edited = Tokenizer.from_file("ours/tokenizer.json")
    edited.add_tokens(["Gryphon"])
    edited.save("ours/tokenizer.json")
    for text, tokens in (("Gryphon<s>", 2), ("abGryphon", 2)):
        Path("text").write_text(text)
        for path in ("ours", "ours/tokenizer.json"):
            found = command(f"gap {path} text --json").json
            assert (found["tokens"], found["lower_bound"], found["vocab_size"]) == (tokens, tokens, 259)


def test_a_run_on_a_library_s_words_verifies_and_does_not_encode(gap, command):
    theirs = word_pieces("a", "##a", "##b", "##c", "##d", "ab", "##bcd", "cd")
    found = gap(theirs, "ABCD  abcd\n", "--json --out run").json
    # Longest match first writes ab|c|d. "cd" cannot continue a word, and a|bcd is shorter.
    assert [found[key] for key in ("tokens", "fewest_tokens", "best_tokens", "learned_slots")] == [6, 4, 2, 3]
    assert "normalises and splits it (BertNormalizer, BertPreTokenizer)" in found["covers"]
    record = json.loads(Path("run/gap.json").read_text())
    assert {key: record[key] for key in found} == found
    assert record["tokenizer"]["sha256"] == found["scope"]["split_by"]["sha256"]
    assert "tokenizer.json" in command("verify run --text text").text
    Path("other").write_text("abcd abcd")
    assert command("verify run --text other").status == 1
    assert not Path("run/tokenizer.json").exists()
    assert "no pattern that gives those words" in command("encode run text").refusal
    assert load_vocabulary("run") == list(mintok.Result.load("run").vocabulary) == [b"ab", b"abcd", b"cd"]
    assert "--force" in command("gap tokenizer.json text --out run").refusal
    assert command("gap tokenizer.json text --out run --resume --json").json == found


def test_a_stored_run_reports(command):
    shutil.copytree(SAMPLE, "run")
    assert command("verify run").status == command("report run").status == 0
    assert [row["own"] for row in read_table("run/report/losing-words.csv")] == ["ab|c|d"]
    assert [row["tokens"] for row in read_table("run/report/sources.csv")] == ["6", "1"]
    Path("run/gap.json").write_text('{"format_version": 1}')
    assert "gap.json is damaged" in command("report run").refusal


def test_sources_and_python(command):
    theirs = trained(steps.Sequence([steps.Digits(True), steps.ByteLevel()]), size=270, text=ENGLISH)
    Path("en").write_text(ENGLISH, encoding="utf-8")
    Path("ru.jsonl").write_text(2 * (json.dumps({"body": RUSSIAN}) + "\n"))
    found = mintok.gap(saved(theirs, Path()), ["en", Path("ru.jsonl")], field="body", by_source=True, gap=1000)
    english, russian = found.sources
    assert (english["tokens"], russian["tokens"]) == (len(theirs.encode(ENGLISH)), 2 * len(theirs.encode(RUSSIAN)))
    for key in ("tokens", "fewest_tokens", "best_tokens"):
        assert english[key] + russian[key] == getattr(found, key)
    assert "ru.jsonl " in command("gap tokenizer.json en ru.jsonl --field body --by-source --gap 1000").text
    with pytest.raises(mintok.InputError, match="`inputs` must be"):
        mintok.gap("tokenizer.json", mintok.Corpus.from_text("a"))


def test_a_tokenizer_s_folder_as_an_input_is_flagged(command):
    mintok.Tokenizer([b"ab"], "gpt2").save("one")
    Path("two").mkdir()
    Path("two/vocab.json").write_text('{"a": 0}')
    assert "two is itself a tokenizer's folder" in command(f"gap one two --format text {QUICKLY}").json["warnings"][0]
    Path("two/spiece.model").write_bytes(b"\xff")
    assert "two is itself a tokenizer's folder" in command("gap one two").refusal


def test_no_bound_above_the_tokenizer_s_count_is_printed(gap, monkeypatch):
    theirs = trained(size=290, text=TEXT)
    narrowed = gap(theirs, options="--max-token-length 1 --json").json
    assert narrowed["lower_bound"] == narrowed["fewest_tokens"] < narrowed["best_tokens"]
    assert "can lie below the bound" in narrowed["warnings"][0]

    solve = Run.solve
    monkeypatch.setattr(Run, "solve", lambda *arguments: dataclasses.replace(solve(*arguments), lower_bound=10**6))
    outcome = gap(theirs)
    assert (outcome.status, outcome.output) == (1, b"") and "INTERNAL ERROR" in outcome.errors


def test_counts_serve_only_where_the_tokenizer_leaves_words_as_they_are(gap, command):
    theirs = trained(size=260)
    theirs.normalizer = normalizers.Lowercase()
    assert gap(theirs, "the\t3", f"--counts {QUICKLY}").json["tokens"] == 3 * len(theirs.encode("the"))
    assert "changes 'Word'" in gap(theirs, "Word\t3", "--counts").refusal
    assert "needs running text" in command("gap tokenizer.json pride-and-prejudice").refusal
    assert "needs running text" in gap(word_pieces("a"), "a\t3", "--counts").refusal


def test_bytes_that_are_not_utf8(command):
    saved(by_hand(steps.Sequence([steps.Digits(), steps.ByteLevel(add_prefix_space=False)]), ("ÿ", "þ")), Path())
    Path("raw").write_bytes(b"a\xff\xfe1" + "\ufffd".encode() + b"\xff\xfe")
    assert command(f"gap tokenizer.json raw --raw {QUICKLY}").json["tokens"] == 7
    saved(word_pieces("a"), Path())
    assert "not UTF-8" in command("gap tokenizer.json raw --raw").refusal


def test_a_file_without_a_pattern_takes_one(gap):
    theirs = by_hand(then_bytes(), ("a", "Ġ"), ("Ġ", "b"))
    assert "carries no pattern" in gap(theirs, "a b").refusal
    assert gap(theirs, "a b a a", f"--pretokenizer gpt2 {QUICKLY}").json["tokens"] == 6


def test_lost_text_is_counted_and_nothing_is_claimed(gap, command):
    lacking = trained(text="ab ab", initial_alphabet=[])
    assert gap(lacking, "ab ba").json["vocab_size"] == lacking.get_vocab_size()
    assert "has 3 characters or bytes that it drops" in gap(lacking, "abc é").refusal
    assert "has 2 unknown tokens" in gap(word_pieces("a"), "a xy a z").refusal
    assert "has 2 unknown tokens" in gap(with_characters(models.Unigram(), text="ab ab"), "axbx").refusal
    assert "dropout" in gap(trained(model=models.BPE(dropout=0.1))).refusal
    Path("text").write_text("the 磨 the")
    sentencepiece_model("a.model", ENGLISH, 60, byte_fallback=False)
    assert "has 1 unknown tokens" in command("gap a.model text").refusal
    save_ranks("ranks", [], range(128))
    assert "has 3 bytes" in command("gap ranks text --pretokenizer gpt2").refusal


def test_an_entry_that_is_both_special_and_used_takes_a_slot(gap):
    theirs = by_hand(then_bytes(split_by(" ")), ("a", "b"))
    theirs.add_tokens([AddedToken("ab", single_word=True)])
    found = gap(theirs, "ab abab", "--json").json
    assert (found["tokens"], found["lower_bound"], found["learned_slots"]) == (4, 3, 1)


def test_tiktoken(command):
    ranks = save_ranks("a.tiktoken", [b"ab", b" ab", b"", b"b "])
    Path("text").write_text("ab ab ab")
    found = command("gap a.tiktoken text --pretokenizer gpt2 --json").json
    theirs = tiktoken.Encoding("a", pat_str=PRESETS["gpt2"], mergeable_ranks=ranks, special_tokens={})
    assert (found["tokens"], found["vocab_size"]) == (len(theirs.encode("ab ab ab")), 260)
    assert found["scope"]["pretokenizer"] == "gpt2"
    # What a pattern leaves between its matches is a word too.
    assert command("gap a.tiktoken text --pattern [ab]+ --json").json["tokens"] == 5
    Path("text").write_text(" " * 1_000_001 + "a")
    assert "tiktoken library failed" in command("gap a.tiktoken text --pretokenizer o200k").refusal


def test_a_file_s_text_cannot_act_on_the_terminal(command):
    data = json.loads(trained(size=257).to_str()) | {"version": "\x1b[2J\n"}
    Path("tokenizer.json").write_text(json.dumps(data))
    Path("text").write_text("a")
    assert r"\x1b[2J\n" in command("gap tokenizer.json text").refusal
