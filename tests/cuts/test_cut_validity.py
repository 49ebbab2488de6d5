"""Every family's rows hold for every integer solution, and the checker rebuilds the same rows."""

import itertools
from collections import Counter

import numpy as np
import pytest

from brute_force import assert_valid, problem_of, tiny_corpus
from lp_points import all_colours, cold_start, model_of, search_points
from mintok.cuts import FAMILIES, all_rules, find_rule, load_family
from mintok.lp.point import Point
from mintok.lp.rows import Cut, Cuts
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import length_of, start_of
from mintok.run.certificate import Tables
from mintok_check.proof.rules import Rules
from mintok_check.proof.words import WordList, Words

# A clique needs pair variables before it.
TESTED_APART = ("clique",)


def separated(family, seed, lp):
    """The rows that a family finds at the first four LP points of one tiny search."""
    corpus = tiny_corpus(seed, words=(6, 12), lengths=(3, 7))
    points = search_points(corpus, 259 + seed % 5, lambda seen: len(seen) == 4, [family], lp=lp, rounding="int")
    return corpus, [(point, load_family(family)(point, 0.01)) for point in points]


def solver_row(problem, cuts, row):
    terms = Counter()
    for entry in range(cuts.start[row], cuts.start[row + 1]):
        variable = int(cuts.variable[entry])
        if variable < FIRST_COLOUR:
            key = (start_of(variable), start_of(variable) + length_of(variable))
        else:
            key = frozenset(map(problem.index.token, problem.pairs.colours_in(variable)))
        terms[key] += int(cuts.coefficient[entry])
    return {key: value for key, value in terms.items() if value}, int(cuts.rhs[row])


def checker_row(corpus, problem, cuts, row):
    tables = Tables(problem)
    witnesses = cuts.witnesses
    witness = tables.witness(
        witnesses.rule[row], witnesses.numbers[witnesses.start[row] : witnesses.start[row + 1]].tolist()
    )
    words = Words(WordList.of(dict(zip(corpus.words, corpus.counts, strict=True))))
    rebuilt = Rules(words, list(tables.colours)).rebuild(witness)
    terms = Counter()
    for key, value in [*rebuilt.edges, *rebuilt.parities]:
        terms[key] += value
    return {key: value for key, value in terms.items() if key and value}, rebuilt.rhs


@pytest.mark.parametrize("lp", [pytest.param("highs", marks=pytest.mark.slow), "first-order"])
@pytest.mark.parametrize("family", [name for name in FAMILIES if name not in TESTED_APART])
def test_rows_are_valid_and_some_cut_the_point_off(family, lp):
    violated = 0
    for seed in range(30):
        corpus, found = separated(family, seed, lp)
        for point, cuts in found:
            violated += int((point.solution.violation(cuts) > 0.005).sum())
            assert set(cuts.witnesses.rule.tolist()) <= {rule.code for rule in load_family(family).rules}
            sample = cuts.take(np.random.default_rng(seed).permutation(cuts.size)[:25])
            assert_valid(point.problem, sample)
            for row in range(sample.size):
                assert checker_row(corpus, point.problem, sample, row) == solver_row(point.problem, sample, row)
    assert violated >= 10


def point_with_pairs(corpus, colours, t, x):
    """So many colours, with a variable for each two. `t` and `x` make the values, given how many."""
    problem = problem_of(corpus, 300)
    chosen = np.sort(all_colours(problem)[:colours])
    pairs = problem.pairs.variables(np.array(list(itertools.combinations(chosen, 2))))
    model = model_of(problem, Cuts.of(Cut({int(pair): 1}, 1) for pair in pairs), chosen)
    values = np.concatenate([np.zeros(model.edges.size), t(len(chosen)), x(len(pairs))])
    return Point(model, cold_start(model)._replace(values=values))


def test_a_clique_cut_removes_a_point_that_every_cycle_allows():
    """Of five colours at most six pairs differ, and here two thirds of the ten do."""
    point = point_with_pairs(tiny_corpus(0), 5, lambda size: np.full(size, 0.5), lambda size: np.full(size, 2 / 3))
    assert load_family("pair")(point, 0.01).size == 0
    cuts = load_family("clique")(point, 0.01)
    assert cuts.size == 1 and point.solution.violation(cuts)[0] > 0.1
    assert_valid(point.problem, cuts)


def test_clique_rows_are_valid_at_any_point():
    for seed in range(6):
        corpus, random = tiny_corpus(seed, words=(6, 12), lengths=(3, 7)), np.random.default_rng(seed)
        point = point_with_pairs(corpus, 6 + seed, random.random, random.random)
        cuts = load_family("clique")(point, 0.01)
        sample = cuts.take(np.arange(min(cuts.size, 3)))
        assert cuts.size and (point.solution.violation(cuts) > 0).all()
        assert_valid(point.problem, sample)
        for row in range(sample.size):
            assert checker_row(corpus, point.problem, sample, row) == solver_row(point.problem, sample, row)


def test_a_family_has_its_registered_name_and_a_code_means_one_rule():
    assert [load_family(name).name for name in FAMILIES] == list(FAMILIES)
    for rule in all_rules():
        assert 0 < rule.code < 128 and find_rule(rule.code) is rule
    # Stored checkpoints hold these.
    assert [find_rule(code).name for code in range(1, 6)] == ["same-colour", "link", "cycle", "overlap-cycle", "hull"]
