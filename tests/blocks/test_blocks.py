"""Blocks: both enumerations against brute force, and whole runs that use them against every vocabulary."""

import functools
import gzip
import itertools
import json
import random
from collections import Counter

import numpy as np
import pytest

import mintok
from brute_force import count, fewest, optimum, substrings
from mintok.blocks import coins, revising
from mintok.blocks.block import Block
from mintok.blocks.coins import Words, find_best_sets
from mintok.parallel import Workers
from mintok_check import Rejected
from mintok_check.proof import blocks
from mintok_check.proof import words as checked_words
from mintok_check.proof.rules import Rules
from several_sources import least_cost


@pytest.fixture(autouse=True)
def _even_one_run(monkeypatch):
    monkeypatch.setattr(revising, "MIN_RUN_EDGES", 1)


def ruled_lines(rng, bytes_of_runs=(b"=",), longest=9):
    """Runs with and without a start and an ending, and a few words that share those."""
    words = [
        rng.choice([b"", b"", b"", b"x"]) + byte * rng.randint(2, longest) + rng.choice([b"", b"", b"y", b"yy"])
        for byte in bytes_of_runs
        for _ in range(rng.randint(3, 6))
    ]
    others = rng.sample([b"yy", b"xy", b"xyy", b"x=", b"=y", b"yyx", b"==--", b"==y=="], rng.randint(0, 3))
    return {word: rng.randint(1, 9) for word in [*words, *others]}


def random_block(seed):
    """Words that all hold `==`, the prices of their other substrings and of a few that hold it, and the floor."""
    rng = random.Random(seed)
    words = Words({word: n for word, n in ruled_lines(rng, longest=7).items() if b"==" in word}, rng.choice([3, 5, 99]))
    listed = [string for string in sorted(words.gain) if b"==" not in string or rng.random() < 0.2]
    shared = {string: rng.choice([0, words.gain[string], rng.randint(1, 9)]) for string in listed}
    return words, shared, rng.randint(4, 25)


def checked_block(words, shared, floor, least, steps):
    colours, longest = [b"==", *shared], max(map(len, words.gain))
    rules = Rules(checked_words.Words(checked_words.WordList.of(words.counts), longest), colours)
    prices = [[1 + at, price] for at, price in enumerate(shared.values())]
    return blocks.Block(["block", [0], prices, floor, least, steps], rules).least_cost(rules.words.counts, floor, 1)


@pytest.mark.slow
def test_the_table_is_that_of_every_set_and_the_checker_accepts_no_higher_one(monkeypatch):
    monkeypatch.setattr(blocks, "SETS_AT_ONCE", 40)
    slots = Counter()
    for seed in range(20):
        words, shared, floor = random_block(seed)
        table = find_best_sets(words, shared, floor, Workers())
        free = {string for string, price in shared.items() if not price}

        def cost(colours, words=words, shared=shared, floor=floor, free=free):
            tokens = sum(n * fewest(word, free.union(colours)) for word, n in words.counts.items())
            assert len(colours) != 1 or tokens == words.tokens(free.union(colours))
            return tokens + sum(shared.get(colour, floor) for colour in colours)

        assert [cost(words.at_hand(shared).union(best)) for best in table.best] == table.least
        assert all(len(set(best) - set(shared)) <= k for k, best in enumerate(table.best))
        others = sorted(set(words.gain) - free)
        for size in range(4 if len(others) < 18 else 3):
            for colours in itertools.combinations(others, size):
                assert cost(colours) >= table.least[min(len(set(colours) - set(shared)), len(table.least) - 1)]

        assert checked_block(words, shared, floor, table.least, table.steps) == table.least[-1]
        for k in range(len(table.least)):
            raised = [max(least, table.least[k] + 1) if at <= k else least for at, least in enumerate(table.least)]
            with pytest.raises(Rejected, match="can cost less"):
                checked_block(words, shared, floor, raised, 10**9)
        slots[len(table.least) - 1] += 1
    assert slots[1] and slots[2]


def test_pruning_loses_no_set_of_coins():
    """Here every subset is tried, however large."""
    for seed in range(6):
        rng = random.Random(seed)
        words, floor = Words({b"=" * rng.randint(2, 30): rng.randint(1, 9) for _ in range(7)}, 9), rng.randint(1, 12)
        costs = [
            min(words.tokens(set(some)) for some in itertools.combinations(words.gain, k)) + k * floor
            for k in range(len(words.gain) + 1)
        ]
        least = list(itertools.accumulate(costs, min))[: costs.index(min(costs)) + 1]
        table = find_best_sets(words, {}, floor, Workers())
        assert table.least == least and checked_block(words, {}, floor, least, table.steps) == least[-1]


def test_a_block_that_is_too_dear_is_given_up(monkeypatch):
    words, shared, floor = random_block(0)
    table = find_best_sets(words, shared, floor, Workers())
    monkeypatch.setattr(coins, "MAX_STEPS", table.steps - 1)
    assert find_best_sets(words, shared, floor, Workers()) is None


def test_the_gains_follow_the_convex_hull():
    assert Block(0, floor=10, least=np.array([50, 30, 28, 20, 19])).gains().tolist() == [30, 15, 15, 11]


@functools.cache
def known(seed, is_constrained=False):
    rng = random.Random(seed)
    corpus = mintok.Corpus.from_counts(ruled_lines(rng, [b"=", b"-"][: 1 + seed % 2], 9 - 3 * (seed % 2)))
    pool = sorted(substrings(corpus))
    first, *others = rng.sample(pool, len(pool))
    choices = {
        "require": {first, b"=" * 12},
        "forbid": set(others[:4]),
        "max_token_length": 5,
        "min_count": 8,
    }
    scope = dict(rng.sample(sorted(choices.items()), 2)) if is_constrained else {}
    size = 256 + len(scope.get("require", ())) + rng.randint(2, 3)
    return corpus, size, scope, optimum(corpus, size, **scope)


def certificate_of(result):
    return json.loads(gzip.decompress(result.certificate))


def blocks_in(result):
    return [cut for cut in certificate_of(result)["cuts"] if cut[0] == "block"]


@pytest.mark.slow
@pytest.mark.parametrize("is_constrained", [False, True])
@pytest.mark.parametrize("lp", ["highs", "first-order"])
def test_a_run_with_blocks_finds_the_optimum_and_no_bound_passes_it(lp, is_constrained):
    with_blocks = 0
    for seed in range(6):
        corpus, size, scope, best = known(seed, is_constrained)
        result = mintok.solve(corpus, size, lp=lp, cuts="block", **scope)
        assert (result.status, result.tokens, result.lower_bound, result.checked) == ("optimal", best, best, True)
        assert count(corpus, set(result.vocabulary)) == best
        assert all(record.lower_bound <= best for record in result.rounds)
        with_blocks += bool(blocks_in(result))
    assert with_blocks >= 2


@pytest.mark.slow
@pytest.mark.parametrize("fair", [False, True])
def test_weights_go_into_a_block_and_a_fair_run_has_none(fair):
    with_blocks = 0
    for seed in range(2):
        rng = random.Random(seed)
        corpus = mintok.Corpus.from_sources([mintok.Corpus.from_counts(ruled_lines(rng, longest=7)) for _ in range(2)])
        result = mintok.solve(corpus, 258, weights=[1, 3], fair=fair, cuts="block")
        assert result.tokens == result.lower_bound == least_cost(corpus, 258, [1, 3], fair)
        with_blocks += bool(blocks_in(result))
    assert bool(with_blocks) != fair


@pytest.mark.slow
def test_a_stopped_run_resumes_with_its_blocks(tmp_path):
    resumed = 0
    for seed in range(2):
        corpus, size, _, best = known(seed)
        options = {"cuts": "block", "out": tmp_path / str(seed), "local_search": False}
        if blocks_in(first := mintok.solve(corpus, size, branch=False, **options)):
            stored = mintok.solve(corpus, size, resume=True, time_limit=0, **options)
            assert blocks_in(stored) == blocks_in(first) and stored.lower_bound == first.lower_bound
            assert mintok.solve(corpus, size, resume=True, **options).lower_bound == best
            resumed += 1
    assert resumed
