"""Every parameter reaches the search, and none can change what a result claims."""

import dataclasses
import json

import numpy as np
import pytest

import mintok
from brute_force import optimum, tiny_corpus
from mintok.parameters import ParameterGroup, Parameters

RANGES = {
    f"{group.name}.{field.name}": [type(field.default)(limit) for limit in field.metadata["range"]]
    for group in dataclasses.fields(Parameters)
    for field in dataclasses.fields(group.type)
}


@pytest.fixture
def large_text_schedule(monkeypatch):
    monkeypatch.setattr("mintok.search.stages.MIN_PRICING_POSITIONS", 0)
    monkeypatch.setattr("mintok.lp.pdhg.engine.LEAST_SIFTED_POSITIONS", 0)


def test_dotted_names_nested_mappings_and_groups_mean_the_same():
    changes = {"cuts.idle_rounds": 4, "dive.pause": 1.0}
    parameters = Parameters.of({"cuts.idle_rounds": np.int64(4), "dive": {"pause": 1}, "stages.window": 2})
    assert json.dumps(parameters.changes()) == json.dumps(changes)
    assert parameters == Parameters(cuts={"idle_rounds": 4}, dive=parameters.dive) == Parameters.of(changes)
    assert Parameters.of(None).changes() == {}


@pytest.mark.parametrize(
    ("given", "reason"),
    [
        ({"cut.idle_rounds": 2}, "unknown group of parameters 'cut': choose from engine"),
        ({"cuts.idle": 2}, "unknown parameter 'cuts.idle': choose from cuts.idle_rounds"),
        ({"cuts": 2}, "choose from cuts.idle_rounds"),
        ({"cuts.idle_rounds": 0}, "cuts.idle_rounds must be a whole number from 1"),
        ({"cuts.idle_rounds": 2.5}, "whole number"),
        ({"cuts.idle_rounds": True}, "whole number"),
        ({"dive.pause": "3"}, "dive.pause must be a number"),
        ({"dive.pause": float("nan")}, "dive.pause must be a number"),
        ({"working_set.leave_share": 0.99}, "must not exceed working_set.enter_share"),
        ([("dive.pause", 1)], "mintok.Parameters or a mapping"),
    ],
)
def test_a_mistake_names_the_parameter(given, reason):
    with pytest.raises(mintok.InputError, match=reason):
        mintok.solve(tiny_corpus(0), 258, parameters=given)


@pytest.mark.slow
def test_a_search_reads_every_parameter_from_what_it_is_given(monkeypatch, large_text_schedule):
    parameters, read = Parameters.of({"dive.min_fractional": 2, "dive.slow_min_fractional": 2}), set()

    def reading(group, name):
        if group is getattr(parameters, type(group).name):
            read.add(f"{type(group).name}.{name}")
        return object.__getattribute__(group, name)

    monkeypatch.setattr(ParameterGroup, "__getattribute__", reading)
    monkeypatch.setattr(Parameters, "changes", lambda _: {})  # which would read them all
    monkeypatch.setattr("mintok.search.diving.DIVE_STAGE", 1)
    mintok.solve(tiny_corpus(0, (14, 20), (4, 8)), 262, encoder="plain-bpe", parameters=parameters)
    for seed in range(20):
        corpus = tiny_corpus(seed, (14, 20), (4, 8))
        mintok.solve(corpus, 262, lp="first-order", parameters=parameters)
        if any(name.startswith("fairness.") for name in set(RANGES) - read):
            sources = mintok.Corpus.from_sources([corpus, tiny_corpus(seed + 1, (14, 20), (4, 8))])
            mintok.solve(sources, 262, fair=True, lp="first-order", parameters=parameters, branch=False)
        if read >= set(RANGES):
            break
    assert set(RANGES) - read == set()


@pytest.mark.slow
def test_the_ends_of_every_range_still_lead_to_the_optimum(large_text_schedule):
    corpus = tiny_corpus(31, words=(6, 10))  # which passes through every stage
    best = optimum(corpus, 259)
    for name, limits in RANGES.items():
        is_only_slower = name in ("stages.iteration_scale", "dive.iterations", "ascent.sweeps")
        for value in limits[:1] if is_only_slower else limits:
            try:
                parameters = Parameters.of({"dive.min_fractional": 2, name: value})
            except mintok.InputError as error:
                assert "must not exceed" in str(error)
                continue
            result = mintok.solve(corpus, 259, lp="first-order", parameters=parameters, time_limit=60)
            assert (result.status, result.tokens) == ("optimal", best), (name, value)
            assert result.options["parameters"] == parameters.changes()
