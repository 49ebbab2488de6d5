"""Running the mintok command inside the test's process."""

import json
from typing import NamedTuple

import pytest

from mintok.cli import main


class Outcome(NamedTuple):
    status: int
    output: bytes
    errors: str

    @property
    def json(self):
        assert self.status == 0, self.errors
        return json.loads(self.output)

    @property
    def text(self):
        assert self.status == 0, self.errors
        return self.output.decode()

    @property
    def refusal(self):
        """The one message of a command that refused its input."""
        assert (self.status, self.output, self.errors.count("\n")) == (2, b"", 1), self
        return self.errors


@pytest.fixture
def command(tmp_path, monkeypatch, capsysbinary):
    """Runs a command line, split at spaces, in an empty folder."""
    monkeypatch.chdir(tmp_path)

    def run(line):
        capsysbinary.readouterr()
        status = main(line.split())
        output, errors = capsysbinary.readouterr()
        return Outcome(status, output, errors.decode())

    return run
