"""The examples of docs/sweeps.md and docs/reports.md, on tiny stand-ins for their books and tokenizers."""

import json
import re
from pathlib import Path

import pytest

import mintok
from foreign import sentencepiece_model
from sweeps import ENGLISH, PERSIAN, UNSEEN, read_table
from sweeps import in_process as in_process

DOCS = Path(__file__).parents[3] / "docs"
STAND_INS = {"pride-and-prejudice": "books/pride_and_prejudice.txt", "hf:openai-community/gpt2": "gpt2"}
TEXTS = {
    "books/pride_and_prejudice.txt": ENGLISH * 20,
    "books/emma.txt": UNSEEN,
    "books/effi_briest.txt": "der alte Briest",
    "news/eng.txt": ENGLISH,
    "news/fas.txt": PERSIAN,
    "news.jsonl": json.dumps({"text": ENGLISH}),
}
CELLS = {"small": 3, "novels": 12, "search": 4, "constraints": 4, "fair": 2, "pruning": 2, "tokenizers": 2}

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("in_process")]


def blocks(page, language):
    text = (DOCS / page).read_text("utf-8")
    for name, stand_in in STAND_INS.items():
        text = text.replace(name, stand_in)
    return re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)


CONFIGS = {re.match(r"# (\w+)\.toml", block)[1]: block for block in blocks("sweeps.md", "toml")}


@pytest.fixture(autouse=True)
def files(command):
    for name, text in (TEXTS | {f"{name}.toml": config for name, config in CONFIGS.items()}).items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text, "utf-8")


def run_block(command, block):
    for line in block.splitlines():
        assert command(line.removeprefix("mintok ")).status == 0, line


@pytest.mark.parametrize("name", [name for name in CONFIGS if name != "small"])
def test_a_config_solves_its_cells(command, name):
    mintok.Tokenizer([b" the", b"at"], "gpt2").save("gpt2")
    Path("models/llama").mkdir(parents=True)
    sentencepiece_model("models/llama/tokenizer.model", ENGLISH, 280)
    assert command(f"sweep {name}.toml --out runs/{name}").status == 0
    assert len(read_table(f"runs/{name}/results.csv")) == CELLS[name]
    page = (DOCS / "sweeps.md").read_text("utf-8")
    assert all(Path(cell).is_dir() for cell in re.findall(rf"runs/{name}/cells/[\w=]+", page))


def test_the_first_sweep(command):
    run_block(command, blocks("sweeps.md", "sh")[0])
    assert len(read_table("runs/small/results.csv")) == CELLS["small"] and Path("runs/small/report.html").exists()


def test_a_report_has_the_files_that_the_paper_takes(command):
    for block in blocks("reports.md", "sh"):
        run_block(command, block)
    taken = re.findall(r"{(paper/.*?)}", blocks("reports.md", "latex")[0])
    assert len(taken) == 2 and all(Path(file).exists() for file in taken)
