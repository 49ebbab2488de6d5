"""Whole runs with weights and fairness, held against enumeration of every vocabulary."""

import random

import pytest

import mintok
from brute_force import count
from several_sources import cost, least_cost, tiny_sources


def assert_solved(corpus, size, weights, fair, limits=None, **options):
    result = mintok.solve(corpus, size, weights=weights, fair=fair, **limits or {}, **options)
    best = least_cost(corpus, size, weights, fair, **limits or {})
    assert (result.status, result.tokens, result.lower_bound) == ("optimal", best, best)
    assert cost(corpus, set(result.vocabulary), weights, fair) == best
    assert all(record.lower_bound <= best <= record.tokens for record in result.rounds)
    plain = [count(source, set(result.vocabulary)) for source in corpus.sources]
    assert [source["tokens"] for source in result.as_json()["sources"]] == plain
    return result


def test_weights_give_the_weighted_optimum():
    for seed in range(24):
        corpus, size, weights = tiny_sources(seed)
        assert_solved(corpus, size, weights, False, lp=("highs", "first-order")[seed % 2])


@pytest.mark.slow
def test_fairness_gives_the_least_largest_count_and_may_need_branching():
    nodes = []
    for seed in range(1, 17):
        corpus, size, weights = tiny_sources(seed)
        result = assert_solved(
            corpus, size, weights if seed % 4 < 2 else None, True, lp=("highs", "first-order")[seed % 2]
        )
        assert result.bpe_tokens >= result.tokens
        nodes.append(result.as_json()["nodes"])
    assert max(nodes) > 2


@pytest.mark.parametrize("fair", [False, True])
def test_min_count_goes_by_plain_occurrences(fair):
    for seed in range(8):
        assert_solved(*tiny_sources(seed), fair, {"min_count": 9})


@pytest.mark.parametrize("fair", [False, True])
def test_weighted_counts_near_the_limit_stay_exact(fair):
    for seed in (1, 4, 5):
        corpus, size, weights = tiny_sources(seed)
        assert_solved(corpus, size, [10**10 * weight + 1 for weight in weights], fair)


def language(seed, letters, words):
    """Words of made-up syllables, with Zipf's counts."""
    rng = random.Random(seed)
    syllables = ["".join(rng.choices(letters, k=rng.randint(1, 3))) for _ in range(60)]
    spelled = ("".join(rng.choices(syllables, k=rng.randint(1, 4))) for _ in range(words))
    return mintok.Corpus.from_counts({word: 1 + 600 // rank for rank, word in enumerate(spelled, 1)})


@pytest.mark.slow
def test_unlike_languages_end_level_and_ahead_of_parity_aware_bpe():
    corpus = mintok.Corpus.from_sources(
        [language(1, "abcdefg", 500), language(2, "αβγδεζη", 600), language(3, "efghij", 700)]
    )
    result = mintok.solve(corpus, 256 + 200, fair=True, gap=2.5)
    tokens = [source["tokens"] for source in result.as_json()["sources"]]
    assert result.status == "gap_reached" and max(tokens) == result.tokens < 0.98 * result.bpe_tokens
    assert min(tokens) > 0.98 * max(tokens)


def test_an_own_rounding_is_called_once_a_round_and_has_its_fair_count():
    corpus, size, weights = tiny_sources(0)
    calls = []

    def no_tokens(point):
        calls.append(point)
        return []

    result = mintok.solve(corpus, size, weights=weights, fair=True, rounding=no_tokens, branch=False)
    assert len(calls) == len(result.rounds) > 0
    assert result.rounding_tokens == cost(corpus, set(), weights, True)


def test_a_fair_run_resumes_only_with_its_own_sources_and_goal(tmp_path):
    corpus, size, _ = tiny_sources(0)
    weights, reversed_sources = [1] * len(corpus.sources), mintok.Corpus.from_sources(corpus.sources[::-1])
    first = mintok.solve(corpus, size, fair=True, gap=4, out=tmp_path)
    assert first.status == "gap_reached" and first.rounds
    for other, goal, cause in (
        (corpus, {}, "`weights`"),
        (corpus, {"weights": weights}, "`fair`"),
        (corpus, {"weights": [2, *weights[1:]], "fair": True}, "`weights`"),
        (reversed_sources, {"fair": True}, "another order"),
    ):
        with pytest.raises(mintok.InputError, match=cause):
            mintok.solve(other, size, out=tmp_path, resume=True, **goal)
    result = assert_solved(corpus, size, None, True, out=tmp_path, resume=True)
    assert result.rounds[: len(first.rounds)] == first.rounds
