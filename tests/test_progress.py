"""Progress in a log and on a terminal."""

import io
import sys
import time

import pytest

from mintok import progress
from mintok.progress import Progress


class Stream(io.StringIO):
    is_terminal = False

    def isatty(self):
        return self.is_terminal

    def wait_for(self, words):
        deadline = time.monotonic() + 30
        while words not in self.getvalue():
            assert time.monotonic() < deadline, self.getvalue()
            time.sleep(0.005)


@pytest.mark.parametrize("is_terminal", [False, True])
def test_the_innermost_phase_is_heard_though_its_work_says_nothing(monkeypatch, is_terminal):
    monkeypatch.setattr(progress, "SILENT_SECONDS", 0.01)
    monkeypatch.setattr(progress, "TICK_SECONDS", 0.01)
    monkeypatch.setattr(sys, "stderr", stream := Stream())
    stream.is_terminal, shown = is_terminal, Progress(True)
    with shown.phase("Searching"):
        with shown.phase("Reading", total=8) as advance:
            advance(2)
            stream.wait_for("Reading: 25%")
        stream.wait_for("Searching: ")
        shown.say("a line")
    assert "a line\n" in stream.getvalue() and ("\r" in stream.getvalue()) == is_terminal


def test_a_closed_stream_ends_the_progress_and_not_the_work(monkeypatch):
    monkeypatch.setattr(sys, "stderr", stream := Stream())
    stream.close()
    shown = Progress(True)
    shown.say("a line")
    assert not shown.enabled
