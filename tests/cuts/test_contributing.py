"""The parts of docs/contributing.md, added as that page says."""

import inspect
import re
import sys
import textwrap
import types
from pathlib import Path

import pytest
import test_cut_validity

from brute_force import tiny_corpus
from mintok import cuts
from mintok.problem.task import Task
from mintok.progress import Progress
from mintok.run.starting import first_state
from mintok.search import stopping
from mintok.search.assembly import assemble
from mintok.search.clock import Clock
from mintok.search.options import SearchOptions
from mintok_check.proof import rules

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "contributing.md").read_text(encoding="utf-8")
CRITERION, MODULE, REGISTRATION, CASE, METHOD, TEST = re.findall(r"```python\n(.*?)```", PAGE, re.DOTALL)


@pytest.fixture
def added(monkeypatch):
    module = types.ModuleType("mintok.cuts.triangle")
    exec(MODULE, vars(module))
    monkeypatch.setitem(sys.modules, module.__name__, module)
    monkeypatch.setitem(cuts.FAMILIES, *eval(f"{{{REGISTRATION}}}").popitem())

    head, match, cases = textwrap.dedent(inspect.getsource(rules.Rules.rebuild)).partition("match witness:\n")
    methods = {}
    exec(head + match + textwrap.indent(CASE, 8 * " ") + cases + METHOD, vars(rules), methods)
    for name, method in methods.items():
        monkeypatch.setattr(rules.Rules, name, method, raising=False)
    cuts.find_rule.cache_clear()
    yield
    cuts.find_rule.cache_clear()


def test_the_family_passes_the_pages_own_test(added):
    names = {}
    exec(TEST, names)
    (test,) = (function for name, function in names.items() if name.startswith("test_"))
    test()


@pytest.mark.slow
@pytest.mark.parametrize("lp", ["highs", "first-order"])
def test_the_family_passes_the_tests_of_every_family(added, lp):
    test_cut_validity.test_a_family_has_its_registered_name_and_a_code_means_one_rule()
    test_cut_validity.test_rows_are_valid_and_some_cut_the_point_off("triangle", lp)


def test_the_table_of_packages_names_files_that_exist():
    rows = re.findall(r"^\| `(\w+)/` \| .* \| (.*) \|$", PAGE, re.MULTILINE)
    source = ROOT / "solver" / "mintok"
    assert {package for package, _ in rows} == {path.parent.name for path in source.glob("*/__init__.py")}
    assert all((source / package / name).exists() for package, names in rows for name in re.findall("`(.*?)`", names))


def test_the_stopping_rule_ends_a_search():
    names = dict(vars(stopping))
    exec(CRITERION, names)
    options, clock = SearchOptions(cuts="none"), Clock(None, 0.0)
    state, _ = first_state(Task(tiny_corpus(31, words=(6, 10)), 259), options, clock, Progress())
    assert assemble(state, options, clock, Progress(), [names["Patience"](2)]).run() == "stalled"
    assert len({record.tokens for record in state.rounds[-3:]}) == 1 and state.tree.open
