"""The size that the solver reckons pays for the check."""

import gzip
import json

import pytest
from made_up import MadeUp, bare, version_2, zipped

from mintok.run.padding import least_size, padded
from mintok_check import Refused, budget, check_bytes


def paid_for(plain, content):
    lengths = [len(word) // 2 for word, _ in plain["words"]]
    least = least_size(
        len(gzip.decompress(content)),
        lengths,
        plain["scope"]["max_token_length"] or max(lengths),
        tokens=len(plain["vocabulary_hex"]),
        colours=list(map(bytes.fromhex, plain["colours"])),
        cuts=plain["cuts"],
        proofs=sum("proof" in node for node in plain["tree"]),
    )
    return padded(content, least)


@pytest.mark.parametrize("scarce", ["STEPS", "MEMORY"])
def test_with_nothing_free_the_padded_file_still_pays(scarce, monkeypatch):
    monkeypatch.setattr(budget, f"FREE_{scarce}", 0)
    monkeypatch.setattr(budget, f"{scarce}_PER_BYTE", 300)
    run = b"=" * 120
    proof = {"scale": 1, "budget": 0, "cover": [0] * 239, "cuts": [0, 1], "prices": [1, 1]}
    cuts = [["link", 0, 120, [3, 60, 61, 100], [[0, 50]]], ["same-colour", 1, 60, 0]]
    plain = bare([(run[1:], 1), (run, 1)], lower_bound=2, colours=[run[:50].hex()], cuts=cuts, tree=[{"proof": proof}])
    content = zipped(version_2(plain))
    with pytest.raises(Refused):
        check_bytes(content)
    assert check_bytes(paid_for(plain, content)).lower_bound == 2
    assert json.loads(gzip.decompress(paid_for(plain, content))) == version_2(plain)


def test_an_ordinary_certificate_is_left_as_it_is():
    made = MadeUp(3)
    content = zipped(made.certificate)
    assert paid_for(made.plain, content) == content
