"""The two checkers agree on the solver's runs, on stored ones and on damaged ones, and neither passes the optimum."""

import ast
import copy
import functools
import gzip
import itertools
import json
import random
import re
import subprocess
import sys
from collections import Counter
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from made_up import MadeUp, bare, derived_bound, mutate, optimum_of, zipped

import mintok
from brute_force import as_arguments, constrained_case, tiny_corpus
from mintok.cli import main
from mintok_check import Refused, Rejected, check_bytes, check_run, reference
from mintok_check.proof.scope import CONSTRAINTS, ORIGIN_KEYS
from several_sources import tiny_sources

SAMPLES = Path(__file__).parents[1] / "samples"
STORED = sorted(SAMPLES.rglob("certificate.json.gz"))


def requests():
    """Arguments of `mintok.solve`. Few cuts leave work for the tree."""
    for seed, cuts in itertools.product((1, 6, 19, 20, 21, 26), ("same-colour,pair", "cycle", "hull")):
        yield tiny_corpus(seed, words=(8, 12), lengths=(3, 5)), 259, {"cuts": cuts}
    for seed in range(14):
        corpus, size, scope = constrained_case(seed)
        yield corpus, size, as_arguments(scope)
    for seed in range(10):
        corpus, size, weights = tiny_sources(seed)
        yield corpus, size, {"weights": weights, "fair": seed % 2 == 1}
    for seed in range(3):
        rng = random.Random(seed)
        lines = {"=" * length + rng.choice(["", "", "y"]): rng.randint(1, 9) for length in rng.sample(range(18, 32), 6)}
        others = dict.fromkeys(["ab", "cd", "ef"], 60)
        corpus = mintok.Corpus.from_sources([mintok.Corpus.from_counts(counts) for counts in (lines, others)])
        yield corpus, 259, {"cuts": "block", "max_token_length": 6, "weights": [2, 3]}


@functools.cache
def solved():
    results = (mintok.solve(corpus, size, **options) for corpus, size, options in requests())
    return [json.loads(gzip.decompress(result.certificate)) for result in results]


def features(certificate):
    """The rules with a multiplier, the kinds of node, and the keys of the scope that are in use."""
    scope = certificate["scope"]
    yield from (key for key in scope if scope[key] and (key, scope[key]) != ("min_count", 1))
    yield from certificate.get("dominance", [])
    yield "fair" if "fair" in scope else "weighted" if "weights" in scope else "plain"
    for node in certificate["tree"]:
        yield from node
        if proof := node.get("proof"):
            cuts = zip(reference.numbers(proof["cuts"]), reference.numbers(proof["prices"]), strict=True)
            yield from (certificate["cuts"][cut][0] for cut, price in cuts if price)


@pytest.mark.slow
def test_both_confirm_the_solvers_runs_under_every_rule_scope_and_objective():
    seen = Counter()
    for certificate in solved():
        claim = certificate["tokens"], certificate["lower_bound"]
        assert check_bytes(zipped(certificate))[:2] == reference.check(zipped(certificate)) == claim
        assert claim[0] == claim[1] == optimum_of(certificate) and certificate["format_version"] == 4
        seen.update(set(features(certificate)))
    scopes = (*CONSTRAINTS, "special_tokens", "max_token_length", "min_count", "one-word")
    assert not {*reference.WITNESSES, "branch", "fix", *scopes, "plain", "weighted", "fair"} - set(seen)


def test_both_confirm_the_stored_certificates_of_every_version():
    seen = set()
    for path in STORED:
        certificate = json.loads(gzip.decompress(path.read_bytes()))
        assert check_run(path, reference=True)[:2] == (certificate["tokens"], certificate["lower_bound"])
        seen |= {certificate["format_version"], *features(certificate)}
    assert {1, 2, 3, "enumerate", "block"} <= seen


def unpacked(value):
    """With plain lists for the packed ones, so that damage reaches the numbers."""
    if type(value) is dict:
        return reference.numbers(value) if "packed" in value else {key: unpacked(value[key]) for key in value}
    return list(map(unpacked, value)) if type(value) is list else value


@functools.cache
def sound():
    """By feature, some certificates that have it. They do not say how their words were made."""
    made_up = (MadeUp(seed, is_constrained=seed % 3 == 0).certificate for seed in range(40))
    by_feature = {}
    for certificate in map(unpacked, [*solved(), *made_up]):
        certificate["scope"] = {key: value for key, value in certificate["scope"].items() if key not in ORIGIN_KEYS}
        for feature in dict.fromkeys(features(certificate)):
            by_feature.setdefault(feature, []).append(certificate)
    return by_feature


@pytest.mark.slow
def test_both_derive_the_same_from_a_damaged_certificate_and_never_more_than_the_optimum():
    outcomes = Counter()

    @settings(max_examples=500)
    @given(st.sampled_from(sorted(sound())), st.randoms(use_true_random=True), st.integers(1, 3))
    def damage(feature, rng, times):
        damaged = copy.deepcopy(rng.choice(sound()[feature]))
        for _ in range(times):
            mutate(damaged, rng, rng.choice([["tree"], ["tree"], ["cuts", "colours"], ["scope"], list(damaged)]))
        try:
            check_bytes(zipped(damaged))
        except Refused:
            return
        except Rejected as reason:
            # A forger would mend the count.
            if count := re.search(r"gives ([\d,]+) tokens", str(reason)):
                damaged["tokens"] = int(count[1].replace(",", ""))
        bound = derived_bound(check_bytes, damaged)
        assert bound == derived_bound(reference.check, damaged)
        if bound is None:
            outcomes["rejected"] += 1
        elif best := optimum_of(damaged, most_vocabularies=2000):
            assert bound <= best
            outcomes["tight" if bound == best else "weaker"] += 1

    damage()
    assert min(outcomes[outcome] for outcome in ("rejected", "tight", "weaker")) > 15


def test_the_verdict_says_whether_the_reference_checker_ran(capsys):
    for flags in ([], ["--reference"]):
        assert main(["verify", str(SAMPLES / "run-v1"), "--json", *flags]) == 0
        verdict = json.loads(capsys.readouterr().out)
        assert verdict["reference"] == ("reference checker has confirmed" in verdict["statement"]) == bool(flags)


def test_the_reference_checker_catches_a_fast_one_that_accepts_too_much(tmp_path, monkeypatch):
    (tmp_path / "false.json.gz").write_bytes(zipped(bare([(b"ab", 5)], lower_bound=10)))
    monkeypatch.setattr("mintok_check.proof.tree.Tree.lower_bound", lambda *_: 10)
    assert check_run(tmp_path / "false.json.gz").lower_bound == 10
    with pytest.raises(Rejected, match=r"reference checker does not confirm it: .* lower bound of 5"):
        check_run(tmp_path / "false.json.gz", reference=True)


def test_the_reference_checker_is_one_file_that_runs_alone(tmp_path):
    source = Path(reference.__file__).read_text(encoding="utf-8")
    imports = [node for node in ast.walk(ast.parse(source)) if isinstance(node, ast.Import | ast.ImportFrom)]
    modules = {getattr(node, "module", node.names[0].name).partition(".")[0] for node in imports}
    assert modules - sys.stdlib_module_names == {"regex"}
    (tmp_path / "alone.py").write_text(source, encoding="utf-8")
    (tmp_path / "false.json.gz").write_bytes(zipped(bare([(b"ab", 5)], lower_bound=10)))
    for path, status in ((SAMPLES / "run-v3-fair" / "certificate.json.gz", 0), (tmp_path / "false.json.gz", 1)):
        done = subprocess.run([sys.executable, "-I", "-S", tmp_path / "alone.py", path], capture_output=True)
        assert done.returncode == status and (done.stdout + done.stderr).startswith((b"valid", b"rejected")[status])
