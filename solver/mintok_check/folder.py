"""Tying the other files of a run's folder to its certificate."""

from pathlib import Path
from typing import NamedTuple

from mintok_check.claim import Proved
from mintok_check.fields import field, require
from mintok_check.reading import read_json


class Ties(NamedTuple):
    agreeing: list[str]
    unchecked: list[str]


def tie_folder(folder: Path, proved: Proved) -> Ties:
    if not (folder / "result.json").exists():
        return Ties([], [])
    result, verdict = read_json(folder / "result.json"), proved.verdict
    require(field(result, "format_version") in (1, 2), "result.json has an unknown format version")
    for key, derived in (verdict._asdict() | {"vocabulary_hex": [token.hex() for token in proved.vocabulary]}).items():
        require(field(result, key) == derived, f"result.json and the certificate disagree on {key}")
    closed = verdict.tokens == verdict.lower_bound
    require(closed or field(result, "status") != "optimal", "result.json says optimal, but the bounds do not meet")
    return Ties(["result.json"], [])
