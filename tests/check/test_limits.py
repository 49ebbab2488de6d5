"""Past a limit comes a refusal that names it, and an honest certificate stays within the default ones."""

import gzip
import json
import math
import random
import re
import subprocess
import sys
import tracemalloc

import pytest
from made_up import bare, version_2, zipped

import mintok
from mintok.cli import main
from mintok_check import Limits, Refused, Rejected, check_bytes, check_certificate, check_run, limits
from mintok_check.proof import substrings


def proof(positions, price=0, cuts=()):
    return {"proof": {"scale": 1, "budget": price, "cover": [0] * positions, "cuts": cuts, "prices": [1] * len(cuts)}}


def with_block(words):
    """Its claim is far from tight, and holds all the same."""
    tree = [proof(sum(len(word) for word, _ in words), 1, [0])]
    return bare(words, colours=["6161"], cuts=[["block", [0], [], 1, [2 * sum(n for _, n in words)], 0]], tree=tree)


RUN = [(b"a" * 600, 1)]
HULL = ["hull", 99, [[0, [at, 2], 1] for at in range(99)], [[[colour], -1] for colour in range(14)]]
SMALL = bare([(b"ab", 1)], lower_bound=1)
# Each takes many seconds, in another loop.
SLOW = {
    "substrings": bare([(b"a" * 14_000, 1)], tree=[proof(14_000)]),
    "proofs": bare([(b"a" * 1500, 1)], tree=[proof(1500) | {"fix": {"chosen": [], "banned": []}}] * 500 + [{}]),
    "hull cuts": bare(RUN, colours=[f"61{byte:02x}" for byte in range(14)], cuts=[HULL] * 2000),
    "one hull cut": bare(RUN, colours=[f"61{b:02x}" for b in range(14)], cuts=[["hull", 0, [], HULL[3] * 9000]]),
    "a block": with_block([(b"a" * length, 1000) for length in range(40, 130)]),
    "an enumeration": bare([(b"a" * n, 1) for n in range(96, 101)], 3, tree=[{"enumerate": True}]),
    "the deals": bare([(pair.to_bytes(2), 1 + pair) for pair in range(20_000)], 16, tree=[{"enumerate": True}]),
}
SLOW["patterns"] = bare([(random.Random(0).randbytes(900), 1)], tree=[proof(900)])
SLOW["patterns"]["scope"]["forbidden_patterns"] = [r"(.)\1.*\1\1"] * 50
OVERSIZED = {
    "the words are too large: 1,799,970,000 edges": bare([(b"a" * 60_000, 1)]),
    "the words are too large: 70,000 bytes in a token": bare([(b"a" * 70_000, 1)]),
    "a hull cut is too large: 15 colours": bare(
        RUN, colours=[f"61{byte:02x}" for byte in range(15)], cuts=[["hull", 0, [], [[list(range(15)), -1]]]]
    ),
    "a block is too large: 1,002,001": with_block([(b"a" * 1001, 1)]),
    "a block is too large: 4,294,967,296 bytes": with_block([(b"aa", 2**31)]),
    "the enumeration is too large: 17 slots": bare([(b"ab", 1)], 17, tree=[{"enumerate": True}]),
    "the enumeration is too large: 244,650 edges": bare([(b"a" * 700, 1)], tree=[{"enumerate": True}]),
    "the enumeration is too large: .* bytes to write": bare(
        [(random.Random(0).randbytes(600), 1)], tree=[{"enumerate": True}]
    ),
}
BOMBS = {
    "a wide link": bare([(b"a" * 14_000, 1)], cuts=[["link", 0, 14_000, [7000, 7000], []]] * 9),
    "one cut many times": bare(
        RUN, colours=["61" * 300], cuts=[["same-colour", 0, 300, 0]], tree=[proof(600, 0, [0] * 10**6)]
    ),
}


@pytest.mark.parametrize("what", SLOW)
def test_every_long_loop_keeps_to_the_time_limit(what):
    with pytest.raises(Refused, match=r"limit of 0\.05 s of processor time.* --max-seconds"):
        check_certificate(SLOW[what], limits=Limits(seconds=0.05))


@pytest.mark.parametrize("reason", OVERSIZED)
def test_a_part_past_its_fixed_size_is_refused(reason):
    with pytest.raises(Refused, match=f"{reason}.*, and the fixed limit is"):
        check_bytes(zipped(OVERSIZED[reason]))


@pytest.mark.parametrize("what", BOMBS)
def test_a_small_file_that_would_fill_the_memory_is_refused(what):
    with pytest.raises(Refused, match=r"MB of memory.* --max-memory"):
        check_bytes(zipped(BOMBS[what]))


def test_json_that_would_fill_the_memory_is_refused_before_it_is_parsed():
    with pytest.raises(Refused, match="limit of 20 MB of memory"):
        check_bytes(b'{"scope": [' + b"[]," * 500_000, limits=Limits(memory=20))


def test_the_reference_checker_is_not_started_on_more_substrings_than_fit(tmp_path):
    (tmp_path / "c.json.gz").write_bytes(zipped(bare([(random.Random(0).randbytes(5000), 1)], lower_bound=1)))
    assert check_run(tmp_path / "c.json.gz").lower_bound == 1
    with pytest.raises(Refused, match="--max-memory"):
        check_run(tmp_path / "c.json.gz", reference=True)


@pytest.mark.slow
def test_memory_that_grows_piece_by_piece_is_measured(tmp_path):
    """In a grandchild, since a child starts with this process's peak as its own."""
    (tmp_path / "c.json.gz").write_bytes(zipped(SLOW["substrings"]))
    launch = [sys.executable, "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))", sys.executable]
    done = subprocess.run(
        [*launch, "-m", "mintok_check", tmp_path / "c.json.gz", "--max-memory", "20"], capture_output=True
    )
    assert done.returncode == 3 and b"limit of 20 MB of memory" in done.stderr


def test_a_file_that_unpacks_too_far_is_refused_until_the_flag_allows_it(tmp_path, capsys):
    (path := tmp_path / "c.json.gz").write_bytes(zipped(SMALL) + gzip.compress(b" " * 10**6) * 90)
    assert main(["verify", str(path), "--json"]) == 3
    said = capsys.readouterr()
    assert json.loads(said.out)["refused"] is True and issubclass(Refused, Rejected)
    assert re.match(r"refused: .* limit of [\d.]+ MB of unpacked JSON.* --max-unpacked", said.err)
    assert main(["verify", str(path), "--max-unpacked", "inf"]) == 0


@pytest.mark.parametrize("limit", ["0", "-1", "nan"])
def test_a_limit_that_is_none_is_an_error(tmp_path, capsys, limit):
    (tmp_path / "c.json.gz").write_bytes(zipped(SMALL))
    assert main(["verify", str(tmp_path / "c.json.gz"), "--max-seconds", limit]) == 2
    assert "above 0" in capsys.readouterr().err


def test_a_certificate_with_blanks_after_it_is_accepted():
    """As release 0.1 wrote those of long runs."""
    assert check_bytes(zipped(SMALL) + gzip.compress(b" " * 3_000_000, 0)).lower_bound == 1


def test_the_solvers_compression_stays_within_the_unpacked_limit():
    """It writes at level 1, and nothing shrinks more than one byte repeated."""
    stored = len(gzip.compress(b"A" * 4_000_000, 1)) / 1e6
    assert limits.default_limits(1000 * stored, 0).unpacked > 4000


def test_the_solvers_own_check_is_held_to_no_limit(monkeypatch):
    monkeypatch.setattr(limits, "default_limits", lambda *_: Limits(math.inf, math.inf, 1e-9))
    result = mintok.solve(mintok.Corpus.from_text("the theatre"), 257)
    assert result.checked
    with pytest.raises(Refused):
        check_bytes(result.certificate)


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


def test_a_machine_with_less_memory_refuses_too(monkeypatch):
    monkeypatch.setattr(substrings.Substrings, "find", lambda *_: bytearray(2**62))
    with pytest.raises(Refused, match="memory"):
        check_bytes(zipped(bare(RUN)))


@pytest.mark.parametrize("threads", [1, 2])
def test_a_pause_may_abandon_the_check(threads, monkeypatch):
    monkeypatch.setattr(substrings, "PART_SIZE", 64)
    monkeypatch.setattr(limits, "SECONDS_BETWEEN_LOOKS", 0)
    pauses = iter(range(20))

    def pause():
        if next(pauses, None) is None:
            raise TimeoutError

    certificate = version_2(bare([(random.Random(0).randbytes(600), 1)], tree=[proof(600)]))
    with pytest.raises(TimeoutError):
        check_bytes(zipped(certificate), threads=threads, pause=pause)
