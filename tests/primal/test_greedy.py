"""Greedy selection under constraints."""

import pytest

from brute_force import constrained_case, count, required_by, substrings
from mintok.primal.greedy import select_greedily
from mintok.problem.scope import Scope
from mintok.problem.task import Task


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
