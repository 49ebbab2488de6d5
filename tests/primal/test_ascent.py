"""The ascent's marginal savings, beside plain counts, and the vocabularies that it yields."""

import itertools

import numpy as np
import pytest

from brute_force import count, problem_of, tiny_corpus
from lp_points import all_colours, fractional_points
from mintok.parallel import Workers
from mintok.primal.ascent import FAR, NEAR, ascend
from mintok.primal.marginals import draw, marginals
from mintok.problem.matches import match


def small_case(seed, size):
    """Its colours stand at most once in a word, so that what their edges save adds up."""
    corpus, random = tiny_corpus(seed, (5, 9), (3, 9)), np.random.default_rng(seed)
    problem = problem_of(corpus, 260)
    colours = all_colours(problem)
    is_single = [all(w.find(t) == w.rfind(t) for w in corpus.words) for t in problem.index.tokens(colours)]
    colours = np.sort(random.permutation(colours[is_single])[:size])
    tokens, matches = problem.index.tokens(colours), match(problem.index, colours, Workers())

    def fast(chance):
        return marginals(problem.objective, matches, draw(chance, random), Workers())

    def plain(chosen):
        held = set(itertools.compress(tokens, chosen))
        return [count(corpus, held - {token}) - count(corpus, held | {token}) for token in tokens]

    return fast, plain, len(colours), random


def test_at_a_vocabulary_a_marginal_is_what_the_colour_saves():
    for seed in range(60):
        fast, plain, size, random = small_case(seed, 20)
        chosen = random.random(size) < 0.4
        assert fast(chosen.astype(float)).tolist() == plain(chosen)


def test_between_vocabularies_the_marginals_are_right_on_average():
    for seed in range(5):
        fast, plain, size, random = small_case(seed, 6)
        chance = random.random(size)
        expected = sum(
            np.where(chosen, chance, 1 - chance).prod() * np.array(plain(chosen))
            for chosen in itertools.product([False, True], repeat=size)
        )
        assert np.mean([fast(chance) for _ in range(200)], axis=0) == pytest.approx(expected, rel=0.05, abs=0.1)


@pytest.mark.parametrize("reach", [NEAR, FAR])
def test_an_ascent_keeps_to_the_budget_and_the_working_set(reach):
    ascents = 0
    for _, point in fractional_points(range(30)):
        for vocabulary in ascend(point, 8, reach, np.random.default_rng(0)):
            assert 0 < len(vocabulary) <= point.problem.budget and set(vocabulary) <= set(point.colours)
            ascents += 1
    assert ascents >= 10
