"""Claims with sources, weights and fairness: what the checker derives, and what it rejects."""

import copy
import gzip
import json
import random

import pytest
from made_up import derived_bound, zipped

import mintok
from mintok_check import Rejected, check_bytes, check_certificate, check_run, reference
from several_sources import least_cost, tiny_sources

# "aa" stands three times in the first source, and "bb" twice in the second, which also has a special token. The one
# slot leaves counts of 3 and 5, or 6 and 3. Under the multipliers 2 and 3 either token saves 6 of 27, so the largest
# count is at least 21 / 5.
FAIR = {
    "format_version": 3,
    "vocab_size": 258,
    "tokens": 5,
    "lower_bound": 5,
    "scope": {"special_tokens": ["<s>"], "max_token_length": None, "min_count": 1, "weights": [1, 1], "fair": True},
    "special_count": 1,
    "dominance": [],
    "vocabulary_hex": [b"aa".hex()],
    "words": {
        "bytes": ["YWFiYg=="],
        "lengths": [2, 2],
        "counts": [3, 2],
        "sources": {"sizes": [1, 1], "words": [0, 1], "counts": [3, 2], "special_counts": [0, 1]},
    },
    "colours": [],
    "cuts": [],
    "tree": [{"proof": {"scale": 1, "budget": 6, "cover": [0] * 4, "cuts": [], "prices": [], "sources": [2, 3]}}],
}
SOURCES, PROOF, GONE = ("words", "sources"), ("tree", 0, "proof"), object()


def changed(*path, to):
    record = certificate = copy.deepcopy(FAIR)
    for key in path[:-1]:
        record = record[key]
    if to is GONE:
        del record[path[-1]]
    else:
        record[path[-1]] = to
    return certificate


def test_the_worked_claim_is_accepted():
    assert check_certificate(FAIR)[:2] == reference.check(zipped(FAIR)) == (5, 5)
    assert check_certificate(
        changed(*PROOF, to={**FAIR["tree"][0]["proof"], "budget": 6 << 70, "sources": [2 << 70, 3 << 70]})
    )


@pytest.mark.parametrize(
    ("path", "value", "reason"),
    [
        (("scope", "weights"), [2, 1], "gives 6 tokens"),
        (("scope", "weights"), [0, 1], "lower bound of 3"),
        (("scope", "weights"), [0, 0], "every weight is 0"),
        (("scope", "weights"), [1], "1 entries, not 2"),
        (("scope", "weights"), [1, -1], "negative"),
        (("scope", "weights"), [1, 1.0], "not an integer"),
        (("scope", "weights"), {"packed": ["AQE="]}, "not a list"),
        (("scope", "weights"), GONE, "must state its weights"),
        (("scope", "fair"), GONE, "not a fair one"),
        (("scope", "fair"), False, "must be true"),
        (("format_version",), 2, "unknown field 'sources'"),
        (SOURCES, GONE, "no sources"),
        ((*SOURCES, "words"), [1, 0], "do not add up"),
        ((*SOURCES, "words"), [0, 2], "out of range"),
        ((*SOURCES, "counts"), [3, 1], "do not add up"),
        ((*SOURCES, "sizes"), [2, 0], "none may be empty"),
        ((*SOURCES, "special_counts"), [0, 0], "special tokens do not add up"),
        ((*SOURCES, "special_counts"), [1, 0], "gives 4 tokens"),
        (SOURCES, {"sizes": [2, 1], "words": [0, 0, 1], "counts": [1, 2, 2], "special_counts": [0, 1]}, "distinct"),
        ((*PROOF, "sources"), GONE, "sources is missing"),
        ((*PROOF, "sources"), [0, 0], "multiplier is 0"),
        ((*PROOF, "sources"), [3, -1], "negative"),
        ((*PROOF, "sources"), [3, 2], "lower bound of 4"),
        (("tree", 0), {"enumerate": True}, "cannot be enumerated"),
    ],
)
def test_tampering_is_rejected_with_its_reason(path, value, reason):
    tampered = changed(*path, to=value)
    with pytest.raises(Rejected, match=reason):
        check_certificate(tampered)
    assert derived_bound(reference.check, tampered) == derived_bound(check_bytes, tampered)


@pytest.mark.slow
@pytest.mark.parametrize("fair", [False, True])
def test_no_multipliers_prove_more_than_the_optimum(fair):
    """Large prices let the checker skip candidates, which weights must not hide from it."""
    for seed in range(6):
        rng, (corpus, size, weights) = random.Random(seed), tiny_sources(seed)
        best = least_cost(corpus, size, weights, fair)
        certificate = json.loads(
            gzip.decompress(mintok.solve(corpus, size, weights=weights, fair=fair, time_limit=0).certificate)
        )
        for _ in range(10):
            cover = [rng.choice([0, 0, 5]) for word in corpus.words for _ in word]
            proof = {"scale": 1, "budget": rng.choice([0, 20, 60, 300]), "cover": cover, "cuts": [], "prices": []}
            proof |= {"sources": [rng.randint(1, 9) for _ in weights]} if fair else {}
            certificate["tree"] = [{"proof": proof}]
            assert derived_bound(check_bytes, certificate) == derived_bound(reference.check, certificate) <= best


def test_the_text_is_recounted_source_by_source(tmp_path):
    for name, text in (("a", "the cat sat<s>"), ("b", "die Katze the"), ("c", "le chat")):
        (tmp_path / name).write_text(text)
    a, b, c = (str(tmp_path / name) for name in "abc")
    corpus = mintok.Corpus.from_files([a, b, c], special_tokens=["<s>"])
    result = mintok.solve(corpus, 260, weights=[3, 1, 2], out=tmp_path / "run")
    assert check_run(tmp_path / "run", [a, b, c]).tokens == result.tokens
    for inputs, reason in (([a, c, b], "source 2: give the inputs in the order"), ([a, b], "has 3 sources")):
        with pytest.raises(Rejected, match=reason):
            check_run(tmp_path / "run", inputs)
    stated = result.as_json()
    stated["sources"][1]["tokens"] -= 1
    (tmp_path / "run" / "result.json").write_text(json.dumps(stated))
    with pytest.raises(Rejected, match="the tokens of source 2"):
        check_run(tmp_path / "run")
