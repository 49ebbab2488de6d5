"""Tiny seeded texts of several sources, and the plainest possible answers for them."""

import itertools
import random

import mintok
from brute_force import count, substrings


def tiny_sources(seed):
    """A corpus whose sources share some words and may hold a special token, a vocabulary size, and weights."""
    rng = random.Random(seed)
    letters, specials = rng.choice(["ab", "abc"]), ["<s>"] * (seed % 3 == 0)
    words = ["".join(rng.choices(letters, k=rng.randint(2, 5))) for _ in range(6)]
    tables = [
        {word: rng.randint(1, 9) for word in rng.sample(words, rng.randint(1, 3))}
        | {special: rng.randint(0, 9) for special in specials}
        for _ in range(rng.randint(2, 4))
    ]
    corpus = mintok.Corpus.from_sources([mintok.Corpus.from_counts(table, special_tokens=specials) for table in tables])
    weights = [rng.choice([0, 1, 1, 2, 3, 50]) for _ in tables]
    return corpus, 256 + len(specials) + rng.randint(1, 3), weights if any(weights) else [1] * len(tables)


def cost(corpus, vocabulary, weights=None, fair=False):
    weights = weights or [1] * len(corpus.sources)
    costs = [weight * count(source, vocabulary) for weight, source in zip(weights, corpus.sources, strict=True)]
    return max(costs) if fair else sum(costs)


def least_cost(corpus, vocab_size, weights=None, fair=False, require=(), forbid=(), **limits):
    """The least over every vocabulary."""
    free = sorted(set(substrings(corpus, **limits)) - set(require) - set(forbid))
    slots = min(vocab_size - 256 - len(corpus.special_tokens) - len(require), len(free))
    return min(cost(corpus, {*chosen, *require}, weights, fair) for chosen in itertools.combinations(free, slots))
