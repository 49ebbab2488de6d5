"""Past the budget comes a refusal, before the work is done or the memory taken."""

import gzip
import json
import random
import tracemalloc

import pytest
from made_up import bare, version_2, zipped

from mintok.cli import main
from mintok_check import Refused, Rejected, budget, check_bytes, substrings


def proof(positions, price=0, cuts=()):
    return {"proof": {"scale": 1, "budget": price, "cover": [0] * positions, "cuts": cuts, "prices": [1] * len(cuts)}}


RUN = [(b"a" * 600, 1)]
HULL = ["hull", 99, [[0, [at, 2], 1] for at in range(99)], [[[colour], -1] for colour in range(14)]]
COSTLY = {
    "its substrings": bare([(b"a" * 3000, 1)], tree=[proof(3000)]),
    "its proofs": bare(RUN, tree=[proof(600) | {"fix": {"chosen": [], "banned": []}}] * 300 + [{}]),
    "its cuts": bare(RUN, colours=[f"61{byte:02x}" for byte in range(14)], cuts=[HULL] * 100),
    "its cuts ": bare([(b"a" * 9000, 1)], cuts=[["link", 0, 9000, [4500, 4500], []]]),
    "its cuts  ": bare(RUN, colours=["61" * 300], cuts=[["same-colour", 0, 300, 0]] * 2000),
    "its enumeration": bare([(b"a" * 600, 1)], 8, tree=[{"enumerate": True}]),
    "its enumeration ": bare([(pair.to_bytes(2), 1) for pair in range(2000)], 16, tree=[{"enumerate": True}]),
    "its JSON": bare(RUN) | {"scope": [[]] * 500_000},
}


@pytest.mark.parametrize("what", COSTLY)
def test_every_kind_of_work_is_paid_for(what, monkeypatch):
    for name in ("FREE_STEPS", "FREE_MEMORY"):
        monkeypatch.setattr(budget, name, 25_000_000)
    for name in ("STEPS_PER_BYTE", "MEMORY_PER_BYTE"):
        monkeypatch.setattr(budget, name, 1)
    with pytest.raises(Refused, match=f"too large to check: {what.strip()} would take"):
        check_bytes(zipped(COSTLY[what]))


def test_a_file_that_unpacks_too_far_is_accepted_once_unzipped(monkeypatch):
    monkeypatch.setattr(budget, "FREE_UNPACKED", 1000)
    text = json.dumps(bare([(b"ab", 1)], lower_bound=1)).encode() + b" " * 1_000_000
    with pytest.raises(Refused, match="unpacks to more than"):
        check_bytes(gzip.compress(text))
    assert check_bytes(text).lower_bound == 1


@pytest.mark.slow
def test_a_long_word_and_a_wide_link_need_little_memory():
    long_word = bare([(random.Random(0).randbytes(600), 1)], lower_bound=1, tree=[proof(600)])
    link = ["link", 0, 20_000, [10_000, 10_000], []]
    wide_link = bare([(b"a" * 20_000, 1)], 1, 2, lower_bound=10_000, cuts=[link], tree=[proof(20_000, 10**9, [0])])
    tracemalloc.start()
    try:
        assert [check_bytes(zipped(each)).lower_bound for each in (long_word, wide_link)] == [1, 10_000]
        assert tracemalloc.get_traced_memory()[1] < 20_000_000
    finally:
        tracemalloc.stop()


def test_a_refusal_has_its_own_status_and_field(tmp_path, capsys):
    (tmp_path / "c.json.gz").write_bytes(zipped(bare([(b"a" * 60_000, 1)])))
    assert main(["verify", str(tmp_path / "c.json.gz"), "--json"]) == 3
    said = capsys.readouterr()
    assert json.loads(said.out)["refused"] is True and said.err.startswith("refused: the words are too large")
    assert issubclass(Refused, Rejected)


def test_a_machine_with_less_memory_refuses_too(monkeypatch):
    monkeypatch.setattr(substrings.Substrings, "find", lambda *_: bytearray(2**62))
    with pytest.raises(Refused, match="memory"):
        check_bytes(zipped(bare(RUN)))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_pause_may_abandon_the_check(threads, monkeypatch):
    monkeypatch.setattr(substrings, "PART_SIZE", 64)
    pauses = iter(range(20))

    def pause():
        if next(pauses, None) is None:
            raise TimeoutError

    certificate = version_2(bare([(random.Random(0).randbytes(600), 1)], tree=[proof(600)]))
    with pytest.raises(TimeoutError):
        check_bytes(zipped(certificate), threads=threads, pause=pause)
