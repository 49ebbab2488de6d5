"""Runs under an encoder that merges: their options, their ends, their folders, and the commands that open those."""

import json
import os
import random
import shutil
import signal
from pathlib import Path

import pytest
import tokenizers

import mintok
from mintok_check import check_run
from sweeps import in_process as in_process
from sweeps import read_table

SAMPLES = Path(__file__).parents[1] / "samples"
_BOOK, _RANDOM = mintok.Corpus.from_files("pride-and-prejudice"), random.Random(0)
TEXT, UNSEEN = (b"".join(_RANDOM.choices(_BOOK.words, _BOOK.counts, k=n)).decode() for n in (400, 50))
CORPUS = mintok.Corpus.from_text(TEXT)
SOLVE = "solve a.txt --vocab-size 280 --out run --json"


@pytest.fixture
def texts(command):
    Path("a.txt").write_text(TEXT)
    Path("b.txt").write_text(UNSEEN)


@pytest.mark.usefixtures("texts")
@pytest.mark.parametrize("encoder", ["bpe", "plain-bpe"])
def test_every_command_counts_as_the_run_did(command, encoder):
    result = command(f"{SOLVE} --encoder {encoder} --held-out b.txt").json
    assert (result["encoder"], result["checked"]) == (encoder, True) and result["status"] in ("annealed", "optimal")
    assert result["lower_bound"] <= result["tokens"] < result["bpe_tokens"]
    library = tokenizers.Tokenizer.from_file("run/tokenizer.json")
    ids = command("encode run a.txt").json
    assert library.encode(TEXT).ids == ids and len(ids) == result["tokens"]
    assert len(library.encode(UNSEEN).ids) == result["held_out"]["tokens"]
    assert command("pack run a.txt --out a.bin --json").json["tokens"] == result["tokens"]
    assert f"under the {encoder} encoder" in command("verify run --text a.txt --reference").text
    assert mintok.Result.load("run").as_json() == result


@pytest.mark.slow
@pytest.mark.usefixtures("texts")
def test_compare_and_report_count_under_the_encoder(command):
    result = command(f"{SOLVE} --encoder bpe --held-out b.txt").json
    comparison = command("compare a.txt --vocab-size 280 --encoder bpe --held-out b.txt --json").json
    rows = {row["method"]: row["tokens"] for row in comparison["training"]["rows"]}
    assert (rows["BPE"], rows["mintok"]) == (result["bpe_tokens"], result["tokens"])
    assert comparison["held_out"]["rows"][-1]["tokens"] == result["held_out"]["tokens"]
    assert command("report run").status == 0
    assert f"writes this text in {result['tokens']:,} tokens" in Path("run/report.html").read_text("utf-8")


def test_the_list_depends_on_the_seed_alone():
    first, again, threaded = (mintok.solve(CORPUS, 280, encoder="bpe", threads=n) for n in (1, 1, 2))
    assert first.certificate == again.certificate == threaded.certificate


def test_the_limits_end_the_search():
    greedy = mintok.solve(CORPUS, 280, encoder="bpe", local_search=False)
    assert greedy.tokens == greedy.bpe_tokens == mintok.solve(CORPUS, 280, encoder="bpe", time_limit=0).tokens
    timed = mintok.solve(CORPUS, 280, encoder="bpe", time_limit=0.3)
    assert timed.status == "time_limit" and timed.tokens <= greedy.tokens
    near = mintok.solve(CORPUS, 280, encoder="bpe", gap=greedy.gap_percent - 0.5)
    assert near.status == "gap_reached" and near.gap_percent <= greedy.gap_percent - 0.5


def test_a_start_is_kept_unless_it_is_beaten():
    found = mintok.solve(CORPUS, 280, encoder="bpe")
    assert mintok.solve(CORPUS, 280, encoder="bpe", start=found, time_limit=0).vocabulary == found.vocabulary
    assert mintok.solve(CORPUS, 280, encoder="bpe", start=[b"zz", b"ea"], time_limit=0).tokens == found.bpe_tokens


@pytest.mark.usefixtures("texts")
def test_an_interrupted_run_keeps_its_best_list_and_resumes_under_its_encoder(command, monkeypatch):
    greedy = mintok.solve(CORPUS, 280, time_limit=0).bpe_tokens

    def interrupt(_, record):
        if record.tokens < greedy:  # a round of annealing
            os.kill(os.getpid(), signal.SIGINT)

    with monkeypatch.context() as patch:
        patch.setattr("mintok.run.round_table.RoundTable.show", interrupt)
        outcome = command(f"{SOLVE} --encoder bpe")
    stopped = json.loads(outcome.output)
    assert (outcome.status, stopped["status"]) == (130, "interrupted")
    assert check_run("run").tokens == stopped["tokens"] < stopped["bpe_tokens"]

    assert "another `encoder`: 'bpe' there, and 'fewest' here".replace("`encoder`", "--encoder") in (
        command(f"{SOLVE} --resume --encoder fewest").refusal
    )
    resumed = command(f"{SOLVE} --resume").json
    assert (resumed["encoder"], resumed["status"]) == ("bpe", "annealed")
    assert resumed["tokens"] <= stopped["tokens"] and resumed["rounds"] > stopped["rounds"]
    again = command(f"{SOLVE} --resume").json
    assert (again["vocabulary_hex"], again["rounds"]) == (resumed["vocabulary_hex"], resumed["rounds"])
    longer = command(f"{SOLVE} --resume --time-limit 0.3").json
    assert longer["tokens"] < again["tokens"] or longer["vocabulary_hex"] == again["vocabulary_hex"]


@pytest.mark.parametrize("sample", ["run-v5-bpe", "run-v5-list-bound"])
def test_a_stored_run_opens_verifies_and_resumes(tmp_path, sample):
    folder = shutil.copytree(SAMPLES / sample, tmp_path / "run")
    stored, corpus = mintok.Result.load(folder), mintok.Corpus.from_files(folder / "counts.tsv", counts=True)
    assert (stored.encoder, check_run(folder).tokens) == ("bpe", stored.tokens)
    resumed = mintok.solve(corpus, stored.vocab_size, out=folder, resume=True)
    assert resumed.vocabulary == stored.vocabulary and resumed.lower_bound >= stored.lower_bound


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        ("--vocab-size 300 --encoder bpe --fair", "--fair is not supported under the bpe encoder"),
        ("--extend plain --add 4 --fair", "--fair is not supported under the plain-bpe encoder"),
        ("--extend plain --add 4 --encoder bpe", "its --encoder can be plain-bpe or fewest"),
        ("--prune fewest --vocab-size 300 --encoder plain-bpe", "its --encoder can be fewest"),
        ("--add 4", "--add is the number of tokens to add to the tokenizer of --extend"),
        ("--extend plain --add -1", "--add must be"),
        ("--extend plain --add 4 --vocab-size 300", "give --vocab-size, or with --extend give --add"),
        ("", "give --vocab-size"),
    ],
)
def test_what_cannot_be_done_is_refused_before_the_text_is_read(command, flags, cause):
    mintok.Tokenizer([b"ab"], encoder="plain-bpe").save("plain")
    mintok.Tokenizer([b"ab"]).save("fewest")
    Path("bad.txt").write_bytes(b"\xff\xff not UTF-8")
    assert cause in command(f"solve bad.txt {flags}").refusal


@pytest.mark.usefixtures("texts")
def test_add_leaves_so_many_slots_beside_new_special_tokens(command):
    mintok.Tokenizer([b"th"], special_tokens=["<s>"], encoder="bpe").save("base")
    result = command("solve a.txt --extend base --add 3 --eos </s> --json").json
    assert (result["vocab_size"], len(result["vocabulary_hex"]), result["encoder"]) == (256 + 1 + 2 + 3, 4, "bpe")
    assert os.listdir("runs") == ["a-plus-3"]


@pytest.mark.usefixtures("texts", "in_process")
def test_a_sweep_varies_the_encoder_and_the_tokens_to_add(command):
    mintok.Tokenizer([b"th"], encoder="plain-bpe").save("base")
    Path("sweep.toml").write_text(
        "vocab_sizes = 280\ngap = 1\n"
        '[texts.new]\ninputs = "a.txt"\nheld_out = "b.txt"\nencoder = ["bpe", "plain-bpe"]\n'
        '[texts.more]\ninputs = "a.txt"\nextend = "base"\nadd = [2, 12]\n'
    )
    assert command("sweep sweep.toml --out out").status == 0
    rows = read_table("out/results.csv")
    assert [(row["vocab_size"], row["options"]) for row in rows] == [
        ("280", "encoder=bpe"),
        ("280", "encoder=plain-bpe"),
        ("259", "extend=base add=2"),
        ("269", "extend=base add=12"),
    ]
    assert int(rows[0]["tokens"]) == mintok.solve(CORPUS, 280, encoder="bpe", gap=1).tokens
    assert "4 finished, 0 to run" in command("sweep sweep.toml --out out").errors


@pytest.mark.usefixtures("texts", "in_process")
def test_a_run_and_a_cell_that_extended_for_the_fewest_tokens_go_on_so(command):
    mintok.Tokenizer([b"th"], encoder="plain-bpe").save("base")
    first = command("solve a.txt --extend base --vocab-size 260 --encoder fewest --out run --json").json
    assert (
        command("solve a.txt --extend base --vocab-size 260 --resume --out run --json").json["scope"] == first["scope"]
    )

    shutil.copytree("run", "out/cells/a_nanochat_260_extend=base")
    Path("sweep.toml").write_text('vocab_sizes = [260, 261]\ntexts.a = { inputs = "a.txt", extend = "base" }\n')
    assert "1 finished, 1 to run" in command("sweep sweep.toml --out out --force").errors
    assert [mintok.Result.load(cell).encoder for cell in sorted(Path("out/cells").iterdir())] == ["fewest", "plain-bpe"]
