"""Proofs with blocks: the checker derives its twin's bound, and no change to a witness lets a false one past."""

import copy
import itertools
import random
import re

import pytest
from made_up import bare, mutate
from plain_checker import Plain

from brute_force import fewest
from mintok_check import Rejected, check_certificate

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
    rng, twin = random.Random(seed), Plain(WORDS, 2)

    def proof():
        cuts = [rng.choice([0, 3]), *rng.sample([1, 2], rng.randint(0, 2))]
        prices = [rng.randint(1, 3) if cut == 2 else 2 for cut in cuts]
        cover = [rng.choice([0] * 9 + [1]) for _ in range(twin.first[-1])]
        return {"scale": 2, "budget": rng.randint(14, 24), "cover": cover, "cuts": cuts, "prices": prices}

    tree = [{"proof": proof(), "branch": rng.randrange(len(COLOURS))}, {"proof": proof()}, {"proof": proof()}]
    bound = twin.lower_bound(tree, CUTS, COLOURS, twin.total_bytes)
    return bare(WORDS, 2, colours=[c.hex() for c in COLOURS], cuts=copy.deepcopy(CUTS), tree=tree, lower_bound=bound)


def test_the_bound_is_the_twins_and_never_above_the_optimum():
    bounds = [check_certificate(certificate(seed)).lower_bound for seed in range(30)]
    assert 0 <= Plain(WORDS, 2).optimum() - max(bounds) <= 1


def test_no_damage_lets_a_false_bound_past():
    best, sound = Plain(WORDS, 2).optimum(), [certificate(seed) for seed in range(10)]
    for seed in range(80):
        damaged = copy.deepcopy(sound[seed % 10]) | {"lower_bound": best + 1}
        mutate(damaged, random.Random(seed), ["cuts", "cuts", "colours", "tree"])
        with pytest.raises(Rejected) as reason:
            check_certificate(damaged)
        derived = re.search(r"prove a lower bound of (\d+)", str(reason.value))
        assert not derived or int(derived[1]) <= best


@pytest.mark.parametrize(
    ("witness", "proof", "reason"),
    [
        ({2: []}, {}, "lacks a colour's price"),
        ({1: []}, {}, "has no words"),
        ({3: 6}, {}, "can cost less"),
        ({4: [0, 1]}, {}, "must not rise"),
        ({5: 10}, {}, "more steps"),
        ({5: 10**12}, {}, "too large to check"),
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
