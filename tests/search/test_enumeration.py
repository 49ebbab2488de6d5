"""The search's enumeration for few slots, against brute force."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

import mintok
from brute_force import constrained_case, count, optimum, required_by
from mintok.problem.scope import Scope
from mintok.search.few_slots import enumerate_optimum


@given(st.integers(0, 10**6))
def test_it_finds_the_optimum_of_any_scope(seed):
    corpus, size, scope = constrained_case(seed)
    tokens, vocabulary = enumerate_optimum(corpus.words, corpus.counts, size - 256, Scope.of(**scope), lambda: None)
    whole = {*vocabulary, *required_by(scope)}
    assert tokens == optimum(corpus, size, **scope) == count(corpus, whole) and len(whole) <= size - 256


@pytest.mark.parametrize(
    ("counts", "slots"),
    [({b"=" * 7: 1, b"a" * 700: 1}, 2), ({b"ab": 1}, 17), ({b"=" * length: 1 for length in range(70, 90)}, 9)],
)
def test_it_does_not_try_what_the_checker_would_refuse(counts, slots):
    assert enumerate_optimum(list(counts), list(counts.values()), slots, Scope(), lambda: None) is None


@pytest.mark.slow
def test_it_proves_ruled_lines_that_branching_cannot():
    corpus = mintok.Corpus.from_counts({"=" * length: 1 + length % 3 for length in (17, 29, 38, 47, 53, 61, 70)})
    result = mintok.solve(corpus, 258, cuts="none")
    assert (result.status, result.tokens, result.as_json()["nodes"]) == ("optimal", optimum(corpus, 258), 1)
