"""The named roundings, and the figures that let them be compared."""

import pytest

import mintok
from brute_force import count, optimum, problem_of, substrings, tiny_case
from lp_points import TRIANGLE, model_of, point_at, solved
from mintok.baselines.bpe import train_bpe
from mintok.primal import ROUNDINGS, load_rounding

WORDS = mintok.Corpus.from_counts({"abcd": 5, "xyz": 3, "pq": 4})


def rounded(name, point):
    return set(map(point.index.token, load_rounding(name)(point)))


@pytest.mark.parametrize(
    ("name", "tokens"),
    [("det", {b"bc", b"abcd"}), ("bias", {b"bc", b"pq"}), ("int", {b"bc"}), ("bpe", {b"bc", b"abc"})],
)
def test_each_scheme_keeps_what_it_says(name, tokens):
    assert rounded(name, point_at(problem_of(WORDS, 258), {b"bc": 1.0, b"abcd": 0.6, b"pq": 0.4})) == tokens


@pytest.mark.parametrize("name", ["det", "bias"])
@pytest.mark.parametrize("noise", [-1e-5, 1e-5])
def test_a_tie_goes_to_the_larger_gain_whatever_the_noise(name, noise):
    assert rounded(name, point_at(problem_of(WORDS, 257), {b"xy": 0.5 + noise, b"ab": 0.5})) == {b"ab"}


def test_merging_from_nothing_is_bpe():
    for seed in range(20):
        corpus, size = tiny_case(seed)
        bpe = train_bpe(corpus.words, corpus.counts, size - 256)
        assert rounded("bpe", point_at(problem_of(corpus, size), {})) == set(bpe.vocabulary)


def test_merging_fills_the_budget_from_within_the_scope():
    assert rounded("bpe", point_at(problem_of(WORDS, 258, max_token_length=2), {b"bc": 1.0})) == {b"bc", b"pq"}
    assert rounded("bpe", point_at(problem_of(WORDS, 300, min_count=4), {b"bc": 1.0})) == {
        b"bc",
        b"abc",
        b"abcd",
        b"pq",
    }


@pytest.mark.parametrize("name", ROUNDINGS)
@pytest.mark.parametrize("scope", [{}, {"max_token_length": 3, "min_count": 6}])
def test_a_rounding_fits_the_budget_and_the_scope_and_keeps_the_sure_tokens(name, scope):
    for seed in range(15):
        corpus, size = tiny_case(seed)
        point = solved(model_of(problem_of(corpus, size, **scope)))
        tokens = rounded(name, point)
        assert len(tokens) <= size - 256
        assert tokens <= set(substrings(corpus, **scope))
        assert name == "bias" or {token for token, t in point.tokens().items() if t > 0.9999} <= tokens


def test_the_plain_relaxation_reports_its_value_and_the_roundings_own_count():
    result = mintok.solve(TRIANGLE, 258, max_token_length=2, cuts="none", branch=False, rounding="int")
    assert (result.status, result.lp_value) == ("stalled", pytest.approx(33, abs=0.01))
    assert result.rounding_tokens == count(TRIANGLE, set())
    assert result.tokens == optimum(TRIANGLE, 258, max_token_length=2)
