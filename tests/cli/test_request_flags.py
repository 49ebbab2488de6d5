"""The flags of the scope and of the sources, on each command that takes them."""

import json
from pathlib import Path

import pytest

import mintok
from lp_points import file_optimum
from mintok.run.request import read_token_list

TEXTS = {"a": "abab abab baba aab\n", "b": "cdcd dcd cdc é ééé\n", "unseen": "abab cdcd dada\n"}
REQUESTS = {
    "--require zz --forbid ab": {"require": "zz", "forbid": [b"ab"]},
    "--require-file zz.json --forbid-pattern ^a --whole-characters": {
        "require": ["zz"],
        "forbid_pattern": "^a",
        "whole_characters": True,
    },
    "--weights 1,2.5 --min-count 3": {"weights": [2, 5], "min_count": 3},
    "--fair --max-token-length 3": {"fair": True, "max_token_length": 3},
    "--extend small": {"extend": "small"},
    "--prune large --weights 3,1": {"prune": "large", "weights": [3, 1]},
}


@pytest.fixture(autouse=True)
def files(command):
    for name, text in TEXTS.items():
        Path(name).write_text(text, encoding="utf-8")
    Path("zz.json").write_text('["zz"]')
    mintok.Tokenizer([b"ba"]).save("small")
    mintok.Tokenizer([b"ba", b"dc", b"aa"]).save("measured")
    mintok.Tokenizer([b"ab", b"ba", b"cd", b"dc", b"bab"]).save("large")


@pytest.mark.slow
@pytest.mark.parametrize(("flags", "arguments"), REQUESTS.items())
def test_every_command_and_python_solve_the_same_problem(command, flags, arguments):
    result = mintok.solve(mintok.Corpus.from_files(["a", "b"]), 259, **arguments)
    assert result.status == "optimal"
    solved = command(f"solve a b --vocab-size 259 {flags} --out run --json").json
    assert (solved["tokens"], solved["scope"]) == (result.tokens, result.scope)
    assert mintok.Result.load("run").as_json() == solved and "valid" in command("verify run --text a b").text

    table = command(f"compare a b --vocab-size 259 {flags} --json").json["training"]
    rows = {row["method"]: row["tokens"] for row in table["rows"]}
    assert rows["mintok"] == table["lower_bound"] == result.tokens and rows[result.bpe_practice] == result.bpe_tokens
    assert command(f"gap measured a b {flags} --json").json["best_tokens"] == result.tokens
    for name in ("model.mps", "model.lp"):
        assert command(f"export-model a b --vocab-size 259 {flags} --out {name}").text
        assert file_optimum(name) == result.tokens


@pytest.mark.parametrize("flags", ["--forbid ab --forbid-pattern c", "--weights 1,9", "--fair"])
def test_the_saved_bpe_is_the_baseline_of_solve(command, flags):
    solved = command(f"solve a b --vocab-size 260 {flags} --time-limit 0 --json").json
    assert command(f"bpe a b --vocab-size 260 {flags} --out bpe --json").json["tokens"] == solved["bpe_tokens"]
    measured = command(f"gap bpe a b --pretokenizer nanochat {flags} --time-limit 0 --json").json
    assert measured["tokens"] == solved["bpe_tokens"]


@pytest.mark.parametrize("start", ["solve a b", "compare a b", "export-model a b --out m.lp", "gap measured a b"])
@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--require ab --forbid ab", "both --require and --forbid"),
        ("--weights 1,2,3", "--weights must have one number for each source"),
        ("--extend small --prune large", "--extend or --prune"),
        ("--min-count many", "--min-count must be"),
        ("--forbid-file a", "must hold a JSON list of strings"),
        ("--require aa --require bb --require cc --require dd", "4 learned tokens are required"),
    ],
)
def test_a_contradiction_is_refused_before_the_text_is_read(command, start, flags, message):
    Path("b").write_bytes(b"\xff is not UTF-8")
    assert message in command(f"{start} {'' if 'gap' in start else '--vocab-size 259'} {flags}").refusal


def test_python_names_arguments_and_not_flags():
    with pytest.raises(mintok.InputError, match="both `require` and `forbid`"):
        mintok.compare(mintok.Corpus.from_files("a"), 259, require="ab", forbid="ab")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-le"])
def test_a_list_of_tokens_as_editors_save_it(encoding):
    Path("list").write_bytes('[\r\n  " é",\r\n  "\\n\\u00e9"\r\n]\r\n'.encode(encoding))
    assert read_token_list("list") == [" é", "\né"]


@pytest.mark.parametrize(
    ("content", "message"),
    [(b'["\xe9"]', "not UTF-8"), (b'["a",]', "line 1"), (b'{"a": 1}', "no list"), (b'["ab", 7]', "item 2 is 7")],
)
def test_a_bad_list_of_tokens(content, message):
    Path("list").write_bytes(content)
    with pytest.raises(mintok.InputError, match=message):
        read_token_list("list")


def test_the_sources_are_counted_shown_and_tied_to_the_certificate(command):
    shown = command("solve a b --vocab-size 259 --weights 1,3 --out run").text
    result = mintok.Result.load("run")
    a, b = (len(result.tokenizer.encode(TEXTS[name])) for name in "ab")
    assert [(each["name"], each["tokens"]) for each in result.sources] == [("a", a), ("b", b)]
    assert (result.tokens, result.plain_tokens) == (a + 3 * b, a + b)
    row = ["b", "3", str(b), f"{len(TEXTS['b']) / b:.3f}", f"{b / min(a, b):.3f}", "6"]
    assert row in [line.split() for line in shown.splitlines()] and "sum of weight × tokens" in shown

    record = result.as_json()
    changed = [[result.sources[0] | {key: 99}, result.sources[1]] for key in ("weight", "tokens", "characters")]
    for sources in (None, result.sources[:1], [1, 2], *changed):
        Path("run/result.json").write_text(json.dumps(record | {"sources": sources}))
        assert command("verify run").status == 1


def test_held_out_text_is_counted_as_the_tokenizers_write_it(command):
    shown = command("solve a b --vocab-size 260 --eos dada --held-out unseen --out run").text
    result = mintok.Result.load("run")
    assert result.held_out["tokens"] == len(result.tokenizer.encode(TEXTS["unseen"])) and "held out" in shown
    corpus = mintok.Corpus.from_files(["a", "b"], special_tokens=["dada"])
    rows = {row.method: row.tokens for row in mintok.compare(corpus, 260, "unseen").held_out.rows}
    assert [result.held_out[key] for key in ("bpe_tokens", "bpe_fewest_tokens")] == [
        rows["BPE"],
        rows["BPE, fewest tokens"],
    ]
    with pytest.raises(mintok.InputError, match="`held_out` was split by another pattern"):
        mintok.solve(corpus, 260, held_out=mintok.Corpus.from_files("unseen", pretokenizer="gpt2"))

    assert "Held out: unseen" in command("gap measured a b --held-out unseen --out gap").text
    held_out = json.loads(Path("gap/gap.json").read_text())["held_out"]
    for key, folder in (("tokens", "measured"), ("best_tokens", "gap")):
        assert held_out[key] == len(mintok.Tokenizer.load(folder).encode(TEXTS["unseen"]))


def test_a_tokenizer_that_breaks_a_constraint_is_told_so(command):
    found = command("gap measured a b --forbid ba --weights 2,1 --json").json
    a, b = (len(mintok.Tokenizer.load("measured").encode(TEXTS[name])) for name in "ab")
    assert found["tokens"] == 2 * a + b and "rule out 1 of this one's tokens" in found["warnings"][-1]


def test_a_result_may_have_no_baseline(command):
    record = command("solve a --vocab-size 259 --out run --json").json
    Path("run/result.json").write_text(json.dumps(record | {"bpe_tokens": None}))
    assert mintok.Result.load("run").bpe_tokens is None and command("verify run").status == 0


def test_a_parameter_reaches_the_search(command):
    solve = "solve a --vocab-size 259 --json --parameter"
    assert command(f"{solve} cuts.idle_rounds=9").json["options"]["parameters"] == {"cuts.idle_rounds": 9}
    assert "NAME=VALUE" in command(f"{solve} cuts.idle_rounds").refusal
