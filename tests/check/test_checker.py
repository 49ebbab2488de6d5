"""The checker derives the bound of the reference checker, and both reject each kind of tampering."""

import contextlib
import copy
import functools
import itertools
import json
import random
from collections import Counter
from pathlib import Path

import pytest
from made_up import (
    MadeUp,
    bare,
    derived_bound,
    optimum_of,
    packed,
    problem_of,
    random_constraints,
    reference_bound,
    summed,
    version_2,
    zipped,
)

from brute_force import fewest
from mintok_check import Rejected, check_bytes, check_certificate, read_claim, read_word_counts, reading, reference
from mintok_check.fields import whole_numbers
from mintok_check.proof import cuts, segmentation, substrings
from mintok_check.proof.rules import Rules
from mintok_check.proof.scope import Scope
from mintok_check.proof.words import WordList, Words

SEEDS = range(160)
made_up = functools.cache(MadeUp)


@pytest.mark.slow
def test_the_best_multipliers_prove_the_references_bound_and_never_more_than_the_optimum():
    tight, seen = 0, Counter()
    for made in map(made_up, SEEDS):
        best = optimum_of(made.certificate)
        verdict = check_bytes(zipped(made.certificate))
        assert verdict[:2] == (made.tokens, made.plain["lower_bound"]) and verdict.lower_bound <= best
        assert reference.check(zipped(made.certificate)) == verdict[:2]
        tight += verdict.lower_bound == best < made.tokens
        for node in made.plain["tree"]:
            seen.update(list(node))
            proof = node.get("proof", {"cuts": [], "prices": []})
            seen.update(made.cuts[cut][0] for cut, price in zip(proof["cuts"], proof["prices"], strict=True) if price)
    assert tight > 30
    assert all(
        seen[key] for key in ["same-colour", "link", "cycle", "overlap-cycle", "hull", "branch", "fix", "enumerate"]
    )


def test_the_size_of_the_pieces_and_the_threads_change_nothing(monkeypatch):
    monkeypatch.setattr(substrings, "PART_SIZE", 8)
    monkeypatch.setattr(cuts, "LINKS_AT_ONCE", 2)
    monkeypatch.setattr(reading, "_CHARACTERS_AT_ONCE", 3)
    for name, value in (("MANY_WORDS", 1), ("LONG_WORD", 4), ("WORDS_AT_ONCE", 2)):
        monkeypatch.setattr(segmentation, name, value)
    for seed in SEEDS[:60]:
        assert check_bytes(zipped(made_up(seed).certificate), threads=1 + seed % 3)[0] == made_up(seed).tokens


def test_every_row_is_the_references():
    for made in map(made_up, SEEDS[:80]):
        problem = made.problem
        words = Words(WordList.of(dict(zip(problem.words, problem.counts, strict=True))), problem.longest)
        places = [(word, offset) for word, spelling in enumerate(problem.words) for offset in range(len(spelling))]
        for witness, (terms, rhs) in zip(made.cuts, made.rows, strict=True):
            row = Rules(words, made.colours).rebuild(witness)
            edges = [((*places[start], end - start), coefficient) for (start, end), coefficient in row.edges]
            # A longer edge is never used, so its term makes no difference.
            difference = summed([*edges, *row.parities, *((variable, -value) for variable, value in terms)])
            assert row.rhs == rhs and all(type(edge) is tuple and edge[2] > problem.longest for edge in difference)


@pytest.mark.parametrize("one_word", [False, True])
def test_the_candidates_at_each_price_and_that_dominance_keeps_the_optimum(one_word):
    dominated = 0
    for seed in range(120):
        rng = random.Random(seed)
        counts = {bytes(rng.choices(b"abc"[: 2 + seed % 2], k=rng.randint(1, 7))): rng.randint(1, 4) for _ in range(4)}
        limits = rng.choice([None, None, 3, 5]), rng.choice([1, 1, 3])
        stated = random_constraints(rng, counts) if seed % 3 == 2 else {}
        plain = bare(sorted(counts.items()), 2 + len(stated.get("required_hex", ())), *limits)
        plain["scope"] |= stated
        scope, problem = Scope(plain["scope"]), problem_of(version_2(plain, ["one-word"] * one_word))
        words, price = Words(WordList.of(dict(sorted(counts.items()))), scope.longest_token), seed % 9
        listed = rng.sample(list(problem.edges), min(2, len(problem.edges)))
        index = substrings.Substrings(words, scope, listed, sorted(problem.required), one_word)
        found = {}
        for colours in index.find(price):
            starts = iter(colours.start.tolist())
            for size, length in zip(colours.size.tolist(), colours.length.tolist(), strict=True):
                own = list(itertools.islice(starts, size))
                found[words.text[own[0] : own[0] + length]] = own
        assert found == {
            colour: [words.starts[word] + offset for word, offset, _ in edges]
            for colour, edges in problem.edges.items()
            if colour in problem.candidates
            and (colour in (*listed, *scope.required) or sum(problem.counts[e[0]] * (e[2] - 1) for e in edges) > price)
        }
        if one_word and seed < 60:
            free = problem.candidates - scope.required
            kept = ({*scope.required, *chosen} for chosen in itertools.combinations(free, min(2, len(free))))
            assert min(sum(n * fewest(word, each) for word, n in counts.items()) for each in kept) == optimum_of(plain)
        dominated += problem.candidates < problem_of(plain).candidates
    assert dominated > 60 if one_word else not dominated


def test_a_dominated_colour_may_be_a_token_but_not_branched_on():
    plain = bare([(b"abc", 1)], tokens=2, lower_bound=1, vocabulary_hex=["6162"], colours=["6162"])
    assert check_certificate(version_2(plain, ["one-word"])).tokens == 2
    plain["tree"] = [{"branch": 0}, {}, {}]
    assert check_certificate(version_2(plain)).tokens == 2
    with pytest.raises(Rejected, match="no candidate"):
        check_certificate(version_2(plain, ["one-word"]))
    assert derived_bound(reference.check, version_2(plain, ["one-word"])) is None


AB, BC, CA = [0, 2], [1, 2], [2, 2]  # edges of "abcab"
TRIANGLE = [[0, AB, BC], [0, BC, CA], [0, CA, [3, 2]]]


@pytest.mark.parametrize("check", [check_bytes, reference.check])
@pytest.mark.parametrize(
    ("key", "sound", "unsound"),
    [
        ("cuts", ["overlap-cycle", TRIANGLE], ["overlap-cycle", [*TRIANGLE[:2], [0, CA, AB]]]),  # apart
        ("cuts", ["overlap-cycle", TRIANGLE], ["overlap-cycle", [[0, AB, AB]]]),
        ("cuts", ["overlap-cycle", TRIANGLE], ["overlap-cycle", TRIANGLE[:1]]),  # open
        ("cuts", ["link", 0, 3, [1], [AB, BC]], ["link", 0, 3, [1], [AB, [0, 3]]]),  # an unlisted colour
        ("cuts", ["link", 0, 3, [4], []], ["link", 0, 3, [5], []]),
        ("cuts", ["same-colour", 0, 1, 0], ["same-colour", 0, 2, 0]),
        ("cuts", ["hull", 1, [[0, AB, 1], [0, BC, 1]], []], ["hull", 1, [[0, AB, 1], [0, CA, 1]], []]),
        ("cuts", ["hull", 0, [[0, AB, 0]], []], ["hull", 0, [[0, AB, -1]], []]),
        ("cuts", ["hull", 0, [[0, AB, 1]], [[[0], -1]]], ["hull", 0, [[0, AB, 1]], [[[0, 1], -1]]]),
        ("tree", [{"branch": 0}, {"branch": 1}, {}, {}, {}], [{"branch": 0}, {"branch": 0}, {}, {}, {}]),
        ("tree", [{"enumerate": True}], [{"branch": 0}, {"enumerate": True}, {}]),
        ("tree", [{}], [{"fix": {"chosen": [], "banned": []}}, {}]),  # no proof
        ("tree", [{}], []),
    ],
)
def test_each_condition_of_a_rule_is_enforced(check, key, sound, unsound):
    plain = bare([(b"abcab", 1)], colours=[b"ab".hex(), b"bc".hex(), b"ca".hex()])
    for member, holds in ((sound, True), (unsound, False)):
        assert bool(derived_bound(check, plain | {key: [member] if key == "cuts" else member})) == holds


@pytest.mark.parametrize("bits", [60, 61, 62, 63, 64])
def test_sums_at_the_edge_of_int64_are_exact(bits):
    words, top = [(b"aaaa", 3), (b"aab", 2)], 2**bits - 1
    link = ["link", 0, 4, [1], [[0, 2], [1, 2]]]
    for scale, cover, budget, price in itertools.product((top >> 5, top), (0, top), (0, top), (0, top)):
        proof = {"scale": scale, "budget": budget, "cover": [cover] * 7, "cuts": [0, 0], "prices": [price] * 2}
        members = {"colours": ["6161"], "cuts": [link], "tree": [{"proof": proof}]}
        bound = reference_bound(bare(words, 0, **members))
        assert check_certificate(version_2(bare(words, 0, lower_bound=bound, **members))).lower_bound == bound


def certificate_with(wanted):
    """A fresh copy of the first certificate of version 1 in which this key or rule stands, and matters."""
    for made in map(made_up, SEEDS):
        fixes = [node["fix"] for node in made.plain["tree"] if "fix" in node]
        is_fit = any(fix["chosen"] + fix["banned"] for fix in fixes) and made.plain["lower_bound"] < made.tokens
        if not made.dominance and f'"{wanted}"' in json.dumps(made.plain) and (wanted != "fix" or is_fit):
            return copy.deepcopy(made.plain)
    raise AssertionError(f"no certificate holds {wanted}")


def first_cut(certificate, rule):
    return next(cut for cut in certificate["cuts"] if cut[0] == rule)


def first_node(certificate, key):
    return next(node for node in certificate["tree"] if key in node)


def flip_fixings(certificate):
    for fix in (node["fix"] for node in certificate["tree"] if "fix" in node):
        fix["chosen"], fix["banned"] = fix["banned"], fix["chosen"]


def toggle_arc(certificate):
    first_cut(certificate, "cycle")[1][0][1] ^= 1


def put(container, key, value):
    container[key] = value


def scoped(**keys):
    return lambda certificate: certificate["scope"].update(keys)


PLAIN_READING = {"encoding": None, "raw": False, "counts": False}
TAMPERING = {
    "a raised bound": ("proof", lambda c: put(c, "lower_bound", c["lower_bound"] + 1), "prove a lower bound of"),
    "a lowered count": ("proof", lambda c: put(c, "tokens", c["tokens"] - 1), "the vocabulary gives"),
    "extra tokens": ("proof", lambda c: c["vocabulary_hex"].extend(["6363", "6364", "6365"]), "and room for"),
    "a token twice": ("proof", lambda c: c.update(vocab_size=300, vocabulary_hex=["6161"] * 2), "a token twice"),
    "a token in no word": ("proof", lambda c: c.update(vocab_size=300, vocabulary_hex=["7a7a"]), "out of scope"),
    "a changed word count": ("proof", lambda c: put(c["words"][0], 1, 1000), "the vocabulary gives"),
    "a negative multiplier": ("proof", lambda c: put(first_node(c, "proof")["proof"]["cover"], 0, -1), "negative"),
    "a float": ("proof", lambda c: put(first_node(c, "proof")["proof"], "budget", 1.0), "not an integer"),
    "an even cycle": ("cycle", toggle_arc, "cycle is even"),
    "an open cycle": ("cycle", lambda c: first_cut(c, "cycle")[1].pop(), "does not close"),
    "an even overlap cycle": ("overlap-cycle", lambda c: first_cut(c, "overlap-cycle")[1].pop(), "cycle is even"),
    "a link off its word": ("link", lambda c: first_cut(c, "link")[4].append([0, 9]), "does not match its word"),
    "a run off its word": ("same-colour", lambda c: put(first_cut(c, "same-colour"), 2, 9), "does not match its word"),
    "a hull cut too deep": ("hull", lambda c: put(first_cut(c, "hull")[2][0], 2, 2**70), "removes an integer"),
    "an unknown rule": ("link", lambda c: put(first_cut(c, "link"), 0, "trust-me"), "no known rule"),
    "a missing leaf": ("branch", lambda c: c["tree"].pop(), "a leaf is missing"),
    "a spare leaf": ("branch", lambda c: c["tree"].append({}), "more nodes"),
    "an unjustified fixing": ("fix", flip_fixings, "is not justified"),
    "a branch that is enumerated": ("branch", lambda c: put(first_node(c, "branch"), "enumerate", True), "not several"),
    "enumerate: false": ("enumerate", lambda c: put(c["tree"][0], "enumerate", False), "must say true"),
    "an unknown version": ("proof", lambda c: put(c, "format_version", 99), "unknown format version 99"),
    "an unknown member": ("proof", lambda c: put(c, "optimal", True), "unknown field 'optimal'"),
    "dominance in version 1": ("proof", lambda c: put(c, "dominance", []), "unknown field 'dominance'"),
    "an unknown limit": ("proof", scoped(forbidden=["ab"]), "unknown field 'forbidden'"),
    "slots wasted on specials": ("proof", scoped(special_tokens=["x", "x"]), "distinct strings"),
    "phantom specials": ("proof", lambda c: put(c, "special_count", 99), "counts 99 special tokens, and has none"),
    "another preset's name": ("proof", scoped(pretokenizer="gpt2", pattern=r"\w+"), "not that of its pretokenizer"),
    "raw and decoded": ("proof", scoped(reading=PLAIN_READING | {"raw": True, "encoding": "cp037"}), "both raw and"),
    "a truthy flag": ("proof", scoped(reading=PLAIN_READING | {"counts": 1}), "wrong type"),
    "a nameless splitter": ("proof", scoped(pretokenizer="foreign"), "split_by"),
}


@pytest.mark.parametrize("kind", TAMPERING)
def test_tampering_is_rejected_with_its_reason(kind):
    wanted, tamper, reason = TAMPERING[kind]
    certificate = certificate_with(wanted)
    check_certificate(certificate)
    tamper(certificate)
    with pytest.raises(Rejected, match=reason):
        check_certificate(certificate)
    # How the words were made is nothing to the reference checker.
    if certificate["scope"].keys().isdisjoint({"pretokenizer", "reading"}):
        assert derived_bound(reference.check, certificate) == derived_bound(check_bytes, certificate)


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"bytes": ["YmFhYg=="]}, "ascending"),
        ({"bytes": ["YWJhYg=="]}, "distinct"),
        ({"bytes": ["YWJi YQ=="]}, "base64"),
        ({"lengths": [2, 3]}, "do not add up"),
        ({"lengths": [0, 4]}, "empty"),
        ({"counts": [1, 0]}, "count is out of range"),
        ({"counts": {"packed": ["AYA="]}}, "ends within a number"),
        ({"counts": {"packed": ["AYCAgICAgICAgAE="]}}, "more than 63 bits"),
    ],
)
def test_damaged_words_of_version_2(change, reason):
    certificate = version_2(bare([(b"ab", 1), (b"ba", 1)], lower_bound=2))
    check_certificate(certificate)
    certificate["words"] |= change
    with pytest.raises(reference.NotProved):
        reference.check(zipped(certificate))
    with pytest.raises(Rejected, match=reason):
        check_certificate(certificate)


def test_packed_numbers_of_every_width():
    numbers = [0, *(2**bits + step for bits in range(63) for step in (-1, 0)), 2**63 - 1]
    for order in (numbers, numbers[::-1], numbers[-1:], []):
        assert whole_numbers(packed(order, at_once=50), "a number").tolist() == order
        assert reference.numbers(packed(order, at_once=50)) == order


def test_a_hull_cut_cannot_hide_a_coefficient_by_naming_an_edge_twice():
    for check in (check_bytes, reference.check):
        for times, bound in ((1, 1), (2, None)):
            hull = ["hull", 0, [[0, [0, 2], 1]] * times, [[[0], -1]]]
            assert derived_bound(check, bare([(b"ab", 1)], colours=["6162"], cuts=[hull])) == bound


def test_any_order_white_space_and_encoding(tmp_path):
    rng, made = random.Random(0), made_up(1)
    for encoding in ["utf-8", "utf-8-sig", "utf-16"] * 4:
        members = rng.sample(list(made.certificate.items()), len(made.certificate))
        (tmp_path / "c.json").write_text(json.dumps(dict(members), indent=2) + "\r\n", encoding)
        assert check_bytes((tmp_path / "c.json").read_bytes()).tokens == made.tokens
        assert reference.check((tmp_path / "c.json").read_bytes())[0] == made.tokens
        assert read_word_counts(tmp_path / "c.json") == dict(zip(made.problem.words, made.problem.counts, strict=True))
        assert read_claim(tmp_path / "c.json")["dominance"] == ["one-word"]


def test_the_cuts_and_the_tree_are_read_only_as_they_are_needed():
    """Were the file read whole, its damaged end would come to light before its first node."""
    content = json.dumps(bare([(b"ab", 1)], tree=[{"trust": "me"}, {}])).encode()
    with pytest.raises(Rejected, match="unknown field 'trust'"):
        check_bytes(content[:-3])


@pytest.mark.parametrize(
    ("old", "new", "reason"),
    [
        ('"tokens"', '"tokens": 1, "tokens"', "'tokens' twice"),
        ('"min_count"', '"min_count": 9, "min_\\u0063ount"', "'min_count' twice"),
        ("[{}]}", '[{}], "lower_bound": 2}', "'lower_bound' twice"),
        ("[{}]}", '[{}], "tree": []}', "'tree' twice"),
        ("[{}]}", '[{}], "note": 2}', "unknown field 'note'"),
        ("[{}]}", "[{}]} {}", "more after its end"),
        ("[{}]}", "[{},]}", "damaged"),
        ("[{}]}", "[{}]", "damaged"),
        (', "tree": [{}]', "", "missing"),
    ],
)
def test_a_key_twice_and_other_faults_of_the_text(old, new, reason):
    text = json.dumps(bare([(b"ab", 1)], lower_bound=1))
    check_bytes(text.encode())
    with pytest.raises(Rejected, match=reason):
        check_bytes(text.replace(old, new).encode())
    with pytest.raises(reference.NotProved):
        reference.check(text.replace(old, new).encode())


def test_no_stray_character_proves_another_bound_or_gets_a_traceback():
    rng = random.Random(0)
    for made in map(made_up, SEEDS[:60]):
        content = bytearray(json.dumps(made.certificate).encode())
        content[rng.randrange(len(content))] = rng.choice(b'[]{},:"\xff')
        for check in (check_bytes, reference.check):
            with contextlib.suppress(Rejected, reference.NotProved):
                assert check(bytes(content))[1] == made.plain["lower_bound"]


@pytest.mark.parametrize("check", [check_bytes, reference.check])
def test_the_example_in_the_specification_is_accepted_and_needs_its_cut(check):
    page = (Path(__file__).parents[2] / "docs" / "certificate.md").read_text(encoding="utf-8")
    certificate = json.loads(page.split("```json")[1].split("```")[0])
    assert check(zipped(certificate))[:2] == (17, 17)
    certificate["tree"][0]["proof"]["prices"] = [0]
    assert derived_bound(check, certificate) < 17
