"""Each compiled kernel beside a plain twin."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linprog

import mintok
from brute_force import count, optimum, problem_of, substrings, tiny_case, tiny_corpus
from mintok.cuts.parity import links, pairs
from mintok.cuts.parity.odd_cycles import shortest_odd_cycles
from mintok.cuts.projection import wolfe as projection
from mintok.lp.bound import prove
from mintok.lp.model import Fixings, Multipliers, build_model
from mintok.lp.pdhg import operator as operator_module
from mintok.lp.pdhg.operator import Operator
from mintok.lp.rows import Cuts
from mintok.parallel import Stopped, Workers
from mintok.primal.local_search import anneal
from mintok.primal.local_search.pieces import split_into_pieces
from mintok.primal.local_search.search import LocalSearch
from mintok.problem.graph import count_edges
from mintok.problem.paths import count_tokens, segment


def tokens_of(graph, colours):
    return {graph.token(colour) for colour in colours}


def fractional_points(seeds):
    """The first fractional LP point of each tiny search that has one."""
    for seed in seeds:
        points = []
        corpus = tiny_corpus(seed, words=(6, 10), lengths=(3, 6))
        mintok.solve(
            corpus, 259, cuts=[lambda point, seen=points: seen.append(point) or []], branch=False, local_search=False
        )
        yield from [(corpus, point) for point in points if len(point.fractional_colours) > 2][:1]


@pytest.mark.parametrize("scope", [{}, {"max_token_length": 3}, {"min_count": 8}])
def test_the_enumerator_finds_each_substring_at_each_place(scope):
    for seed in range(40):
        corpus = tiny_corpus(seed)
        graph = problem_of(corpus, 260, **scope).graph
        gains = {graph.token(colour): graph.colour_gain[colour] for colour in range(graph.candidates)}
        assert gains == {token: n * (len(token) - 1) for token, n in substrings(corpus, **scope).items()}
        places = [graph.place(edge) for edge in range(len(graph.edge_start))]
        assert len(set(places)) == len(places) == count_edges(corpus.words, scope.get("max_token_length"))
        for (word, start, length), colour in zip(places, graph.edge_colour, strict=True):
            assert corpus.words[word][start : start + length] == graph.token(colour)


def test_segmentation_gives_the_fewest_tokens():
    for seed in range(60):
        corpus = tiny_corpus(seed, lengths=(2, 12))
        graph = problem_of(corpus, 260).graph
        colours = np.flatnonzero(np.random.default_rng(seed).random(graph.candidates) < 0.3)
        assert count_tokens(graph, segment(graph, colours)) == count(corpus, tokens_of(graph, colours))


def test_any_multipliers_give_a_valid_bound_under_any_fixings():
    for seed, (corpus, point) in enumerate(fractional_points(range(30))):
        rng, problem, graph = np.random.default_rng(seed), point.problem, point.graph
        cuts = pairs.separate(point, 0.01)
        chosen, *banned = rng.choice(graph.candidates, 3, replace=False)
        best = optimum(corpus, 259, tokens_of(graph, [chosen]), tokens_of(graph, banned))
        for noise in (0, 0.1, 1, np.nan):
            cover = point.solution.multipliers.cover + noise * rng.normal(size=len(graph.text))
            multipliers = Multipliers(cover, noise * rng.normal(size=cuts.size), point.solution.multipliers.budget)
            fixings = Fixings(np.array([chosen]), np.sort(banned))
            assert prove(problem, cuts, multipliers, fixings, point.colours).tokens <= best


def dense_matrix(model):
    edges = len(model.gain)
    link = np.eye(edges, len(model.columns))
    link[np.arange(edges), model.link_column] = -1
    cover, budget = np.zeros((len(model.cover_positions), len(model.columns))), np.zeros((1, len(model.columns)))
    cover[:, :edges] = [(model.edges.start <= at) & (at < model.edges.end) for at in model.cover_positions]
    budget[0, edges : edges + len(model.colours)] = 1
    cuts = np.zeros((model.cuts.size, len(model.columns)))
    for row in range(model.cuts.size):
        for entry in range(model.cut_start[row], model.cut_start[row + 1]):
            cuts[row, model.cut_column[entry]] += model.cut_coefficient[entry]
    return np.vstack([link, cover, budget, cuts])


@pytest.mark.parametrize("threads", [1, 2])
def test_the_first_order_iteration_is_halpern_pdhg_on_the_dense_matrix(monkeypatch, threads):
    monkeypatch.setattr(operator_module, "BLOCK_EDGES", 5)
    monkeypatch.setattr(operator_module, "MIN_THREAD_LOAD", 1)
    checked = 0
    for seed, (_, point) in enumerate(fractional_points(range(20))):
        rng, cuts = np.random.default_rng(seed), pairs.separate(point, 0.01)
        model = build_model(point.problem, point.edges, point.colours, cuts, Fixings(chosen=point.colours[:1]))
        operator, matrix = Operator(model, threads), dense_matrix(model)
        anchor = (np.maximum(rng.random(matrix.shape[1]), model.lower), rng.random(len(matrix)))
        steps = (1 / np.abs(matrix).sum(axis=0).clip(1), 1 / np.abs(matrix).sum(axis=1).clip(1))
        upper = np.where(np.arange(matrix.shape[1]) < len(model.gain), np.inf, 1)
        x, y = anchor
        for k in range(30):
            new_x = np.clip(x + steps[0] * (operator.gain - y @ matrix), model.lower, upper)
            new_y = np.maximum(y + steps[1] * (matrix @ (2 * new_x - x) - operator.rhs), 0)
            w = (k + 1) / (k + 2)
            x, y = w * (2 * new_x - x) + (1 - w) * anchor[0], w * (2 * new_y - y) + (1 - w) * anchor[1]
        values, prices = operator.epoch(anchor, steps, 30, lambda: False)
        assert np.allclose(values, np.minimum(new_x, 1), atol=1e-3) and np.allclose(prices, new_y, atol=1e-3)
        checked += cuts.size > 0
    assert checked >= 3


def test_each_link_has_the_slack_of_its_formula_and_every_short_overlap_is_found():
    compared = 0
    for _, point in fractional_points(range(30)):
        found = links.find_links(point, 0.9)
        index = {edge: at for at, edge in enumerate(point.edges.ids.tolist())}

        def slack(positions, one, other, point=point):
            met = sum((point.edges.start <= at) & (at < point.edges.end) for at in positions)
            met[[one, other]] += 1
            return len(positions) + point.edge_choice[[one, other]].sum() - 2 * (met // 2) @ point.flow

        least = {}
        for link in range(len(found.slack)):
            gaps = [found.first_gap[link] + bit for bit in range(links.WINDOW) if found.gaps[link] >> bit & 1]
            one, other = (index[edge] for edge in found.edges[link])
            assert slack(found.gap_position[gaps], one, other) == pytest.approx(found.slack[link], abs=0.03)
            assert len(gaps) % 2 == found.odd[link]
            if found.odd[link]:
                least[one, other] = min(least.get((one, other), 1), found.slack[link])
        tight = [e for e in point.fractional_edges if point.edge_choice[e] < min(0.99, 2 * point.flow[e] - 0.01)]
        for one, other in itertools.combinations(tight, 2):
            at = point.edges.start[other]
            if at < point.edges.end[one] and slack([at], one, other) < 0.8:
                assert least[one, other] <= slack([at], one, other) + 0.03
                compared += 1
    assert compared > 20


def test_the_cycle_search_finds_the_shortest_odd_cycle_and_only_odd_cycles():
    with_cycles = 0
    for seed in range(60):
        rng = np.random.default_rng(seed)
        ends = np.array(random.Random(seed).sample(list(itertools.combinations(range(7), 2)), 10))
        odd, length = rng.integers(2, size=10), rng.uniform(0.01, 0.6, 10)

        def is_odd_cycle(arcs, ends=ends, odd=odd):
            return odd[arcs].sum() % 2 and all(n % 2 == 0 for n in Counter(ends[arcs].ravel().tolist()).values())

        subsets = (list(arcs) for size in range(3, 8) for arcs in itertools.combinations(range(10), size))
        shortest = min((length[arcs].sum() for arcs in subsets if is_odd_cycle(arcs)), default=9)
        cycles = [row[row >= 0] for row in shortest_odd_cycles(7, ends, odd, length, 1.0, Workers())]
        assert all(is_odd_cycle(arcs) and length[arcs].sum() < 1 for arcs in cycles)
        assert min((length[arcs].sum() for arcs in cycles), default=1) == pytest.approx(min(shortest, 1))
        with_cycles += bool(cycles)
    assert with_cycles > 20


def test_projection_cuts_off_the_points_outside_the_hull_and_no_solution():
    outcomes = Counter()
    for seed in range(60):
        rng = np.random.default_rng(seed)
        parities, start = [1, 2, 4, 3, 6], rng.integers(4, size=6)
        end, mask = start + rng.integers(2, 4, size=6), rng.choice([0, 1, 2, 4], 6)
        solutions = np.array(
            [
                [(choice & parity).bit_count() % 2 for parity in parities] + list(used)
                for choice in range(8)
                for used in itertools.product([0, 1], repeat=6)
                if all(choice & mask[e] == mask[e] for e in range(6) if used[e])
                and all(sum(used[e] for e in range(6) if start[e] <= at < end[e]) <= 1 for at in range(6))
            ]
        )
        # The last edge has no flow, and is lifted.
        value = np.clip(
            rng.dirichlet(np.full(len(solutions), 0.1)) @ solutions + seed % 2 * rng.normal(0, 0.2, 11), 0, 1
        )
        value[-1] = 0
        batch = projection.Batch(
            np.array([0, 11]),
            np.array([[5, 10, 8, 6]]),
            value,
            np.append(parities, mask),
            np.append([0] * 5, start),
            np.append([0] * 5, end),
        )
        found = projection.deepest_cuts(batch, 0.01, Workers())
        margin = np.ones((11, 1))
        distance = linprog(
            [0] * len(solutions) + [1],
            np.block([[solutions.T, -margin], [-solutions.T, -margin]]),
            np.append(value, -value),
            [[1] * len(solutions) + [0]],
            [1],
        ).fun
        if found.depth[0] > 0:
            assert (solutions @ found.coefficient).max() == found.rhs[0] < found.coefficient @ value
            assert (solutions[solutions[:, -1] == 1] @ found.coefficient).max() == found.rhs[0]
        assert found.depth[0] > 0 or distance < 0.02
        outcomes[bool(found.depth[0])] += 1
    assert min(outcomes[True], outcomes[False]) > 10


def test_the_annealer_keeps_the_saving_and_every_effect_exact():
    for seed in range(30):
        corpus, rng = tiny_corpus(seed, lengths=(3, 9)), np.random.default_rng(seed)
        graph = problem_of(corpus, 260).graph
        kept, free = np.split(rng.permutation(graph.candidates)[:9], [1])
        pieces = split_into_pieces(graph, kept, free, segment(graph, kept))
        state = anneal.start_state(pieces, np.zeros(len(free), bool), 3, seed)

        def tokens(chosen, corpus=corpus, graph=graph, kept=kept, free=free):
            return count(corpus, tokens_of(graph, [*kept, *free[chosen]]))

        start = tokens(state.chosen)
        anneal.anneal(pieces, state, anneal.Schedule(3, 2.0, 5.0, 3000), np.arange(1.0, len(free) + 1))
        assert state.totals[anneal.SAVING] == start - tokens(state.chosen)
        assert state.totals[anneal.BEST_SAVING] == start - tokens(state.best) and state.best.sum() <= 3
        for colour, flip in enumerate(np.eye(len(free), dtype=bool)):
            assert state.effect[colour] == tokens(state.chosen) - tokens(state.chosen ^ flip)


def test_local_search_alone_finds_most_tiny_optima():
    found = 0
    for seed in range(40):
        corpus, size = tiny_case(seed)
        problem = problem_of(corpus, size)
        search = LocalSearch(problem, 10.0, np.random.default_rng(seed), lambda: False)
        colours, _ = search.improve(np.empty(0, np.int64), np.arange(problem.graph.candidates), 10**6)
        assert len(colours) <= problem.budget
        found += count(corpus, tokens_of(problem.graph, colours)) == optimum(corpus, size)
    assert found >= 34


def test_workers_give_the_same_parts_on_any_number_of_threads_and_stops():
    assert Workers(3).share(range, 10, 4) == Workers().share(range, 10, 4) == [range(4), range(4, 8), range(8, 10)]
    with pytest.raises(Stopped):
        Workers(2, lambda: True).share(range, 10, 4)


def test_cuts_survive_being_taken_and_joined():
    cuts = Cuts.of([mintok.Cut({0: 1, 3: -2}, 1), mintok.Cut({2: 5}, 0), mintok.Cut({3: -2, 0: 1}, 1)])
    joined = Cuts.join([cuts.take(np.array([1])), cuts.take(np.array([2, 0]))])
    assert joined.violation(np.array([1.0, 0, 1, 1])).tolist() == [5, -2, -2]
    assert len(set(joined.fingerprints().tolist())) == 2
