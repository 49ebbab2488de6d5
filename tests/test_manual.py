"""The pages for newcomers: their examples run and print what they say, and the API reference is current."""

import json
import re
import shlex
from pathlib import Path

import pytest

import mintok
from docs import make_api
from mintok.cli import main

DOCS = Path(__file__).parents[1] / "docs"
TEXT = "the theatre, then the other theatre; they gather there\n"


@pytest.fixture
def readers_files(tmp_path, monkeypatch):
    """Tiny stand-ins for what the pages tell a reader to bring."""
    monkeypatch.chdir(tmp_path)
    for name in ("book.txt", "other-book.txt", "corpus/a.txt", "english/a.txt", "hindi/a.txt"):
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(f"{name} {TEXT}")
    Path("corpus.jsonl").write_text(json.dumps({"text": TEXT}))
    for name, tokens in (("gpt2", [b"th"]), ("my-tokenizer", [b"he"]), ("my-extension", [b"th", b"re"])):
        mintok.Tokenizer(tokens).save(name)


@pytest.mark.slow
@pytest.mark.usefixtures("readers_files")
@pytest.mark.parametrize("name", ["tutorial", "running", "comparing"])
def test_the_examples_run_and_print_what_the_page_says(name, capsys):
    page = (DOCS / f"{name}.md").read_text(encoding="utf-8").replace("hf:openai-community/gpt2", "gpt2")
    blocks, names, printed = re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL), {}, ""
    assert blocks
    for language, block in blocks:
        if language == "text":
            assert set(block.splitlines()) <= set(printed.splitlines())
        elif language == "python":
            exec(block, names)
        else:
            for line in re.findall(r"\bmintok ([^>\n]*)", block):
                assert main(shlex.split(line)) == 0, line
        printed = capsys.readouterr().out


def test_the_api_reference_is_current_and_has_every_public_name():
    page = make_api.page()
    assert make_api.PAGE.read_text(encoding="utf-8") == page, "run: python docs/make_api.py"
    assert all(f"## mintok.{name}\n" in page for name in mintok.__all__)


@pytest.mark.parametrize("function", [mintok.solve, mintok.gap, mintok.compare])
def test_every_argument_is_described(function):
    described = re.findall(r"^ +\**([a-z_]+): ", function.__doc__, re.MULTILINE)
    assert [*described, "return"] == list(function.__annotations__)
