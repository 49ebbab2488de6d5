import ast
import re
from pathlib import Path

import pytest

import mintok
from mintok.errors import with_flags

FLAGS = {"min_count": "--min-count", "force": "--force", "pretokenizer": "--pretokenizer"}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("`min_count` is 0, and `force=True` replaces it", "--min-count is 0, and --force replaces it"),
        ('give `pretokenizer="none"` or `min_count=3`', "give --pretokenizer none or --min-count 3"),
        ("`regex` is no flag, and '`force`' is a user's token", "`regex` is no flag, and '`force`' is a user's token"),
    ],
)
def test_the_command_shows_arguments_as_flags(message, shown):
    assert with_flags(message, FLAGS) == shown


def test_no_message_below_the_command_line_names_a_flag():
    package, named = Path(mintok.__file__).parent, []
    for path in set(package.rglob("*.py")) - set(package.glob("cli/*.py")):
        nodes = list(ast.walk(ast.parse(path.read_bytes())))
        docstrings = {node.value for node in nodes if isinstance(node, ast.Expr)}
        strings = (str(node.value) for node in nodes if isinstance(node, ast.Constant) and node not in docstrings)
        named += [(path.name, string) for string in strings if re.search(r"(?<![\w-])--[a-z]{3}", string)]
    assert named == []


def test_a_note_during_a_command_names_its_flag(command):
    mintok.Tokenizer([b"ab"]).save("tokenizer")
    Path("records.txt").write_text('{"text": "abab"}\n{"text": "ba"}\n')
    assert "--format jsonl" in command("gap tokenizer records.txt --time-limit 0").errors
