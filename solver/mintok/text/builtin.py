"""The built-in input: the pretoken counts of Pride and Prejudice."""

import json
from pathlib import Path
from typing import TYPE_CHECKING

from mintok.errors import InputError

if TYPE_CHECKING:
    from mintok.text.tally import Tally

BUILTIN_NAME = "pride-and-prejudice"
NEEDS_TEXT = "the book's text is needed: give it as a file"


def add_builtin(tally: "Tally") -> None:
    package = Path(__file__).resolve().parents[1]
    # A wheel has the table inside the package; a checkout has it at its root.
    folder = package / "data" if (package / "data").is_dir() else package.parents[1] / "data"
    book = json.loads((folder / f"{BUILTIN_NAME}.json").read_bytes())
    if tally.reading.counts:
        raise InputError(f"{BUILTIN_NAME} stands for a text: leave out `counts=True`")
    if tally.pretokenizer.pattern != book["pattern"]:
        raise InputError(
            f"{BUILTIN_NAME} holds only the counts of the book's pretokens under the default pretokenizer. "
            f"For another pretokenizer, {NEEDS_TEXT}"
        )
    alphabet = set("".join(book["counts"]))
    if token := next(filter(alphabet.issuperset, tally.special_tokens), None):
        raise InputError(f"{BUILTIN_NAME} holds only counts. To see whether {token!r} occurs in it, {NEEDS_TEXT}")
    tally.add_counts({word.encode(): count for word, count in book["counts"].items()}, BUILTIN_NAME)
    tally.digest.files.append(book["sha256"])
