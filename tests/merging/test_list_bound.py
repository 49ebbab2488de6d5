"""The bound on every list of merges: against all ranked lists, and in both checkers."""

import gzip
import itertools
import json
import math
import random

import numpy as np
import pytest

import mintok
import plain_bpe
from brute_force import KINDS, constrained_case, problem_of, required_by, substrings, tiny_case, tiny_corpus
from mintok.baselines.bpe import train_bpe
from mintok.merging import first_order
from mintok.merging.relaxation import MergeLp
from mintok.merging.spans import Spans
from mintok.run.certificate import merges_member
from mintok.tokenizer.encoders import MERGING
from mintok_check import Rejected, check_bytes, check_certificate, check_run, reference
from mintok_check.proof.claim import Claim
from mintok_check.proof.merge_bound import bound_on_lists

each_encoder = pytest.mark.parametrize("encoder", MERGING)
UNSEARCHED = {"local_search": False, "cuts": "none"}
MOST_LISTS = 3000


def best_list(corpus, slots, encoder, **scope):
    """The least count under any ranked list in scope, or None if there are too many to try."""
    candidates, required = substrings(corpus, **scope), required_by(scope)
    held, free = sorted(required & candidates.keys()), sorted(candidates.keys() - required)
    sizes = range(min(slots - len(required), len(free)) + 1)
    if sum(math.comb(len(free), size) * math.factorial(size + len(held)) for size in sizes) > MOST_LISTS:
        return None
    sets = ([*held, *chosen] for size in sizes for chosen in itertools.combinations(free, size))
    return min(
        plain_bpe.count(corpus, ranked, encoder == "bpe")
        for ranked in itertools.chain(*map(itertools.permutations, sets))
    )


def assert_bounded(result, best):
    assert reference.check(result.certificate) == (result.tokens, result.lower_bound)
    assert result.fewest["lower_bound"] <= result.lower_bound <= best
    assert (result.bound_kind == "merge-lists") == (result.fewest["lower_bound"] < result.lower_bound)


@pytest.mark.slow
@each_encoder
@pytest.mark.parametrize("first_seed", range(0, 200, 50))
def test_no_list_beats_the_bound(encoder, first_seed):
    tried = raised = met = 0
    for seed in range(first_seed, first_seed + 50):
        corpus, size = tiny_case(seed)
        if best := best_list(corpus, size - 256, encoder):
            result = mintok.solve(corpus, size, encoder=encoder, **UNSEARCHED)
            assert_bounded(result, best)
            tried, raised, met = (
                tried + 1,
                raised + (result.bound_kind == "merge-lists"),
                met + (result.lower_bound == best),
            )
    assert tried >= 30 and raised >= 3 and met >= tried / 3


@pytest.mark.slow
@each_encoder
@pytest.mark.parametrize("first_seed", range(0, 150, 50))
def test_nor_does_one_within_constraints(encoder, first_seed):
    tried = 0
    for seed in range(first_seed, first_seed + 50):
        kinds = random.Random(seed).sample([kind for kind in KINDS if kind not in ("extend", "prune")], 2)
        corpus, size, scope = constrained_case(seed, kinds)
        if best := best_list(corpus, size - 256, encoder, **scope):
            assert_bounded(mintok.solve(corpus, size, encoder=encoder, **UNSEARCHED, **scope), best)
            tried += 1
    assert tried >= 25


@pytest.mark.slow
@each_encoder
@pytest.mark.parametrize("mode", ["extend", "prune"])
def test_nor_does_one_on_a_base(encoder, mode):
    tried = 0
    for seed in range(30):
        corpus, other = tiny_corpus(seed), tiny_corpus(seed + 1, words=(6, 9))
        ranked = train_bpe(other.words, other.counts, 2 if mode == "extend" else 7).vocabulary
        slots = len(ranked) + 1 + seed % 2 if mode == "extend" else min(3, len(ranked) - 1)
        if best := best_list(corpus, slots, encoder, **{mode: set(ranked)}):
            base = {mode: mintok.Tokenizer(ranked, encoder=encoder)}
            assert_bounded(mintok.solve(corpus, 256 + slots, **UNSEARCHED, **base), best)
            tried += 1
    assert tried >= 15


@each_encoder
def test_with_weights_and_special_tokens(encoder):
    counts = [{"abcab": 3, "<s>": 2, "bca": 1}, {"cabc": 2, "abab": 1}, {"ccc": 9}]
    sources = [mintok.Corpus.from_counts(each, special_tokens=["<s>"]) for each in counts]
    result = mintok.solve(mintok.Corpus.from_sources(sources), 259, encoder=encoder, weights=[2, 5, 0])
    weighted = mintok.Corpus.from_counts({"abcab": 6, "bca": 2, "cabc": 10, "abab": 5})
    assert_bounded(result, best_list(weighted, 2, encoder) + 4)


@each_encoder
@pytest.mark.parametrize("seed", range(40))
def test_any_multipliers_give_a_true_bound_and_the_same_one_in_both_checkers(encoder, seed, monkeypatch):
    rng, (corpus, size, scope) = np.random.default_rng(seed), constrained_case(seed)
    monkeypatch.setattr("mintok.merging.spans.LONGEST_SPAN", 3 if seed % 4 == 0 else 40)
    problem = problem_of(corpus, size, **scope)
    spans = Spans.of(problem.index, int(rng.integers(12)), encoder == "bpe", math.inf)
    lp = MergeLp(problem.index, spans, problem.free_slots)
    proof = lp.prove(
        rng.exponential(rng.choice([1, 5, 30]), len(spans.colour)) * rng.integers(2, size=len(spans.colour))
    )
    assert proof.tokens <= (best_list(corpus, size - 256, encoder, **scope) or math.inf)

    certificate = {
        **{"format_version": 1, "vocab_size": size, "tokens": 0, "lower_bound": 0, "special_count": 0},
        "scope": {"special_tokens": [], **problem.index.scope.as_json()},
        "vocabulary_hex": [token.hex() for token in required_by(scope)],
        "words": [[word.hex(), count] for word, count in zip(corpus.words, corpus.counts, strict=True)],
        **{"colours": [], "cuts": [], "tree": []},
    }
    claim, plain = Claim(certificate), reference.Problem(reference.read(certificate, reference.FORMATS[1]))
    claim.scope.encoder = plain.scope["encoder"] = encoder
    member = merges_member(proof)
    assert bound_on_lists(member, claim.words, claim.scope, claim.objective, claim.slots) == proof.tokens
    assert reference.merge_bound(plain, reference.read(member, reference.MERGES)) == proof.tokens


def test_the_kernel_is_a_product_with_the_matrix_each_way():
    problem, rng = problem_of(tiny_corpus(3), 259), np.random.default_rng(0)
    lp = MergeLp(problem.index, Spans.of(problem.index, 0, False, math.inf), 3).packing(4.0)
    matrix = lp.matrix[:, : lp.merges]
    x, anchor, tau = rng.random((3, lp.merges), np.float32)
    y, excess = rng.random((2, len(lp.rhs)), np.float32) * 9
    new = np.maximum(x + tau * (lp.gain[: lp.merges] - matrix.T @ y), 0)
    expected = 1.5 * new - 0.75 * x + 0.25 * anchor, excess + matrix @ (2 * new - x)
    merges = matrix.indices.astype(np.uint32).reshape(-1, 4), matrix.data.reshape(-1, 4)
    first_order.step_merges(merges, lp.gain, x, anchor, tau, y, excess, np.float32([1.5, 0.75, 0.25]))
    assert 0 < np.count_nonzero(new) < len(new)
    assert np.allclose(x, expected[0], atol=1e-4) and np.allclose(excess, expected[1], atol=1e-4)


STEPS_COST = {"abcdefgh": 10, "abcd": 3, "xy": 11, "efghx": 4}


@pytest.fixture(scope="module")
def proved():
    result = mintok.solve(mintok.Corpus.from_counts(STEPS_COST), 259, encoder="plain-bpe")
    assert (result.status, result.bound_kind) == ("optimal", "merge-lists")
    return result


def unpacked(certificate):
    lists = {key: reference.numbers(certificate["merges"][key]) for key in ("left_out", "reach", "prices")}
    certificate["merges"] |= lists
    return certificate


def for_the_fewest(certificate):
    """With the right count for its vocabulary under that encoder."""
    del certificate["scope"]["encoder"]
    count = reference.token_counter(map(bytes.fromhex, certificate["vocabulary_hex"]))
    certificate["tokens"] = sum(n * count(word.encode()) for word, n in STEPS_COST.items())


def shorten_a_span(certificate):
    merges = certificate["merges"]
    del merges["prices"][merges["reach"][0] + 1 : merges["reach"][0] + merges["reach"][1]]
    merges["reach"][1] = 1


EDITS = {
    "a higher bound": lambda it: it.update(lower_bound=it["lower_bound"] + 1),
    "the fewest-tokens encoder": for_the_fewest,
    "a look-up": lambda it: it["scope"].update(encoder="bpe"),
    "one more slot": lambda it: it.update(vocab_size=260),
    "no proof": lambda it: it.pop("merges"),
    "no price": lambda it: it["merges"].update(budget=0),
    "no multipliers": lambda it: it["merges"].update(prices=[0] * len(it["merges"]["prices"])),
    "a negative multiplier": lambda it: it["merges"]["prices"].__setitem__(0, -1),
    "multipliers that wrap round": lambda it: it["merges"].update(prices=[2**62] * len(it["merges"]["prices"])),
    "a multiplier too few": lambda it: it["merges"]["prices"].pop(),
    "no scale": lambda it: it["merges"].update(scale=0),
    "a word left out": lambda it: it["merges"].update(left_out=[1]),
    "a word left out twice": lambda it: it["merges"].update(left_out=[1, 1]),
    "a word that is not there": lambda it: it["merges"].update(left_out=[4]),
    "a span past its word": lambda it: (it["merges"]["reach"].__setitem__(-1, 2), it["merges"]["prices"].append(0)),
    "a span without its part": shorten_a_span,
    "an unknown key": lambda it: it["merges"].update(floor=1),
    "no object": lambda it: it.update(merges=None),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_certificate_is_rejected(proved, edit):
    certificate = unpacked(json.loads(gzip.decompress(proved.certificate)))
    assert check_certificate(certificate)[:2] == (proved.tokens, proved.tokens)
    EDITS[edit](certificate)
    with pytest.raises(Rejected):
        check_certificate(certificate)
    with pytest.raises(reference.NotProved):
        reference.check(json.dumps(certificate).encode())


@pytest.mark.parametrize("edit", [{"bound_kind": "fewest-tokens"}, {"fewest": {"tokens": 1, "lower_bound": 10**6}}])
def test_a_result_cannot_claim_the_bound_for_any_encoder(proved, tmp_path, edit):
    proved.save(tmp_path)
    assert check_run(tmp_path).lower_bound == proved.lower_bound
    (tmp_path / "result.json").write_text(json.dumps(proved.as_json() | edit))
    with pytest.raises(Rejected, match="disagree"):
        check_run(tmp_path)


def test_the_summary_and_the_verdict_say_which_bound_it_is(command, monkeypatch, tmp_path):
    (tmp_path / "a").write_text("".join(f"{word}\t{count}\n" for word, count in STEPS_COST.items()))
    solve = f"solve {tmp_path}/a --counts --vocab-size 259 --encoder plain-bpe --out run --force"
    assert "every list of merges under this encoder" in command(solve).text
    assert "holds for every list of merges" in command("verify run").text
    assert command("verify run --json").json["bound_kind"] == "merge-lists"
    monkeypatch.setattr("mintok.search.merge_bounding.MOST_SIZE", 50)
    assert "LP of merges was too large" in command(solve).text
    assert "holds under any encoder" in command("verify run").text
    assert mintok.Result.load("run").bound_kind == "fewest-tokens"


def test_a_resumed_run_keeps_its_proof(tmp_path):
    corpus = mintok.Corpus.from_counts(STEPS_COST)
    first = mintok.solve(corpus, 259, encoder="plain-bpe", out=tmp_path)
    again = mintok.solve(corpus, 259, out=tmp_path, resume=True, time_limit=0)
    assert first.bound_kind == "merge-lists" and again.certificate == first.certificate


@each_encoder
def test_counts_near_the_limit_are_exact(encoder):
    corpus = mintok.Corpus.from_counts({word: count * 2**39 + 1 for word, count in STEPS_COST.items()})
    assert_bounded(mintok.solve(corpus, 258, encoder=encoder, **UNSEARCHED), best_list(corpus, 2, encoder))


@pytest.mark.slow
@each_encoder
@pytest.mark.parametrize("letters", ["=", "abcdefghijklmnopqrstuvwxyz"])
def test_a_long_line_leaves_the_lp_small(encoder, letters):
    line = "".join(random.Random(0).choices(letters, k=3000))
    corpus = mintok.Corpus.from_counts({word: 100 * count for word, count in STEPS_COST.items()} | {line: 1})
    result = mintok.solve(corpus, 260, encoder=encoder, **UNSEARCHED)
    assert check_bytes(result.certificate).lower_bound == result.lower_bound <= result.tokens
    assert encoder == "bpe" or result.bound_kind == "merge-lists"
    problem = problem_of(corpus, 260)
    assert len(Spans.of(problem.index, 500, encoder == "bpe", 200_000).left_out) == (letters == "=")
