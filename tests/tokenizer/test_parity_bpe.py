"""Parity-aware BPE against its plain twin."""

import itertools
import random
from collections import Counter

from brute_force import tiny_corpus
from mintok.tokenizer.bpe import train_bpe
from mintok.tokenizer.encoders import by_merges, single_bytes
from mintok.tokenizer.parity_bpe import train_parity_bpe


def plain_parity_bpe(sources, weights, size, permits):
    merges, age = [], {bytes([byte]): byte for byte in range(256)}
    while True:
        encode = by_merges(merges) if merges else single_bytes
        splits = [[(encode(w), n) for w, n in zip(source.words, source.counts, strict=True)] for source in sources]
        tokens = [sum(len(split) * n for split, n in words) for words in splits]
        pairs = [Counter() for _ in sources]
        for found, words in zip(pairs, splits, strict=True):
            for split, n in words:
                for pair in filter(lambda pair: permits(b"".join(pair)), itertools.pairwise(split)):
                    found[pair] += n
        waiting = [number for number, found in enumerate(pairs) if found and weights[number]]
        if len(merges) == size or not waiting:
            return merges, tokens
        found = pairs[max(waiting, key=lambda number: weights[number] * tokens[number])]
        merges.append(min(found, key=lambda pair: (-found[pair], age[pair[0]], age[pair[1]])))
        age[b"".join(merges[-1])] = len(age)


def test_each_merge_serves_the_costliest_source():
    for seed in range(40):
        rng = random.Random(seed)
        sources = [tiny_corpus(10 * seed + number, lengths=(1, 9)) for number in range(rng.randint(1, 4))]
        weights, size = [rng.choice([0, 1, 1, 3]) for _ in sources], rng.choice([0, 3, 8, 100])
        permits = rng.choice([bool, lambda token: not token.endswith(b"ba")])
        assert train_parity_bpe(sources, weights, size, permits) == plain_parity_bpe(sources, weights, size, permits)


def test_with_one_source_it_is_bpe():
    corpus = tiny_corpus(1, words=(200, 200), lengths=(1, 12))
    bpe = train_bpe(corpus.words, corpus.counts, 150)
    assert train_parity_bpe([corpus], [1], 150) == (bpe.merges, [bpe.tokens])
