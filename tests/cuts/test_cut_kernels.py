"""The kernels that search for cuts, each beside a plain twin."""

import itertools
import random
from collections import Counter

import numpy as np
import pytest
from scipy.optimize import linprog

import mintok
from lp_points import fractional_points
from mintok.cuts.parity import links
from mintok.cuts.parity.odd_cycles import shortest_odd_cycles
from mintok.cuts.projection import cliques
from mintok.cuts.projection import wolfe as projection
from mintok.lp.rows import Cuts
from mintok.parallel import Workers


def test_each_link_has_the_slack_of_its_formula_and_every_short_overlap_is_found():
    compared = 0
    for _, point in fractional_points(range(30)):
        found = links.find_pair_links(point, 0.9)
        index = {edge: at for at, edge in enumerate(point.edges.ids().tolist())}

        def slack(positions, one, other, point=point):
            met = sum((point.edges.start <= at) & (at < point.edges.end) for at in positions)
            met[[one, other]] += 1
            return len(positions) + point.edge_choice[[one, other]].sum() - 2 * (met // 2) @ point.flow

        least = {}
        for link in range(len(found.slack)):
            gaps = [found.first_gap[link] + bit for bit in range(links.MAX_GAPS) if found.gaps[link] >> bit & 1]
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


def test_cuts_survive_being_taken_and_joined():
    cuts = Cuts.of([mintok.Cut({0: 1, 3: -2}, 1), mintok.Cut({2: 5}, 0), mintok.Cut({3: -2, 0: 1}, 1)])
    joined = Cuts.join([cuts.take(np.array([1])), cuts.take(np.array([2, 0]))])
    assert joined.violation(np.array([1.0, 0, 1, 1])[joined.variable]).tolist() == [5, -2, -2]
    assert len(set(joined.fingerprints().tolist())) == 2


def test_a_projection_onto_nine_colours_is_valid_for_all_their_choices():
    masks = np.array([1 << a | 1 << b for a in range(9) for b in range(a + 1)])
    solutions = np.bitwise_count(np.arange(512)[:, None] & masks) & 1
    for seed in range(10):
        rng, nowhere = np.random.default_rng(seed), np.zeros(len(masks), np.int64)
        inside = rng.dirichlet(np.full(512, 0.05)) @ solutions
        # No more than 20 of the 36 pairs of nine colours can differ.
        for value, is_outside in ((inside, False), (rng.uniform(0.62, 0.66, len(masks)), True)):
            sizes = np.array([[len(masks), len(masks), 512, 1]])
            batch = projection.Batch(np.array([0, len(masks)]), sizes, value, masks, nowhere, nowhere)
            row, (rhs,), (depth,) = projection.deepest_cuts(batch, 0.01, Workers())
            assert (depth > 0, row @ value > rhs) == (is_outside, is_outside) and (solutions @ row).max() == rhs


def test_a_clique_grows_by_the_colour_most_tied_to_it():
    for seed in range(30):
        rng = np.random.default_rng(seed)
        tie = np.triu(rng.random((14, 14)) * (rng.random((14, 14)) < 0.2), 1)
        tie += tie.T
        one, other = tie.nonzero()
        groups = np.full((len(one), cliques.COLOURS), -1)
        groups[:, 0], groups[:, 1] = one, other
        ties = cliques.Ties(one.searchsorted(np.arange(15)), other.copy(), tie[one, other])
        cliques._grow(ties, groups, np.ones(cliques.CHANCES), np.zeros(15), np.empty(15, np.int64))
        for group in groups.tolist():
            plain = group[:2]
            while len(plain) < cliques.COLOURS:
                pull = tie[plain].sum(axis=0) * ~np.isin(np.arange(14), plain)
                if not pull.any():
                    break
                plain.append(int(pull.argmax()))
            assert [colour for colour in group if colour >= 0] == plain
