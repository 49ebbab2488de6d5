"""Cuts from the integer solutions of a few words. test_cut_validity.py also holds them against the checker."""

import numpy as np
import pytest

import mintok
from brute_force import assert_valid, optimum, problem_of, tiny_case
from lp_points import TRIANGLE, model_of, point_at, solved, triangle_point
from mintok.arrays import owners
from mintok.cuts.published import hull
from mintok.lp.point import Point
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import start_of


def words_named(point, cuts):
    on_edge = cuts.variable < FIRST_COLOUR
    word = point.objective.word_of[start_of(cuts.variable[on_edge])]
    return [len(set(word[owners(cuts.start)[on_edge] == row])) for row in range(cuts.size)]


def cutting_off(point):
    cuts = hull.FAMILY(point, 0.01)
    assert (point.solution.violation(cuts) > 0.01).all()
    assert (cuts.coefficient[cuts.variable < FIRST_COLOUR] > 0).all()
    assert_valid(point.problem, cuts)
    return cuts


def halves(counts, tokens):
    return point_at(problem_of(mintok.Corpus.from_counts(counts), 300), dict.fromkeys(tokens, 0.5))


def test_one_word_gives_a_row():
    point = halves({"aaa": 1}, [b"aa"])
    assert words_named(point, cutting_off(point)) == [1]


def test_two_words_give_a_row_where_neither_does_alone():
    tokens = [b"ab", b"bc", b"ca"]
    assert cutting_off(halves({"abca": 1}, tokens)).size == cutting_off(halves({"cab": 1}, tokens)).size == 0
    point = halves({"abca": 1, "cab": 1}, tokens)
    assert words_named(point, cutting_off(point)) == [2]


def test_three_words_give_a_row_that_closes_the_gap():
    point = triangle_point()
    cuts = cutting_off(point)
    assert words_named(point, cuts) == [3]
    assert solved(model_of(point.problem, cuts)).solution.saving == pytest.approx(14)


def test_a_word_with_the_same_piece_gets_the_same_row():
    point = halves({"abc": 9, "bca": 9, "cab": 9, "xabc": 1}, [b"ab", b"bc", b"ca"])
    cuts = cutting_off(point)
    assert words_named(point, cuts) == [3, 3]
    assert set(point.edges.ids(point.fractional_edges)) <= set(cuts.variable)


def test_a_mixture_of_integer_solutions_gives_no_row():
    problem = problem_of(TRIANGLE, 258)
    one, other = point_at(problem, {b"ab": 1.0}), point_at(problem, {b"bc": 1.0})
    mixture = one.solution._replace(values=0.3 * one.solution.values + 0.7 * other.solution.values)
    assert hull.FAMILY(Point(one.model, mixture), 0.01).size == hull.FAMILY(one, 0.01).size == 0


def test_rows_are_valid_whatever_the_small_lp_returns(monkeypatch):
    random = np.random.default_rng(0)
    monkeypatch.setattr(hull, "_most_violated", lambda *arguments: random.random(len(arguments[-1])))
    point = halves({"abcab": 1, "cabb": 1, "bbca": 1}, [b"ab", b"bc", b"ca", b"bb"])
    cuts = hull.FAMILY(point, -100.0)
    assert cuts.size > 3
    assert_valid(point.problem, cuts)


@pytest.mark.slow
def test_a_search_with_hull_cuts_finds_the_brute_force_optimum():
    for seed in range(20):
        corpus, size = tiny_case(seed)
        result = mintok.solve(corpus, size, cuts="hull")
        assert (result.status, result.tokens) == ("optimal", optimum(corpus, size))
