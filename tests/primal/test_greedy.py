"""Greedy selection."""

from itertools import pairwise

import pytest

from brute_force import constrained_case, count, required_by, substrings, tiny_corpus
from mintok import Corpus
from mintok.primal.greedy import select_greedily
from mintok.problem.scope import Scope
from mintok.problem.task import Task


def greedy(corpus, slots, max_token_length=None):
    return select_greedily(Task(corpus, 256 + slots, Scope(max_token_length)))


def test_it_starts_with_the_best_token_and_goes_on_while_any_saves():
    for seed in range(60):
        corpus = tiny_corpus(seed, lengths=(2, 9))
        chosen = greedy(corpus, 1000)
        totals = [count(corpus, chosen[:size]) for size in range(len(chosen) + 1)]
        assert totals[1] == min(count(corpus, [token]) for token in substrings(corpus))
        assert all(after < before for before, after in pairwise(totals))
        assert totals[-1] == sum(corpus.counts)
        assert greedy(corpus, 2) == chosen[:2]


def test_it_counts_true_gains_and_keeps_to_a_length():
    # "aa" has the most occurrences, but they overlap; once "xyz" is in, "xy" saves nothing.
    corpus = Corpus.from_counts({"aaa": 4, "xyz": 6, "bc": 7})
    assert greedy(corpus, 3) == [b"xyz", b"aaa", b"bc"]
    assert greedy(corpus, 1, max_token_length=2) == [b"bc"]
    assert len(greedy(corpus, 10, max_token_length=2)) == 3
    assert greedy(corpus, 10, max_token_length=1) == []


@pytest.mark.parametrize("kinds", [("extend",), ("prune",), None])
def test_it_stays_in_scope_and_its_first_choice_saves_the_most_beside_the_required_tokens(kinds):
    for seed in range(40):
        corpus, size, scope = constrained_case(seed, kinds)
        required, candidates = required_by(scope), substrings(corpus, **scope)
        taken = select_greedily(Task(corpus, size, Scope.of(**scope)))
        assert required <= set(taken) <= required.union(candidates) and len(set(taken)) == len(taken) <= size - 256
        if size - 256 > len(required) and candidates:
            best = min(count(corpus, required | {token}) for token in candidates)
            assert count(corpus, set(taken[: len(required) + 1])) == best
