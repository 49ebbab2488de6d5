"""Fixtures that every test may name, and the settings of the property tests."""

import signal

import pytest
from hypothesis import settings

from invoking import command as command

# The same examples on every run. No deadline, since a first example may compile a kernel.
settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60)
settings.load_profile("seeded")


@pytest.fixture
def time_for_rounds(monkeypatch):
    """A function. After a call, the time is up once so many rounds have ended."""

    def allow(rounds):
        ended = []
        monkeypatch.setattr("mintok.run.round_table.RoundTable.show", lambda _, record: ended.append(record))
        monkeypatch.setattr("mintok.search.clock.Clock.stop", lambda _: len(ended) >= rounds)

    return allow


@pytest.fixture
def terminal():
    """SIGHUP as it is on a terminal, for this process and its children, even if the tests run under nohup."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)
