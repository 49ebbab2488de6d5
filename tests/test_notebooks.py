"""The notebooks run from top to bottom. Their own assertions guard what their prose says."""

import ast
import json
import re
from pathlib import Path

import matplotlib
import pytest

import mintok

ROOT = Path(__file__).parents[1]
each_notebook = pytest.mark.parametrize("path", sorted(ROOT.glob("notebooks/*.ipynb")), ids=lambda path: path.stem)


def code_cells(path):
    cells = json.loads(path.read_text(encoding="utf-8"))["cells"]
    return ["".join(cell["source"]) for cell in cells if cell["cell_type"] == "code"]


@pytest.mark.slow
@each_notebook
def test_it_runs_and_draws(path, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    matplotlib.use("agg")
    names = {}
    for cell in code_cells(path):
        # Like Jupyter, this mode shows the value of an expression.
        exec(compile(ast.Interactive(ast.parse(cell).body), path.name, "single"), names)
    names["figure"].savefig("figure.png")
    assert names["axes"].has_data()
    names["plt"].close("all")


@each_notebook
def test_it_uses_public_names_only(path):
    code = "\n".join(code_cells(path))
    assert not re.search(r"(from|import) mintok(_check)?\.", code)
    assert set(re.findall(r"\bmintok\.(\w+)", code)) <= set(mintok.__all__)
    documented = re.findall(r"^\| `(\w+)", (ROOT / "docs" / "extending.md").read_text(encoding="utf-8"), re.MULTILINE)
    assert set(re.findall(r"\bpoint\.(\w+)", code)) <= set(documented)
