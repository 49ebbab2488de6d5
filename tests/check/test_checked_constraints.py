"""The checker enforces each constraint on the vocabulary and in the bound, as the reference checker does."""

import contextlib
import copy
import functools
import gzip
import itertools
import json
import random
import re

import numpy as np
import pytest
import regex
from made_up import MadeUp, bare, derived_bound, mutate, optimum_of, version_2, zipped

import mintok
from mintok.problem.patterns import find_matches
from mintok_check import Refused, Rejected, check_bytes, check_certificate, check_run, patterns, reference
from mintok_check.patterns import ALWAYS_MATCHED, CLEAN, Patterns
from mintok_check.proof import substrings
from mintok_check.proof.scope import CONSTRAINTS, Scope

COUNTS = {"éa": 9, "èa": 9, "xyz": 8, "mn": 20, "t1": 20, "uv": 20, "pq": 1, "kl": 2, "gh": 2}
# Each constraint costs tokens: what it keeps out, or the slot that it takes, would save more than the last token does.
ALLOWED = [b"xyz", b"mn", b"t1", b"pq", b"absent", b"kl", b"gh", b"\xa9a"]
ARGUMENTS = {"require": ["pq", "absent"], "forbid": "mn", "forbid_pattern": r"\d", "whole_characters": True}
SYNTAX = r"a a b . \W \p{L} [^a] [a^] [ ] ( ( ) ) (?: (?! (?> (?i) | * + ? {2} ^ $ \b \B \Z \X \1 \\ \["


@functools.cache
def made_up(seed):
    return MadeUp(seed, is_constrained=True)


@functools.cache
def solved():
    return mintok.solve(mintok.Corpus.from_counts(COUNTS, pretokenizer="gpt2"), 260, **ARGUMENTS, prune=base())


def base():
    return mintok.Tokenizer(ALLOWED, "gpt2")


def certificate():
    return json.loads(gzip.decompress(solved().certificate))


@pytest.mark.slow
def test_the_best_multipliers_prove_the_references_bound_and_never_more_than_the_optimum(monkeypatch):
    monkeypatch.setattr(substrings, "PART_SIZE", 16)
    tight = 0
    for made in map(made_up, range(60)):
        verdict, best = check_bytes(zipped(made.certificate)), optimum_of(made.certificate)
        assert verdict[:2] == (made.tokens, made.plain["lower_bound"]) and verdict.lower_bound <= best
        tight += verdict.lower_bound == best < made.tokens
    assert tight > 10


@pytest.mark.slow
def test_a_changed_scope_is_accepted_only_if_the_claim_still_holds_for_it():
    accepted = rejected = 0
    for seed in range(500):
        made, rng = made_up(seed % 60), random.Random(seed)
        changed = copy.deepcopy(made.certificate)
        scope, key = changed["scope"], rng.choice([key for key in CONSTRAINTS if key in changed["scope"]])
        if seed % 3:
            mutate(scope, rng, [key])
        else:
            del scope[key]
        bound = derived_bound(check_bytes, changed)
        assert bound == derived_bound(reference.check, changed)
        assert bound is None or bound <= optimum_of(changed)
        accepted += bound == changed["lower_bound"]
        rejected += bound != changed["lower_bound"]
    assert accepted > 50 and rejected > 150


@pytest.mark.parametrize("key", CONSTRAINTS)
def test_dropping_a_constraint_that_binds_is_rejected(key):
    changed = certificate()
    assert check_certificate(changed).lower_bound == changed["tokens"]
    del changed["scope"][key]
    with pytest.raises(Rejected, match=r"prove a lower bound|out of scope"):
        check_certificate(changed)


@pytest.mark.parametrize(
    ("key", "value", "reason"),
    [
        ("required_hex", [b"pq".hex(), b"absent".hex(), b"zz".hex()], "lacks a required token"),
        ("required_hex", [b"absent".hex()], "prove a lower bound"),
        ("required_hex", [b"pq".hex()], "prove a lower bound"),  # an allowed token need not stand in the text
        ("required_hex", [b"pq".hex()] * 2, "has a token twice"),
        ("required_hex", ["61"], "too short"),
        ("forbidden_hex", [b"mn".hex(), b"xyz".hex()], "out of scope"),
        ("forbidden_hex", [b"mn".hex(), b"pq".hex()], "both required and forbidden"),
        ("forbidden_hex", [b"nm".hex()], "prove a lower bound"),
        ("forbidden_patterns", [r"\d", "y"], "out of scope"),
        ("forbidden_patterns", [r"^\d"], "prove a lower bound"),
        ("forbidden_patterns", ["(a"], "not a regular expression"),
        ("forbidden_patterns", [1], "not a string"),
        ("whole_characters", False, "prove a lower bound"),
        ("whole_characters", 1, "wrong type"),
        ("allowed_hex", [token.hex() for token in ALLOWED[1:]], "out of scope"),
        ("allowed_hex", [token.hex() for token in (*ALLOWED, b"uv")], "prove a lower bound"),
        ("allowed_hex", None, "not a list"),
    ],
)
def test_tampering_with_a_constraint_is_rejected(key, value, reason):
    changed = certificate()
    changed["scope"][key] = value
    assert derived_bound(reference.check, changed) == derived_bound(check_bytes, changed)
    with pytest.raises(Rejected, match=reason):
        check_certificate(changed)


def test_a_change_that_leaves_the_claim_true_still_disagrees_with_the_folder(tmp_path):
    solved().save(tmp_path)
    changed = certificate()
    changed["scope"]["forbidden_hex"].append(b"zz".hex())
    assert check_certificate(changed).tokens == solved().tokens
    (tmp_path / "certificate.json.gz").write_bytes(zipped(changed))
    with pytest.raises(Rejected, match="disagree on scope"):
        check_run(tmp_path)


def test_a_word_out_of_scope_dominates_nothing_and_a_required_token_is_never_branched_on():
    plain = bare([(b"abc", 1)], tokens=2, lower_bound=1, vocabulary_hex=["6162"], colours=["6162"])
    plain["tree"] = [{"branch": 0}, {}, {}]
    plain["scope"]["forbidden_hex"] = [b"abc".hex()]
    assert check_certificate(version_2(plain, ["one-word"])).tokens == 2
    plain["scope"]["required_hex"] = ["6162"]
    with pytest.raises(Rejected, match="fixed twice"):
        check_certificate(version_2(plain, ["one-word"]))


def test_the_verdict_states_each_constraint(command):
    solved().save("run")
    stated = command("verify run").text
    for part in ('tokens "absent", "pq"', 'allowed tokens "', 'token "mn"', r'pattern "\\\\d"', "of UTF-8"):
        assert re.search(part, stated)
    assert set(CONSTRAINTS) <= set(command("verify run --json").json["scope"])


def test_whole_characters_are_those_that_python_decodes():
    rng = random.Random(0)
    parts = [
        b"a",
        b"\xc3",
        b"\xa9",
        b"\xe4\xb8",
        b"\xed\xa0\x80",
        b"\xf0\x9f\x98",
        b"\x80",
        b"\xc0\x80",
        "😀é中".encode(),
    ]
    strings = [b"".join(rng.choices(parts, k=rng.randint(1, 3))) for _ in range(2000)]
    passes = Scope(bare([])["scope"] | {"whole_characters": True}).passing(strings)
    assert passes.tolist() == [string.decode(errors="replace").encode() == string for string in strings]


@pytest.mark.slow
def test_neither_side_skips_a_string_that_a_random_pattern_does_not_match(monkeypatch):
    monkeypatch.setattr("mintok_check.patterns.try_compiling", lambda _: None)
    monkeypatch.setattr("mintok.problem.patterns.try_compiling", lambda _: None)
    letters, rng, skipped = [b"a", b"b", b"\xc3", b"\xa9"], random.Random(0), 0
    strings = sorted(b"".join(spelling) for size in (2, 3) for spelling in itertools.product(letters, repeat=size))
    for _ in range(2500):
        pattern = "".join(rng.choices(SYNTAX.split(), k=rng.randint(1, 5)))
        try:
            search = regex.compile(pattern).search
        except regex.error:
            continue
        truth = {string: bool(search(string.decode(errors="surrogateescape"))) for string in strings}
        found = np.array(Patterns([pattern]).search(strings))
        assert find_matches(pattern, strings) == (found != CLEAN).tolist() == list(truth.values()), pattern
        always = tuple(itertools.compress(strings, found == ALWAYS_MATCHED))
        assert all(is_matched for string, is_matched in truth.items() if string.startswith(always)), pattern
        skipped += bool(always)
    assert skipped > 50


def test_a_slow_pattern_is_refused(monkeypatch):
    monkeypatch.setattr(patterns, "SEARCH_SECONDS", 0.02)
    plain = bare([(b"a" * 60 + b"b", 1)])
    plain["scope"]["forbidden_patterns"] = [r"^(a|aa)+\1$"]
    with pytest.raises(Refused, match="backtracks too much"):
        check_certificate(version_2(plain, ["one-word"]))


@pytest.mark.parametrize(
    ("change", "is_in_scope"),
    [
        ({}, True),
        ({"allowed_hex": [b"ab".hex()]}, False),
        ({"min_count": 2}, False),
        ({"max_token_length": 2}, False),
        ({"forbidden_patterns": ["y"]}, False),
    ],
)
def test_a_token_that_the_text_lacks_must_be_allowed_and_meet_the_rest_of_the_scope(change, is_in_scope):
    result = mintok.solve(mintok.Corpus.from_counts({"ab": 2}), 258, prune=mintok.Tokenizer([b"ab", b"xyz"]))
    assert result.vocabulary == (b"ab", b"xyz")
    changed = json.loads(gzip.decompress(result.certificate))
    changed["scope"] |= change
    with contextlib.nullcontext() if is_in_scope else pytest.raises(Rejected, match="out of scope"):
        assert check_certificate(changed).tokens == 2
    assert derived_bound(reference.check, changed) == (2 if is_in_scope else None)
