"""Both checkers recount a list of merges, whatever its order."""

import gzip
import json
import random

import pytest

import mintok
import plain_bpe
from brute_force import substrings, tiny_corpus
from mintok_check import Rejected, check_certificate, reference
from mintok_check.proof.merging import merged_tokens
from mintok_check.proof.words import WordList, Words


@pytest.mark.parametrize("looks_up", [False, True])
@pytest.mark.parametrize("seed", range(15))
def test_each_word_is_counted_as_by_the_twin(seed, looks_up):
    rng, few = random.Random(seed), tiny_corpus(seed, words=(150, 200) if seed % 3 else (3, 9), lengths=(1, 12))
    ranked = rng.sample(sorted(substrings(few, 5)), rng.randint(0, 12) + (10 if seed % 3 else 0))
    unmerged = set(rng.sample(ranked, len(ranked) // 5))
    words = list(dict.fromkeys([*few.words, b"".join(few.words)[:300], *ranked]))
    merging = [token for token in ranked if token not in unmerged]
    expected = [1 if looks_up and word in ranked else len(plain_bpe.by_ranks(word, merging)) for word in words]
    assert merged_tokens(Words(WordList.of(dict.fromkeys(words, 1))), ranked, unmerged, looks_up).tolist() == expected
    assert list(map(reference.merge_counter(ranked, unmerged, looks_up), words)) == expected


@pytest.fixture(scope="module")
def claim():
    """Its count needs both the look-up and the order."""
    corpus = mintok.Corpus.from_counts({"abcd": 5, "ab": 2, "bc": 9, "cd": 2, "abcdab": 1, "wxyz": 9})
    result = mintok.solve(corpus, 260, encoder="bpe", start=[b"ab", b"cd", b"bc", b"wxyz"], time_limit=0)
    assert result.vocabulary == (b"ab", b"cd", b"bc", b"wxyz")
    return gzip.decompress(result.certificate)


EDITS = {
    "another order": lambda it: it["vocabulary_hex"].reverse(),
    "no look-up": lambda it: it["scope"].update(encoder="plain-bpe"),
    "an unknown encoder": lambda it: it["scope"].update(encoder="wordpiece"),
    "the default spelt out": lambda it: it["scope"].update(encoder="fewest"),
    "an encoder that is no string": lambda it: it["scope"].update(encoder=None),
    "a merge left out": lambda it: it.update(unmerged_hex=[b"ab".hex()]),
    "an unmerged token that is not there": lambda it: it.update(unmerged_hex=[b"zz".hex()]),
    "unmerged tokens with no merges": lambda it: (it["scope"].pop("encoder"), it.update(unmerged_hex=[b"wxyz".hex()])),
    "an older version": lambda it: (it.pop("unmerged_hex"), it.update(format_version=3)),
    "a token fewer": lambda it: it.update(tokens=it["tokens"] - 1),
}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edited_list_is_rejected(claim, edit):
    certificate = json.loads(claim)
    assert check_certificate(certificate)[:2] == reference.check(claim)
    EDITS[edit](certificate)
    with pytest.raises(Rejected):
        check_certificate(certificate)
    with pytest.raises(reference.NotProved):
        reference.check(json.dumps(certificate).encode())
