"""Swaps that level the sources' costs."""

import numpy as np

import mintok
from brute_force import count, tiny_corpus
from mintok.lp.model import Problem
from mintok.parallel import Workers
from mintok.primal.levelling import _Swaps, level
from mintok.problem.goal import Goal
from mintok.problem.source_counts import SourceCounts
from mintok.problem.task import Task
from several_sources import cost, tiny_sources


def fair_problem(corpus, size, weights=None):
    task = Task(corpus, size, goal=Goal(weights=weights, fair=True))
    problem = Problem(task.build_index(), task.budget).over(SourceCounts.of(task.corpus, task.goal))
    return problem, problem.best_colours(problem.index.priced_colours, Workers())


def test_a_flips_effect_is_the_change_in_each_sources_cost():
    for seed in range(20):
        corpus, size, weights = tiny_sources(seed)
        problem, colours = fair_problem(corpus, size, weights)
        chosen = np.sort(colours[::3])
        tokens = set(problem.index.tokens(chosen))
        effects = _Swaps(problem, chosen, colours, Workers()).effects
        for token, effect in zip(problem.index.tokens(colours), effects.tolist(), strict=True):
            changes = [count(source, tokens ^ {token}) - count(source, tokens) for source in corpus.sources]
            assert effect == [weight * change for weight, change in zip(weights, changes, strict=True)]


def test_a_vocabulary_for_one_source_is_shared_out():
    first = tiny_corpus(0, words=(80, 80), lengths=(3, 7))
    twin = mintok.Corpus.from_counts(dict(zip(map(bytes.upper, first.words), first.counts, strict=True)))
    corpus = mintok.Corpus.from_sources([first, twin])
    problem, colours = fair_problem(corpus, 256 + 20)
    one_sided = np.sort([colour for colour in colours.tolist() if problem.index.token(colour).islower()][:20])
    tokens = problem.index.tokens(level(problem, one_sided, colours, 10.0 * problem.divisor / 2, Workers()))
    assert len(tokens) <= 20 and 8 <= sum(map(bytes.isupper, tokens)) <= 12
    assert cost(corpus, set(tokens), fair=True) < 0.6 * first.total_bytes
