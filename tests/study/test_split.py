"""Why BPE falls short, as `compare`, `gap` and the reports show it."""

from pathlib import Path

import pytest

import mintok
from foreign import save_ranks, saved, trained, with_characters
from languages import ENGLISH
from mintok.study.split import Split
from pages import labels_in
from sweeps import in_process as in_process
from sweeps import read_table

COUNTS = {"abcdefgh": 10, "abcd": 3, "xy": 11, "efghx": 4, "hab": 6}
ENCODERS = ("fewest", "bpe", "plain-bpe")


@pytest.fixture
def runs(command):
    Path("a").write_text("".join(f"{word}\t{count}\n" for word, count in COUNTS.items()))
    return {encoder: mintok.solve(mintok.Corpus.from_counts(COUNTS), 259, encoder=encoder) for encoder in ENCODERS}


def test_a_run_tells_of_the_encoders_on_either_side():
    split = Split.of(300, 120, {"plain-bpe": (110, 90), "bpe": (112, 103), "fewest": (111, 95)})
    assert split.tokens == dict.fromkeys(ENCODERS, 110)
    assert split.lower_bounds == {"fewest": 95, "bpe": 103, "plain-bpe": 103}
    assert "optimum" not in str(split.table()) and "Nothing proves that every merge list lies above" in split.describe()


def test_what_is_proved_is_rounded_down():
    said = Split.of(300, 330, {"plain-bpe": (310, 305), "fewest": (300, 300)}).describe()
    assert "10.00% above the optimum" in said and "at least 1.66% above it, and the best one found lies 3.33%" in said


@pytest.mark.slow
@pytest.mark.parametrize("encoder", ["fewest", "plain-bpe"])
def test_compare_has_each_encoders_run_in_a_table_and_a_picture(command, runs, encoder):
    line = f"compare a --counts --vocab-size 259 --encoder {encoder}"
    split = command(f"{line} --json --out shown").json["split"]
    assert split["tokens"] == {name: run.tokens for name, run in runs.items()}
    assert split["lower_bounds"] == {name: run.lower_bound for name, run in runs.items()}
    counts = [int(row["tokens"]) for row in read_table("shown/report/split.csv")]
    lists = [count for name in ("plain-bpe", "bpe") for count in (runs[name].tokens, runs[name].lower_bound)]
    assert counts == [runs["bpe"].bpe_tokens, *lists, runs["fewest"].tokens]
    assert "best list with look-up" in labels_in(Path("shown/report/split.svg").read_text("utf-8"))
    assert "the bound on every merge list with look-up" in command(line).text
    assert command(f"{line} --no-lists --json").json["split"] is None


def test_compare_replaces_no_page_of_another(command, runs):
    Path("report.html").write_text("mine")
    assert "is there already" in command("compare a --counts --vocab-size 259 --out .").refusal


def test_a_bound_on_lists_is_not_held_against_another_encoder(runs):
    table = mintok.compare(mintok.Corpus.from_counts(COUNTS), 259, encoder="plain-bpe", lists=False).training
    assert {row.method for row in table.rows if row.gap_percent is None} == {"WordPiece", "Unigram"}


@pytest.mark.slow
def test_the_report_of_a_list_has_its_part_of_the_picture(command, runs):
    runs["plain-bpe"].save("run")
    assert command("report run").status == 0
    rows = {row["what"]: int(row["tokens"]) for row in read_table("run/report/split.csv")}
    assert rows["the bound on every merge list"] == runs["plain-bpe"].lower_bound
    assert not any("look-up" in what for what in rows) and Path("run/report/split.pdf").exists()


@pytest.mark.slow
@pytest.mark.usefixtures("in_process")
def test_a_sweep_over_the_encoders_draws_it_against_size(command, runs):
    Path("sweep.toml").write_text(
        'vocab_sizes = [258, 259]\ntexts.a = { inputs = "a", counts = true }\n'
        '[options]\nencoder = ["fewest", "bpe", "plain-bpe"]\nforbid = [[], ["ab"]]\n'
    )
    assert command("sweep sweep.toml --out out").status == command("report out").status == 0
    rows = read_table("out/report/split.csv")
    assert [(row["series"], row["vocab_size"]) for row in rows] == [
        (series, size) for series in ("defaults", 'forbid=["ab"]') for size in ("258", "259")
    ]
    found = [int(rows[1][key]) for key in ("tokens", "look_up_tokens", "plain_tokens")]
    assert found == [runs[encoder].tokens for encoder in ENCODERS]
    assert "greedy BPE" in labels_in(Path("out/report/split.svg").read_text("utf-8"))


@pytest.mark.slow
def test_gap_sets_a_bpe_beside_the_best_list_for_its_own_encoder(command):
    Path("text").write_text(ENGLISH, encoding="utf-8")
    save_ranks(Path("ranks.tiktoken"), [b"th", b"the", b"in", b"an"])
    cases = {"plain-bpe": saved(trained(size=270, text=ENGLISH), Path()), "bpe": "ranks.tiktoken --pretokenizer gpt2"}
    for encoder, tokenizer in cases.items():
        found = command(f"gap {tokenizer} text --json --out {encoder}").json
        listed = found["best_list"]
        assert listed["encoder"] == encoder
        assert found["lower_bound"] <= listed["lower_bound"] <= listed["tokens"] <= found["tokens"]
        assert command(f"report {encoder}").status == 0
        assert f"saves {found['tokens'] - listed['tokens']:,}," in Path(encoder, "report.html").read_text("utf-8")
    assert "bound on every list" in command(f"gap {tokenizer} text").text
    assert "best_list" not in command(f"gap {tokenizer} text --json --no-lists").json


def test_a_bpe_over_characters_has_no_such_list(command):
    Path("text").write_text(text := "the other theatre, and then they gather there")
    assert (
        "best_list"
        not in command(f"gap {saved(with_characters(text=text, size=20), Path())} text --json --gap 1000").json
    )
