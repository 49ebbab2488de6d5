"""Choosing the minimum count, and the warning about rare tokens."""

import random
from collections import Counter
from pathlib import Path

import pytest

import mintok
from mintok.problem.goal import Goal
from mintok.problem.scope import Scope
from mintok.problem.task import Task
from mintok.run import min_count
from mintok.run.min_count import split_text


def words_of(seed):
    """Short words that any sample repeats, and long ones that none does, which pay better in training."""
    generator = random.Random(seed)
    unique = ["".join(generator.choices("ABCDEFGHIJKLMNOPQRSTUVWXYZ", k=12)) for _ in range(12)]
    return dict.fromkeys(unique, 1) | {first + second: 8 for first in "abcd" for second in "wxyz"}


TRAINING, UNSEEN = (mintok.Corpus.from_counts(words_of(seed)) for seed in (0, 1))


@pytest.mark.slow
def test_auto_gives_up_the_tokens_that_a_plain_run_warns_of():
    plain, auto = (mintok.solve(TRAINING, 272, min_count=count, held_out=UNSEEN) for count in (1, "auto"))
    assert plain.warnings[0].startswith("12 of the 16 learned tokens occur only once or twice")
    assert auto.scope["min_count"] > 1 and not auto.warnings and auto.options["min_count"] == "auto"
    assert (plain.held_out["tokens"], auto.held_out["tokens"]) == (144 + 8 * 28, 144 + 8 * 16)
    assert auto.certificate == mintok.solve(TRAINING, 272, min_count=auto.scope["min_count"]).certificate


def test_required_tokens_are_no_cause_for_a_warning():
    assert not mintok.solve(TRAINING, 272, require=[word for word in TRAINING.words if len(word) > 2]).warnings


def test_where_no_count_does_better_the_claim_is_not_narrowed():
    corpus = mintok.Corpus.from_counts({"ab": 10**9, "cd": 10**6})
    assert mintok.solve(corpus, 257, min_count="auto").scope["min_count"] == 1
    assert mintok.solve(mintok.Corpus.from_text("ab"), 257, min_count="auto").tokens == 1


def test_a_resumed_run_keeps_its_count_and_no_time_gives_the_first(command, monkeypatch):
    Path("table").write_text("".join(f"{word}\t{count}\n" for word, count in words_of(0).items()))
    monkeypatch.delattr(min_count, "_trial")
    solve = "solve table --counts --vocab-size 272 --min-count auto --out run --json"
    first = command(f"{solve} --time-limit 0")
    assert "no room for trials" in first.errors
    assert command(f"{solve} --resume").json["scope"]["min_count"] == first.json["scope"]["min_count"] == 3


@pytest.mark.parametrize("most_positions", [10**6, 3000])
def test_the_samples_are_disjoint_seeded_and_of_bounded_size(monkeypatch, most_positions):
    monkeypatch.setattr(min_count, "MOST_POSITIONS", most_positions)
    counts = Counter({f"{rank:05}".encode(): 1 + 2000 // rank for rank in range(1, 4000)})
    sources = [mintok.Corpus.from_counts(each) for each in (counts, {"weightless": 99})]
    task = Task(mintok.Corpus.from_sources(sources), 300, goal=Goal(weights=[2, 0]))
    split = split_text(task, seed=0)
    (kept,), (aside,) = split.kept, split.aside
    sampled = sum((Counter(dict(zip(each.words, each.counts, strict=True))) for each in (kept, aside)), Counter())
    assert sampled <= counts and (sampled == counts) == (most_positions > 3000) and split.weights == [2]
    assert sum(kept.counts) / counts.total() == pytest.approx(split.share, rel=0.1)
    assert 5 * len(kept.words) < 1.1 * most_positions
    assert split == split_text(task, seed=0) != split_text(task, seed=1)


def test_unsplit_text_is_set_aside_in_pieces():
    text = "".join(random.Random(0).choices("ab ", k=20 * min_count.LONGEST_PIECE))
    task = Task(mintok.Corpus.from_text(text, pretokenizer="none"), 300, Scope(max_token_length=4))
    (kept,), (aside,), *_ = split_text(task, seed=0)
    assert kept.total_bytes + aside.total_bytes == len(text) and kept.total_bytes > aside.total_bytes
