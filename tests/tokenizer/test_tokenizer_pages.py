"""The examples of docs/tokenizers.md and docs/adapting.md run, and do what the pages say."""

import json
import re
import shlex
from pathlib import Path

import numpy as np
import pytest

from bases import NEW_TEXT, OLD_TEXT, like_smollm, save_base
from mintok import Tokenizer

DOCS = Path(__file__).parents[2] / "docs"
pytestmark = pytest.mark.slow


def run_page(page, command, names):
    """Returns what each command printed."""
    printed = []
    for language, block in re.findall(r"```(sh|python)\n(.*?)```", page, re.DOTALL):
        if language == "python":
            exec(block, names)
            continue
        for line in block.splitlines():
            words, _, target = " ".join(shlex.split(line, comments=True)[1:]).partition(" > ")
            printed.append(command(words).text)
            if target:
                Path(target).write_text(printed[-1])
    return printed


def test_using_a_tokenizer(command):
    Path("chapter.txt").write_text(OLD_TEXT)
    page = (DOCS / "tokenizers.md").read_text().replace("pride-and-prejudice", "chapter.txt")
    _, _, _, decoded, shown, *_ = run_page(page, command, {})
    assert decoded == OLD_TEXT == shown.replace("|", "").rstrip("\n")
    assert len(json.loads(Path("bpe-300/vocab.json").read_bytes())) == 300


@pytest.fixture
def adapted(command):
    """The page's names, with a small base that lacks three bytes in place of GPT-2."""
    old = like_smollm()
    save_base(old, "base", tokenizer_config={"eos_token": "<|end|>"})
    Path("russian.txt").write_text(NEW_TEXT)
    Path("english.txt").write_text(OLD_TEXT)
    page = (DOCS / "adapting.md").read_text().replace("hf:openai-community/gpt2", "base")
    page = page.replace("--add 1000", "--add 6").replace("8192", "270").replace("+ 1000", "+ 9")
    names = {"old_tokenizer": old, "embeddings": np.random.default_rng(0).random((old.get_vocab_size() + 2, 4))}
    run_page(page, command, names)
    return names


def test_extending_and_pruning(adapted, command):
    old, embeddings = adapted["old_tokenizer"], adapted["embeddings"]
    extended, pruned = Tokenizer.load("runs/extended"), Tokenizer.load("runs/pruned")
    assert (len(adapted["extended"]), len(adapted["pruned"])) == (extended.vocab_size, pruned.vocab_size)
    assert (extended.vocab_size, pruned.vocab_size) == (old.get_vocab_size() + 9, 270)
    kept = pruned.vocabulary[-1].decode()
    for ours, rows, word in [(extended, adapted["extended"], " мир"), (pruned, adapted["pruned"], kept)]:
        for text in (word, ours.eos):
            assert rows[ours.encode(text)].tolist() == [embeddings[old.encode(text).ids].mean(axis=0).tolist()]
    assert adapted["result"].tokens == json.loads(Path("runs/extended/result.json").read_bytes())["tokens"]
    assert "new_tokens.json" in command("verify runs/extended --text russian.txt").text
    assert "id_map.json" in command("verify runs/pruned --text english.txt").text
