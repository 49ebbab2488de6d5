"""Whole runs on tiny texts, held against enumeration of every vocabulary."""

import functools

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import mintok
from brute_force import count, optimum, tiny_case, tiny_corpus

WORDS = st.dictionaries(
    st.text("abé", min_size=1, max_size=5), st.integers(1, 9) | st.integers(1, 10**9), min_size=1, max_size=6
)
STRINGS = st.sets(st.text("abé", min_size=2, max_size=3).map(str.encode), max_size=2)
SCOPES = st.fixed_dictionaries(
    {},
    optional={
        "max_token_length": st.integers(1, 4),
        "min_count": st.integers(1, 12),
        "require": STRINGS,
        "forbid": STRINGS,
        "whole_characters": st.booleans(),
    },
).filter(lambda scope: not scope.get("require", set()) & scope.get("forbid", set()))
METHODS = st.fixed_dictionaries(
    {
        "lp": st.sampled_from(["highs", "first-order"]),
        "cuts": st.sampled_from(["default", "none", "pair", "cycle"]),
        "rounding": st.sampled_from(["det", "bias", "int", "bpe"]),
        "local_search": st.booleans(),
    }
)


@functools.cache
def known(seed):
    corpus, size = tiny_case(seed)
    return corpus, size, optimum(corpus, size)


def assert_solved(result, corpus, best):
    assert (result.status, result.tokens, result.lower_bound) == ("optimal", best, best)
    assert count(corpus, set(result.vocabulary)) == best
    assert all(record.lower_bound <= best <= record.tokens for record in result.rounds)


@pytest.mark.slow
@settings(max_examples=300)
@given(WORDS, st.integers(0, 3), SCOPES, METHODS)
def test_any_method_finds_the_optimum_of_any_scope(counts, slots, scope, method):
    corpus, size = mintok.Corpus.from_counts(counts), 256 + len(scope.get("require", ())) + slots
    assert_solved(mintok.solve(corpus, size, **scope, **method), corpus, optimum(corpus, size, **scope))


@pytest.mark.slow
@pytest.mark.parametrize("lp", ["highs", "first-order"])
def test_the_result_is_the_optimum_and_no_bound_passes_it(lp):
    for seed in range(200):
        corpus, size, best = known(seed)
        assert_solved(mintok.solve(corpus, size, lp=lp, seed=seed), corpus, best)


@pytest.mark.slow
def test_some_texts_need_cuts_and_some_need_branching():
    need_cuts = need_branching = 0
    for seed in range(300):
        corpus, size, best = known(seed)
        plain = mintok.solve(corpus, size, cuts="none", branch=False)
        assert plain.lower_bound <= best
        if plain.lower_bound < best:
            cut = mintok.solve(corpus, size, lp="highs", branch=False)
            assert plain.status == "stalled" and cut.lower_bound <= best
            need_cuts += cut.lower_bound == best
            need_branching += cut.lower_bound < best
    assert need_cuts >= 5 and need_branching >= 1


@pytest.mark.slow
def test_branching_alone_finds_the_optimum_with_no_help_from_local_search():
    branched = 0
    for seed in range(150):
        corpus, size, best = known(seed)
        result = mintok.solve(corpus, size, cuts="none", rounding="int", local_search=False)
        assert_solved(result, corpus, best)
        branched += result.as_json()["nodes"] > 2
    assert branched >= 10


@pytest.mark.slow
@pytest.mark.parametrize("scope", [{"max_token_length": 1}, {"max_token_length": 3}, {"min_count": 12}])
def test_a_narrowed_scope_has_its_own_optimum(scope):
    for seed in range(40):
        corpus, size = tiny_case(seed)
        result = mintok.solve(corpus, size, **scope)
        assert_solved(result, corpus, optimum(corpus, size, **scope))
        assert scope.items() <= result.scope.items()


@pytest.mark.slow
@pytest.mark.parametrize("lp", ["highs", "first-order"])
def test_counts_that_overflow_64_bits_in_fixed_point_stay_exact(lp):
    for seed in range(15):
        small, size = tiny_case(seed)
        corpus = mintok.Corpus.from_counts(
            {w: n * 10**11 + i for i, (w, n) in enumerate(zip(small.words, small.counts, strict=True))}
        )
        assert_solved(mintok.solve(corpus, size, lp=lp), corpus, optimum(corpus, size))


@pytest.mark.parametrize("size", [256, 1000, 10**12])
def test_no_room_and_room_for_everything(size):
    corpus = tiny_corpus(3)
    result = mintok.solve(corpus, size)
    assert_solved(result, corpus, corpus.total_bytes if size == 256 else sum(corpus.counts))
    assert all(any(token in word for word in corpus.words) for token in result.vocabulary)
