"""A researcher's own separators and roundings, and the page that shows how to write them."""

import dataclasses
import gzip
import json
import re
from pathlib import Path

import numpy as np
import pytest

import mintok
from brute_force import assert_valid, count, optimum, tiny_corpus
from lp_points import TRIANGLE, triangle_point
from mintok.cli import main
from mintok.cuts import FAMILIES, load_family
from mintok.cuts.hull_rule import HULL
from mintok.lp.rows import Cuts
from mintok.parameters import Parameters
from mintok.search.separation import Separation
from mintok_check import check_certificate

PAGE = (Path(__file__).parents[2] / "docs" / "extending.md").read_text(encoding="utf-8")


def blocks(language):
    return re.findall(rf"```{language}\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture(scope="module")
def page():
    names = {}
    exec("".join(blocks("python")), names)
    return names


def solve_triangle(**options):
    return mintok.solve(TRIANGLE, 258, max_token_length=2, **options)


def test_the_page_prints_what_it_says(capsys):
    exec("".join(blocks("python")), {})
    assert capsys.readouterr().out == "".join(blocks("text")) != ""


def test_the_pages_separator_gives_a_valid_row(page):
    point = triangle_point()
    cuts = Cuts.of(page["triangles"](point))
    assert point.solution.violation(cuts) == pytest.approx([0.5])
    assert_valid(point.problem, cuts)


@pytest.mark.parametrize("lp", ["highs", "first-order"])
def test_a_bound_on_own_cuts_is_unverified_and_the_certificate_keeps_its_own(page, lp, verified):
    result = solve_triangle(cuts=[page["triangles"]], lp=lp)
    assert result.status == "unverified"
    assert result.lower_bound < result.unverified_bound == result.tokens
    assert verified(result) == (True, result.tokens, result.lower_bound)


@pytest.fixture
def verified(tmp_path, capsys):
    def verify(result):
        result.save(tmp_path / "run")
        assert main(["verify", str(tmp_path / "run"), "--json"]) == 0
        verdict = json.loads(capsys.readouterr().out)
        return verdict["valid"], verdict["tokens"], verdict["lower_bound"]

    return verify


@pytest.mark.slow
def test_wrong_cuts_never_give_a_wrong_claim():
    def ban_the_favourite(point):
        # It even poses as a row that the checker knows.
        yield mintok.Cut({point.token_variable(next(iter(point.tokens()))): 1}, 0, HULL.code, [0])

    misled = 0
    for seed in range(25):
        corpus = tiny_corpus(seed, words=(6, 10))
        result = mintok.solve(corpus, 259, cuts=[ban_the_favourite], local_search=False)
        best = optimum(corpus, 259)
        assert result.lower_bound <= best <= result.tokens
        assert (result.status == "optimal") == (result.lower_bound == result.tokens)
        check_certificate(json.loads(gzip.decompress(result.certificate)))
        misled += result.status == "unverified"
    assert misled


def test_a_separator_that_finds_nothing_leaves_the_proof_whole():
    result = solve_triangle(cuts=[lambda point: []])
    assert (result.status, result.unverified_bound) == ("optimal", None)


def test_an_own_family_waits_for_its_stage_and_gets_that_stages_tolerance():
    seen = []
    family = mintok.CutFamily("late", lambda _, tolerance, cuts: seen.append((tolerance, cuts.idle_rounds)) or [], 3)
    result = solve_triangle(cuts=[family], parameters={"cuts.idle_rounds": 5, "stages.tolerance_scale": 0.5})
    assert set(seen) == {(0.001, 5)} and result.options["cuts"] == ["own:late"]


@pytest.mark.parametrize("name", ["pair", "cycle"])
def test_a_built_in_family_serves_as_ones_own_but_then_proves_nothing(name):
    family = dataclasses.replace(load_family(name), name="copy")
    assert solve_triangle(cuts=[family], branch=False).status == "unverified"
    assert solve_triangle(cuts=[name], branch=False).status == "optimal"


def test_a_rule_may_set_the_lifetime_of_its_rows():
    cuts = Cuts.of(mintok.Cut({}, 0, code) for code in (0, load_family("same-colour").rules[0].code, HULL.code))
    assert Separation((), Parameters.of({"cuts.idle_rounds": 5})).lifetimes(cuts).tolist() == [5, 12, 5]


def test_the_page_lists_every_family_under_its_first_stage():
    rows = re.findall(r"^\| (\d)\b.* \| (.*) \|$", PAGE, re.MULTILINE)
    listed = {name: int(stage) for stage, names in rows for name in re.findall("`(.*?)`", names)}
    assert listed == {name: load_family(name).first_stage for name in FAMILIES}


def test_an_own_rounding_has_its_own_count():
    result = solve_triangle(rounding=lambda point: [b"xy", b"no candidate"], cuts="none", branch=False)
    assert result.rounding_tokens == count(TRIANGLE, {b"xy"}) > result.tokens


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"cuts": [lambda point: [({0: 1}, 0)]]}, "mintok.Cut"),
        ({"cuts": [lambda point: [mintok.Cut({10**6: 1}, 0)]]}, "does not exist"),
        ({"cuts": [lambda point: [mintok.Cut({point.token_variable(b"ab"): 0.5}, 0)]]}, "integers"),
        ({"cuts": [lambda point: None]}, "mintok.Cut"),
        ({"cuts": [mintok.CutFamily("never", print, first_stage=4)]}, "from 0 to 3"),
        ({"rounding": lambda point: ["ab"]}, "bytes"),
        ({"rounding": lambda point: [b"ab", b"bc", b"ca"]}, "room for 2"),
    ],
)
def test_mistakes_are_named(options, reason):
    with pytest.raises(mintok.InputError, match=reason):
        solve_triangle(**options)


def test_the_point_names_its_tokens_and_edges():
    point = triangle_point()
    assert point.budget == 2
    assert point.tokens() == pytest.approx({b"ab": 0.5, b"bc": 0.5, b"ca": 0.5, b"xy": 0.5})
    words = point.fractional_words()
    assert [edge[:3] for edge in words[b"bca"]] == [(b"bc", 0, 2), (b"ca", 1, 3)]
    for word, edges in words.items():
        for edge in edges:
            assert point.edge_variable(word, edge.start, edge.end) == edge.variable
            assert point.solution.values_of(np.array([edge.variable, point.token_variable(edge.token)])).tolist() == [
                edge.flow,
                point.tokens()[edge.token],
            ]


def test_what_is_no_token_or_edge_is_refused():
    point = triangle_point()
    # "cb" stands only across two words, and "abc" is too long for the scope.
    for token in (b"cb", b"abc", b"a", b"", "ab"):
        with pytest.raises(mintok.InputError, match="not a candidate"):
            point.token_variable(token)
    for place in ((b"abc", 0, 3), (b"abc", 2, 4), (b"abc", 1, 2), (b"abc", -2, 0), (b"ab", 0, 2)):
        with pytest.raises(mintok.InputError, match="no edge"):
            point.edge_variable(*place)
