"""A finished search outlives whatever happens to its check, and only a checked one is called optimal."""

import json
import math
import os
import signal
import weakref
from pathlib import Path

import pytest

import mintok
from mintok.cli.solve import summarise
from mintok.run import checking
from mintok.search.loop import Search
from mintok_check import Refused, Rejected, check_bytes, check_run

TEXT = "the theatre, then the other theatre\n" * 3
SOLVE = "solve play.txt --vocab-size 259 --out run"


@pytest.fixture
def checker(command, monkeypatch):
    """Puts a function in the checker's place, for one check."""
    Path("play.txt").write_text(TEXT)

    def replace(check):
        def once(*arguments, **keywords):
            monkeypatch.setattr(checking, "check_bytes", check_bytes)
            return check(*arguments, **keywords)

        monkeypatch.setattr(checking, "check_bytes", once)

    return replace


def raising(error):
    def check(*_, **__):
        raise error

    return check


def stored():
    record = json.loads(Path("run/result.json").read_text())
    return record["status"], record["checked"]


@pytest.mark.parametrize(
    ("flags", "before", "after"), [("", "unchecked", "optimal"), ("--time-limit 0", "time_limit", "time_limit")]
)
def test_the_whole_run_is_on_disk_and_marked_unchecked_during_the_check(command, checker, flags, before, after):
    seen = []

    def check(content, threads, pause, limits):
        assert set(limits) == {math.inf}
        seen.append((*stored(), threads, summarise(mintok.Result.load("run"), Path("run"), {})))
        assert check_run("run").tokens == len(mintok.Tokenizer.load("run").encode(TEXT))
        return check_bytes(content)

    checker(check)
    assert "not checked" not in command(f"{SOLVE} --threads 2 {flags}").text
    ((status, checked, threads, summary),) = seen
    assert (status, checked, threads) == (before, False, 2) and stored() == (after, True)
    assert "not checked yet" in summary and "optimal:" not in summary


def test_the_search_is_freed_before_the_check(command, checker, monkeypatch):
    searches, alive, run = [], [], Search.run
    monkeypatch.setattr(
        Search, "run", lambda self, observe: searches.append(weakref.ref(self.state)) or run(self, observe)
    )
    checker(lambda content, **_: alive.extend(search() for search in searches) or check_bytes(content))
    assert command(SOLVE).status == 0 and alive == [None]


@pytest.mark.parametrize(("error", "words"), [(MemoryError(), "out of memory"), (Refused("too much"), "too much")])
def test_a_check_with_no_verdict_keeps_the_result_and_resume_checks_it(command, checker, error, words):
    checker(raising(error))
    outcome = command(SOLVE)
    assert (outcome.status, outcome.output) == (1, b"") and stored() == ("unchecked", False)
    assert words in outcome.errors and "saved in run, unchecked" in outcome.errors
    assert command(f"{SOLVE} --resume").status == 0 and stored() == ("optimal", True)


def test_with_no_folder_the_error_holds_the_unchecked_result(checker):
    checker(raising(MemoryError()))
    with pytest.raises(mintok.SolverError, match="out of memory") as raised:
        mintok.solve(mintok.Corpus.from_text(TEXT), 259)
    result = raised.value.result
    assert (result.status, result.checked) == ("unchecked", False)
    assert check_bytes(result.certificate).lower_bound == result.tokens


@pytest.mark.usefixtures("terminal")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_the_first_signal_ends_the_check_and_keeps_the_result(command, checker, number):
    checker(lambda content, **keywords: signal.raise_signal(number) or check_bytes(content, **keywords))
    outcome = command(SOLVE)
    assert outcome.status == 130 and b"not checked yet" in outcome.output and stored() == ("interrupted", False)
    assert command(f"{SOLVE} --resume").status == 0 and stored() == ("optimal", True)


@pytest.mark.parametrize(
    "check",
    [raising(Rejected("a cut is false")), lambda content, **_: check_bytes(content)._replace(lower_bound=1)],
    ids=["rejected", "another bound"],
)
def test_a_rejection_is_loud_and_leaves_no_claim(command, checker, check):
    checker(check)
    outcome = command(f"{SOLVE} --json")
    assert (outcome.status, outcome.output) == (1, b"") and "INTERNAL ERROR" in outcome.errors
    assert set(os.listdir("run")) == {"checkpoint.npz", "tokenizer.json", "tokenizer_config.json"}
    assert len(mintok.Tokenizer.load("run").vocabulary) == 3
