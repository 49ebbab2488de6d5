"""The published odd-cycle cuts. tests/cuts/test_cut_validity.py also holds them against the checker's rule."""

import networkx as nx
import pytest

import mintok
from brute_force import assert_valid, optimum, problem_of, tiny_case
from lp_points import TRIANGLE, model_of, point_at, ring, solved, triangle_point
from mintok.cuts.published.cycle import FAMILY, overlap_graph


def test_the_row_cuts_off_the_lp_point_and_closes_the_gap():
    point = triangle_point()
    cuts = FAMILY(point, 0.01)
    assert point.solution.violation(cuts) == pytest.approx([0.5])
    assert_valid(point.problem, cuts)
    assert (point.solution.saving, solved(model_of(point.problem, cuts)).solution.saving) == pytest.approx((15, 14))


@pytest.mark.parametrize("length", range(3, 12))
def test_a_ring_gets_its_row_only_if_it_is_odd(length):
    point = ring("abcdefghijk"[:length])
    assert nx.is_isomorphic(overlap_graph(point), nx.cycle_graph(length))
    cuts = FAMILY(point, 0.01)
    assert point.solution.violation(cuts) == pytest.approx([0.5] * (length % 2))
    assert_valid(point.problem, cuts)


def test_a_colour_that_overlaps_itself_is_a_cycle_of_one():
    point = point_at(problem_of(mintok.Corpus.from_counts({"aaa": 1}), 257), {b"aa": 0.5})
    cuts = FAMILY(point, 0.01)
    assert point.solution.violation(cuts) == pytest.approx([0.5])
    assert_valid(point.problem, cuts)


def test_a_cycle_with_too_much_slack_gives_no_row():
    problem = problem_of(TRIANGLE, 258)
    assert FAMILY(point_at(problem, dict.fromkeys([b"ab", b"bc", b"ca"], 0.33)), 0.01).size == 0
    assert FAMILY(point_at(problem, dict.fromkeys([b"ab", b"bc", b"ca"], 0.35)), 0.01).size == 1


def test_each_word_that_holds_an_overlap_gets_a_row():
    corpus = mintok.Corpus.from_counts({"abc": 9, "bca": 9, "cab": 9, "xabc": 1, "ybca": 1})
    point = point_at(problem_of(corpus, 258), dict.fromkeys([b"ab", b"bc", b"ca"], 0.5))
    cuts = FAMILY(point, 0.01)
    assert cuts.size == 3
    assert set(point.edges.ids(point.fractional_edges)) <= set(cuts.variable)


@pytest.mark.slow
def test_the_published_pipeline_finds_the_brute_force_optimum():
    for seed in range(20):
        corpus, size = tiny_case(seed)
        result = mintok.solve(corpus, size, lp="highs", cuts="cycle", rounding="bpe", local_search=False)
        assert (result.status, result.tokens) == ("optimal", optimum(corpus, size))


def test_cycles_prove_without_branching_what_the_plain_lp_cannot():
    plain, cycles = (mintok.solve(TRIANGLE, 258, max_token_length=2, cuts=c, branch=False) for c in ("none", "cycle"))
    assert (plain.status, plain.lower_bound, cycles.status, cycles.lower_bound) == ("stalled", 33, "optimal", 34)
