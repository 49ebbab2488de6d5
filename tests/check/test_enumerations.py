"""Both checkers' enumerations agree with brute force."""

import random

import pytest
from made_up import bare, derived_bound, optimum_of, random_constraints, version_2

from brute_force import fewest
from mintok_check import check_bytes, reference


@pytest.mark.parametrize("is_constrained", [False, True])
@pytest.mark.parametrize(("longest", "min_count"), [(99, 1), (3, 1), (99, 9), (1, 1)])
def test_an_enumerated_root_proves_the_optimum(longest, min_count, is_constrained):
    for seed in range(25):
        rng = random.Random(seed)
        spelled = [bytes(rng.choices(letters, k=rng.randint(1, 5))) for letters in (b"ab", b"ab", b"bc", b"xy", b"p")]
        counts = {word: rng.randint(1, 9) * rng.choice([1] * 20 + [2**64]) for word in sorted(spelled)}
        stated = random_constraints(rng, counts) if is_constrained else {}
        required = stated.get("required_hex", [])
        tokens = sum(count * fewest(word, set(map(bytes.fromhex, required))) for word, count in counts.items())
        members = {"tokens": tokens, "vocabulary_hex": required, "tree": [{"enumerate": True}]}
        plain = bare(counts.items(), seed % 4 + len(required), longest, min_count, **members)
        plain["scope"] |= stated
        made = version_2(plain, ["one-word"] * (seed % 2))
        assert derived_bound(check_bytes, made) == derived_bound(reference.check, made) == optimum_of(made)
