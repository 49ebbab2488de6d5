"""Fixtures that every test may name."""

import signal

import pytest

from invoking import command as command


@pytest.fixture
def terminal():
    """SIGHUP as it is on a terminal, for this process and its children, even if the tests run under nohup."""
    before = signal.signal(signal.SIGHUP, signal.SIG_DFL)
    yield
    signal.signal(signal.SIGHUP, before)
