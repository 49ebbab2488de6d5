"""The built-in input: the pretoken counts of Pride and Prejudice."""

import json
from pathlib import Path
from typing import NamedTuple

BUILTIN_NAME = "pride-and-prejudice"


class CountedBook(NamedTuple):
    sha256: str
    pattern: str
    counts: dict[str, int]


def load_builtin() -> CountedBook:
    package = Path(__file__).resolve().parents[1]
    # A wheel has the table inside the package; a checkout has it at its root.
    folder = package / "data" if (package / "data").is_dir() else package.parents[1] / "data"
    table = json.loads((folder / f"{BUILTIN_NAME}.json").read_bytes())
    return CountedBook(table["sha256"], table["pattern"], table["counts"])
