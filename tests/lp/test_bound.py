"""Pricing, the exact bound and sifting, beside plain sums over every edge."""

from collections import Counter

import numpy as np
import pytest

from brute_force import optimum, problem_of, tiny_corpus
from lp_points import all_colours, cold_start, fractional_points, model_of
from mintok.cuts.parity import pairs
from mintok.lp.bound import pack, prove
from mintok.lp.model import Fixings, Multipliers
from mintok.lp.pricing import Charges, Prices, price_colours
from mintok.lp.rows import Cut, Cuts
from mintok.lp.sifting import sift
from mintok.parallel import Workers


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    for module in ("objective", "candidates"):
        monkeypatch.setattr(f"mintok.problem.{module}.PART_POSITIONS", 5)


def random_prices(model, rng):
    """Whole cover multipliers, a cut on some edges, and each edge's profit under them."""
    ids, cover = model.edges.ids().tolist(), rng.integers(6, size=model.problem.objective.positions)
    terms = {edge: int(rng.integers(-3, 6)) for edge in ids if rng.random() < 0.3}
    spans = zip(ids, model.gain, model.edges.start, model.edges.end, strict=True)
    profit = np.array([gain - cover[start:end].sum() - 2 * terms.get(edge, 0) for edge, gain, start, end in spans])
    return cover, Cuts.of([Cut(terms, 0)]), profit


@pytest.mark.parametrize("dominance", [False, True])
def test_pricing_sums_the_positive_profits_of_every_colour(dominance):
    for seed in range(50):
        rng, problem = np.random.default_rng(seed), problem_of(tiny_corpus(seed, lengths=(2, 9)), 260, dominance)
        model = model_of(problem)
        cover, cuts, profit = random_prices(model, rng)
        colour_profit = Counter()
        for colour, gain in zip(model.colours[model.edges.colour].tolist(), profit, strict=True):
            colour_profit[colour] += max(gain, 0)
        named = model.colours[rng.random(len(model.colours)) < 0.3]
        prices = Prices(1, np.append(0, np.cumsum(cover)), Charges.of(cuts, np.array([2.0]), len(cover)).edges)
        best = sorted((-value, colour) for colour, value in colour_profit.items() if value > 2 and colour not in named)
        for threads, most in ((1, 4), (3, 4), (1, 1000)):
            found = price_colours(problem.index, prices, named, 2, most, Workers(threads))
            assert found.named.tolist() == [colour_profit[colour] for colour in named.tolist()]
            assert list(zip(-found.other_profit, found.others, strict=True)) == best[:most]


@pytest.mark.slow
def test_any_multipliers_give_a_valid_bound_under_any_fixings(monkeypatch):
    monkeypatch.setattr("mintok.lp.bound.SPARE_COLOURS", 1)
    for seed, (corpus, point) in enumerate(fractional_points(range(30))):
        rng, problem, index = np.random.default_rng(seed), point.problem, point.index
        cuts = pairs.FAMILY(point, 0.01)
        fixings = Fixings(*map(np.sort, np.split(rng.choice(all_colours(problem), 3, replace=False), [1])))
        dominated = {word[i:j] for word in corpus.words for j in range(len(word) + 1) for i in range(j)}
        dominated -= set(index.tokens(all_colours(problem)))
        best = optimum(corpus, 259, index.tokens(fixings.chosen), {*index.tokens(fixings.banned), *dominated})
        for noise in (0, 0.1, 1, 1e15, 1e300, np.nan):
            cover = point.solution.multipliers.cover + noise * rng.normal(size=problem.objective.positions)
            multipliers = Multipliers(cover, noise * rng.normal(size=cuts.size), point.solution.multipliers.budget)
            assert prove(problem, cuts, multipliers, fixings, point.colours, Workers()).tokens <= best


def test_sifting_keeps_the_edges_with_flow_or_near_a_profit_and_carries_their_values():
    for seed in range(40):
        rng, problem = np.random.default_rng(seed), problem_of(tiny_corpus(seed, lengths=(2, 9)), 260)
        whole, old = model_of(problem), model_of(problem, colours=all_colours(problem)[::2])
        cover, cuts, profit = random_prices(whole, rng)
        values, link = rng.choice([0.0, 0.7], old.columns.size), rng.random(old.edges.size)
        last = cold_start(old)._replace(values=values, link=link, multipliers=Multipliers(cover, np.array([2.0]), 1.0))
        model, start = sift(problem, whole.colours, cuts, whole.blocks, Fixings(), last, 0.25, np.float64, Workers(2))
        ids = whole.edges.ids()
        kept = (last.values_of(ids) > 0) | (profit > -0.25 * problem.objective.count_at(whole.edges.start))
        assert all((new == column[kept]).all() for new, column in zip(model.edges, whole.edges, strict=True))
        old_value = dict(zip(old.columns.variables().tolist(), values, strict=True))
        assert start.values.tolist() == [old_value.get(variable, 0) for variable in model.columns.variables().tolist()]
        old_link = dict(zip(old.edges.ids().tolist(), link, strict=True))
        expected = [old_link.get(edge, max(gain, 0)) for edge, gain in zip(ids[kept], profit[kept], strict=True)]
        assert start.link.tolist() == expected and (model.gain == whole.gain[kept]).all()


def test_numbers_pack_seven_bits_to_a_byte():
    assert pack(np.array([0, 127, 128, 300, 2**63 - 1])).tobytes() == bytes.fromhex("007f8001ac02" + "ff" * 8 + "7f")
