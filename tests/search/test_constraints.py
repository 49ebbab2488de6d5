"""Whole runs under constraints, held against enumeration of every vocabulary in scope."""

import functools

import pytest

import mintok
from brute_force import KINDS, constrained_case, count, optimum, required_by, substrings


def solve(corpus, size, scope, **options):
    from mintok.problem.scope import Scope

    return mintok.solve(corpus, size, max_token_length=Scope.of(**scope), **options)


@functools.cache
def known(seed, kinds=None):
    corpus, size, scope = constrained_case(seed, kinds)
    return corpus, size, scope, optimum(corpus, size, **scope)


def assert_solved(result, corpus, scope, best):
    assert (result.status, result.tokens, result.lower_bound, result.checked) == ("optimal", best, best, True)
    vocabulary, required = set(result.vocabulary), required_by(scope)
    assert required <= vocabulary <= required.union(substrings(corpus, **scope))
    assert count(corpus, vocabulary) == best and len(vocabulary) <= result.vocab_size - 256
    assert all(record.lower_bound <= best <= record.tokens for record in result.rounds)


@pytest.mark.parametrize("lp", ["highs", "first-order"])
@pytest.mark.parametrize("kind", KINDS[:6])
def test_each_constraint_gives_its_own_optimum(kind, lp):
    binding = 0
    for seed in range(20):
        corpus, size, scope, best = known(seed, (kind,))
        assert_solved(solve(corpus, size, scope, lp=lp), corpus, scope, best)
        binding += best > solve(corpus, size, {}).tokens
    assert binding


@pytest.mark.parametrize("lp", ["highs", "first-order"])
def test_random_combinations_give_their_optimum(lp):
    for seed in range(100):
        corpus, size, scope, best = known(seed)
        assert_solved(solve(corpus, size, scope, lp=lp, seed=seed), corpus, scope, best)
