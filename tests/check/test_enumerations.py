"""The solver's enumeration and the checker's agree with brute force, and on what the proof costs."""

import random

import pytest
from made_up import bare, random_constraints
from mintok.search.enumeration import enumerate_optimum
from plain_checker import Plain

from mintok.problem.scope import Scope
from mintok.search import enumeration
from mintok_check import Refused, check_certificate
from mintok_check.budget import FREE_STEPS, STEPS_FOR_ITEM, Budget
from mintok_check.constraints import Constraints
from mintok_check.enumeration import optimum_by_enumeration
from mintok_check.words import Words


def solver_optimum(counts, slots, scope):
    return enumerate_optimum(list(counts), list(counts.values()), slots, scope, lambda: None)


@pytest.mark.parametrize("is_constrained", [False, True])
@pytest.mark.parametrize(("longest", "min_count"), [(99, 1), (3, 1), (99, 9), (1, 1)])
def test_both_equal_brute_force_and_the_solver_knows_the_checkers_cost(longest, min_count, is_constrained, monkeypatch):
    for seed in range(25):
        rng = random.Random(seed)
        spelled = [bytes(rng.choices(letters, k=rng.randint(1, 5))) for letters in (b"ab", b"ab", b"bc", b"xy", b"p")]
        counts, slots = {word: rng.randint(1, 9) * rng.choice([1] * 20 + [2**64]) for word in spelled}, seed % 4
        stated = random_constraints(rng, counts) if is_constrained else {}
        stated |= {"max_token_length": longest, "min_count": min_count}
        scope, constraints = Scope.from_json(stated), Constraints(stated, Budget())
        all_slots = slots + len(scope.required)
        twin = Plain(list(counts.items()), all_slots, longest, min_count, True, stated)
        words, budget = Words(dict(sorted(counts.items())), constraints.longest_token, min_count), Budget()
        tokens, vocabulary = optimum_by_enumeration(words, constraints, all_slots, budget)
        assert tokens == twin.optimum() == twin.count(vocabulary) and len(vocabulary) <= slots

        steps = budget.steps - 2 * (words.edges + len(counts)) * STEPS_FOR_ITEM
        monkeypatch.setattr(enumeration, "MAX_STEPS", steps)
        found, vocabulary = solver_optimum(counts, all_slots, scope)
        assert found == tokens == twin.count(vocabulary)
        assert len(vocabulary) <= slots and set(vocabulary) <= set(twin.candidates)
        monkeypatch.setattr(enumeration, "MAX_STEPS", steps - 1)
        assert solver_optimum(counts, all_slots, scope) is None


@pytest.mark.parametrize(
    ("counts", "slots"),
    [({b"=" * 7: 1, b"a" * 700: 1}, 2), ({b"ab": 1}, 17)],
)
def test_what_the_checker_refuses_the_solver_does_not_try(counts, slots):
    assert enumeration.MAX_STEPS < FREE_STEPS
    assert solver_optimum(counts, slots, Scope()) is None
    with pytest.raises(Refused, match="enumeration is too large"):
        check_certificate(bare(list(counts.items()), slots, tree=[{"enumerate": True}]))
