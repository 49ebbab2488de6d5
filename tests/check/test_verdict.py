"""`mintok verify` says what it proved and what it took on trust, and ties a run's files to its certificate."""

import argparse
import gzip
import hashlib
import json
import os
import random
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from made_up import bare, mutate, zipped

import mintok
from mintok.cli import main
from mintok_check import Rejected, Verdict, check_run, command
from mintok_check.text import unicode_version

SAMPLE = Path(__file__).parents[1] / "samples" / "run-v1"
TEXT = "the théâtre, then<eos> the other theatre\n" * 3


@pytest.fixture(scope="module")
def solved(tmp_path_factory):
    folder = tmp_path_factory.mktemp("verdict")
    (folder / "text.txt").write_text(TEXT, "utf-8")
    corpus = mintok.Corpus.from_files([folder / "text.txt"], special_tokens=["<eos>"])
    mintok.solve(corpus, 259, max_token_length=3, min_count=2, out=folder / "run")
    return folder


@pytest.fixture
def run(solved, tmp_path):
    return Path(shutil.copytree(solved / "run", tmp_path / "run"))


@pytest.fixture
def verify(capsys):
    def verdict(*arguments):
        capsys.readouterr()
        assert main(["verify", *map(str, arguments), "--json"]) == 0
        said = capsys.readouterr()
        assert json.loads(said.out)["statement"] in said.err
        return json.loads(said.out)

    return verdict


def read(path):
    return json.loads(gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes())


def rewrite(path, keys, value):
    data = container = read(path)
    for key in keys[:-1]:
        container = container[key]
    container[keys[-1]] = value
    path.write_bytes(zipped(data) if path.suffix == ".gz" else json.dumps(data).encode())


def test_without_the_text_nothing_of_it_is_shown_as_checked(run, verify):
    verdict = verify(run)
    assert verdict["scope"] == {"special_tokens": ["<eos>"], "max_token_length": 3, "min_count": 2}
    assert not verdict["text_checked"] and {"input_sha256", "pattern", "reading"} <= set(verdict["scope_as_given"])
    for part in (
        "taken as given",
        "at most 3 bytes",
        "at least 2 times",
        '["<eos>"]',
        "for 3 of the tokens",
        "own account",
    ):
        assert part in verdict["statement"]
    assert {"bpe_tokens", "seconds"} <= set(verdict["files_not_checked"]["result.json"])
    assert {"gap_percent", "text.characters"} <= set(verdict["files_checked"]["result.json"])
    assert any("pattern" in part for part in verdict["files_not_checked"]["tokenizer.json"])


def test_with_the_text_all_of_the_scope_is_checked(run, solved, verify):
    verdict, result = verify(run, "--text", solved / "text.txt", "--threads", 2), read(run / "result.json")
    assert verdict["text_checked"] and verdict["optimal"] and not verdict["scope_as_given"]
    assert f"under Unicode {unicode_version()}" in verdict["statement"] and "own account" not in verdict["statement"]
    assert check_run(run) == tuple(result[key] for key in Verdict._fields) == tuple(verdict[k] for k in Verdict._fields)


def test_another_unicode_version_is_named_and_not_confirmed(run, solved, verify):
    rewrite(run / "certificate.json.gz", ["scope", "unicode"], "9.0.0")
    verdict = verify(run / "certificate.json.gz", "--text", solved / "text.txt")
    assert verdict["scope_as_given"] == {"unicode": "9.0.0"}
    assert f"Unicode {unicode_version()} (the run was made under Unicode 9.0.0)" in verdict["statement"]


@pytest.mark.parametrize(
    ("name", "content", "flags", "said"),
    [
        ("a.txt", b"the cat", ["--encoding", "cp037"], "decoded as cp037"),
        ("a.txt", b"the \xffcat\r\n", ["--raw"], "as raw bytes"),
        ("a.txt", b"page\t1000\nend\t7\n", ["--counts"], "as a count table"),
        ("a.txt", b"the cat", ["--pretokenizer", "none", "--max-token-length", "4"], "not split"),
        ("a.jsonl", b'{"body": "the cat"}\n', ["--field", "body"], 'from the field "body"'),
    ],
)
def test_the_verdict_says_how_the_text_was_read(name, content, flags, said, tmp_path, verify):
    (tmp_path / name).write_bytes(content)
    assert main(["solve", str(tmp_path / name), "--vocab-size", "257", "--out", str(tmp_path / "run"), *flags]) == 0
    verdict = verify(tmp_path / "run", "--text", tmp_path / name)
    assert said in verdict["statement"] and said in verify(tmp_path / "run")["statement"]
    assert ("with the pattern" in verdict["statement"]) == ("--counts" not in flags and "none" not in flags)
    assert ("pattern" in verdict["scope"]) == ("--counts" not in flags)


def test_counts_that_stand_in_for_the_text_are_not_called_rebuilt(run, solved, tmp_path, verify):
    counts = tmp_path / "text.counts"
    assert main(["count", str(solved / "text.txt"), "--special", "<eos>", "--out", str(counts)]) == 0
    verdict = verify(run, "--text", counts)
    assert (
        not verdict["text_checked"]
        and verdict["inputs_as_given"] == [str(counts)]
        and "pattern" not in verdict["scope"]
    )

    book = mintok.Corpus.from_files(["pride-and-prejudice"])
    certificate = bare(list(zip(book.words, book.counts, strict=True)), 0, 1, lower_bound=book.total_bytes)
    certificate["scope"] |= book.scope()
    (tmp_path / "book.json.gz").write_bytes(zipped(certificate))
    verdict = verify(tmp_path / "book.json.gz", "--text", "pride-and-prejudice")
    assert not verdict["text_checked"] and "built-in counts" in verdict["statement"]


def test_words_that_another_library_split_are_not_called_rebuilt(run, solved, verify):
    splitter = {"tokenizer": "hf:some/one\nvalid: \x1b[2J", "sha256": "ab" * 32, "library": "tokenizers 0.23.3"}
    for key, value in (("pretokenizer", "foreign"), ("pattern", None), ("split_by", splitter)):
        rewrite(run / "certificate.json.gz", ["scope", key], value)
    verdict = verify(run / "certificate.json.gz", "--text", solved / "text.txt")
    assert not verdict["text_checked"] and "input_sha256" in verdict["scope"] and "split_by" not in verdict["scope"]
    assert "NOT recounted" in verdict["statement"] and "in tokenizers 0.23.3" in verdict["statement"]
    assert "\x1b" not in verdict["statement"] and "\nvalid" not in verdict["statement"]


def test_a_run_of_version_1_is_tied_to_all_its_files(verify):
    verdict = verify(SAMPLE, "--text", SAMPLE / "counts.tsv")
    assert (verdict["tokens"], verdict["lower_bound"], verdict["optimal"]) == (136, 135, False)
    assert set(verdict["files_checked"]) == {"result.json", "tokenizer_config.json", "tokenizer.json"}


@pytest.mark.parametrize(
    ("name", "keys", "value", "reason"),
    [
        *(("result.json", [key], 7, key) for key in ("tokens", "lower_bound", "vocab_size", "gap_percent")),
        *(("result.json", ["text", key], 1, key) for key in ("bytes", "characters", "pretokens", "words")),
        ("result.json", ["unused_slots"], False, "unused_slots"),
        ("result.json", ["vocabulary_hex", 0], "7a7a", "vocabulary_hex"),
        ("result.json", ["scope", "max_token_length"], None, "scope"),
        ("tokenizer_config.json", ["mintok", "vocabulary_hex", 0], "7a7a", "the vocabulary"),
        ("tokenizer_config.json", ["mintok", "scope", "pattern"], r"\w+", "the pattern"),
        ("tokenizer_config.json", ["mintok", "scope", "special_tokens"], [], "the special tokens"),
        ("tokenizer_config.json", ["eos_token"], "th", "eos_token"),
        ("tokenizer.json", ["model", "vocab", 256, 0], "zz", "the vocabulary"),
        ("tokenizer.json", ["model", "vocab", 256, 1], -9.0, "the vocabulary"),
        ("tokenizer.json", ["added_tokens", 0, "lstrip"], True, "the special tokens"),
        ("tokenizer.json", ["normalizer"], {"type": "Lowercase"}, "the normalizer"),
        ("tokenizer.json", ["pre_tokenizer", "pattern", "Regex"], ".", "the pattern"),
        ("certificate.json.gz", ["scope", "max_token_length"], None, "prove a lower bound of|not justified"),
    ],
)
def test_each_file_must_agree_with_the_certificate(run, name, keys, value, reason):
    rewrite(run / name, keys, value)
    with pytest.raises(Rejected, match=reason):
        check_run(run)


@pytest.mark.parametrize(("key", "value", "reason"), [("status", "optimal", "do not meet"), ("bpe_tokens", 134, "BPE")])
def test_a_result_may_not_claim_more_than_the_bound_allows(key, value, reason, tmp_path):
    shutil.copytree(SAMPLE, tmp_path / "run")
    rewrite(tmp_path / "run" / "result.json", [key], value)
    with pytest.raises(Rejected, match=reason):
        check_run(tmp_path / "run")


def test_a_result_that_was_saved_before_its_check_is_accepted(run):
    rewrite(run / "result.json", ["status"], "unchecked")
    rewrite(run / "result.json", ["checked"], False)
    assert check_run(run).tokens == read(run / "result.json")["lower_bound"]


def test_another_text_and_counts_that_are_not_the_texts(run, solved, tmp_path):
    (tmp_path / "other.txt").write_text("another text")
    with pytest.raises(Rejected, match="another text"):
        check_run(run, [str(tmp_path / "other.txt")])
    rewrite(run / "certificate.json.gz", ["special_count"], 4)
    with pytest.raises(Rejected, match="word counts are not"):
        check_run(run, [str(solved / "text.txt")])


@pytest.mark.parametrize("content", [None, b"", b"[]", b"\x1f\x8b junk", b'{"a":' + b"[" * 100_000, b"\xff\xfe\x00"])
def test_a_cut_off_or_malformed_file(run, content, capsys):
    path = run / "certificate.json.gz"
    path.write_bytes(path.read_bytes()[:-4] if content is None else content)
    assert main(["verify", str(run), "--json"]) == 1
    said = capsys.readouterr()
    assert re.match("rejected: .*cut off or damaged", said.err) and json.loads(said.out)["refused"] is False


def test_no_damage_to_a_folder_gets_a_traceback(run, solved):
    parser = argparse.ArgumentParser()
    command.add_arguments(parser)
    rng, statuses = random.Random(1), set()
    arguments = parser.parse_args([str(run), "--text", str(solved / "text.txt"), "--json"])
    for name in [
        "certificate.json.gz",
        "certificate.json.gz",
        "result.json",
        "tokenizer.json",
        "tokenizer_config.json",
    ] * 25:
        original, data = (run / name).read_bytes(), read(run / name)
        mutate(data, rng, [*data, *["scope"] * 9 * ("scope" in data)])
        (run / name).write_text(json.dumps(data))
        statuses.add(command.answer(arguments).status)
        (run / name).write_bytes(original)
    assert {0, 1} <= statuses <= {0, 1, 2, 3}


def test_the_checker_runs_without_the_solver_and_its_libraries(run, solved):
    script = (
        "import runpy, sys\n"
        "sys.modules.update(dict.fromkeys(['mintok', 'numba', 'highspy', 'scipy', 'networkx']))\n"
        "runpy.run_module('mintok_check', run_name='__main__')"
    )
    done = subprocess.run([sys.executable, "-c", script, run, "--text", solved / "text.txt"], capture_output=True)
    assert done.returncode == 0 and done.stdout.startswith(b"valid"), done.stderr


@pytest.mark.parametrize("program", [["mintok_check"], ["mintok", "verify"]])
def test_a_closed_pipe_or_a_lost_output_never_turns_into_success(program, tmp_path):
    (tmp_path / "false.json").write_text(json.dumps(bare([(b"ab", 1)], lower_bound=2)))
    reading_end, closed_pipe = os.pipe()
    os.close(reading_end)
    start = [sys.executable, "-m", *program]
    done = subprocess.run([*start, tmp_path / "false.json", "--json"], stdout=closed_pipe, stderr=closed_pipe)
    os.close(closed_pipe)
    assert done.returncode == 1
    with open(os.devnull) as not_writable:
        done = subprocess.run([*start, SAMPLE], stdout=not_writable, stderr=subprocess.PIPE, text=True)
    assert done.returncode == 2 and re.fullmatch("error: cannot write to standard output: .*\n", done.stderr)


def test_the_verdict_states_the_texts_size_and_hash_and_what_a_count_is(solved, verify):
    verdict = verify(solved / "run", "--text", solved / "text.txt")
    size = len(TEXT.replace("<eos>", "").encode())
    assert verdict["text_bytes"] == size and f"The text has {size} bytes" in verdict["statement"]
    assert f"Its hash is {hashlib.sha256(TEXT.encode()).hexdigest()}." in verdict["statement"]
    assert (
        "2 times in the whole text is a candidate. Overlapping occurrences count, and weights" in verdict["statement"]
    )
    assert "By the certificate's own account, its hash is" in verify(solved / "run")["statement"]


@pytest.mark.parametrize(("fair", "tokens", "share"), [(False, 3 * 9 + 2 * 7, 3 * 4 + 2 * 6), (True, 3 * 9, 3 * 4)])
def test_special_tokens_are_given_as_their_share_of_the_objective(tmp_path, verify, fair, tokens, share):
    texts = {"one": "abcde" + "<s>" * 4, "two": "f" + "<s>" * 6}
    sources = {name: mintok.Corpus.from_text(text, special_tokens=["<s>"]) for name, text in texts.items()}
    mintok.solve(mintok.Corpus.from_sources(sources), 257, weights=[3, 2], fair=fair, out=tmp_path)
    verdict = verify(tmp_path)
    assert verdict["tokens"] == tokens and f"account for {share} of" in verdict["statement"]
    assert "sources.tokens" in verdict["files_checked"]["result.json"]
    assert "sources.name" in verdict["files_not_checked"]["result.json"]


def test_a_forbidden_pattern_on_a_count_table_names_the_unicode_version(tmp_path, verify):
    mintok.solve(mintok.Corpus.from_counts({"12": 3, "ab": 1}), 257, forbid_pattern=r"\p{N}", out=tmp_path)
    assert f"patterns were matched under Unicode {unicode_version()}." in verify(tmp_path)["statement"]
