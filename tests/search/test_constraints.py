"""Whole runs under constraints, held against enumeration of every vocabulary in scope."""

import functools
import gzip
import json
import random
import re
from pathlib import Path

import pytest

import mintok
from brute_force import KINDS, as_arguments, constrained_case, count, optimum, random_scope, required_by, substrings
from lp_points import file_optimum
from several_sources import cost, least_cost, tiny_sources

ENGINES = ["highs", "first-order"]
# Its LP is fractional under each of these scopes.
TRIANGLES = mintok.Corpus.from_counts({"abc": 4, "bca": 4, "cab": 4, "xy": 6, "pq": 1, "mnmn": 9})
NARROWED = {"max_token_length": 2, "require": [b"pq", b"absent"], "forbid": [b"mn"], "forbid_pattern": ["^nm"]}


@functools.cache
def known(seed, kinds=None):
    corpus, size, scope = constrained_case(seed, kinds)
    return corpus, size, scope, optimum(corpus, size, **scope)


def assert_in_scope(result, corpus, scope):
    vocabulary, required = set(result.vocabulary), required_by(scope)
    assert required <= vocabulary <= required.union(substrings(corpus, **scope))
    assert result.checked and result.tokenizer.vocab_size <= result.vocab_size


def solved(corpus, size, scope, best, **options):
    result = mintok.solve(corpus, size, **as_arguments(scope), **options)
    assert_in_scope(result, corpus, scope)
    assert (result.status, result.tokens, result.lower_bound) == ("optimal", best, best)
    assert count(corpus, set(result.vocabulary)) == best
    assert all(record.lower_bound <= best <= record.tokens for record in result.rounds)
    return result


@pytest.mark.slow
@pytest.mark.parametrize("kind", KINDS[:6])
def test_each_constraint_gives_its_own_optimum(kind):
    binding = 0
    for seed in range(10):
        corpus, size, scope, best = known(seed, (kind,))
        for lp in ENGINES:
            result = solved(corpus, size, scope, best, lp=lp)
        assert best <= result.bpe_tokens
        binding += best > optimum(corpus, size)
    assert binding


@pytest.mark.slow
@pytest.mark.parametrize("lp", ENGINES)
def test_random_combinations_give_their_optimum(lp):
    for seed in range(45):
        solved(*known(seed), lp=lp, seed=seed)


@pytest.mark.slow
@pytest.mark.parametrize("fair", [False, True])
def test_so_they_do_under_weights_and_fairness(fair):
    for seed in range(16):
        corpus, size, weights = tiny_sources(seed)
        scope = random_scope(random.Random(seed), corpus)
        size, others = size + len(required_by(scope)), set(substrings(corpus)) - set(substrings(corpus, **scope))
        best = least_cost(corpus, size, weights, fair, require=required_by(scope), forbid=others)
        result = mintok.solve(corpus, size, weights=weights, fair=fair, lp=ENGINES[seed % 2], **as_arguments(scope))
        assert_in_scope(result, corpus, scope)
        assert (result.status, result.tokens, result.lower_bound) == ("optimal", best, best)
        assert cost(corpus, set(result.vocabulary), weights, fair) == best


@pytest.mark.parametrize("lp", ENGINES)
@pytest.mark.parametrize("rounding", ["det", "bias", "int", "bpe"])
def test_branching_keeps_the_constraints_under_each_rounding(rounding, lp):
    best = optimum(TRIANGLES, 260, **NARROWED)
    result = solved(TRIANGLES, 260, NARROWED, best, lp=lp, cuts="none", rounding=rounding, local_search=False)
    assert result.as_json()["nodes"] > 1 and result.rounding_tokens >= best


def test_pricing_rounds_sifting_and_dives_keep_the_constraints(monkeypatch):
    monkeypatch.setattr("mintok.search.stages.MIN_PRICING_POSITIONS", 0)
    monkeypatch.setattr("mintok.lp.pdhg.engine.LEAST_SIFTED_POSITIONS", 0)
    cases = [(TRIANGLES, 260, NARROWED, optimum(TRIANGLES, 260, **NARROWED)), *map(known, range(12))]
    for case in cases:
        solved(*case, lp="first-order", parameters={"dive.min_fractional": 1})


def test_a_start_and_an_own_rounding_lose_what_is_out_of_scope_and_gain_what_is_required():
    every = sorted(substrings(TRIANGLES))
    started = mintok.solve(TRIANGLES, 260, start=every, time_limit=0, **NARROWED)
    assert_in_scope(started, TRIANGLES, NARROWED)
    best = optimum(TRIANGLES, 260, **NARROWED)
    result = solved(TRIANGLES, 260, NARROWED, best, rounding=lambda point: [b"mn", b"nm", b"mnmn", b"xy"])
    assert result.rounding_tokens == count(TRIANGLES, {b"xy", b"pq"})
    with pytest.raises(mintok.InputError, match="the rounding gave 4 tokens, and there is room for 3"):
        mintok.solve(TRIANGLES, 260, rounding=lambda point: [b"ab", b"bc", b"ca"], **NARROWED)


def test_an_own_separator_can_name_a_required_token_past_the_limits_but_no_forbidden_one():
    def separate(point):
        with pytest.raises(mintok.InputError, match="not a candidate"):
            point.token_variable(b"mn")
        seen.append(point.tokens()[b"mnmn"])
        return [mintok.Cut({point.token_variable(b"mnmn"): 1}, 1)]

    seen, scope = [], NARROWED | {"require": [b"mnmn"]}
    solved(TRIANGLES, 259, scope, optimum(TRIANGLES, 259, **scope), cuts=[separate])
    assert seen and all(choice == pytest.approx(1) for choice in seen)


@pytest.mark.slow
def test_ruled_lines_are_enumerated_under_constraints():
    corpus = mintok.Corpus.from_text("".join(f"Title\n{'=' * n}\n{' ' * (n // 2)}body\n" for n in (13, 22, 31)))
    scope = {"require": [b"=====", b"it", b"absent"], "forbid_pattern": ["^ +b"], "forbid": [b"=" * 9]}
    result = solved(corpus, 261, scope, optimum(corpus, 261, **scope))
    assert json.loads(gzip.decompress(result.certificate))["tree"] == [{"enumerate": True}]


@pytest.mark.parametrize(
    ("change", "named"),
    [
        ({"require": [b"pq"]}, "`require`"),
        ({"forbid": []}, "`forbid`"),
        ({"forbid_pattern": ["^nn"]}, "`forbid_pattern`"),
        ({"whole_characters": True}, "`whole_characters`"),
        ({"prune": mintok.Tokenizer([b"pq", b"absent", b"ab"])}, "`prune`"),
    ],
)
def test_a_run_resumes_only_under_its_own_constraints(tmp_path, change, named):
    mintok.solve(TRIANGLES, 260, out=tmp_path, time_limit=0, **NARROWED)
    with pytest.raises(mintok.InputError, match=f"cannot resume.*{named}"):
        mintok.solve(TRIANGLES, 260, out=tmp_path, resume=True, **NARROWED | change)
    reordered = NARROWED | {"require": ["absent", "pq", "pq"]}
    resumed = mintok.solve(TRIANGLES, 260, out=tmp_path, resume=True, **reordered)
    assert (resumed.status, resumed.tokens) == ("optimal", optimum(TRIANGLES, 260, **NARROWED))


@pytest.mark.parametrize("suffix", ["lp", "mps"])
def test_an_exported_model_has_the_constrained_optimum(command, suffix):
    Path("counts.tsv").write_text("abc\t4\nbca\t4\ncab\t4\nxy\t6\npq\t1\nmnmn\t9\n")
    flags = "--max-token-length 2 --require pq --require absent --forbid mn --forbid-pattern ^nm"
    assert command(f"export-model counts.tsv --counts --vocab-size 260 {flags} --out m.{suffix}").text
    assert file_optimum(f"m.{suffix}") == optimum(TRIANGLES, 260, **NARROWED)


def test_the_how_to_prints_what_it_says(capsys):
    page = (Path(__file__).parents[2] / "docs" / "constraints.md").read_text(encoding="utf-8")
    code, printed = ("".join(re.findall(rf"```{kind}\n(.*?)```", page, re.DOTALL)) for kind in ("python", "text"))
    exec(code, {})
    assert capsys.readouterr().out == printed != ""
