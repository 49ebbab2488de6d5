"""Every family's rows hold for every integer solution, and the checker rebuilds the same rows."""

from collections import Counter

import numpy as np
import pytest

from brute_force import assert_valid, tiny_corpus
from lp_points import search_points
from mintok.cuts import FAMILIES, all_rules, find_rule, load_family
from mintok.cuts.family import Sizes
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import length_of, start_of
from mintok.run.certificate import Tables
from mintok_check.rules import Rules
from mintok_check.words import Words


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
    words = Words(dict(zip(corpus.words, corpus.counts, strict=True)), None, 1)
    rebuilt = Rules(words, list(tables.colours)).rebuild(witness)
    sizes = Sizes(np.diff(problem.objective.word_start), list(tables.colours))
    assert find_rule(witness[0]).cost(witness[1:], sizes).terms >= len(rebuilt.edges) + len(rebuilt.parities)
    terms = Counter()
    for key, value in [*rebuilt.edges, *rebuilt.parities]:
        terms[key] += value
    return {key: value for key, value in terms.items() if key and value}, rebuilt.rhs


@pytest.mark.parametrize("lp", [pytest.param("highs", marks=pytest.mark.slow), "first-order"])
@pytest.mark.parametrize("family", [name for name in FAMILIES if name != "block"])  # a block is no row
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


def test_a_family_has_its_registered_name_and_a_code_means_one_rule():
    assert [load_family(name).name for name in FAMILIES] == list(FAMILIES)
    for rule in all_rules():
        assert 0 < rule.code < 128 and find_rule(rule.code) is rule
    # Stored checkpoints hold these.
    assert [find_rule(code).name for code in range(1, 6)] == ["same-colour", "link", "cycle", "overlap-cycle", "hull"]
