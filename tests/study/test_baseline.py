"""BPE at every size, from a few trainings."""

import random

import pytest

from mintok.study.baseline import BpeCurve
from mintok.tokenizer.bpe import train_bpe


@pytest.mark.parametrize("seed", range(20))
def test_the_bpe_curve_equals_a_training_at_each_size(seed):
    generator = random.Random(seed)
    words = sorted({bytes(generator.choices(b"aab", k=generator.randint(1, 9))) for _ in range(12)})
    counts = [generator.randint(1, 5) for _ in words]
    trained = [train_bpe(words, counts, slots).tokens for slots in range(100)]
    curve = BpeCurve(words, counts)
    assert sum(len(curve.encoder(3)(word)) * count for word, count in zip(words, counts, strict=True)) == trained[3]
    for tokens in range(trained[-1], trained[0] + 1):
        assert curve.slots_to_reach(tokens) == next(slots for slots in range(100) if trained[slots] <= tokens)
