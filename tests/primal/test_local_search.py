"""Local search, beside a plain count of each vocabulary."""

import numpy as np

from brute_force import count, optimum, problem_of, tiny_case, tiny_corpus
from lp_points import all_colours
from mintok.parallel import Workers
from mintok.primal.local_search import anneal
from mintok.primal.local_search.fragments import split_into_fragments
from mintok.primal.local_search.search import LocalSearch


def test_the_annealer_keeps_the_saving_and_every_effect_exact():
    for seed in range(30):
        corpus, rng = tiny_corpus(seed, lengths=(3, 9)), np.random.default_rng(seed)
        problem = problem_of(corpus, 260)
        kept, free = np.split(rng.permutation(all_colours(problem))[:9], [1])
        fragments = split_into_fragments(problem.index, kept, free, kept, Workers())
        state = anneal.start_state(fragments, np.zeros(len(free), bool), 3, seed)

        def tokens(chosen, corpus=corpus, index=problem.index, kept=kept, free=free):
            return count(corpus, set(index.tokens(np.append(kept, free[chosen]))))

        start = tokens(state.chosen)
        anneal.anneal(fragments, state, anneal.Schedule(3, 2.0, 5.0, 3000), np.arange(1.0, len(free) + 1))
        assert state.totals[anneal.SAVING] == start - tokens(state.chosen)
        assert state.totals[anneal.BEST_SAVING] == start - tokens(state.best) and state.best.sum() <= 3
        for colour, flip in enumerate(np.eye(len(free), dtype=bool)):
            assert state.effect[colour] == tokens(state.chosen) - tokens(state.chosen ^ flip)


def test_local_search_alone_finds_most_tiny_optima():
    found = 0
    for seed in range(40):
        corpus, size = tiny_case(seed)
        problem = problem_of(corpus, size)
        search = LocalSearch(problem, 10.0, np.random.default_rng(seed), Workers())
        colours, _ = search.improve(np.empty(0, np.int64), all_colours(problem), 10**6)
        assert len(colours) <= problem.budget
        found += count(corpus, set(problem.index.tokens(colours))) == optimum(corpus, size)
    assert found >= 34


def test_cutting_long_words_never_overstates_a_saving():
    improved = 0
    for seed in range(10):
        corpus, rng = tiny_corpus(seed, lengths=(60, 90)), np.random.default_rng(seed)
        problem = problem_of(corpus, 268, max_token_length=4)
        start, free = np.sort(rng.permutation(all_colours(problem))[:12]), rng.permutation(all_colours(problem))[:25]
        found, _ = LocalSearch(problem, 30.0, rng, Workers()).improve(start, free, 10**6)
        assert len(found) <= 12
        before, after = (count(corpus, set(problem.index.tokens(colours))) for colours in (start, found))
        assert after <= before
        improved += after < before
    assert improved >= 5
