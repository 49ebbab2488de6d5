"""A run that is stopped with a wide gap says what holds it."""

import random
import string
from pathlib import Path

import pytest

import mintok
from mintok.run import gap_cause
from mintok.search.record import Round


def prose(words):
    draw = random.Random(0)
    syllables = ["".join(draw.choices(string.ascii_lowercase, k=draw.randint(1, 3))) for _ in range(80)]
    lexicon = ["".join(draw.choices(syllables, k=draw.randint(1, 4))) for _ in range(words)]
    return " ".join(draw.choices(lexicon, k=4 * words)) + "\n"


def letters(alphabet, length):
    return "".join(random.Random(length).choices(alphabet, k=length)) + "\n"


RULED = "".join(f"{'-' * length}\n" * 20 for length in range(5, 60, 2))


@pytest.fixture
def one_round(time_for_rounds, monkeypatch, tmp_path):
    time_for_rounds(1)
    monkeypatch.chdir(tmp_path)


@pytest.mark.parametrize(
    ("text", "size", "kind", "said"),
    [
        (prose(30) + RULED, 260, "runs", 'of "-", in 28 lengths'),
        ("".join(letters("ACGT", length) for length in range(40, 99)), 280, "alphabet", '4 bytes, "ACGT"'),
        (prose(300), 330, "time", "too little time"),
        # A long pretoken and runs that are there, and hold next to nothing of the gap.
        (prose(300) + letters(string.ascii_uppercase, 120) + "=====\n", 330, "time", "ordinary text"),
    ],
    ids=["runs", "alphabet", "time", "harmless"],
)
def test_the_cause_is_where_the_gap_lies(one_round, text, size, kind, said):
    found = mintok.solve(mintok.Corpus.from_text(text), size).gap_cause
    assert found["kind"] == kind and said in found["cause"]


def test_the_summary_places_a_long_pretoken_and_quotes_it_as_text(one_round, command):
    Path("art.txt").write_text(prose(5) + "\x1b`" + letters(string.punctuation[:20], 2000))
    summary = command("solve art.txt --vocab-size 300 --max-token-length 8 --out run").text
    assert "gap held by      a long pretoken" in summary and "art.txt, line 2" in summary
    assert 'begins "\\x1b`' in summary and "a lower --max-token-length" in summary
    assert mintok.Result.load("run").gap_cause["kind"] == "long-pretoken"


def test_a_gap_that_was_asked_for_or_is_closed_has_no_cause():
    corpus = mintok.Corpus.from_text(prose(300))
    assert mintok.solve(corpus, 330, time_limit=0).gap_cause["kind"] == "time"
    assert mintok.solve(corpus, 330, gap=50).gap_cause is mintok.solve(corpus, 3000).gap_cause is None


@pytest.mark.parametrize(("gaps", "kind"), [([900, 100, 80, 50], "time"), ([900, 100, 80, 75], "size")])
def test_a_spread_gap_is_blamed_on_the_size_once_it_closes_slowly(gaps, kind):
    rounds = [Round(n, 1, 1, 5000, 5000 + gap, 0, 0, 0, 0, 0, 10.0 * n) for n, gap in enumerate(gaps)]
    assert gap_cause._spread(rounds, 1500).kind == kind
