"""Proofs with blocks: both checkers derive one bound, and no change to a witness lets a false one past."""

import copy
import itertools
import random

import pytest
from made_up import bare, derived_bound, mutate, optimum_of, problem_of, reference_bound

from brute_force import fewest
from mintok_check import Rejected, check_bytes, check_certificate, reference

WORDS = [(b"--", 3), (b"----y", 2), (b"====", 4), (b"=====y", 2), (b"======", 5), (b"=y", 3), (b"xy", 9)]
COLOURS = [b"==", b"--", b"=y", b"-y", b"===", b"xy"]


def block(core, prices, floor):
    """A witness with the table of every set of up to three strings, which is all that can pay."""
    words = [(word, count) for word, count in WORDS if COLOURS[core] in word]
    strings = {word[a:b] for word, _ in words for a in range(len(word)) for b in range(a + 2, len(word) + 1)}
    shared, least = {COLOURS[index]: price for index, price in prices}, [10**6] * 4
    for size in range(4):
        for held in itertools.combinations(sorted(strings), size):
            cost = sum(count * fewest(word, held) for word, count in words) + sum(shared.get(s, floor) for s in held)
            own = len(set(held) - set(shared))
            least[own:] = [min(other, cost) for other in least[own:]]
    return ["block", [core], prices, floor, least, 10**7]


CUTS = [block(0, [[2, 1]], 7), block(1, [[3, 2]], 6), ["same-colour", 4, 2, 0], block(0, [[2, 0], [4, 5]], 7)]


def certificate(seed):
    """Some blocks in each proof of a small tree, which may branch on an own colour or a shared one."""
    rng = random.Random(seed)

    def proof():
        cuts = [rng.choice([0, 3]), *rng.sample([1, 2], rng.randint(0, 2))]
        prices = [rng.randint(1, 3) if cut == 2 else 2 for cut in cuts]
        cover = [rng.choice([0] * 9 + [1]) for word, _ in WORDS for _ in word]
        return {"scale": 2, "budget": rng.randint(14, 24), "cover": cover, "cuts": cuts, "prices": prices}

    tree = [{"proof": proof(), "branch": rng.randrange(len(COLOURS))}, {"proof": proof()}, {"proof": proof()}]
    made = bare(WORDS, 2, colours=[colour.hex() for colour in COLOURS], cuts=copy.deepcopy(CUTS), tree=tree)
    return made | {"lower_bound": reference_bound(made)}


def test_the_bound_is_the_references_and_never_above_the_optimum():
    bounds = [check_certificate(certificate(seed)).lower_bound for seed in range(30)]
    assert 0 <= optimum_of(bare(WORDS, 2)) - max(bounds) <= 1


def test_no_damage_lets_a_false_bound_past():
    best, sound = optimum_of(bare(WORDS, 2)), [certificate(seed) for seed in range(10)]
    for seed in range(80):
        damaged = copy.deepcopy(sound[seed % 10]) | {"lower_bound": best + 1}
        mutate(damaged, random.Random(seed), ["cuts", "cuts", "colours", "tree"])
        derived = derived_bound(check_bytes, damaged)
        assert derived == derived_bound(reference.check, damaged) and (derived or 0) <= best


@pytest.mark.parametrize(
    ("witness", "proof", "reason"),
    [
        ({2: []}, {}, "lacks a colour's price"),
        ({1: []}, {}, "has no words"),
        ({3: 6}, {}, "can cost less"),
        ({4: [0, 1]}, {}, "must not rise"),
        ({}, {"budget": 13}, "below a block's floor"),
        ({}, {"prices": [1]}, "not one token"),
        ({}, {"cuts": [0, 3], "prices": [2, 2]}, "two blocks"),
        ({}, {"cuts": [0, 0], "prices": [2, 2]}, "two blocks"),
    ],
)
def test_each_condition_is_enforced(witness, proof, reason):
    tampered = certificate(0)
    tampered["tree"][0]["proof"] |= {"cuts": [0], "prices": [2]} | proof
    for at, value in witness.items():
        tampered["cuts"][0][at] = value
    with pytest.raises(Rejected, match=reason):
        check_certificate(tampered)
    assert derived_bound(reference.check, tampered) is None


@pytest.mark.parametrize("check", [check_bytes, reference.check])
def test_the_pruning_loses_no_set(check):
    """Each table is that of every subset, so it passes, and none passes with one entry raised."""
    for seed in range(12):
        rng, longest = random.Random(seed), 3 + seed % 3
        ends = [(b"", b""), (b"", b""), (b"x", b""), (b"", b"y")]
        spelled = {(b"=" * rng.randint(2, 14)).join(rng.choice(ends[: 2 + longest % 3])) for _ in range(5)}
        words, floor = [(word, rng.randint(1, 9)) for word in sorted(spelled)], rng.randint(1, 12)
        strings = sorted(problem_of(bare(words, 0, longest)).edges)
        shared = {string: rng.randint(0, 9) for string in strings if b"==" not in string or rng.random() < 0.2}
        least = [10**6] * (1 + len(strings) - len(shared))
        for held in itertools.chain(*(itertools.combinations(strings, size) for size in range(len(strings) + 1))):
            cost = sum(count * fewest(word, held) for word, count in words) + sum(shared.get(s, floor) for s in held)
            own = len(set(held) - set(shared))
            least[own:] = [min(other, cost) for other in least[own:]]
        proof = {"scale": 1, "budget": floor, "cover": [0] * sum(map(len, spelled)), "cuts": [0], "prices": [1]}
        colours, prices = [c.hex() for c in (b"==", *shared)], [[1 + at, p] for at, p in enumerate(shared.values())]
        for raised in range(-1, len(least)):
            table = [max(cost, least[raised] + 1) if at <= raised else cost for at, cost in enumerate(least)]
            cuts = [["block", [0], prices, floor, table, 0]]
            made = bare(words, 2, longest, colours=colours, cuts=cuts, tree=[{"proof": proof}])
            assert (derived_bound(check, made) is None) == (raised >= 0)
