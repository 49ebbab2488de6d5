"""The schedule for large texts, brought down to sizes that brute force or a second run can confirm."""

import random

import pytest

import mintok
from brute_force import count, optimum, tiny_case

SMALL_THRESHOLDS = {
    "search.stages.MIN_PRICING_POSITIONS": 0,
    "lp.pdhg.engine.LEAST_SIFTED_POSITIONS": 0,
}
SMALL_PARTS = {
    "problem.objective.PART_POSITIONS": 300,
    "problem.suffixes.PART_POSITIONS": 300,
    "problem.candidates.PART_POSITIONS": 300,
    "lp.pdhg.graph.TILE_POSITIONS": 100,
    "lp.pdhg.operator.MIN_TASK_LOAD": 100,
    "primal.marginals.RUN_POSITIONS": 50,
    "lp.pdhg.operator.MIN_THREAD_LOAD": 500,
}
EARLY = {"dive.min_fractional": 2, "cuts.max_fractional_edges": 500}


def scale_down(monkeypatch, constants):
    for name, value in constants.items():
        monkeypatch.setattr(f"mintok.{name}", value)


def made_up_language():
    rng = random.Random(0)
    words = (" " + "".join(rng.choices("aeiklmnost", k=rng.randint(3, 9))) for _ in range(500))
    return mintok.Corpus.from_counts({word: 1 + 30 // rank for rank, word in enumerate(words, 1)})


@pytest.mark.slow
def test_pricing_rounds_sifting_ascents_and_focused_cuts_still_end_at_the_optimum(monkeypatch):
    scale_down(monkeypatch, SMALL_THRESHOLDS)
    for seed in range(60):
        corpus, size = tiny_case(seed)
        result, best = (
            mintok.solve(corpus, size, lp="first-order", parameters=EARLY | {"cuts.max_fractional_edges": 8}),
            optimum(corpus, size),
        )
        assert (result.status, result.tokens, result.checked) == ("optimal", best, True)
        assert all(record.lower_bound <= best for record in result.rounds)


@pytest.mark.slow
def test_the_result_does_not_depend_on_the_number_of_threads(monkeypatch, time_for_rounds):
    scale_down(monkeypatch, SMALL_THRESHOLDS | SMALL_PARTS)

    def solve(threads):
        time_for_rounds(12)
        return mintok.solve(made_up_language(), 400, parameters=EARLY, threads=threads)

    one, three = solve(1), solve(3)
    assert one.certificate == three.certificate and any(record.cuts for record in one.rounds)
    assert [record[:-1] for record in one.rounds] == [record[:-1] for record in three.rounds]


@pytest.mark.slow
def test_an_ascent_beats_rounding_the_same_point(monkeypatch):
    scale_down(monkeypatch, SMALL_THRESHOLDS)
    monkeypatch.setattr("mintok.search.heuristics.Polishing.search_near", lambda *_: None)
    corpus = made_up_language()
    monkeypatch.setattr("mintok.search.loop.has_stalled", lambda _: True)
    climbed, rounded = (
        mintok.solve(corpus, 400, parameters=EARLY, cuts="none", branch=False, local_search=on) for on in (True, False)
    )
    assert count(corpus, set(climbed.vocabulary)) == climbed.tokens < rounded.tokens


@pytest.mark.slow
@pytest.mark.parametrize("polls", [0, 1, 3, 10, 30, 60, 100, 200])
def test_a_stop_at_any_moment_leaves_a_checked_result_that_resumes(monkeypatch, tmp_path, polls):
    scale_down(monkeypatch, SMALL_THRESHOLDS | SMALL_PARTS)
    corpus, left = made_up_language(), iter(range(polls))
    with monkeypatch.context() as patched:
        patched.setattr("mintok.search.clock.Clock.stop", lambda _: next(left, None) is None)
        stopped = mintok.solve(corpus, 400, parameters=EARLY, out=tmp_path)
    assert (stopped.status, stopped.checked) == ("time_limit", True) and stopped.tokens <= stopped.bpe_tokens
    resumed = mintok.solve(corpus, 400, parameters=EARLY, out=tmp_path, resume=True, gap=5)
    assert stopped.lower_bound <= resumed.lower_bound <= resumed.tokens <= stopped.tokens
