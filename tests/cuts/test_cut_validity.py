"""Every family's rows hold for every integer solution, and the checker rebuilds the same rows."""

from collections import Counter

import numpy as np
import pytest

import mintok
from brute_force import assert_valid, tiny_corpus
from mintok.cuts import FAMILIES, load_family
from mintok.lp.variables import FIRST_COLOUR
from mintok.problem.index import length_of, start_of
from mintok.run.certificate import Tables
from mintok_check.rules import Rules
from mintok_check.words import Words


def separated(family, seed, lp):
    """The rows that a family finds at the LP points of one tiny search."""
    corpus, found = tiny_corpus(seed, words=(6, 12), lengths=(3, 7)), []

    def spy(point):
        if len(found) < 4:
            found.append((point, load_family(family)(point, 0.01)))
        return []

    mintok.solve(corpus, 259 + seed % 5, lp=lp, cuts=[spy, family], branch=False, local_search=False, rounding="int")
    return corpus, found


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
    terms = Counter()
    for key, value in [*rebuilt.edges, *rebuilt.parities]:
        terms[key] += value
    return {key: value for key, value in terms.items() if key and value}, rebuilt.rhs


@pytest.mark.parametrize("lp", ["highs", "first-order"])
@pytest.mark.parametrize("family", FAMILIES)
def test_rows_are_valid_and_some_cut_the_point_off(family, lp):
    violated = 0
    for seed in range(30):
        corpus, found = separated(family, seed, lp)
        for point, cuts in found:
            violated += int((point.solution.violation(cuts) > 0.005).sum())
            sample = cuts.take(np.random.default_rng(seed).permutation(cuts.size)[:25])
            assert_valid(point.problem, sample)
            for row in range(sample.size):
                assert checker_row(corpus, point.problem, sample, row) == solver_row(point.problem, sample, row)
    assert violated >= 10
