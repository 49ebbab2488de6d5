"""Weights as people give them."""

from decimal import Decimal
from fractions import Fraction

import numpy as np
import pytest

from mintok import Corpus, InputError
from mintok.problem.goal import Goal

TWO = Corpus.from_sources([Corpus.from_text("the cat"), Corpus.from_text("die Katze")])


@pytest.mark.parametrize(
    ("given", "whole"),
    [
        ("2,4", (2, 4)),
        ([2.0, 4.0], (2, 4)),
        (np.array([0, 7]), (0, 7)),
        ("0.5, 1.5,0", (1, 3, 0)),
        (".4,8e-1", (1, 2)),
        ([0.1, 0.7], (1, 7)),
        (np.array([0.1, 0.7], np.float32), (1, 7)),
        ([1 / 3, 1], (333333, 1000000)),
        ([Fraction(1, 3), Decimal("0.5")], (2, 3)),
    ],
)
def test_whole_weights_stay_and_decimals_are_scaled(given, whole):
    assert Goal(weights=given) == Goal(by_source=True, weights=whole)


@pytest.mark.parametrize(
    "given", ["", "1,", "1;2", "-1,2", "nan", "1e999", "0,0", [], [-1], [float("inf")], [True], [None], 3, {"a": 1}]
)
def test_what_is_no_list_of_weights_is_refused(given):
    with pytest.raises(InputError, match="`weights`"):
        Goal(weights=given)


@pytest.mark.parametrize(
    ("given", "cause"), [("1,2,3", "has 3 for 2"), ([10**400, 1], "2\\^48"), ("1e-20,1", "2\\^48")]
)
def test_weights_must_suit_the_sources(given, cause):
    with pytest.raises(InputError, match=cause):
        Goal(weights=given).prepare(TWO)


def test_only_weights_and_fairness_enter_the_scope():
    assert Goal(by_source=True).as_json(TWO) == {}
    assert Goal(fair=True).as_json(TWO) == {"weights": [1, 1], "fair": True}
